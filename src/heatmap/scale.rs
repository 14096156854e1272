//! Which value gets which colour.

use super::colormap::MINESWEEPER;
use super::draw::Rgb;
use super::style::Meaning;
use super::{ColorScale, Colormap, Heatmap};
use crate::grid::ValueType;
use crate::output::{Quantity, Subject};

/// Whole values count as few, and get a swatch each, if they span no more than this.
pub const FEW: f64 = 12.0;

/// About how many values a fit looks at.
pub const SAMPLE_SIZE: usize = 1 << 16;

/// The share of a sample that a fitted range may leave out at each end.
const TAIL: f64 = 0.005;

/// The part of the colormap that lies between 0 and all other values, when 0 stands apart.
const GAP: f64 = 0.3;

/// The same on a logarithmic scale, which needs more of the colormap for its many decades.
const LOG_GAP: f64 = 0.12;

/// The extremes of some values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Extremes {
    pub min: f32,
    pub max: f32,
    /// The least above 0, or infinity.
    pub least_positive: f32,
    pub has_nodata: bool,
}

impl Extremes {
    pub const NONE: Self = Self {
        min: f32::INFINITY,
        max: f32::NEG_INFINITY,
        least_positive: f32::INFINITY,
        has_nodata: false,
    };

    pub fn of(values: &[f32]) -> Self {
        // No value is negative, so their bits sort as they do, with NaN last; that vectorizes.
        const NAN_FROM: i32 = f32::INFINITY.to_bits() as i32;
        let (mut min, mut positive, mut max, mut top) = (NAN_FROM, NAN_FROM, -1, 0);
        for value in values {
            let bits = value.abs().to_bits() as i32;
            min = min.min(bits);
            positive = positive.min(if bits > 0 { bits } else { NAN_FROM });
            max = max.max(if bits < NAN_FROM { bits } else { -1 });
            top = top.max(bits);
        }
        let max = u32::try_from(max).map_or(f32::NEG_INFINITY, f32::from_bits);
        let [min, least_positive] = [min, positive].map(|bits| f32::from_bits(bits as u32));
        Self { min, max, least_positive, has_nodata: top >= NAN_FROM }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            least_positive: self.least_positive.min(other.least_positive),
            has_nodata: self.has_nodata || other.has_nodata,
        }
    }

    pub fn has_data(self) -> bool {
        self.min <= self.max
    }
}

/// The values that the colormap spans.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    /// Whether 0 has a colour of its own, well away from that of the least density.
    pub zero_apart: bool,
    pub is_log: bool,
}

impl Range {
    fn plain(low: f64, high: f64) -> Self {
        Self { low, high, zero_apart: false, is_log: false }
    }

    /// If the ends meet, it spans the decade below them.
    fn log(low: f64, high: f64) -> Self {
        let low = if low < high { low } else { high / 10.0 };
        Self { low, high, zero_apart: true, is_log: true }
    }

    /// The user's range, or else every value that the quantity can take.
    pub fn nominal(style: &Heatmap, quantity: Quantity) -> Self {
        let most = match style.colormap {
            Colormap::Minesweeper if quantity.value_type() != ValueType::F32 => {
                quantity.largest().max(MINESWEEPER.len() as u32 - 1)
            }
            _ => quantity.largest().max(1),
        };
        if style.scale == ColorScale::Log {
            let least = match quantity {
                Quantity::Counts(window) if window.fraction => 1.0 / f64::from(window.cells()),
                _ => 1.0,
            };
            let [low, high] = style.range.unwrap_or([least, most.into()]);
            return Self::log(low, high);
        }
        let [low, high] = style.range.unwrap_or([0.0, most.into()]);
        Self::plain(low, high)
    }

    /// The user's range, or else one that shows the structure of the values.
    pub fn fit(style: &Heatmap, meaning: Meaning, extremes: Extremes, sample: Vec<f32>) -> Self {
        let (min, max) = (f64::from(extremes.min), f64::from(extremes.max));
        let last_digit = (MINESWEEPER.len() - 1) as f64;
        let is_game = style.colormap == Colormap::Minesweeper && max <= last_digit;
        if style.range.is_none() && style.scale == ColorScale::Log && max > 0.0 {
            let ends = [extremes.least_positive, extremes.max];
            let logs = sample.into_iter().filter(|&value| value > 0.0).map(f32::ln);
            let bulk = without_outliers(logs.collect(), ends.map(f32::ln));
            // An end that was kept must not move by rounding.
            let end = |n: usize| if bulk[n] == ends[n].ln() { ends[n] } else { bulk[n].exp() };
            return Self::log(end(0).into(), end(1).into());
        }
        if style.range.is_none() && meaning.is_whole() && is_game {
            return Self::plain(0.0, last_digit);
        }
        if style.range.is_some() || min >= max {
            return Self::nominal(style, meaning.quantity);
        }
        if meaning.is_whole() && max - min <= FEW {
            return Self::plain(min, max);
        }
        let [low, high] = without_outliers(sample, [extremes.min, extremes.max]).map(f64::from);
        let zero_apart = Self::may_set_zero_apart(style, meaning.quantity) && low == 0.0;
        // A bar that starts very near 0 is stretched to 0, so that it has a tick there.
        Self { low: if low < high / 50.0 { 0.0 } else { low }, high, zero_apart, is_log: false }
    }

