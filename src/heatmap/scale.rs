//! Maps values to colours.

use fearless_simd::{Level, dispatch};

use super::colormap::MINESWEEPER;
use super::draw::{Rgb, WHITE, mix};
use super::style::PixelMeaning;
use super::{Colormap, Heatmap};
use crate::grid::ValueType;
use crate::job::{LayerInfo, Quantity};

/// Integers that span at most this get a swatch each instead of a colour bar.
pub const MAX_SWATCH_SPAN: f64 = 12.0;

/// About how many values are sampled to fit a range.
pub const SAMPLE_SIZE: usize = 1 << 16;

/// The fraction of a sample that a fitted range may exclude at each end.
const TAIL: f64 = 0.005;

/// The fraction of the colormap skipped between 0 and other values, if `zero_apart` is set.
const GAP: f64 = 0.3;

/// The same on a logarithmic scale, which needs more of the colormap for its many decades.
const LOG_GAP: f64 = 0.12;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Extremes {
    pub min: f32,
    pub max: f32,
    /// Infinity if no value is above 0.
    pub min_positive: f32,
    pub has_nodata: bool,
}

impl Extremes {
    pub const NONE: Self = Self {
        min: f32::INFINITY,
        max: f32::NEG_INFINITY,
        min_positive: f32::INFINITY,
        has_nodata: false,
    };

    pub fn of(values: &[f32]) -> Self {
        dispatch!(Level::new(), _ => Self::scan(values))
    }

    #[inline(always)]
    fn scan(values: &[f32]) -> Self {
        // The minimum and maximum of the values that are not NaN, in a form that vectorizes: the
        // bits of non-negative floats sort like the floats, with NaN last.
        const INFINITY_BITS: i32 = f32::INFINITY.to_bits() as i32;
        let mut min = INFINITY_BITS;
        let mut positive = INFINITY_BITS;
        let mut max = -1;
        let mut max_bits = 0;
        for value in values {
            let bits = value.abs().to_bits() as i32;
            min = min.min(bits);
            positive = positive.min(if bits > 0 { bits } else { INFINITY_BITS });
            max = max.max(if bits < INFINITY_BITS { bits } else { -1 });
            max_bits = max_bits.max(bits);
        }
        let max = u32::try_from(max).map_or(f32::NEG_INFINITY, f32::from_bits);
        let [min, min_positive] = [min, positive].map(|bits| f32::from_bits(bits as u32));
        Self { min, max, min_positive, has_nodata: max_bits >= INFINITY_BITS }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            min_positive: self.min_positive.min(other.min_positive),
            has_nodata: self.has_nodata || other.has_nodata,
        }
    }

    pub fn has_data(self) -> bool {
        self.min <= self.max
    }
}

/// The values that the colormap spans.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ColourRange {
    pub low: f64,
    pub high: f64,
    /// Whether 0 has its own colour, clearly different from that of the smallest positive value.
    pub zero_apart: bool,
    pub is_log: bool,
}

impl ColourRange {
    fn plain(low: f64, high: f64) -> Self {
        Self { low, high, zero_apart: false, is_log: false }
    }

    /// A logarithmic range. If `low >= high`, it spans the decade below `high`.
    fn log(low: f64, high: f64) -> Self {
        let low = if low < high { low } else { high / 10.0 };
        Self { low, high, zero_apart: true, is_log: true }
    }

    /// Every value that the quantity can take, but for the ends that the user gave.
    pub fn nominal(style: &Heatmap, quantity: Quantity) -> Self {
        Self::all_values(style, quantity).with_ends(style.ends())
    }

    /// A range fitted to the sample without its outliers, but for the ends that the user gave.
    pub fn fit(
        style: &Heatmap,
        meaning: PixelMeaning,
        extremes: Extremes,
        sample: Vec<f32>,
    ) -> Self {
        Self::of_sample(style, meaning, extremes, sample).with_ends(style.ends())
    }

    fn all_values(style: &Heatmap, quantity: Quantity) -> Self {
        let max = match style.colormap {
            Colormap::Minesweeper if quantity.value_type != ValueType::F32 => {
                quantity.largest.max(MINESWEEPER.len() as u32 - 1)
            }
            _ => quantity.largest.max(1),
        };
        match style.is_log() {
            true => Self::log(quantity.smallest_positive, max.into()),
            false => Self::plain(0.0, max.into()),
        }
    }

