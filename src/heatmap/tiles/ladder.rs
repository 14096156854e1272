//! The values that a tile's palette indices stand for, so that its colours can be chosen later.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use crate::heatmap::draw::{Indexed, Rgb};
use crate::heatmap::scale::{Extremes, Scale};

/// Evenly spaced values. The index after the last rung is for nodata.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Ladder {
    pub low: f32,
    /// A power of two, so that neighbouring tiles have their rungs at the same values.
    step: f32,
    pub rungs: u8,
}

impl Ladder {
    /// The steps that always fit, with both ends rounded outward and an index left for nodata.
    const STEPS: f32 = 253.0;

    /// Spans the values. No step is less than `grain`.
    pub fn new(Extremes { min, max, .. }: Extremes, grain: f32) -> Self {
        if min >= max {
            return Self { low: min.min(max).max(0.0), step: 1.0, rungs: u8::from(min == max) };
        }
        let least = ((max - min) / Self::STEPS).max(grain).max(max * f32::EPSILON);
        let least = least.max(f32::MIN_POSITIVE).to_bits();
        let step = f32::from_bits(least.next_multiple_of(1 << (f32::MANTISSA_DIGITS - 1)));
        let low = (min / step).floor() * step;
        Self { low, step, rungs: ((max - low) / step).ceil() as u8 + 1 }
    }

    /// Whether it has a rung for each whole number between the extremes.
    pub fn holds_counts(self, extremes: Extremes) -> bool {
        let high = self.low + f32::from(self.rungs) - 1.0;
        !extremes.has_data() || self.step == 1.0 && [self.low, high] == [extremes.min, extremes.max]
    }

    /// The nearest rung for each value. If `zero_apart`, only a true 0 gets a rung of 0.
    pub fn indices(self, values: &[f32], zero_apart: bool) -> Vec<u8> {
        // Adding this leaves the nearest whole number in the low bits, faster than a cast does.
        const ROUNDER: f32 = (1 << 23) as f32;
        let (Self { low, rungs, .. }, per_step) = (self, self.step.recip());
        let last = f32::from(rungs.saturating_sub(1));
        let least_of_positive = f32::from(zero_apart && low == 0.0).min(last);
        let mut indices = vec![0; values.len()];
        // Written as plain choices between numbers, so that it vectorizes.
        for (index, &value) in indices.iter_mut().zip(values) {
            let least = if value > 0.0 { least_of_positive } else { 0.0 };
            let rung = (value - low) * per_step;
            let rung = if rung > least { rung } else { least };
            let rung = if rung < last { rung } else { last };
            let nodata = if value.is_nan() { u32::from(rungs) } else { 0 };
            *index = ((rung + ROUNDER).to_bits() | nodata) as u8;
        }
        indices
    }

    /// A stand-in for a palette, of the right length, that holds the ladder itself.
    pub fn as_palette(self, has_nodata: bool) -> Vec<Rgb> {
        let mut palette = vec![[0; 3]; (usize::from(self.rungs) + usize::from(has_nodata)).max(3)];
        let bytes = [&self.low.to_le_bytes()[..], &self.step.to_le_bytes(), &[self.rungs]].concat();
        palette.as_flattened_mut()[..bytes.len()].copy_from_slice(&bytes);
        palette
    }

    /// Replaces the stand-in in a tile's file with the colours of its rungs.
    pub fn colour(path: &Path, scale: &Scale) -> io::Result<()> {
        let mut file = File::options().read(true).write(true).open(path)?;
        let mut head = [0; Indexed::PALETTE_OFFSET + 9];
        file.read_exact(&mut head)?;
        let (words, rungs) = head[Indexed::PALETTE_OFFSET - 8..].as_chunks::<4>();
        let (length, name) = (u32::from_be_bytes(words[0]), words[1]);
        let [low, step] = [words[2], words[3]].map(f32::from_le_bytes);

        let value =
            |index: u32| if index < rungs[0].into() { low + step * index as f32 } else { f32::NAN };
        let mut chunk = name.to_vec();
        chunk.extend((0..length / 3).flat_map(|index| scale.colour(value(index))));
        chunk.extend(crc32fast::hash(&chunk).to_be_bytes());
        file.seek(SeekFrom::Start((Indexed::PALETTE_OFFSET - name.len()) as u64))?;
        file.write_all(&chunk)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_value_gets_a_near_rung_and_only_zero_gets_zero() {
        let ends = [0.0, 1e-30, 0.001, 1.599_999_9, 1.6, 8.0, 253.0, 254.0, 255.0, 507.0, 4e6];
        for (min, max) in ends.iter().flat_map(|&min| ends.map(|max| (min, max))) {
            let values = [min, (min + max) / 2.0, max, f32::NAN];
            let ladder = Ladder::new(Extremes::of(&values), 0.0);
            let indices = ladder.indices(&values, true);
            assert_eq!(indices[3], ladder.rungs);
            for (value, &index) in values[..3].iter().zip(&indices) {
                let rung = ladder.low + ladder.step * f32::from(index);
                let allowed = ((max - min).abs() / 250.0).max(value * 2.0 * f32::EPSILON);
                let is_lifted = index == 1 && *value < ladder.step;
                assert!(
                    (rung - value).abs() <= allowed || is_lifted,
                    "{value} became {rung} on {ladder:?}"
                );
                assert!(index < ladder.rungs && (rung == 0.0) == (*value == 0.0));
            }
        }
    }
}
