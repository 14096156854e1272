//! Which value gets which colour.

use super::colormap::MINESWEEPER;
use super::draw::Rgb;
use super::style::Meaning;
use super::{Colormap, Heatmap};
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

/// The extremes of some values.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Extremes {
    pub min: f32,
    pub max: f32,
    pub has_nodata: bool,
}

impl Extremes {
    pub const NONE: Self = Self { min: f32::INFINITY, max: f32::NEG_INFINITY, has_nodata: false };

    pub fn of(values: &[f32]) -> Self {
        // No value is negative, so their bits sort as they do, with NaN last; that vectorizes.
        const NAN_FROM: i32 = f32::INFINITY.to_bits() as i32;
        let (mut min, mut max, mut top) = (NAN_FROM, -1, 0);
        for value in values {
            let bits = value.abs().to_bits() as i32;
            min = min.min(bits);
            max = max.max(if bits < NAN_FROM { bits } else { -1 });
            top = top.max(bits);
        }
        let max = u32::try_from(max).map_or(f32::NEG_INFINITY, f32::from_bits);
        Self { min: f32::from_bits(min as u32), max, has_nodata: top >= NAN_FROM }
    }

    pub fn join(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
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
}

impl Range {
    fn plain(low: f64, high: f64) -> Self {
        Self { low, high, zero_apart: false }
    }

    /// The user's range, or else every value that the quantity can take.
    pub fn nominal(style: &Heatmap, quantity: Quantity) -> Self {
        let most = match style.colormap {
            Colormap::Minesweeper if quantity.value_type() != ValueType::F32 => {
                quantity.largest().max(MINESWEEPER.len() as u32 - 1)
            }
            _ => quantity.largest().max(1),
        };
        let [low, high] = style.range.unwrap_or([0.0, most.into()]);
        Self::plain(low, high)
    }

    /// The user's range, or else one that shows the structure of the values.
    pub fn fit(style: &Heatmap, meaning: Meaning, extremes: Extremes, sample: Vec<f32>) -> Self {
        let (min, max) = (f64::from(extremes.min), f64::from(extremes.max));
        let last_digit = (MINESWEEPER.len() - 1) as f64;
        let is_game = style.colormap == Colormap::Minesweeper && max <= last_digit;
        if style.range.is_none() && meaning.is_whole() && is_game {
            return Self::plain(0.0, last_digit);
        }
        if style.range.is_some() || min >= max {
            return Self::nominal(style, meaning.quantity);
        }
        if meaning.is_whole() && max - min <= FEW {
            return Self::plain(min, max);
        }
        let [low, high] = without_outliers(sample, extremes).map(f64::from);
        let zero_apart = Self::may_set_zero_apart(style, meaning.quantity) && low == 0.0;
        // A bar that starts all but at 0 reads better with a tick there.
        Self { low: if low < high / 50.0 { 0.0 } else { low }, high, zero_apart }
    }

    /// A lone square among crowds of them must still be seen.
    pub fn may_set_zero_apart(style: &Heatmap, quantity: Quantity) -> bool {
        style.range.is_none() && quantity == Quantity::Corners
    }

    /// Whether it shows nearly as much as `best` would of the values that `best` was fitted to.
    pub fn serves_for(self, best: Self) -> bool {
        let slack = (best.high - best.low) / 10.0;
        let covers = self.low - slack <= best.low && best.high <= self.high + slack;
        let is_tight = self.high - self.low <= 2.0 * (best.high - best.low);
        covers && is_tight && self.zero_apart == best.zero_apart
    }
}

/// The extremes, less a thin tail at either end that would take much of the colormap.
fn without_outliers(mut sample: Vec<f32>, Extremes { min, max, .. }: Extremes) -> [f32; 2] {
    sample.retain(|value| !value.is_nan());
    sample.sort_unstable_by(f32::total_cmp);
    // A background at one extreme says nothing of how far the rest reaches toward the other.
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

/// A range with its colours.
#[derive(Debug, Clone)]
pub struct Scale {
    pub range: Range,
    pub nodata: Rgb,
    colours: Vec<Rgb>,
}

impl Scale {
    /// As many shades as a colormap has.
    pub const ALL_SHADES: usize = 256;

    pub fn new(range: Range, colormap: Colormap, shades: usize) -> Self {
        let colours = (0..shades).map(|shade| colormap.at(shade as f64 / (shades - 1) as f64));
        Self { range, nodata: colormap.nodata(), colours: colours.collect() }
    }

    pub fn colour(&self, value: f32) -> Rgb {
        let Range { low, high, zero_apart } = self.range;
        match value {
            _ if value.is_nan() => self.nodata,
            0.0 if zero_apart => self.colours[0],
            _ => self.along((f64::from(value) - low) / (high - low)),
        }
    }

    /// The colour at a position from 0 to 1 along the colour bar.
    pub fn along(&self, position: f64) -> Rgb {
        let start = if self.range.zero_apart { GAP } else { 0.0 };
        let position = start + (1.0 - start) * position.clamp(0.0, 1.0);
        self.colours[(position * (self.colours.len() - 1) as f64 + 0.5) as usize]
    }
}

/// A colour for each value of a grid of bytes, then one for nodata. Empty for wider values.
pub(crate) fn palette(style: &Heatmap, subject: &Subject) -> Vec<Rgb> {
    let quantity = subject.quantity;
    if quantity.value_type() != ValueType::U8 {
        return Vec::new();
    }
    let scale = Scale::new(Range::nominal(style, quantity), style.colormap, Scale::ALL_SHADES);
    let values = (0..=quantity.largest()).map(|value| value as f32).chain([f32::NAN]);
    values.map(|value| scale.colour(value)).collect()
}