    fn of_sample(
        style: &Heatmap,
        meaning: PixelMeaning,
        extremes: Extremes,
        sample: Vec<f32>,
    ) -> Self {
        let (min, max) = (f64::from(extremes.min), f64::from(extremes.max));
        let last_digit = (MINESWEEPER.len() - 1) as f64;
        let is_game = style.colormap == Colormap::Minesweeper && max <= last_digit;
        if style.is_log() && max > 0.0 {
            let ends = [extremes.min_positive, extremes.max];
            let logs = sample.into_iter().filter(|&value| value > 0.0).map(f32::ln);
            let bulk = without_outliers(logs.collect(), ends.map(f32::ln));
            // `exp(ln(x))` may differ from `x`, so an untrimmed end is used as it is.
            let end = |n: usize| if bulk[n] == ends[n].ln() { ends[n] } else { bulk[n].exp() };
            return Self::log(end(0).into(), end(1).into());
        }
        if meaning.is_whole() && is_game && !style.is_log() {
            return Self::plain(0.0, last_digit);
        }
        if min >= max {
            return Self::all_values(style, meaning.quantity);
        }
        if meaning.is_whole() && max - min <= MAX_SWATCH_SPAN {
            return Self::plain(min, max);
        }
        let [low, high] = without_outliers(sample, [extremes.min, extremes.max]).map(f64::from);
        let zero_apart = Self::may_set_zero_apart(style, meaning.quantity) && low == 0.0;
        // A bar that starts very near 0 is stretched to 0, so that it has a tick there.
        Self { low: if low < high / 50.0 { 0.0 } else { low }, high, zero_apart, is_log: false }
    }

    /// Replaces the given ends. If that leaves no range, the other end moves past the given one.
    fn with_ends(self, ends: [Option<f64>; 2]) -> Self {
        let step = |end: f64| end.abs().max(1.0);
        let [low, high] = match ends {
            [Some(low), None] if low >= self.high && self.is_log => [low, 10.0 * low],
            [Some(low), None] if low >= self.high => [low, low + step(low)],
            [None, Some(high)] if high <= self.low && self.is_log => [high / 10.0, high],
            [None, Some(high)] if high <= 0.0 => [high - step(high), high],
            [None, Some(high)] if high <= self.low => [0.0, high],
            [low, high] => [low.unwrap_or(self.low), high.unwrap_or(self.high)],
        };
        Self { low, high, ..self }
    }

    /// Returns the ends for a style that gets this range's colours, without needless digits.
    #[cfg(feature = "view")]
    pub fn as_ends(self) -> [Option<f64>; 2] {
        let rounded = |end: f64| {
            let digits = 3.0 + (end.abs() / (self.high - self.low)).log10().clamp(0.0, 12.0);
            format!("{end:.*e}", digits.ceil() as usize).parse().ok()
        };
        // On a linear scale, 0 is set apart only if the low end is left to be fitted.
        [rounded(self.low).filter(|_| self.is_log || !self.zero_apart), rounded(self.high)]
    }

    /// True for rare features such as squares: a block with just one must not look empty.
    pub fn may_set_zero_apart(style: &Heatmap, quantity: Quantity) -> bool {
        style.ends()[0].is_none() && quantity.is_nonzero_notable
    }

    /// Whether this range is close enough to `best` to be used instead of it.
    pub fn is_close_to(self, best: Self) -> bool {
        let [low, high] = [self.low, self.high].map(|end| best.position(end));
        low <= 0.1 && high >= 0.9 && high - low <= 2.0 && self.zero_apart == best.zero_apart
    }

    /// Where a value lies: 0 at the low end, and 1 at the high end.
    pub fn position(self, value: f64) -> f64 {
        let spread = |value: f64| if self.is_log { value.ln() } else { value };
        (spread(value) - spread(self.low)) / (spread(self.high) - spread(self.low))
    }

    /// The inverse of [`Self::position`].
    pub fn value_at(self, position: f64) -> f64 {
        match self.is_log {
            true => self.low.powf(1.0 - position) * self.high.powf(position),
            false => self.low + (self.high - self.low) * position,
        }
    }
}

