//! Widens four bit planes to bytes: bit `n` of `bytes[x]` is bit `x` of `planes[n]`.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::planes::load;
use crate::engine::cpu::{NonTemporal, SimdLevel};
use crate::grid::bits;

/// The number of words in the widest vector.
const MAX_LANES: usize = 8;

/// [`widen_uncached`] for a caller that is not generic over the SIMD level.
pub fn widen_planes(
    level: SimdLevel,
    planes: [&[u64]; 4],
    bytes: &mut [u8],
    has_nodata: bool,
    non_temporal: Option<&NonTemporal>,
) {
    dispatch!(level.0, simd => {
        widen_uncached(simd, planes, bytes, non_temporal.filter(|_| !has_nodata));
        if has_nodata {
            mark_nodata(bytes);
        }
    });
}

/// Replaces 15, the nodata value of four planes, with 255.
#[inline(always)]
pub fn mark_nodata(bytes: &mut [u8]) {
    for byte in bytes {
        *byte = if *byte == 15 { u8::MAX } else { *byte };
    }
}

#[inline(always)]
pub fn widen<S: Simd>(simd: S, planes: [&[u64]; 4], bytes: &mut [u8]) {
    let lanes = S::u64s::LEN;
    let mut chunks = bytes.chunks_exact_mut(64 * lanes);
    let mut word = 0;
    for chunk in &mut chunks {
        store_all::<S>(to_bytes::<S>(load_planes(simd, planes, word)), chunk);
        word += lanes;
    }
    widen_partial(simd, planes, 64 * word, chunks.into_remainder(), None);
}

/// Widens one vector of each of eight planes.
#[inline(always)]
pub fn widen_eight<S: Simd>([a, b, c, d, e, f, g, h]: [S::u64s; 8], bytes: &mut [u8]) {
    let mut vectors = to_bytes::<S>([a, b, c, d]);
    for (vector, high) in vectors.iter_mut().zip(to_bytes::<S>([e, f, g, h])) {
        *vector |= (high.bitcast::<S::u32s>() << 4).bitcast::<S::u8s>();
    }
    store_all::<S>(vectors, bytes);
}

/// Like [`widen`], but with non-temporal stores if a guard is given. Those must be aligned, so the
/// planes are shifted to start at the first column whose byte starts a cache line.
#[inline(always)]
pub fn widen_uncached<S: Simd>(
    simd: S,
    planes: [&[u64]; 4],
    bytes: &mut [u8],
    non_temporal: Option<&NonTemporal>,
) {
    let Some(non_temporal) = non_temporal else { return widen(simd, planes, bytes) };
    let lanes = S::u64s::LEN;
    let shift = (bytes.as_ptr().addr().wrapping_neg() % 64).min(bytes.len());
    let (head, body) = bytes.split_at_mut(shift);
    widen_partial(simd, planes, 0, head, None);
    let down = S::u64s::splat(simd, shift as u64);
    let up = S::u64s::splat(simd, (64 - shift as u64) % 64);
    let mut chunks = body.chunks_exact_mut(64 * lanes);
    let mut word = 0;
    for chunk in &mut chunks {
        let mut vectors = load_planes(simd, planes, word);
        if shift != 0 {
            for (vector, next) in vectors.iter_mut().zip(load_planes(simd, planes, word + 1)) {
                *vector = (*vector >> down) | (next << up);
            }
        }
        for (vector, target) in
            to_bytes::<S>(vectors).into_iter().zip(chunk.chunks_exact_mut(S::u8s::LEN))
        {
            non_temporal.store::<S>(vector, target);
        }
        word += lanes;
    }
    // Ordinary stores to these last cache lines would stall the next row's stores.
    widen_partial(simd, planes, 64 * word + shift, chunks.into_remainder(), Some(non_temporal));
}

/// Widens less than one vector of cells, starting at any column.
#[inline(always)]
fn widen_partial<S: Simd>(
    simd: S,
    planes: [&[u64]; 4],
    column: usize,
    bytes: &mut [u8],
    non_temporal: Option<&NonTemporal>,
) {
    if bytes.is_empty() {
        return;
    }
    let mut padded = [[0; MAX_LANES]; 4];
    let mut chunk = [0; 64 * MAX_LANES];
    for (words, plane) in padded.iter_mut().zip(planes) {
        for (index, word) in words[..bits::words_for(bytes.len())].iter_mut().enumerate() {
            *word = bits::word_at(plane, column + 64 * index);
        }
    }
    store_all::<S>(
        to_bytes::<S>(load_planes(simd, [&padded[0], &padded[1], &padded[2], &padded[3]], 0)),
        &mut chunk,
    );
    match non_temporal {
        Some(non_temporal) => non_temporal.copy(simd, &chunk[..bytes.len()], bytes),
        None => bytes.copy_from_slice(&chunk[..bytes.len()]),
    }
}

