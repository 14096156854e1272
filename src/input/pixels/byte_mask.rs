//! The fast path for the commonest input: a byte a cell, each either 0 or one other value.

use fearless_simd::{Level, Simd, dispatch, prelude::*, u8x64};

use crate::prefetch::{PREFETCH_BYTES, prefetch};

/// Sets a bit for each byte that is not 0, and says whether all of those equal `value`.
pub fn pack(bytes: &[u8], value: u8, words: &mut [u64]) -> bool {
    #[inline(always)]
    fn run<S: Simd>(simd: S, bytes: &[u8], value: u8, words: &mut [u64]) -> bool {
        let (whole, rest) = bytes.as_chunks::<64>();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        let chunks = whole.iter().chain((!rest.is_empty()).then_some(&last));
        let mut others = 0;
        for (word, chunk) in words.iter_mut().zip(chunks) {
            prefetch(simd, chunk, PREFETCH_BYTES);
            let chunk = u8x64::from_slice(simd, chunk);
            *word = !chunk.simd_eq(0).to_bitmask();
            others |= *word & !chunk.simd_eq(value).to_bitmask();
        }
        others == 0
    }
    dispatch!(Level::new(), simd => run(simd, bytes, value, words))
}
