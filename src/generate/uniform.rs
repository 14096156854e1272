//! Cells that all have the same probability of being set.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::random::{Lanes, SplitMix};

/// Sets each cell with probability `chance / 2^64`.
///
/// For each cell: toss a coin until it shows heads; if that took `n` tosses, the cell is the `n`th
/// highest bit of `chance`. That takes `n` tosses with probability `2^-n`, the weight of that bit.
/// One random vector is a toss for 512 cells, and about ten decide them all.
#[inline(always)]
pub fn fill_row<S: Simd>(simd: S, chance: u64, seeds: &mut SplitMix, row: &mut [u64]) {
    let mut lanes = Lanes::new(simd, seeds);
    let (chunks, rest) = row.as_chunks_mut();
    for chunk in chunks {
        *chunk = next_chunk(simd, chance, &mut lanes);
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&next_chunk(simd, chance, &mut lanes)[..rest.len()]);
    }
}

#[inline(always)]
fn next_chunk<S: Simd>(simd: S, mut digits: u64, lanes: &mut Lanes<S>) -> [u64; 8] {
    let mut set = u64x8::splat(simd, 0);
    let mut tossing = u64x8::splat(simd, !0);
    while digits != 0 && tossing.simd_eq(0).any_false() {
        // Testing the loop's condition only every fourth toss is faster.
        for _ in 0..4 {
            let heads = lanes.next() & tossing;
            // if the top bit of `digits` is 1: set |= heads
            set |= heads & (digits.cast_signed() >> 63).cast_unsigned();
            tossing ^= heads;
            digits <<= 1;
        }
    }
    set.to_array()
}
