//! Cells whose probability of being set follows the height of a random landscape.
//!
//! The probability is computed at the knots of a coarse lattice, and interpolated in between.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32, u32x16, u64x8};

use super::noise;
use super::random::{Jump, Lanes, SplitMix};
use crate::workers;

/// The maximum number of intervals between knots along a side.
const MAX_INTERVALS: u64 = 512;

/// The number of largest hills along the longer side.
const HILLS: u64 = 3;

/// The number of levels that the knots' heights are quantized to.
const CONTOURS: usize = 1024;

/// The odds at each contour are `1 + 1 / ODDS_DIVISOR` times those at the one below.
const ODDS_DIVISOR: u64 = 128;

/// Below 1, so that rounding a probability up to 16 bits cannot overflow.
const MAX_CHANCE: u128 = 0xF800_0000;

/// The number of cells of a row that are generated together.
const CHUNK: usize = 512;

/// Each cell uses 16 bits of a random 512-bit vector.
const VECTORS_PER_CHUNK: usize = CHUNK * 16 / 512;

/// The precision of fixed-point fractions and weights.
const FRACTION_BITS: u32 = 24;

/// The chunks at the start of a row that are not generated.
#[derive(Debug, Clone, Copy)]
pub struct Skip {
    chunks: usize,
    jump: Jump,
}

impl Skip {
    /// Returns `None` if generating the cells before this column is as fast as skipping them.
    pub fn before(column: usize) -> Option<Self> {
        let chunks = column / CHUNK;
        let vectors = chunks * VECTORS_PER_CHUNK;
        (vectors > Jump::TERMS).then(|| Self { chunks, jump: Jump::new(vectors as u64) })
    }

    pub fn words(self) -> usize {
        self.chunks * CHUNK / 64
    }
}

/// The probability of each cell, in units of `2^-32`.
#[derive(Debug)]
pub struct ChanceField {
    knots: Vec<u32>,
    /// The number of knots in a row.
    pub columns: usize,
    /// Knots are `2^spacing` cells apart.
    pub spacing: u32,
}

impl ChanceField {
    /// A field whose mean is `mean / 2^64`, which must be at most ½. The board must not be empty.
    pub fn new(width: u64, height: u64, seed: u64, mean: u64, level: Level) -> Self {
        let longer = width.max(height);
        // On a small board, finer detail would be lost among the cells' own randomness.
        let interval = longer.div_ceil(MAX_INTERVALS).max(longer.isqrt() / 4);
        let spacing = interval.next_power_of_two().ilog2();
        let [across, down] = [width, height].map(|side| knot_weights(side, spacing));
        let contours =
            contours(across.len(), down.len(), longer.div_ceil(1 << spacing), seed, level);
        let mut areas = [0; CONTOURS];
        for (row, weight_down) in contours.chunks(across.len()).zip(down) {
            for (&contour, weight_across) in row.iter().zip(&across) {
                areas[contour as usize] += weight_across * weight_down;
            }
        }
        let chances = chances_with_mean(&areas, mean);
        let knots = contours.into_iter().map(|contour| chances[contour as usize]).collect();
        Self { knots, columns: across.len(), spacing }
    }

    /// Returns the row of knots above a row of cells, and the fraction of the way to the next.
    pub fn locate_row(&self, y: u64) -> (usize, u32) {
        let (knot_row, fraction) = locate(y, self.spacing);
        (knot_row, fraction as u32)
    }

    /// Returns these rows of knots, concatenated.
    pub fn knots(&self, rows: std::ops::Range<usize>) -> &[u32] {
        &self.knots[rows.start * self.columns..rows.end * self.columns]
    }

    /// The number of knots.
    pub fn len(&self) -> usize {
        self.knots.len()
    }

    /// For each cell: `set = random_u16 < (probability + carry) >> 16`. The random 16-bit `carry`
    /// rounds without bias, so the mean is right at any density.
    #[inline(always)]
    pub fn fill_row<S: Simd>(
        &self,
        simd: S,
        y: u64,
        seeds: &mut SplitMix,
        skip: Option<Skip>,
        row: &mut [u64],
    ) {
        let mut lanes = Lanes::new(simd, seeds);
        let first = skip.map_or(0, |skip| skip.chunks);
        if let Some(skip) = skip {
            lanes.skip(skip.jump);
            seeds.skip(first as u64);
        }
        let (knot_row, fraction) = locate(y, self.spacing);
        let (upper, lower) = self.knots(knot_row..knot_row + 2).split_at(self.columns);
        let mut knots = [0; MAX_INTERVALS as usize + 1];
        for ((knot, &upper), &lower) in knots.iter_mut().zip(upper).zip(lower) {
            *knot = blend(upper, lower, fraction);
        }
        let mut bounds = [0; CHUNK];
        for (index, words) in row.chunks_mut(CHUNK / 64).enumerate().skip(first) {
            let left = (index * CHUNK) as u64;
            let carry = (seeds.next() >> 48) as u32;
            // Short intervals are fast only when their length is a constant.
            match self.spacing {
                5 => fill_bounds(simd, &knots, 5, left, carry, &mut bounds),
                6 => fill_bounds(simd, &knots, 6, left, carry, &mut bounds),
                spacing => fill_bounds(simd, &knots, spacing, left, carry, &mut bounds),
            }
            for (word, bounds) in words.iter_mut().zip(bounds.as_chunks::<64>().0) {
                let low = below(lanes.next(), u16x32::from_slice(simd, &bounds[..32]));
                let high = below(lanes.next(), u16x32::from_slice(simd, &bounds[32..]));
                *word = low | high << 32;
            }
        }
    }
}