/// Returns `[min, max]`, trimmed of outliers that would take up much of the colormap.
fn without_outliers(mut sample: Vec<f32>, [min, max]: [f32; 2]) -> [f32; 2] {
    sample.retain(|value| !value.is_nan());
    sample.sort_unstable_by(f32::total_cmp);
    // Values equal to the opposite extreme are background, and do not count toward a tail's size.
    let below_max = &sample[..sample.partition_point(|&value| value < max)];
    let above_min = &sample[sample.partition_point(|&value| value <= min)..];
    // A small sample has no tail, so nothing is trimmed.
    let tail = |values: &[f32]| Some((values.len() as f64 * TAIL) as usize).filter(|&n| n > 0);
    let low = tail(below_max).map_or(min, |tail| below_max[tail]);
    let high = tail(above_min).map_or(max, |tail| above_min[above_min.len() - 1 - tail]);
    if low >= high {
        return [min, max];
    }
    let slack = (high - low) / 4.0;
    [if low - min > slack { low } else { min }, if max - high > slack { high } else { max }]
}

/// The colours of a range, or of classes.
#[derive(Debug, Clone)]
pub struct Scale {
    pub range: ColourRange,
    /// The boundaries of the classes, if any.
    pub breaks: Vec<f64>,
    pub colormap: Colormap,
    /// Shades from the low end up, or one colour for each class.
    colours: Vec<Rgb>,
}

impl Scale {
    pub fn new(style: &Heatmap, range: ColourRange) -> Self {
        Self::with_shades(style, range, 256)
    }

    pub fn with_shades(style: &Heatmap, range: ColourRange, shades: usize) -> Self {
        let Heatmap { colormap, breaks, class_colors, .. } = style;
        let shades = if breaks.is_empty() { shades } else { breaks.len() + 1 };
        let shade = |n: usize| colormap.at(n as f64 / (shades - 1) as f64);
        let colour = |n: usize| class_colors.get(n).map_or_else(|| shade(n), |colour| colour.0);
        let colours = (0..shades).map(colour).collect();
        Self { range, breaks: breaks.clone(), colormap: *colormap, colours }
    }

    /// Lightens the colours to tints, beside which dark digits stand out.
    pub fn paled(self) -> Self {
        Self {
            colours: self.colours.iter().map(|&colour| mix(colour, WHITE, 0.6)).collect(),
            ..self
        }
    }

    pub fn colour(&self, value: f32) -> Rgb {
        match value {
            _ if value.is_nan() => self.colormap.nodata(),
            _ if !self.breaks.is_empty() => self.colours[class_of(&self.breaks, value)],
            0.0 if self.range.zero_apart => self.colours[0],
            _ => self.along(self.range.position(value.into())),
        }
    }

    /// The colour of a point that is a corner of `corners` unit squares; grey if of none.
    pub fn point_colour(&self, corners: f32) -> Rgb {
        if corners > 0.0 { self.colour(corners) } else { [150; 3] }
    }

    /// The colour at a position from 0 to 1 along the colour bar.
    pub fn along(&self, position: f64) -> Rgb {
        let start = match self.range {
            ColourRange { is_log: true, .. } => LOG_GAP,
            ColourRange { zero_apart: true, .. } => GAP,
            _ => 0.0,
        };
        let position = start + (1.0 - start) * position.clamp(0.0, 1.0);
        self.colours[(position * (self.colours.len() - 1) as f64 + 0.5) as usize]
    }
}

/// The number of breaks that are `<= value`. Comparing as `f32` makes 7/10 equal a break of 0.7.
pub fn class_of(breaks: &[f64], value: f32) -> usize {
    breaks.partition_point(|&limit| limit as f32 <= value)
}

/// A colour for each value of a grid of bytes, then one for nodata. Empty for wider values.
pub(crate) fn palette(style: &Heatmap, layer: &LayerInfo) -> Vec<Rgb> {
    let quantity = layer.quantity;
    if quantity.value_type != ValueType::U8 {
        return Vec::new();
    }
    let scale = Scale::new(style, ColourRange::nominal(style, quantity));
    let values = (0..=quantity.largest).map(|value| value as f32).chain([f32::NAN]);
    values.map(|value| scale.colour(value)).collect()
}