#[inline(always)]
fn load_planes<S: Simd>(simd: S, [a, b, c, d]: [&[u64]; 4], word: usize) -> [S::u64s; 4] {
    [load(simd, a, word), load(simd, b, word), load(simd, c, word), load(simd, d, word)]
}

#[inline(always)]
fn store_all<S: Simd>(vectors: [S::u8s; 8], bytes: &mut [u8]) {
    for (vector, target) in vectors.into_iter().zip(bytes.chunks_exact_mut(S::u8s::LEN)) {
        vector.store_slice(target);
    }
}

/// Widens one vector of each plane, in three passes:
///
/// ```text
/// transpose each 4×4 square of bits:   vector k holds cells k and k + 4 of each 8, as nibbles
/// interleave the four vectors' bytes:  each 32 bits hold 8 cells, 0 to 3 low and 4 to 7 high
/// split the nibbles, and interleave:   each 64 bits hold 8 cells in order
/// ```
#[inline(always)]
fn to_bytes<S: Simd>(planes: [S::u64s; 4]) -> [S::u8s; 8] {
    const PAIRS: u64 = 0x5555_5555_5555_5555;
    const NIBBLES: u64 = 0x3333_3333_3333_3333;
    let (even_low, odd_low) = delta_swap::<S>(planes[0], planes[1], 1, PAIRS);
    let (even_high, odd_high) = delta_swap::<S>(planes[2], planes[3], 1, PAIRS);
    let (cell0, cell2) = delta_swap::<S>(even_low, even_high, 2, NIBBLES);
    let (cell1, cell3) = delta_swap::<S>(odd_low, odd_high, 2, NIBBLES);

    let even = cell0.bitcast::<S::u8s>().interleave(cell2.bitcast::<S::u8s>());
    let odd = cell1.bitcast::<S::u8s>().interleave(cell3.bitcast::<S::u8s>());
    let (first, second) = (even.0.interleave(odd.0), even.1.interleave(odd.1));

    let mut bytes = [first.0; 8];
    for (index, nibbles) in [first.0, first.1, second.0, second.1].into_iter().enumerate() {
        let nibbles: S::u32s = nibbles.bitcast();
        let (low, high) = (nibbles & 0x0F0F_0F0F).interleave((nibbles >> 4) & 0x0F0F_0F0F);
        (bytes[2 * index], bytes[2 * index + 1]) = (low.bitcast(), high.bitcast());
    }
    bytes
}

/// A delta swap: for each bit `i` of `mask`, swaps bit `i + distance` of `a` with bit `i` of `b`.
#[inline(always)]
fn delta_swap<S: Simd>(a: S::u64s, b: S::u64s, distance: u32, mask: u64) -> (S::u64s, S::u64s) {
    let difference = ((a >> distance) ^ b) & mask;
    (a ^ (difference << distance), b ^ difference)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn non_temporal_stores_suit_every_alignment() {
        let noise = |plane: u64| {
            (0..20).map(move |word| (97 * word + plane + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
        };
        let planes = [0, 1, 2, 3].map(|plane| noise(plane).collect::<Vec<_>>());
        let value = |x| (0..4).map(|bit| u8::from(bits::get(&planes[bit], x)) << bit).sum::<u8>();
        for level in SimdLevel::available() {
            for (start, width) in (0..64).flat_map(|start| {
                [0, 1, 63, 511, 512, 513, 575, 1024, 1100].map(|width| (start, width))
            }) {
                let mut bytes = [99; 1200];
                let exact = planes.each_ref().map(|plane| &plane[..bits::words_for(width)]);
                let guard = NonTemporal::when(true);
                widen_planes(level, exact, &mut bytes[start..][..width], false, guard.as_ref());
                let expected = (0..1200).map(|at| {
                    if (start..start + width).contains(&at) { value(at - start) } else { 99 }
                });
                assert!(
                    bytes.into_iter().eq(expected),
                    "{} from {start}, {width} wide",
                    level.name()
                );
            }
        }
    }
}
