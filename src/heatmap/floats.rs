//! Converts grid values to `f32`, the one type that pictures work in.

use fearless_simd::{Level, dispatch};

use crate::grid::Values;

/// Appends values as floats, with NaN for nodata. No count is too large to be exact in an `f32`.
pub fn extend_with_floats(floats: &mut Vec<f32>, values: Values<'_>) {
    #[inline(always)]
    fn convert<T: Copy + Into<u32>>(floats: &mut Vec<f32>, counts: &[T], nodata: T) {
        let float = |count: u32| if count == nodata.into() { f32::NAN } else { count as f32 };
        floats.extend(counts.iter().map(|&count| float(count.into())));
    }
    dispatch!(Level::new(), _ => match values {
        Values::U8(counts) => convert(floats, counts, u8::MAX),
        Values::U16(counts) => convert(floats, counts, u16::MAX),
        Values::U32(counts) => convert(floats, counts, u32::MAX),
        Values::F32(fractions) => floats.extend_from_slice(fractions),
    })
}
