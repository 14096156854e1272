//! Turns each row of a window's counts into the requested values, histogram and blocks.
//! Twin of `shaders/window/count.wgsl`.

use bytemuck::cast_slice;
use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16};

use super::bins::TileHistogram;
use super::count_type::{CountType, CountVector, lane_mask, padded};
use crate::engine::cpu::blocks::columns::ColumnBlocks;
use crate::engine::cpu::common::aligned::Aligned;
use crate::engine::cpu::{LayerTile, NonTemporal, out_of_line};
use crate::engine::{Histogram, Plan, Reductions};
use crate::grid::{BitView, FRACTION_ONE, Footprint, Measure};
use crate::workers::lock;

pub struct WindowWriter<'a, T> {
    plan: &'a Plan,
    measure: Measure,
    center: bool,
    layer: LayerTile<'a>,
    /// A row's counts after [`adjust`].
    counts: Aligned<T>,
    /// Scratch space for fractions, percentages, or counts in a wider type.
    words: Aligned<u32>,
    percents: Aligned<u8>,
    non_temporal: Option<NonTemporal>,
    bins: Option<TileHistogram<'a>>,
    /// The total number of fractions, followed by the number that are at least each break.
    at_least: Vec<u64>,
    blocks: Option<ColumnBlocks>,
    reductions: Reductions,
}

impl<'a, T: CountType> WindowWriter<'a, T> {
    pub fn new(
        plan: &'a Plan,
        measure: Measure,
        footprint: &Footprint,
        layer: LayerTile<'a>,
    ) -> Self {
        let tile = &layer.tile;
        let width = padded(tile.width());
        let has_classes = plan.stats && !plan.breaks.is_empty();
        Self {
            plan,
            measure,
            center: footprint.has_center(),
            counts: Aligned::filled(T::NODATA, width),
            words: Aligned::zeroed(width),
            percents: Aligned::zeroed(width),
            non_temporal: NonTemporal::when(plan.requested.uncached),
            bins: plan.stats.then(|| TileHistogram::new(layer.sum)),
            at_least: vec![0; if has_classes { 1 + plan.breaks.len() } else { 0 }],
            blocks: plan
                .requested
                .blocks
                .map(|size| ColumnBlocks::new(size, tile, plan.max_summand())),
            reductions: tile.empty_reductions(plan),
            layer,
        }
    }

    /// `set` and `valid` are the padded counts of the tile's row `y`. Both include the center cell.
    #[inline(never)]
    pub fn add_row<S: Simd>(&mut self, simd: S, y: usize, set: &[T], valid: &[T]) {
        let LayerTile { cells, mask, ref mut tile, .. } = self.layer;
        let width = tile.width();
        let counts = match ((!self.center).then_some(cells), mask) {
            (None, None) => set,
            (own, mask) => {
                adjust(simd, set, [own, mask], y, &mut self.counts);
                &self.counts[..]
            }
        };
        // A cell with a result is valid, so omitting the center always subtracts 1 from `valid`.
        let own = u32::from(!self.center);
        let target = tile
            .values
            .get_mut(y)
            .map(|row| GridRow { row, non_temporal: self.non_temporal.as_ref() });
        let mut blocks = self.blocks.as_mut().zip(self.reductions.blocks.as_mut());
        match self.measure {
            Measure::Count => {
                let counts = &counts[..width];
                target.into_iter().for_each(|target| target.store(simd, counts, &mut self.words));
                self.bins.iter_mut().for_each(|bins| bins.add(simd, counts));
                blocks.iter_mut().for_each(|(sums, blocks)| sums.add_row(simd, counts, blocks));
            }
            Measure::Percent => {
                compute_percents(simd, counts, valid, own, &mut self.words, &mut self.percents);
                let percents = &self.percents[..width];
                target.into_iter().for_each(|target| target.store(simd, percents, &mut self.words));
                self.bins.iter_mut().for_each(|bins| bins.add(simd, percents));
                blocks.iter_mut().for_each(|(sums, blocks)| sums.add_row(simd, percents, blocks));
            }
            Measure::Fraction => {
                self.bins.iter_mut().for_each(|bins| bins.add(simd, &counts[..width]));
                if target.is_none() && blocks.is_none() && self.at_least.is_empty() {
                    return;
                }
                let fractions = bytemuck::cast_slice_mut(&mut self.words[..width]);
                compute_fractions(simd, counts, valid, own, fractions, target);
                count_at_least(simd, fractions, &self.plan.breaks, &mut self.at_least);
                if let Some((sums, blocks)) = blocks {
                    to_fixed_point(simd, &mut self.words);
                    sums.add_row(simd, &self.words[..width], blocks);
                }
            }
        }
    }

