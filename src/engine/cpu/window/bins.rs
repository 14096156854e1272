//! Builds a tile's histogram, in memory that does not grow with the window.

use std::sync::Mutex;

use fearless_simd::prelude::*;

use super::count_type::CountType;
use super::one_hot::OneHot;
use crate::engine::Reductions;
use crate::engine::cpu::out_of_line;
use crate::workers::lock;

/// The number of consecutive counts that the table covers at one time.
const MAX_BINS: usize = 1 << 13;
/// Neighbouring values are often equal, and an increment must wait for the previous one to the same
/// address. So each bin has several copies, which neighbours use in turn.
const COPIES: usize = 4;

/// Adds each row to the one-hot counters if its values lie close together, or else to the table.
pub struct TileHistogram<'a> {
    sum: &'a Mutex<Reductions>,
    counters: Option<OneHot>,
    table: Option<BinTable>,
}

impl<'a> TileHistogram<'a> {
    pub fn new(sum: &'a Mutex<Reductions>) -> Self {
        Self { sum, counters: None, table: None }
    }

    #[inline(never)]
    pub fn add<S: Simd, T: CountType>(&mut self, simd: S, values: &[T]) {
        let (min, past_max) = out_of_line!(simd, {
            let (mut min, mut past_max) = (T::NODATA, T::wrap(0));
            for &value in values {
                // Nodata is the largest value, and nodata + 1 wraps to 0, so it affects neither.
                min = min.min(value);
                past_max = past_max.max(value.plus(T::wrap(1)));
            }
            (min, past_max)
        });
        if min == T::NODATA {
            return;
        }
        let range = [min.get(), past_max.get() - 1];
        let sum = self.sum;
        if OneHot::suits::<S>(range) {
            self.counters.get_or_insert_with(OneHot::new).add(simd, values, range, sum);
        } else {
            self.table.get_or_insert_with(BinTable::new).add(simd, values, range, sum);
        }
    }

    pub fn finish<S: Simd>(self, simd: S) {
        self.counters.into_iter().for_each(|mut counters| counters.finish(simd, self.sum));
        self.table.into_iter().for_each(|mut table| table.flush(self.sum));
    }
}

/// Bins for `MAX_BINS` consecutive counts. The range moves to follow the values.
struct BinTable {
    /// The count of the first bin. An extra bin at the end absorbs nodata and the outliers.
    first: u32,
    /// Long enough for any `u16` index, so that an increment needs no bounds check.
    bins: Box<[u32; 1 << 16]>,
    /// The number of bins that may hold a count. It excludes the bin that a `u8` nodata lands in.
    used: usize,
    /// Counts outside the table's range.
    outliers: Vec<u32>,
}

impl BinTable {
    fn new() -> Self {
        Self { first: 0, bins: bytemuck::zeroed_box(), used: 0, outliers: Vec::new() }
    }

