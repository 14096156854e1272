//! Non-temporal stores, which bypass the caches.
//!
//! An ordinary store first reads the line that it overwrites. For an output much larger than the
//! caches that doubles the memory traffic, which is the bottleneck of a 3×3 count.

use fearless_simd::prelude::*;

/// A guard for non-temporal stores. Dropping it issues the fence that completes them, so the stored
/// bytes must not be accessed until then.
pub struct NonTemporal(());

impl NonTemporal {
    /// Returns `None` if `requested` is false, or the processor has no such stores.
    pub fn when(requested: bool) -> Option<Self> {
        if requested && cfg!(target_arch = "x86_64") { Some(Self(())) } else { None }
    }

    /// Whole cache lines bypass the caches. The partial lines at each end use ordinary stores.
    #[inline(always)]
    pub(in crate::engine::cpu) fn copy<S: Simd>(&self, simd: S, bytes: &[u8], target: &mut [u8]) {
        let start = (target.as_ptr().addr().wrapping_neg() % 64).min(target.len());
        let end = target.len() - (target.len() - start) % 64;
        target[..start].copy_from_slice(&bytes[..start]);
        self.copy_lines(simd, &bytes[start..end], &mut target[start..end]);
        target[end..].copy_from_slice(&bytes[end..]);
    }

    /// `target` must consist of whole cache lines.
    #[inline(always)]
    pub(in crate::engine::cpu) fn copy_lines<S: Simd>(
        &self,
        simd: S,
        bytes: &[u8],
        target: &mut [u8],
    ) {
        let vectors = bytes.chunks_exact(S::u8s::LEN);
        for (vector, target) in vectors.zip(target.chunks_exact_mut(S::u8s::LEN)) {
            self.store::<S>(S::u8s::from_slice(simd, vector), target);
        }
    }

    /// `target` must be as long as the vector, and aligned to that length.
    #[inline(always)]
    pub(in crate::engine::cpu) fn store<S: Simd>(&self, vector: S::u8s, target: &mut [u8]) {
        #[cfg(target_arch = "x86_64")]
        {
            let (level, bytes) = (vector.token().level(), vector.as_slice());
            if let Some(avx512) = level.as_avx512() {
                return x86::store_64(avx512, bytes, target);
            } else if let Some(avx2) = level.as_avx2() {
                return x86::store_32(avx2, bytes, target);
            } else if let Some(sse2) = level.as_sse2() {
                return x86::store_16(sse2, bytes, target);
            }
        }
        vector.store_slice(target);
    }
}

impl Drop for NonTemporal {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        if let Some(sse2) = fearless_simd::Level::new().as_sse2() {
            x86::fence(sse2);
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
mod x86 {
    use std::arch::x86_64::*;

    use fearless_simd::prelude::*;
    use fearless_simd::{u8x16, u8x32, u8x64};

    macro_rules! store {
        ($name:ident, $level:ident, $lanes:ident, $vector:ty, $stream:ident) => {
            fearless_simd::kernel!(
                #[inline(always)]
                pub fn $name(level: $level, bytes: &[u8], target: &mut [u8]) {
                    let vector: $vector = $lanes::from_slice(level, bytes).into();
                    let start = target.as_mut_ptr().cast::<$vector>();
                    assert!(start.is_aligned() && target.len() == size_of::<$vector>());
                    // SAFETY: the target's size and alignment are checked above, and `NonTemporal`
                    // issues the fence that must come before the next access to it.
                    unsafe { $stream(start, vector) }
                }
            );
        };
    }

    store!(store_64, Avx512, u8x64, __m512i, _mm512_stream_si512);
    store!(store_32, Avx2, u8x32, __m256i, _mm256_stream_si256);
    store!(store_16, Sse2, u8x16, __m128i, _mm_stream_si128);

    fearless_simd::kernel!(
        pub fn fence(_level: Sse2) {
            _mm_sfence();
        }
    );
}
