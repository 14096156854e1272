//! Operations on one packed row. Column `x` is bit `x % 64` of word `x / 64`.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// Returns the number of words that hold `width` cells.
pub fn words_for(width: usize) -> usize {
    width.div_ceil(64)
}

/// Returns a word with its low `count` bits set; all of them if `count` is 64 or more.
#[inline(always)]
pub fn low_mask(count: usize) -> u64 {
    if count >= 64 { !0 } else { (1 << count) - 1 }
}

#[inline(always)]
pub fn get(row: &[u64], x: usize) -> bool {
    row[x / 64] >> (x % 64) & 1 == 1
}

#[inline(always)]
pub fn put(row: &mut [u64], x: usize, set: bool) {
    row[x / 64] = row[x / 64] & !(1 << (x % 64)) | u64::from(set) << (x % 64);
}

/// Clears every bit from column `width` to the end of the slice.
pub fn clear_from(row: &mut [u64], width: usize) {
    if let Some((last, rest)) = row[width / 64..].split_first_mut() {
        *last &= low_mask(width % 64);
        rest.fill(0);
    }
}

/// Returns the 64 cells starting at column `x`. Cells past the end of the slice are empty.
#[inline(always)]
pub fn word_at(row: &[u64], x: usize) -> u64 {
    let next = row.get(x / 64 + 1).copied().unwrap_or(0);
    ((u128::from(next) << 64 | u128::from(row[x / 64])) >> (x % 64)) as u64
}

/// Copies `count` cells from column `from` of `source` to column `to` of `target`.
pub fn copy(source: &[u64], mut from: usize, target: &mut [u64], mut to: usize, count: usize) {
    let end = to + count;
    if from.is_multiple_of(64) && to.is_multiple_of(64) {
        target[to / 64..][..count / 64].copy_from_slice(&source[from / 64..][..count / 64]);
        (from, to) = (from + count / 64 * 64, to + count / 64 * 64);
    }
    while to < end {
        let length = (64 - to % 64).min(end - to);
        let mask = low_mask(length) << (to % 64);
        // target[to..to + length] = source[from..from + length], within one target word
        target[to / 64] = target[to / 64] & !mask | word_at(source, from) << (to % 64) & mask;
        (from, to) = (from + length, to + length);
    }
}

/// Sets the cells in `columns`.
pub fn fill(row: &mut [u64], columns: Range<usize>) {
    let mut x = columns.start;
    while x < columns.end {
        let length = (64 - x % 64).min(columns.end - x);
        row[x / 64] |= low_mask(length) << (x % 64);
        x += length;
    }
}

/// Counts the set cells in `columns`.
#[inline(always)]
pub fn count(row: &[u64], columns: Range<usize>) -> u64 {
    if columns.is_empty() {
        return 0;
    }
    let words = &row[columns.start / 64..words_for(columns.end)];
    let all: u64 = words.iter().map(|word| u64::from(word.count_ones())).sum();
    let before = words[0] & low_mask(columns.start % 64);
    let after = words[words.len() - 1] & !low_mask((columns.end - 1) % 64 + 1);
    all - u64::from(before.count_ones() + after.count_ones())
}

/// Returns the columns of the set cells below `width`, in order.
pub fn ones(row: &[u64], width: usize) -> impl Iterator<Item = usize> {
    let words = row[..words_for(width)].iter().enumerate();
    words.flat_map(move |(index, &word)| {
        let first = word & low_mask(width - index * 64);
        // `rest & (rest - 1)` clears the lowest set bit.
        std::iter::successors(Some(first), |rest| Some(rest & rest.wrapping_sub(1)))
            .take_while(|&rest| rest != 0)
            .map(move |rest| index * 64 + rest.trailing_zeros() as usize)
    })
}

/// Returns a word whose bit `i` is `bytes[i] != 0`.
#[inline(always)]
pub fn nonzero_word<S: Simd>(simd: S, bytes: &[u8; 64]) -> u64 {
    !u8x64::from_slice(simd, bytes).simd_eq(0).to_bitmask()
}

