//! Four bit planes to one byte a cell.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::SimdLevel;
use super::planes::load;

/// The words in the widest vector.
const MOST_LANES: usize = 8;

/// [`widen`] for a caller outside a kernel.
pub fn widen_planes(level: SimdLevel, planes: [&[u64]; 4], bytes: &mut [u8]) {
    dispatch!(level.0, simd => widen(simd, planes, bytes));
}

/// Makes `bytes[x]` the number whose bit `n` is bit `x` of `planes[n]`.
#[inline(always)]
pub fn widen<S: Simd>(simd: S, planes: [&[u64]; 4], bytes: &mut [u8]) {
    let lanes = S::u64s::LEN;
    let mut chunks = bytes.chunks_exact_mut(64 * lanes);
    let mut word = 0;
    for chunk in &mut chunks {
        widen_vector(simd, planes, word, chunk);
        word += lanes;
    }
    let rest = chunks.into_remainder();
    if !rest.is_empty() {
        let words = rest.len().div_ceil(64);
        let (mut tails, mut chunk) = ([[0; MOST_LANES]; 4], [0; 64 * MOST_LANES]);
        for (tail, plane) in tails.iter_mut().zip(planes) {
            tail[..words].copy_from_slice(&plane[word..word + words]);
        }
        widen_vector(simd, [&tails[0], &tails[1], &tails[2], &tails[3]], 0, &mut chunk);
        rest.copy_from_slice(&chunk[..rest.len()]);
    }
}

/// ```text
/// transpose each 4×4 square of bits:   vector k holds cells k and k + 4 of each 8, as nibbles
/// interleave the four vectors' bytes:  each 32 bits hold 8 cells, 0 to 3 low and 4 to 7 high
/// split the nibbles, and interleave:   each 64 bits hold 8 cells in order
/// ```
#[inline(always)]
fn widen_vector<S: Simd>(simd: S, planes: [&[u64]; 4], word: usize, bytes: &mut [u8]) {
    const PAIRS: u64 = 0x5555_5555_5555_5555;
    const NIBBLES: u64 = 0x3333_3333_3333_3333;
    let (even_low, odd_low) =
        trade::<S>(load(simd, planes[0], word), load(simd, planes[1], word), 1, PAIRS);
    let (even_high, odd_high) =
        trade::<S>(load(simd, planes[2], word), load(simd, planes[3], word), 1, PAIRS);
    let (cell0, cell2) = trade::<S>(even_low, even_high, 2, NIBBLES);
    let (cell1, cell3) = trade::<S>(odd_low, odd_high, 2, NIBBLES);

    let even = cell0.bitcast::<S::u8s>().interleave(cell2.bitcast::<S::u8s>());
    let odd = cell1.bitcast::<S::u8s>().interleave(cell3.bitcast::<S::u8s>());
    let (first, second) = (even.0.interleave(odd.0), even.1.interleave(odd.1));

    let length = S::u8s::LEN;
    for (index, nibbles) in [first.0, first.1, second.0, second.1].into_iter().enumerate() {
        let nibbles: S::u32s = nibbles.bitcast();
        let (low, high) = (nibbles & 0x0F0F_0F0F).interleave((nibbles >> 4) & 0x0F0F_0F0F);
        low.bitcast::<S::u8s>().store_slice(&mut bytes[2 * index * length..][..length]);
        high.bitcast::<S::u8s>().store_slice(&mut bytes[(2 * index + 1) * length..][..length]);
    }
}

/// Trades the bits of `a` outside `mask` for those of `b` inside it, `distance` places lower.
#[inline(always)]
fn trade<S: Simd>(a: S::u64s, b: S::u64s, distance: u32, mask: u64) -> (S::u64s, S::u64s) {
    let difference = ((a >> distance) ^ b) & mask;
    (a ^ (difference << distance), b ^ difference)
}
