//! Software prefetching.
//!
//! A hardware prefetcher stops at each page, which holds only a row or two of a large board.

use fearless_simd::prelude::*;

/// How far ahead to read, so that enough loads are in flight to use a core's bandwidth.
pub(crate) const PREFETCH_BYTES: usize = 2048;

/// Starts to load the cache line of `items[index]`. It is a hint, so `index` may be out of bounds.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch<S: Simd, T>(simd: S, items: &[T], index: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = simd.level().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};

        fearless_simd::kernel!(
            #[inline(always)]
            fn prefetch_to_l2(_level: Sse2, address: *const i8) {
                _mm_prefetch::<_MM_HINT_T1>(address);
            }
        );
        prefetch_to_l2(sse2, items.as_ptr().wrapping_add(index).cast());
    }
}
