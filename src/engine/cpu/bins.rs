//! One piece's share of a histogram, in memory that does not grow with the window.

use std::sync::Mutex;

use fearless_simd::prelude::*;

use super::count::Count;
use super::one_hot::OneHot;
use super::out_of_line;
use crate::engine::Reductions;
use crate::workers::lock;

/// The counts that have a bin in the table at one time.
const MOST_BINS: usize = 1 << 13;
/// Neighbours are often equal, and an addition must wait for the last one to the same place. So
/// each bin has several copies, which neighbours use in turn.
const COPIES: usize = 4;

/// Each row goes to the vector counters if its values lie close together, and else to the table.
pub struct Bins<'a> {
    sum: &'a Mutex<Reductions>,
    counters: Option<OneHot>,
    table: Option<BinTable>,
}

impl<'a> Bins<'a> {
    pub fn new(sum: &'a Mutex<Reductions>) -> Self {
        Self { sum, counters: None, table: None }
    }

    #[inline(never)]
    pub fn add<S: Simd, T: Count>(&mut self, simd: S, values: &[T]) {
        let (least, past) = out_of_line!(simd, {
            let (mut least, mut past) = (T::NODATA, T::wrap(0));
            for &value in values {
                // Nodata wraps to 0, so it is neither the least nor the most.
                (least, past) = (least.min(value), past.max(value.plus(T::wrap(1))));
            }
            (least, past)
        });
        if least == T::NODATA {
            return;
        }
        let (range, sum) = ([least.get(), past.get() - 1], self.sum);
        if OneHot::suits::<S>(range) {
            self.counters.get_or_insert_with(OneHot::new).add(simd, values, range, &mut spill(sum));
        } else {
            self.table.get_or_insert_with(BinTable::new).add(simd, values, range, sum);
        }
    }

    pub fn finish<S: Simd>(self, simd: S) {
        self.counters.into_iter().for_each(|mut all| all.finish(simd, &mut spill(self.sum)));
        self.table.into_iter().for_each(|mut table| table.flush(self.sum));
    }
}

fn spill(sum: &Mutex<Reductions>) -> impl FnMut(u32, [u64; 8]) {
    |first, bins| lock(sum).totals.histogram.add_bins(first as usize, &bins)
}

struct BinTable {
    /// The count of the first bin. One more bin takes nodata and all the counts that have none.
    first: u32,
    /// Long enough for any `u16`, which spares each addition a check of its index.
    bins: Box<[u32; 1 << 16]>,
    /// The bins that may hold a count end here. A byte's nodata lies beyond.
    used: usize,
    /// Counts that had no bin.
    strays: Vec<u32>,
}

impl BinTable {
    fn new() -> Self {
        Self { first: 0, bins: bytemuck::zeroed_box(), used: 0, strays: Vec::new() }
    }

    #[inline(always)]
    fn add<S: Simd, T: Count>(
        &mut self,
        simd: S,
        values: &[T],
        [least, most]: [u32; 2],
        sum: &Mutex<Reductions>,
    ) {
        let covers = |first: u32| least >= first && most - first < MOST_BINS as u32;
        if !covers(self.first) && most - least < MOST_BINS as u32 / 2 {
            self.move_to(least.midpoint(most), T::NODATA.get(), sum);
        }
        let (first, bins) = (self.first, &mut *self.bins);
        self.used = self.used.max(MOST_BINS.min(most.saturating_sub(first) as usize + 1));
        let bin = |value: T| value.get().wrapping_sub(first).min(MOST_BINS as u32);
        let is_stray = |value: T| (value != T::NODATA) & (bin(value) == MOST_BINS as u32);
        let (strays, has_strays) = (&mut self.strays, !covers(first));
        let before = strays.len();
        out_of_line!(simd, {
            let mut places = [0_u16; 512];
            for values in values.chunks(512) {
                if has_strays && values.iter().fold(false, |any, &value| any | is_stray(value)) {
                    strays.extend(
                        values.iter().filter(|&&value| is_stray(value)).map(|value| value.get()),
                    );
                }
                let mut differs = false;
                for ((place, &value), x) in places.iter_mut().zip(values).zip(0_u16..512) {
                    *place = bin(value) as u16 * COPIES as u16 + x % COPIES as u16;
                    differs |= value != values[0];
                }
                if !differs {
                    bins[usize::from(places[0])] += values.len() as u32;
                    continue;
                }
                let (eights, rest) = places[..values.len()].as_chunks::<8>();
                for eight in eights {
                    eight.iter().for_each(|&place| bins[usize::from(place)] += 1);
                }
                rest.iter().for_each(|&place| bins[usize::from(place)] += 1);
            }
        });
        bins[MOST_BINS * COPIES..][..COPIES].fill(0);
        let found = &self.strays[before..];
        if found.len() > values.len() / 2 {
            self.move_to(found[found.len() / 2], T::NODATA.get(), sum);
        } else if self.strays.len() >= 2 * MOST_BINS {
            lock(sum).totals.histogram.add_counts(&self.strays);
            self.strays.clear();
        }
    }

    /// Gives bins to the counts around this one, and never to nodata.
    fn move_to(&mut self, count: u32, nodata: u32, sum: &Mutex<Reductions>) {
        self.flush(sum);
        self.first =
            count.saturating_sub(MOST_BINS as u32 / 2).min(nodata.saturating_sub(MOST_BINS as u32));
    }

    fn flush(&mut self, sum: &Mutex<Reductions>) {
        let bins = &mut self.bins.as_chunks_mut::<COPIES>().0[..std::mem::take(&mut self.used)];
        let totals: Vec<u32> =
            bins.iter_mut().map(|copies| std::mem::take(copies).iter().sum()).collect();
        let histogram = &mut lock(sum).totals.histogram;
        histogram.add_bins(self.first as usize, &totals);
        histogram.add_counts(&self.strays);
        self.strays.clear();
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::engine::{Histogram, SimdLevel};

    /// Each row has its values in `least..least + spread`, and some nodata.
    fn check<T: Count>(width: u32, rows: impl Iterator<Item = (u32, u32)>) {
        let row = |(least, spread): (u32, u32)| -> Vec<T> {
            let value = |x: u32| T::wrap(least + (x.wrapping_mul(0x9E37_79B9) >> 8) % spread);
            (0..width).map(|x| if x % 37 == 5 { T::NODATA } else { value(x) }).collect()
        };
        let rows: Vec<_> = rows.map(row).collect();
        let data = rows.iter().flatten().filter(|&&value| value != T::NODATA);
        let mut expected = Histogram::default();
        expected.add_counts(&data.map(|value| value.get()).collect::<Vec<_>>());
        for level in SimdLevel::available() {
            let sum = Mutex::default();
            let mut bins = Bins::new(&sum);
            dispatch!(level.0, simd => {
                rows.iter().for_each(|row| bins.add(simd, row));
                bins.finish(simd);
            });
            assert!(lock(&sum).totals.histogram == expected, "{}", level.name());
        }
    }

    #[test]
    fn the_largest_values_are_told_from_nodata() {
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
