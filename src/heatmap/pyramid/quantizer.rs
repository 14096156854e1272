//! Rounds a tile's values to palette indices.

use fearless_simd::{Level, dispatch};

use crate::heatmap::scale::Extremes;

/// Evenly spaced values. The index after the last bin is for nodata.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantizer {
    pub low: f32,
    /// A power of two, so that neighbouring tiles have their bins at the same values.
    step: f32,
    pub bins: u8,
}

impl Quantizer {
    /// The maximum intervals between bins, leaving room to round both ends outward and for nodata.
    const STEPS: f32 = 253.0;

    /// Spans the extremes, with bins at least `grain` apart.
    pub fn new(Extremes { min, max, .. }: Extremes, grain: f32) -> Self {
        if min >= max {
            return Self { low: min.min(max).max(0.0), step: 1.0, bins: u8::from(min == max) };
        }
        let min_step = ((max - min) / Self::STEPS).max(grain).max(max * f32::EPSILON);
        // step = the smallest power of two >= min_step: round up to clear the mantissa.
        let bits = min_step.max(f32::MIN_POSITIVE).to_bits();
        let step = f32::from_bits(bits.next_multiple_of(1 << (f32::MANTISSA_DIGITS - 1)));
        let low = (min / step).floor() * step;
        Self { low, step, bins: ((max - low) / step).ceil() as u8 + 1 }
    }

    /// Whether there is exactly one bin for each integer between the extremes.
    pub fn holds_counts(self, extremes: Extremes) -> bool {
        let high = self.low + f32::from(self.bins) - 1.0;
        !extremes.has_data() || self.step == 1.0 && [self.low, high] == [extremes.min, extremes.max]
    }

    /// The nearest bin for each value. If `zero_apart`, only a true 0 gets a bin of 0.
    pub fn indices(self, values: &[f32], zero_apart: bool) -> Vec<u8> {
        dispatch!(Level::new(), _ => self.round_all(values, zero_apart))
    }

    #[inline(always)]
    fn round_all(self, values: &[f32], zero_apart: bool) -> Vec<u8> {
        // `(x + ROUNDER).to_bits() as u8 == round(x)`, and is faster than a cast.
        const ROUNDER: f32 = (1 << 23) as f32;
        let Self { low, bins, .. } = self;
        let per_step = self.step.recip();
        let last = f32::from(bins.saturating_sub(1));
        let min_if_positive = f32::from(zero_apart && low == 0.0).min(last);
        let mut indices = vec![0; values.len()];
        // `index = if value is NaN { bins } else { round(clamp(bin, min, last)) }`, written as
        // selects so that it vectorizes.
        for (index, &value) in indices.iter_mut().zip(values) {
            let min = if value > 0.0 { min_if_positive } else { 0.0 };
            let bin = (value - low) * per_step;
            let bin = if bin > min { bin } else { min };
            let bin = if bin < last { bin } else { last };
            let nodata = if value.is_nan() { u32::from(bins) } else { 0 };
            *index = ((bin + ROUNDER).to_bits() | nodata) as u8;
        }
        indices
    }

    /// The value of each bin.
    pub fn values(self) -> Vec<f32> {
        (0..self.bins).map(|bin| self.low + self.step * f32::from(bin)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_gets_a_near_bin_and_only_zero_gets_zero() {
        let ends = [0.0, 1e-30, 0.001, 1.599_999_9, 1.6, 8.0, 253.0, 254.0, 255.0, 507.0, 4e6];
        for (min, max) in ends.iter().flat_map(|&min| ends.map(|max| (min, max))) {
            let values = [min, (min + max) / 2.0, max, f32::NAN];
            let quantizer = Quantizer::new(Extremes::of(&values), 0.0);
            let indices = quantizer.indices(&values, true);
            assert_eq!(indices[3], quantizer.bins);
            for (value, &index) in values[..3].iter().zip(&indices) {
                let bin = quantizer.low + quantizer.step * f32::from(index);
                let allowed = ((max - min).abs() / 250.0).max(value * 2.0 * f32::EPSILON);
                let is_lifted = index == 1 && *value < quantizer.step;
                assert!(
                    (bin - value).abs() <= allowed || is_lifted,
                    "{value} became {bin} on {quantizer:?}"
                );
                assert!(index < quantizer.bins && (bin == 0.0) == (*value == 0.0));
            }
        }
    }
}
