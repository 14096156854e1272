//! Cells that all have the same chance.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::random::{Lanes, SplitMix};

/// Sets each cell with a chance of `chance / 2^64`.
///
/// A cell tosses coins until the first head, and takes the binary digit of the chance that has
/// that toss's number. Toss `n` is the first head with a chance of `2^-n`, so the digits add up.
/// One draw is a toss for each of 512 cells, and about ten settle them all.
#[inline(always)]
pub fn fill_row<S: Simd>(simd: S, chance: u64, seeds: &mut SplitMix, row: &mut [u64]) {
    let mut lanes = Lanes::new(simd, seeds);
    let (blocks, rest) = row.as_chunks_mut();
    for block in blocks {
        *block = draw_block(simd, chance, &mut lanes);
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&draw_block(simd, chance, &mut lanes)[..rest.len()]);
    }
}

#[inline(always)]
fn draw_block<S: Simd>(simd: S, mut digits: u64, lanes: &mut Lanes<S>) -> [u64; 8] {
    let (mut set, mut tossing) = (u64x8::splat(simd, 0), u64x8::splat(simd, !0));
    while digits != 0 && tossing.simd_eq(0).any_false() {
        // Four tosses between looks cost less than the branches that they save.
        for _ in 0..4 {
            let heads = lanes.draw() & tossing;
            set |= heads & (digits.cast_signed() >> 63).cast_unsigned();
            tossing ^= heads;
            digits <<= 1;
        }
    }
    set.to_array()
}