    pub fn finish<S: Simd>(mut self, simd: S) {
        let totals = &mut self.reductions.totals;
        if let Some(bins) = self.bins {
            bins.finish(simd);
            totals.set = self.layer.cells.count();
        }
        let above = self.at_least.iter().skip(1).chain([&0]);
        let classes: Vec<u64> =
            self.at_least.iter().zip(above).map(|(from, above)| from - above).collect();
        totals.classes = Histogram::new(0, &classes);
        lock(self.layer.sum).merge(&self.reductions);
    }
}

/// `counts[x] = if mask[x] { set[x] − own[x] } else { NODATA }`, where `planes` is `[own, mask]`.
#[inline(never)]
pub fn adjust<S: Simd, T: CountType>(
    simd: S,
    set: &[T],
    planes: [Option<BitView<'_>>; 2],
    y: usize,
    counts: &mut [T],
) {
    let [own, mask] = planes.map(|plane| plane.map(|plane| plane.row(y)));
    // Each case gets its own loop, with no branch in it.
    macro_rules! adjust {
        ($own:expr, $mask:expr, $has_own:literal, $has_mask:literal) => {{
            let lanes = CountVector::<S, T>::LEN;
            let chunks = set.as_chunks::<64>().0.iter().zip(counts.as_chunks_mut::<64>().0);
            for ((set, counts), (&own, &mask)) in chunks.zip($own.iter().zip($mask)) {
                for first in (0..64 / lanes).map(|vector| vector * lanes) {
                    let mut vector = CountVector::<S, T>::from_slice(simd, &set[first..][..lanes]);
                    if $has_own {
                        let less = vector - CountVector::<S, T>::splat(simd, T::wrap(1));
                        vector = lane_mask::<S, T>(simd, own >> first).select(less, vector);
                    }
                    if $has_mask {
                        let nodata = CountVector::<S, T>::splat(simd, T::NODATA);
                        vector = lane_mask::<S, T>(simd, mask >> first).select(vector, nodata);
                    }
                    vector.store_slice(&mut counts[first..][..lanes]);
                }
            }
        }};
    }
    out_of_line!(
        simd,
        match (own, mask) {
            (Some(own), Some(mask)) => adjust!(own, mask, true, true),
            (Some(own), None) => adjust!(own, own, true, false),
            (None, Some(mask)) => adjust!(mask, mask, false, true),
            (None, None) => counts.copy_from_slice(set),
        }
    );
}

/// `fractions[x] = set[x] / (valid[x] − own)`, which is also stored in `target`.
///
/// Divisions and stores use different execution units, so it alternates them in small chunks.
#[inline(never)]
fn compute_fractions<S: Simd, T: CountType>(
    simd: S,
    set: &[T],
    valid: &[T],
    own: u32,
    fractions: &mut [f32],
    target: Option<GridRow<'_>>,
) {
    const CHUNK: usize = 32;
    #[inline(always)]
    fn divide<T: CountType>(set: &[T], valid: &[T], own: u32, fractions: &mut [f32]) {
        for ((fraction, &set), valid) in fractions.iter_mut().zip(set).zip(valid) {
            let valid = valid.get().wrapping_sub(own);
            let quotient = set.get() as i32 as f32 / valid as i32 as f32;
            // 0 / 0 is a NaN too, but its sign depends on the processor.
            *fraction = if (set != T::NODATA) & (valid != 0) { quotient } else { f32::NAN };
        }
    }
    out_of_line!(simd, {
        let Some(GridRow { row, non_temporal: Some(non_temporal) }) = target else {
            divide(set, valid, own, fractions);
            return target.map_or((), |target| target.row.copy_from_slice(cast_slice(fractions)));
        };
        let start = (row.as_ptr().align_offset(64) / 4).min(fractions.len());
        let end = fractions.len() - (fractions.len() - start) % CHUNK;
        let counts =
            set[start..].as_chunks::<CHUNK>().0.iter().zip(valid[start..].as_chunks::<CHUNK>().0);
        let chunks = fractions[start..].as_chunks_mut::<CHUNK>().0.iter_mut();
        let lines = row[4 * start..].as_chunks_mut::<{ 4 * CHUNK }>().0;
        for (((set, valid), fractions), lines) in counts.zip(chunks).zip(lines) {
            let mut chunk = [0.0; CHUNK];
            divide(set, valid, own, &mut chunk);
            non_temporal.copy_lines(simd, cast_slice(&chunk), lines);
            *fractions = chunk;
        }
        for cells in [0..start, end..fractions.len()] {
            let fractions = &mut fractions[cells.clone()];
            divide(&set[cells.start..], &valid[cells.start..], own, fractions);
            non_temporal.copy(
                simd,
                cast_slice(fractions),
                &mut row[4 * cells.start..4 * cells.end],
            );
        }
    });
}

/// `percents[x] = 100 × set[x] / (valid[x] − own)`, rounded to the nearest integer with ties up.
///
/// Float division is exact enough. A quotient that is not a tie (n + 0.5) is at least
/// 1 / (2 × valid) from one, which exceeds the error of `f32` for 16-bit counts, and of `f64` for
/// the rest. A tie's lowest mantissa bit is 0, so setting that bit makes it round up, and does not
/// change how any other quotient rounds.
#[inline(never)]
fn compute_percents<S: Simd, T: CountType>(
    simd: S,
    set: &[T],
    valid: &[T],
    own: u32,
    words: &mut [u32],
    percents: &mut [u8],
) {
    macro_rules! percent {
        ($float:ty, $set:expr, $valid:expr) => {{
            let share = 100.0 * $set as i32 as $float / $valid as i32 as $float;
            // Adding this rounds to an integer, which ends up in the low byte of the mantissa.
            let rounder = 1.0 / <$float>::EPSILON;
            (<$float>::from_bits(share.to_bits() | 1) + rounder).to_bits() as u32 & 0xFF
        }};
    }
    out_of_line!(simd, {
        // Narrow counts stay packed in 32-bit words, which avoids vector shuffles.
        let counts = cast_slice::<T, u32>(set).iter().zip(cast_slice::<T, u32>(valid));
        for (word, (set, valid)) in words.iter_mut().zip(counts) {
            let mut shares = 0;
            for shift in (0..4 / size_of::<T>()).map(|lane| 8 * size_of::<T>() * lane) {
                let set = set >> shift & T::NODATA.get();
                let valid = (valid >> shift & T::NODATA.get()).wrapping_sub(own);
                shares |= match size_of::<T>() {
                    4 => percent!(f64, set, valid),
                    _ => percent!(f32, set, valid),
                } << shift;
            }
            *word = shares;
        }
        let shares = cast_slice::<u32, T>(words);
        let no_valid_cells = T::wrap(own);
        for ((percent, &share), (&set, &valid)) in
            percents.iter_mut().zip(shares).zip(set.iter().zip(valid))
        {
            let share =
                if (set != T::NODATA) & (valid != no_valid_cells) { share } else { T::NODATA };
            *percent = share.get() as u8;
        }
    });
}

#[inline(never)]
fn count_at_least<S: Simd>(simd: S, fractions: &[f32], breaks: &[f32], at_least: &mut [u64]) {
    out_of_line!(simd, {
        for (count, &limit) in at_least.iter_mut().zip([f32::NEG_INFINITY].iter().chain(breaks)) {
            let mut passed = 0_u32;
            for &fraction in fractions {
                passed += u32::from(fraction >= limit);
            }
            *count += u64::from(passed);
        }
    });
}

/// Converts fractions to the fixed-point values that blocks sum. NaN becomes nodata.
#[inline(never)]
fn to_fixed_point<S: Simd>(simd: S, words: &mut [u32]) {
    out_of_line!(simd, {
        for vector in words.as_chunks_mut::<16>().0 {
            let fractions = f32x16::from_slice(simd, cast_slice(vector));
            let scaled = fractions
                .is_nan()
                .select(f32x16::splat(simd, -1.0), fractions * FRACTION_ONE as f32);
            scaled.to_int::<i32x16<S>>().cast_unsigned().store_array(vector);
        }
    });
}

struct GridRow<'a> {
    row: &'a mut [u8],
    non_temporal: Option<&'a NonTemporal>,
}

