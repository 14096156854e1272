//! One piece's share of a histogram, in memory that does not grow with the window.

use std::sync::Mutex;

use fearless_simd::prelude::*;

use super::count::Count;
use super::out_of_line;
use crate::engine::Reductions;
use crate::workers::lock;

/// The counts that have a bin at one time.
const MOST_BINS: usize = 1 << 13;
/// Neighbours are often equal, and an addition must wait for the last one to the same bin. So
/// each count has several bins, which neighbours use in turn.
const COPIES: usize = 4;
/// A piece of bytes this large repays a bin for each pair of values, which halves the additions.
const LEAST_PAIRED_CELLS: usize = 1 << 18;

pub struct Bins {
    /// The count of the first bin. The last bin takes nodata and all the counts that have none.
    first: u32,
    bins: Vec<[u32; COPIES]>,
    /// Whether some counts have no bin.
    is_partial: bool,
    strays: Vec<u32>,
    /// For bytes: a bin for each two neighbours, read as one `u16`.
    pairs: Option<Box<[u32; 1 << 16]>>,
}

impl Bins {
    /// For so many cells, whose counts go up to `largest`.
    pub fn new(largest: u32, cells: usize) -> Self {
        let length = MOST_BINS.min(largest as usize + 1);
        let is_paired = largest < u8::MAX.into() && cells >= LEAST_PAIRED_CELLS;
        let (bins, pairs) = (vec![[0; COPIES]; length + 1], is_paired.then(bytemuck::zeroed_box));
        Self { first: 0, bins, is_partial: length <= largest as usize, strays: Vec::new(), pairs }
    }

    /// What does not fit goes straight to `sum`.
    #[inline(never)]
    pub fn add<S: Simd, T: Count>(&mut self, simd: S, values: &[T], sum: &Mutex<Reductions>) {
        let (first, other) = (self.first, self.bins.len() - 1);
        let bins = &mut self.bins[..=other];
        let bin = |value: T| other.min(value.get().wrapping_sub(first) as usize);
        bins[other] = [0; COPIES];
        let (runs, rest) = values.as_chunks::<64>();
        out_of_line!(simd, {
            for run in runs {
                let mut differs = false;
                for &value in run {
                    differs |= value != run[0];
                }
                if !differs {
                    bins[bin(run[0])][0] += 64;
                } else if let (Some(pairs), 1) = (&mut self.pairs, size_of::<T>()) {
                    for &pair in bytemuck::cast_slice::<T, u8>(run).as_chunks::<2>().0 {
                        pairs[usize::from(u16::from_le_bytes(pair))] += 1;
                    }
                } else {
                    for neighbours in run.as_chunks::<COPIES>().0 {
                        for (copy, &value) in neighbours.iter().enumerate() {
                            bins[bin(value)][copy] += 1;
                        }
                    }
                }
            }
        });
        rest.iter().for_each(|&value| bins[bin(value)][0] += 1);
        if !self.is_partial || bins[other] == [0; COPIES] {
            return;
        }

        let before = self.strays.len();
        let strays = values.iter().filter(|&&value| value != T::NODATA && bin(value) == other);
        self.strays.extend(strays.map(|value| value.get()));
        let found = &self.strays[before..];
        if found.len() > values.len() / 2 {
            let typical = found[found.len() / 2];
            self.flush(sum);
            self.first = typical
                .saturating_sub(MOST_BINS as u32 / 2)
                .min(T::NODATA.get() - MOST_BINS as u32);
        } else if self.strays.len() >= 2 * MOST_BINS {
            lock(sum).totals.histogram.add_counts(&self.strays);
            self.strays.clear();
        }
    }

    pub fn finish(mut self, sum: &Mutex<Reductions>) {
        if let Some(pairs) = self.pairs.take() {
            let (mut lows, other) = ([0; 256], self.bins.len() - 1);
            for (high, row) in pairs.as_chunks::<256>().0.iter().enumerate() {
                self.bins[other.min(high)][0] += row.iter().sum::<u32>();
                lows.iter_mut().zip(row).for_each(|(low, more)| *low += more);
            }
            lows.iter().enumerate().for_each(|(low, cells)| self.bins[other.min(low)][0] += cells);
        }
        self.flush(sum);
    }

    fn flush(&mut self, sum: &Mutex<Reductions>) {
        let total = |copies: &mut [u32; COPIES]| std::mem::take(copies).iter().sum();
        let totals: Vec<u32> = self.bins.iter_mut().map(total).collect();
        let histogram = &mut lock(sum).totals.histogram;
        histogram.add_bins(self.first as usize, &totals[..totals.len() - 1]);
        histogram.add_counts(&self.strays);
        self.strays.clear();
    }
}
