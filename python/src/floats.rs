//! The floats that NumPy has and Rust has not, so that they too are read in place.

use bitsweep::Element;
use bytemuck::{Pod, Zeroable};
use half::f16;

macro_rules! stored_float {
    ($name:ident($bits:ty) as $float:ty, $to_native:expr) => {
        #[derive(Clone, Copy, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name($bits);

        impl $name {
            #[inline]
            fn value(self) -> $float {
                <$float>::from_bits($to_native(self.0))
            }
        }

        impl PartialEq for $name {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.value() == other.value()
            }
        }

        impl Element for $name {
            #[inline]
            fn is_set(self) -> bool {
                !self.value().is_nan() & (self != Self(0))
            }
        }
    };
}

stored_float!(Half(u16) as f16, std::convert::identity);
stored_float!(SwappedHalf(u16) as f16, u16::swap_bytes);
stored_float!(SwappedSingle(u32) as f32, u32::swap_bytes);
stored_float!(SwappedDouble(u64) as f64, u64::swap_bytes);
