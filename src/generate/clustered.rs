//! Cells whose chance follows a landscape.
//!
//! The chance is worked out at the knots of a coarse lattice, and is linear in between.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u16x32, u32x16, u64x8};

use super::noise;
use super::random::{Jump, Lanes, SplitMix};
use crate::workers;

/// The most spans between knots along a side.
const MOST_SPANS: u64 = 512;

/// How many of the largest hills lie along the longer side.
const HILLS: u64 = 3;

/// The landscape is cut into this many contours, from its lowest knot to its highest.
const CONTOURS: usize = 1024;

/// Each contour's odds are higher than the last's by one part in this many.
const ODDS_STEP: u64 = 128;

/// No cell is certain, so that a chance's first 16 places have room to be rounded up.
const HIGHEST_CHANCE: u128 = 0xF800_0000;

/// The cells that are drawn together.
const BLOCK: usize = 512;

/// Each cell takes 16 of a draw's 512 bits.
const DRAWS_PER_BLOCK: usize = BLOCK * 16 / 512;

/// The binary places in a share of a span, or of a side.
const SHARE_PLACES: u32 = 24;

/// The blocks at a row's start that are not drawn.
#[derive(Debug, Clone, Copy)]
pub struct Skip {
    blocks: usize,
    jump: Jump,
}

impl Skip {
    /// `None` if drawing the cells before this column is as quick.
    pub fn before(column: usize) -> Option<Self> {
        let blocks = column / BLOCK;
        let draws = blocks * DRAWS_PER_BLOCK;
        (draws > Jump::TERMS).then(|| Self { blocks, jump: Jump::new(draws as u64) })
    }

    pub fn words(self) -> usize {
        self.blocks * BLOCK / 64
    }
}

/// The chance of each cell, in units of `2^-32`.
#[derive(Debug)]
pub struct ChanceField {
    knots: Vec<u32>,
    /// The knots in a row.
    pub columns: usize,
    /// Knots are `2^spacing` cells apart.
    pub spacing: u32,
}

impl ChanceField {
    /// A field whose mean is `mean / 2^64`, which is at most a half. The board is not empty.
    pub fn new(width: u64, height: u64, seed: u64, mean: u64, level: Level) -> Self {
        let longer = width.max(height);
        // On a small board, finer detail would be lost among the cells' own randomness.
        let span = longer.div_ceil(MOST_SPANS).max(longer.isqrt() / 4);
        let spacing = span.next_power_of_two().ilog2();
        let [across, down] = [width, height].map(|side| knot_shares(side, spacing));
        let contours =
            contours(across.len(), down.len(), longer.div_ceil(1 << spacing), seed, level);
        let mut areas = [0; CONTOURS];
        for (row, share_down) in contours.chunks(across.len()).zip(down) {
            for (&contour, share_across) in row.iter().zip(&across) {
                areas[contour as usize] += share_across * share_down;
            }
        }
        let chances = chances_with_mean(&areas, mean);
        let knots = contours.into_iter().map(|contour| chances[contour as usize]).collect();
        Self { knots, columns: across.len(), spacing }
    }

    /// The row of knots above a row of cells, and the share of the way from it to the next.
    pub fn locate_row(&self, y: u64) -> (usize, u32) {
        let (knot_row, share) = locate(y, self.spacing);
        (knot_row, share as u32)
    }

    /// Some rows of knots, end to end.
    pub fn knots(&self, rows: std::ops::Range<usize>) -> &[u32] {
        &self.knots[rows.start * self.columns..rows.end * self.columns]
    }

    /// How many knots it has.
    pub fn len(&self) -> usize {
        self.knots.len()
    }

    /// Compares 16 random bits with each cell's chance. A random carry from the chance's lower
    /// places keeps the mean right at any density.
    #[inline(always)]
    pub fn fill_row<S: Simd>(
        &self,
        simd: S,
        y: u64,
        seeds: &mut SplitMix,
        skip: Option<Skip>,
        row: &mut [u64],
    ) {
        let (mut lanes, first) = (Lanes::new(simd, seeds), skip.map_or(0, |skip| skip.blocks));
        if let Some(skip) = skip {
            lanes.skip(skip.jump);
            seeds.skip(first as u64);
        }
        let (knot_row, share_down) = locate(y, self.spacing);
        let (upper, lower) = self.knots(knot_row..knot_row + 2).split_at(self.columns);
        let mut knots = [0; MOST_SPANS as usize + 1];
        for ((knot, &upper), &lower) in knots.iter_mut().zip(upper).zip(lower) {
            *knot = blend(upper, lower, share_down);
        }
        let mut bounds = [0; BLOCK];
        for (index, words) in row.chunks_mut(BLOCK / 64).enumerate().skip(first) {
            let (left, carry) = ((index * BLOCK) as u64, (seeds.draw() >> 48) as u32);
            // Short spans are fast only when their length is a constant.
            match self.spacing {
                5 => fill_bounds(simd, &knots, 5, left, carry, &mut bounds),
                6 => fill_bounds(simd, &knots, 6, left, carry, &mut bounds),
                spacing => fill_bounds(simd, &knots, spacing, left, carry, &mut bounds),
            }
            for (word, bounds) in words.iter_mut().zip(bounds.as_chunks::<64>().0) {
                let low = below(lanes.draw(), u16x32::from_slice(simd, &bounds[..32]));
                let high = below(lanes.draw(), u16x32::from_slice(simd, &bounds[32..]));
                *word = low | high << 32;
            }
        }
    }
}