impl GridRow<'_> {
    /// Converts the values first if the grid has another type, as another layer may require.
    #[inline(never)]
    fn store<S: Simd, V: CountType>(self, simd: S, values: &[V], scratch: &mut [u32]) {
        #[inline(always)]
        fn converted<'a, V: CountType, W: CountType>(
            values: &[V],
            scratch: &'a mut [u32],
        ) -> &'a [u8] {
            let targets: &mut [W] = &mut bytemuck::cast_slice_mut(scratch)[..values.len()];
            for (target, &value) in targets.iter_mut().zip(values) {
                *target = if value == V::NODATA { W::NODATA } else { W::wrap(value.get()) };
            }
            cast_slice(targets)
        }
        out_of_line!(simd, {
            let bytes = match self.row.len() / values.len() {
                size if size == size_of::<V>() => cast_slice(values),
                1 => converted::<V, u8>(values, scratch),
                2 => converted::<V, u16>(values, scratch),
                _ => converted::<V, u32>(values, scratch),
            };
            match self.non_temporal {
                Some(non_temporal) => non_temporal.copy(simd, bytes, self.row),
                None => self.row.copy_from_slice(bytes),
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::engine::SimdLevel;

    /// Checks the counts on both sides of every rounding tie, for each number of valid cells.
    fn check_percents<T: CountType>(valid_counts: impl Iterator<Item = u32>) {
        let [mut set, mut valid] = [0, 1].map(|_| Aligned::<T>::zeroed(512));
        let mut words = [0; 512];
        let mut percents = [0; 512];
        for cells in valid_counts {
            valid.fill(T::wrap(cells));
            for (count, x) in set.iter_mut().zip(0..) {
                let half = cells * (x / 4 * 2 + 1) / 200;
                *count = T::wrap((half + x % 4).saturating_sub(1).min(cells));
            }
            let expected = set.iter().map(|set| ((200 * set.get() + cells) / (2 * cells)) as u8);
            let expected: Vec<_> = expected.collect();
            for level in SimdLevel::available() {
                dispatch!(level.0, simd => compute_percents(simd, &set, &valid, 0, &mut words, &mut percents));
                assert_eq!(percents[..], expected, "of {cells}, with {}", level.name());
            }
        }
    }

    #[test]
    fn percentages_round_to_nearest_with_ties_up() {
        check_percents::<u8>(1..255);
        check_percents::<u16>(1..65535);
        check_percents::<u32>((65535..=2001 * 2001).rev().step_by(401));
    }
}
