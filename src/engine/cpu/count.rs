//! The types in which a sliding window's counts are kept. The narrower, the more a vector holds.

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

/// `u8`, `u16` or `u32`. All its arithmetic wraps, so a negative step is just added.
pub trait Count: bytemuck::Pod + Ord + Into<u32> + SimdIntElement {
    const NODATA: Self;

    /// The low bits of a number.
    fn wrap(number: u32) -> Self;

    #[inline(always)]
    fn get(self) -> u32 {
        self.into()
    }

    /// A step, in a count's own width. The compiler fills whole vectors only if a loop's
    /// arithmetic is all that narrow.
    #[inline(always)]
    fn step(step: impl Into<i32>) -> Self {
        Self::wrap(step.into().cast_unsigned())
    }

    fn plus(self, other: Self) -> Self;

    fn minus(self, other: Self) -> Self;
}

macro_rules! counts {
    ($($type:ty),+) => {$(
        impl Count for $type {
            const NODATA: Self = Self::MAX;

            #[inline(always)]
            fn wrap(number: u32) -> Self {
                number as Self
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )+};
}

counts!(u8, u16, u32);

/// A vector of counts.
pub type Counts<S, T> = <T as SimdIntElement>::Native<S>;

/// A bit for each lane of a vector of counts.
#[inline(always)]
pub fn lane_mask<S: Simd, T: Count>(simd: S, bits: u64) -> <Counts<S, T> as SimdBase<S>>::Mask {
    SimdMask::from_bitmask(simd, bits)
}

/// The room for a row of counts. Kernels work on 512 cells at a time.
pub fn padded(width: usize) -> usize {
    width.next_multiple_of(512)
}

/// Calls a generic function with the type that holds a footprint's counts as `$T`.
macro_rules! with_count_type {
    ($footprint:expr, $T:ident => $call:expr) => {
        match $footprint.count_type() {
            $crate::grid::ValueType::U8 => {
                type $T = u8;
                $call
            }
            $crate::grid::ValueType::U16 => {
                type $T = u16;
                $call
            }
            _ => {
                type $T = u32;
                $call
            }
        }
    };
}
pub(super) use with_count_type;