/// For each cell from column `left`: `bound = (probability interpolated from knots + carry) >> 16`.
#[inline(always)]
fn fill_bounds<S: Simd>(
    simd: S,
    knots: &[u32],
    spacing: u32,
    left: u64,
    carry: u32,
    bounds: &mut [u16; CHUNK],
) {
    let length = (1_u64 << spacing).min(CHUNK as u64) as usize;
    let (first, fraction) = locate(left, spacing);
    for (bounds, ends) in bounds.chunks_exact_mut(length).zip(knots[first..].windows(2)) {
        let (from, to) = (ends[0], ends[1]);
        // Rounded towards zero, so that it never overshoots.
        let rise = (u64::from(from.abs_diff(to)) >> spacing) as u32;
        let delta = if to >= from { rise } else { rise.wrapping_neg() };
        let start = carry + if length < CHUNK { from } else { blend(from, to, fraction) };
        let (vectors, rest) = bounds.as_chunks_mut::<32>();
        let mut chances = u32x16::from_fn(simd, |lane| lane as u32) * delta + start;
        for vector in vectors {
            let later = chances + (delta << 4);
            (chances >> 16).narrow(later >> 16).store_array(vector);
            chances = later + (delta << 4);
        }
        // Only an interval that is shorter than a vector leaves a remainder.
        for (bound, cell) in rest.iter_mut().zip(0..) {
            *bound = (start.wrapping_add(delta.wrapping_mul(cell)) >> 16) as u16;
        }
    }
}

/// Returns the knot before a column or a row, and the fraction of the way to the next.
#[inline(always)]
fn locate(cell: u64, spacing: u32) -> (usize, u64) {
    let within = cell & ((1 << spacing) - 1);
    ((cell >> spacing) as usize, (within << FRACTION_BITS) >> spacing)
}

#[inline(always)]
fn blend(from: u32, to: u32, fraction: u64) -> u32 {
    let sum = u64::from(from) * ((1 << FRACTION_BITS) - fraction) + u64::from(to) * fraction;
    ((sum + (1 << (FRACTION_BITS - 1))) >> FRACTION_BITS) as u32
}

/// Bit `i` of the result is `random[i] < bounds[i]`, with `random` taken as 32 numbers of 16 bits.
#[inline(always)]
fn below<S: Simd>(random: u64x8<S>, bounds: u16x32<S>) -> u64 {
    random.bitcast::<u16x32<S>>().simd_lt(bounds).to_bitmask()
}

/// Returns the weight of each knot along a side in the mean of the side's cells.
fn knot_weights(side: u64, spacing: u32) -> Vec<u64> {
    let side = u128::from(side);
    let interval = 1_u128 << spacing;
    let mut weights = vec![0; side.div_ceil(interval) as usize + 1];
    for index in 0..weights.len() - 1 {
        let cells = interval.min(side - index as u128 * interval);
        let whole = (cells << FRACTION_BITS) / side;
        let next = whole * (cells - 1) / (2 * interval);
        weights[index] += (whole - next) as u64;
        weights[index + 1] += next as u64;
    }
    weights
}

/// Returns each knot's contour, row by row. `intervals` is their number along the longer side.
fn contours(columns: usize, rows: usize, intervals: u64, seed: u64, level: Level) -> Vec<u32> {
    // The finest octave has two to four knots per hill.
    let octaves = (intervals / HILLS).max(2).ilog2();
    let position =
        |knot: usize| (((knot as u64 * HILLS) << noise::FRACTION_BITS) / intervals) as i32;
    let [xs, ys] = [columns, rows].map(|knots| (0..knots).map(position).collect::<Vec<_>>());
    let row = |&y: &i32| dispatch!(level, _ => noise::heights(seed, octaves, &xs, y));
    let bands = ys.chunks((1_usize << 14).div_ceil(columns));
    let heights = workers::map(bands, |ys| ys.iter().flat_map(row).collect::<Vec<_>>()).concat();
    let extremes = |(low, high): (i32, i32), &height: &i32| (low.min(height), high.max(height));
    let (low, high) = heights.iter().fold((i32::MAX, i32::MIN), extremes);
    let contour = |height: i32| height.abs_diff(low) * CONTOURS as u32 / (high.abs_diff(low) + 1);
    heights.into_iter().map(contour).collect()
}

/// Returns each contour's probability: a logistic curve, shifted so that the mean is `mean / 2^64`.
fn chances_with_mean(areas: &[u64; CONTOURS], mean: u64) -> Vec<u32> {
    let rising = |odds: &u64| Some(odds + odds / ODDS_DIVISOR);
    let odds: Vec<u64> = std::iter::successors(Some(1 << 16), rising).take(CONTOURS).collect();
    let chance = |odds: u64, scale: u64| {
        let odds = u128::from(odds) * u128::from(scale);
        MAX_CHANCE * odds / (odds + (1 << 72))
    };
    let target = (areas.iter().copied().map(u128::from).sum::<u128>() * u128::from(mean)) >> 32;
    // Binary search for the largest scale whose total does not exceed the target.
    let mut scale = 0;
    for digit in (0..u64::BITS).rev() {
        let trial = scale | 1 << digit;
        let present = areas.iter().zip(&odds).filter(|&(&area, _)| area > 0);
        let total: u128 =
            present.map(|(&area, &odds)| u128::from(area) * chance(odds, trial)).sum();
        if total <= target {
            scale = trial;
        }
    }
    odds.into_iter().map(|odds| chance(odds, scale) as u32).collect()
}
