//! The SIMD level, as a value that tests can force.

use std::sync::OnceLock;

use fearless_simd::Level;

/// An instruction set that this processor has.
#[derive(Debug, Clone, Copy)]
pub struct SimdLevel(pub(in crate::engine::cpu) Level, &'static str);

impl SimdLevel {
    pub fn best() -> Self {
        static BEST: OnceLock<SimdLevel> = OnceLock::new();
        *BEST.get_or_init(|| Self::available()[0])
    }

    /// Best first; never empty.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            best.as_avx512().map(|simd| Self(Level::Avx512(simd), "AVX-512")),
            best.as_avx2().map(|simd| Self(Level::Avx2(simd), "AVX2")),
            best.as_sse4_2().map(|simd| Self(Level::Sse4_2(simd), "SSE4.2")),
            best.as_sse2().map(|simd| Self(Level::Sse2(simd), "SSE2")),
        ];
        #[cfg(target_arch = "aarch64")]
        let levels = [best.as_neon().map(|simd| Self(Level::Neon(simd), "NEON"))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let levels: [Option<Self>; 0] = [];

        let scalar = best.is_fallback().then_some(Self(best, "scalar"));
        levels.into_iter().flatten().chain(scalar).collect()
    }

    pub fn name(self) -> &'static str {
        self.1
    }
}