    #[inline(always)]
    fn add<S: Simd, T: CountType>(
        &mut self,
        simd: S,
        values: &[T],
        [min, max]: [u32; 2],
        sum: &Mutex<Reductions>,
    ) {
        let covers = |first: u32| min >= first && max - first < MAX_BINS as u32;
        if !covers(self.first) && max - min < MAX_BINS as u32 / 2 {
            self.move_to(min.midpoint(max), T::NODATA.get(), sum);
        }
        let first = self.first;
        let bins = &mut *self.bins;
        self.used = self.used.max(MAX_BINS.min(max.saturating_sub(first) as usize + 1));
        let bin = |value: T| value.get().wrapping_sub(first).min(MAX_BINS as u32);
        let is_outlier = |value: T| (value != T::NODATA) & (bin(value) == MAX_BINS as u32);
        let outliers = &mut self.outliers;
        let has_outliers = !covers(first);
        let before = outliers.len();
        out_of_line!(simd, {
            let mut indices = [0_u16; 512];
            for values in values.chunks(512) {
                if has_outliers && values.iter().fold(false, |any, &value| any | is_outlier(value))
                {
                    outliers.extend(
                        values.iter().filter(|&&value| is_outlier(value)).map(|value| value.get()),
                    );
                }
                let mut differs = false;
                for ((index, &value), x) in indices.iter_mut().zip(values).zip(0_u16..512) {
                    *index = bin(value) as u16 * COPIES as u16 + x % COPIES as u16;
                    differs |= value != values[0];
                }
                if !differs {
                    bins[usize::from(indices[0])] += values.len() as u32;
                    continue;
                }
                let (eights, rest) = indices[..values.len()].as_chunks::<8>();
                for eight in eights {
                    eight.iter().for_each(|&index| bins[usize::from(index)] += 1);
                }
                rest.iter().for_each(|&index| bins[usize::from(index)] += 1);
            }
        });
        bins[MAX_BINS * COPIES..][..COPIES].fill(0);
        let found = &self.outliers[before..];
        if found.len() > values.len() / 2 {
            self.move_to(found[found.len() / 2], T::NODATA.get(), sum);
        } else if self.outliers.len() >= 2 * MAX_BINS {
            lock(sum).totals.histogram.add_counts(&self.outliers);
            self.outliers.clear();
        }
    }

    /// Flushes the table and centers it on `count`, keeping its range below `nodata` if it can.
    fn move_to(&mut self, count: u32, nodata: u32, sum: &Mutex<Reductions>) {
        self.flush(sum);
        self.first =
            count.saturating_sub(MAX_BINS as u32 / 2).min(nodata.saturating_sub(MAX_BINS as u32));
    }

    fn flush(&mut self, sum: &Mutex<Reductions>) {
        let bins = &mut self.bins.as_chunks_mut::<COPIES>().0[..std::mem::take(&mut self.used)];
        let totals: Vec<u32> =
            bins.iter_mut().map(|copies| std::mem::take(copies).iter().sum()).collect();
        let histogram = &mut lock(sum).totals.histogram;
        histogram.add_bins(self.first as usize, &totals);
        histogram.add_counts(&self.outliers);
        self.outliers.clear();
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::engine::{Histogram, SimdLevel};

    /// Each row is `(min, spread)`, and has values in `min..min + spread` and some nodata.
    fn check<T: CountType>(width: u32, rows: impl Iterator<Item = (u32, u32)>) {
        let row = |(min, spread): (u32, u32)| -> Vec<T> {
            let value = |x: u32| T::wrap(min + (x.wrapping_mul(0x9E37_79B9) >> 8) % spread);
            (0..width).map(|x| if x % 37 == 5 { T::NODATA } else { value(x) }).collect()
        };
        let rows: Vec<_> = rows.map(row).collect();
        let data = rows.iter().flatten().filter(|&&value| value != T::NODATA);
        let mut expected = Histogram::default();
        expected.add_counts(&data.map(|value| value.get()).collect::<Vec<_>>());
        for level in SimdLevel::available() {
            let sum = Mutex::default();
            let mut bins = TileHistogram::new(&sum);
            dispatch!(level.0, simd => {
                rows.iter().for_each(|row| bins.add(simd, row));
                bins.finish(simd);
            });
            assert!(lock(&sum).totals.histogram == expected, "{}", level.name());
        }
    }

    #[test]
    fn the_largest_values_are_not_taken_for_nodata() {
        check::<u8>(700, [(250, 5), (0, 255), (8, 247), (254, 1)].into_iter());
        check::<u16>(700, [(65530, 5), (65000, 535), (0, 65535), (57000, 8535)].into_iter());
    }

    #[test]
    fn values_may_drift_far_and_spread_wide() {
        let spreads = [1, 9, 60, 240, 249, 3000, 9000, 100_000];
        check::<u32>(4700, (0..64).map(|row| (row % 24 * 4096, spreads[row as usize % 8])));
    }

    #[test]
    fn counters_are_emptied_before_they_overflow() {
        check::<u8>(4096, std::iter::repeat_n((3, 1), 1100));
    }
}