/// The first 16 places of the chances from column `left` on, given those at a row's knots.
#[inline(always)]
fn fill_bounds<S: Simd>(
    simd: S,
    knots: &[u32],
    spacing: u32,
    left: u64,
    carry: u32,
    bounds: &mut [u16; BLOCK],
) {
    let run = (1_u64 << spacing).min(BLOCK as u64) as usize;
    let (first, share) = locate(left, spacing);
    for (bounds, ends) in bounds.chunks_exact_mut(run).zip(knots[first..].windows(2)) {
        let (from, to) = (ends[0], ends[1]);
        // Rounded towards zero, so that it never overshoots.
        let rise = (u64::from(from.abs_diff(to)) >> spacing) as u32;
        let step = if to >= from { rise } else { rise.wrapping_neg() };
        let start = carry + if run < BLOCK { from } else { blend(from, to, share) };
        let (vectors, rest) = bounds.as_chunks_mut::<32>();
        let mut chances = u32x16::from_fn(simd, |lane| lane as u32) * step + start;
        for vector in vectors {
            let later = chances + (step << 4);
            (chances >> 16).narrow(later >> 16).store_array(vector);
            chances = later + (step << 4);
        }
        // Only a span shorter than a vector has a rest.
        for (bound, cell) in rest.iter_mut().zip(0..) {
            *bound = (start.wrapping_add(step.wrapping_mul(cell)) >> 16) as u16;
        }
    }
}

/// The knot before a column or a row, and the share of the way from it to the next.
#[inline(always)]
fn locate(cell: u64, spacing: u32) -> (usize, u64) {
    let within = cell & ((1 << spacing) - 1);
    ((cell >> spacing) as usize, (within << SHARE_PLACES) >> spacing)
}

#[inline(always)]
fn blend(from: u32, to: u32, share: u64) -> u32 {
    let sum = u64::from(from) * ((1 << SHARE_PLACES) - share) + u64::from(to) * share;
    ((sum + (1 << (SHARE_PLACES - 1))) >> SHARE_PLACES) as u32
}

/// A bit for each 16 bits of a draw, lowest first, set where they are below their bound.
#[inline(always)]
fn below<S: Simd>(draw: u64x8<S>, bounds: u16x32<S>) -> u64 {
    draw.bitcast::<u16x32<S>>().simd_lt(bounds).to_bitmask()
}

/// How much each knot along a side counts towards the mean of the side's cells.
fn knot_shares(side: u64, spacing: u32) -> Vec<u64> {
    let (side, span) = (u128::from(side), 1_u128 << spacing);
    let mut shares = vec![0; side.div_ceil(span) as usize + 1];
    for index in 0..shares.len() - 1 {
        let cells = span.min(side - index as u128 * span);
        let whole = (cells << SHARE_PLACES) / side;
        let next = whole * (cells - 1) / (2 * span);
        shares[index] += (whole - next) as u64;
        shares[index + 1] += next as u64;
    }
    shares
}

/// The contour of each knot, row by row. `spans` is how many lie along the longer side.
fn contours(columns: usize, rows: usize, spans: u64, seed: u64, level: Level) -> Vec<u32> {
    // The finest octave has two to four knots to a hill.
    let octaves = (spans / HILLS).max(2).ilog2();
    let position = |knot: usize| (((knot as u64 * HILLS) << noise::PLACES) / spans) as i32;
    let [xs, ys] = [columns, rows].map(|knots| (0..knots).map(position).collect::<Vec<_>>());
    let row = |&y: &i32| dispatch!(level, _ => noise::heights(seed, octaves, &xs, y));
    let pieces = ys.chunks((1_usize << 14).div_ceil(columns));
    let heights = workers::map(pieces, |ys| ys.iter().flat_map(row).collect::<Vec<_>>()).concat();
    let extremes = |(low, high): (i32, i32), &height: &i32| (low.min(height), high.max(height));
    let (low, high) = heights.iter().fold((i32::MAX, i32::MIN), extremes);
    let contour = |height: i32| height.abs_diff(low) * CONTOURS as u32 / (high.abs_diff(low) + 1);
    heights.into_iter().map(contour).collect()
}

/// The chance at each contour: a logistic curve, slid along until the mean is `mean / 2^64`.
fn chances_with_mean(areas: &[u64; CONTOURS], mean: u64) -> Vec<u32> {
    let rising = |odds: &u64| Some(odds + odds / ODDS_STEP);
    let odds: Vec<u64> = std::iter::successors(Some(1 << 16), rising).take(CONTOURS).collect();
    let chance = |odds: u64, scale: u64| {
        let odds = u128::from(odds) * u128::from(scale);
        HIGHEST_CHANCE * odds / (odds + (1 << 72))
    };
    let wanted = (areas.iter().copied().map(u128::from).sum::<u128>() * u128::from(mean)) >> 32;
    let mut scale = 0;
    for digit in (0..u64::BITS).rev() {
        let trial = scale | 1 << digit;
        let present = areas.iter().zip(&odds).filter(|&(&area, _)| area > 0);
        let total: u128 =
            present.map(|(&area, &odds)| u128::from(area) * chance(odds, trial)).sum();
        if total <= wanted {
            scale = trial;
        }
    }
    odds.into_iter().map(|odds| chance(odds, scale) as u32).collect()
}
