//! The integer types of a sliding window's counts. A narrower type fits more counts in a vector.

use fearless_simd::SimdIntElement;
use fearless_simd::prelude::*;

/// `u8`, `u16` or `u32`. Its arithmetic wraps, so adding a negative delta subtracts.
pub trait CountType: bytemuck::Pod + Ord + Into<u32> + SimdIntElement {
    const NODATA: Self;

    /// Truncates a number to this type.
    fn wrap(number: u32) -> Self;

    #[inline(always)]
    fn get(self) -> u32 {
        self.into()
    }

    /// Converts a signed delta to this type. The compiler fills whole vectors only if all of a
    /// loop's arithmetic is this narrow.
    #[inline(always)]
    fn delta(delta: impl Into<i32>) -> Self {
        Self::wrap(delta.into().cast_unsigned())
    }

    fn plus(self, other: Self) -> Self;

    fn minus(self, other: Self) -> Self;
}

macro_rules! counts {
    ($($type:ty),+) => {$(
        impl CountType for $type {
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

pub type CountVector<S, T> = <T as SimdIntElement>::Native<S>;

/// Returns a mask that selects lane `i` if bit `i` is set.
#[inline(always)]
pub fn lane_mask<S: Simd, T: CountType>(
    simd: S,
    bits: u64,
) -> <CountVector<S, T> as SimdBase<S>>::Mask {
    SimdMask::from_bitmask(simd, bits)
}

/// Returns the buffer length for a row of counts. Kernels process 512 cells at a time.
pub fn padded(width: usize) -> usize {
    width.next_multiple_of(512)
}

/// Evaluates `$call` with `$T` as the smallest type that holds the footprint's counts.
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
pub(in crate::engine::cpu) use with_count_type;