/// Returns a word whose bit `i` is `test(values[i])`.
#[inline(always)]
pub fn word_where<S: Simd, T: Copy>(simd: S, values: &[T; 64], test: impl Fn(T) -> bool) -> u64 {
    let mut misses = [0; 64];
    for (miss, &value) in misses.iter_mut().zip(values) {
        *miss = if test(value) { 0 } else { !0 };
    }
    !nonzero_word(simd, &misses)
}

/// Transposes 64 × 64 bits: swaps the two off-diagonal quarters, then recurses into each quarter.
#[inline(always)]
pub fn transpose(square: &mut [u64; 64]) {
    let mut mask = u64::MAX;
    for half in [32, 16, 8, 4, 2, 1] {
        mask ^= mask << half;
        for pair in square.chunks_exact_mut(2 * half) {
            let (upper, lower) = pair.split_at_mut(half);
            for (upper, lower) in upper.iter_mut().zip(lower) {
                // Swap the high `half` bits of each group in `upper` with the low ones in `lower`.
                let swapped = (*upper >> half ^ *lower) & mask;
                *upper ^= swapped << half;
                *lower ^= swapped;
            }
        }
    }
}

/// Packs one byte per cell into bits, set where the byte is not 0.
pub fn pack_nonzero(bytes: &[u8], row: &mut [u64]) {
    #[inline(always)]
    fn pack<S: Simd>(simd: S, bytes: &[u8], row: &mut [u64]) {
        let (whole, rest) = bytes.as_chunks::<64>();
        for (word, chunk) in row.iter_mut().zip(whole) {
            *word = nonzero_word(simd, chunk);
        }
        if !rest.is_empty() {
            let add_cell = |word: u64, &byte: &u8| word << 1 | u64::from(byte != 0);
            row[whole.len()] = rest.iter().rev().fold(0, add_cell);
        }
    }
    dispatch!(Level::new(), simd => pack(simd, bytes, row));
}

/// Reverses the bits of each byte. This converts a packed row to or from the order of PBM, PNG and
/// TIFF, whose first cell is a byte's highest bit.
pub fn swap_file_order(words: &mut [u64]) {
    #[inline(always)]
    fn swap(words: &mut [u64]) {
        for word in words {
            *word = u64::from_be(word.reverse_bits());
        }
    }
    dispatch!(Level::new(), _ => swap(words));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn ranges_agree_with_single_cells(
            source: [u64; 5], before: [u64; 5],
            from in prop_oneof![0..130_usize, Just(64)], to in prop_oneof![0..130_usize, Just(0)],
            length in 0..190_usize,
        ) {
            let mut copied = before;
            let mut filled = before;
            copy(&source, from, &mut copied, to, length);
            fill(&mut filled, to..to + length);
            for x in 0..320 {
                let inside = (to..to + length).contains(&x);
                let expected = if inside { get(&source, x - to + from) } else { get(&before, x) };
                prop_assert_eq!(get(&copied, x), expected);
                prop_assert_eq!(get(&filled, x), inside || get(&before, x));
            }
            let set: Vec<_> = (0..from + length).filter(|&x| get(&source, x)).collect();
            let in_range = set.iter().filter(|&&x| x >= from).count() as u64;
            prop_assert_eq!(count(&source, from..from + length), in_range);
            prop_assert_eq!(ones(&source, from + length).collect::<Vec<_>>(), set);
        }

        #[test]
        fn packs_bytes(bytes in proptest::collection::vec(prop_oneof![Just(0_u8), any::<u8>()], 0..200)) {
            let mut row = [!0; 4];
            pack_nonzero(&bytes, &mut row);
            for (x, &byte) in bytes.iter().enumerate() {
                prop_assert_eq!(get(&row, x), byte != 0);
            }
        }
    }

    #[test]
    fn file_order_starts_at_the_highest_bit() {
        let mut row = [u64::from_ne_bytes([0x80, 0x01, 0, 0, 0, 0, 0, 0])];
        swap_file_order(&mut row);
        assert_eq!(ones(&row, 64).collect::<Vec<_>>(), [0, 15]);
    }
}