    /// A block with one square must still differ from 0, however many the others have.
    pub fn may_set_zero_apart(style: &Heatmap, quantity: Quantity) -> bool {
        style.range.is_none() && quantity == Quantity::Corners
    }

    /// Whether it shows nearly as much as `best` would of the values that `best` was fitted to.
    pub fn serves_for(self, best: Self) -> bool {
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

/// The extremes, less a thin tail at either end that would take much of the colormap.
fn without_outliers(mut sample: Vec<f32>, [min, max]: [f32; 2]) -> [f32; 2] {
    sample.retain(|value| !value.is_nan());
    sample.sort_unstable_by(f32::total_cmp);
    // Values equal to the opposite extreme are background, and are left out of a tail's share.
    let below_max = &sample[..sample.partition_point(|&value| value < max)];
    let above_min = &sample[sample.partition_point(|&value| value <= min)..];
    // A sample too small to have a tail is too small to tell an outlier.
    let tail = |values: &[f32]| Some((values.len() as f64 * TAIL) as usize).filter(|&n| n > 0);
    let low = tail(below_max).map_or(min, |tail| below_max[tail]);
    let high = tail(above_min).map_or(max, |tail| above_min[above_min.len() - 1 - tail]);
    if low >= high {
        return [min, max];
    }
    let slack = (high - low) / 4.0;
    [if low - min > slack { low } else { min }, if max - high > slack { high } else { max }]
}

/// A range with its colours, or classes with theirs.
#[derive(Debug, Clone)]
pub struct Scale {
    pub range: Range,
    /// Empty unless it has classes.
    pub breaks: Vec<f64>,
    pub nodata: Rgb,
    /// Shades from the low end up, or one colour for each class.
    colours: Vec<Rgb>,
}

impl Scale {
    /// As many shades as a colormap has.
    pub const ALL_SHADES: usize = 256;

    pub fn new(style: &Heatmap, range: Range, shades: usize) -> Self {
        let Heatmap { colormap, breaks, .. } = style;
        let shades = if breaks.is_empty() { shades } else { breaks.len() + 1 };
        let colours = (0..shades).map(|shade| colormap.at(shade as f64 / (shades - 1) as f64));
        Self {
            range,
            breaks: breaks.clone(),
            nodata: colormap.nodata(),
            colours: colours.collect(),
        }
    }

    pub fn colour(&self, value: f32) -> Rgb {
        match value {
            _ if value.is_nan() => self.nodata,
            _ if !self.breaks.is_empty() => self.colours[class_of(&self.breaks, value)],
            0.0 if self.range.zero_apart => self.colours[0],
            _ => self.along(self.range.position(value.into())),
        }
    }

    /// The colour of a point at which so many unit squares meet. One that is in none is grey.
    pub fn point_colour(&self, corners: f32) -> Rgb {
        if corners > 0.0 { self.colour(corners) } else { [150; 3] }
    }

    /// The colour at a position from 0 to 1 along the colour bar.
    pub fn along(&self, position: f64) -> Rgb {
        let start = match self.range {
            Range { is_log: true, .. } => LOG_GAP,
            Range { zero_apart: true, .. } => GAP,
            _ => 0.0,
        };
        let position = start + (1.0 - start) * position.clamp(0.0, 1.0);
        self.colours[(position * (self.colours.len() - 1) as f64 + 0.5) as usize]
    }
}

/// How many breaks a value has reached. They are compared as `f32`, so that a fraction of 7 in 10
/// reaches a break of 0.7.
pub fn class_of(breaks: &[f64], value: f32) -> usize {
    breaks.partition_point(|&limit| limit as f32 <= value)
}

/// A colour for each value of a grid of bytes, then one for nodata. Empty for wider values.
pub(crate) fn palette(style: &Heatmap, subject: &Subject) -> Vec<Rgb> {
    let quantity = subject.quantity;
    if quantity.value_type() != ValueType::U8 {
        return Vec::new();
    }
    let scale = Scale::new(style, Range::nominal(style, quantity), Scale::ALL_SHADES);
    let values = (0..=quantity.largest()).map(|value| value as f32).chain([f32::NAN]);
    values.map(|value| scale.colour(value)).collect()
}
