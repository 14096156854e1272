//! Computes an overview: the mean of each 2 × 2 block, ignoring cells without data.
//!
//! Ties round to even. Rounding them up would raise each level by an eighth of a unit.

use fearless_simd::{Level, dispatch};

use crate::grid::ValueType;
use crate::job::LayerInfo;
use crate::workers;

/// The output of one thread's task.
const TASK_BYTES: usize = 1 << 16;

/// Halves the width and height of some rows. An odd last row or column is paired with itself.
pub fn halved(rows: &[u8], row_bytes: usize, layer: &LayerInfo) -> Vec<u8> {
    let LayerInfo { value_type, quantity, .. } = *layer;
    let half_bytes = (row_bytes / value_type.size()).div_ceil(2) * value_type.size();
    let mut halved = vec![0; (rows.len() / row_bytes).div_ceil(2) * half_bytes];
    let task_rows = TASK_BYTES.div_ceil(half_bytes);
    let tasks =
        halved.chunks_mut(task_rows * half_bytes).zip(rows.chunks(2 * task_rows * row_bytes));
    workers::map(tasks, |(halved, rows)| {
        for (out, pair) in halved.chunks_mut(half_bytes).zip(rows.chunks(2 * row_bytes)) {
            let pair = [&pair[..row_bytes], &pair[pair.len() - row_bytes..]];
            dispatch!(Level::new(), _ => match value_type {
                ValueType::U8 => halve(pair, out, mean_of_bytes),
                ValueType::U16 => halve(pair, out, mean_of_shorts),
                ValueType::U32 if quantity.is_label => halve(pair, out, greatest_label),
                ValueType::U32 => halve(pair, out, mean_of_longs),
                ValueType::F32 => halve(pair, out, mean_of_floats),
            });
        }
    });
    halved
}

#[inline(always)]
fn halve<const N: usize>(rows: [&[u8]; 2], out: &mut [u8], mean: impl Fn([[u8; N]; 4]) -> [u8; N]) {
    let [(upper, upper_odd), (lower, lower_odd)] = rows.map(|row| row.as_chunks().0.as_chunks());
    let (out, last) = out.as_chunks_mut().0.split_at_mut(upper.len());
    for (out, (&[a, b], &[c, d])) in out.iter_mut().zip(upper.iter().zip(lower)) {
        *out = mean([a, b, c, d]);
    }
    if let ([out], &[a], &[c]) = (last, upper_odd, lower_odd) {
        *out = mean([a, a, c, c]);
    }
}

/// Defines `round_ties_even(sum / valid)`. Adding 2^23 to a small `f32`, or 2^52 to an `f64`,
/// leaves the rounded integer in the low bits. Unlike a cast, that vectorizes.
macro_rules! mean_of_counts {
    ($name:ident, $count:ty, $sum:ty, $float:ty) => {
        #[inline(always)]
        fn $name(cells: [[u8; size_of::<$count>()]; 4]) -> [u8; size_of::<$count>()] {
            const ROUNDER: $float = (1_u64 << (<$float>::MANTISSA_DIGITS - 1)) as $float;
            let (mut sum, mut valid): ($sum, $sum) = (0, 0);
            for cell in cells {
                let count = <$count>::from_ne_bytes(cell);
                sum += if count == <$count>::MAX { 0 } else { count.into() };
                valid += <$sum>::from(count != <$count>::MAX);
            }
            let mean = (sum as $float / valid as $float + ROUNDER).to_bits() as $count;
            if valid == 0 { <$count>::MAX } else { mean }.to_ne_bytes()
        }
    };
}

mean_of_counts!(mean_of_bytes, u8, i16, f32);
mean_of_counts!(mean_of_shorts, u16, i32, f32);
mean_of_counts!(mean_of_longs, u32, i64, f64);

/// A mean of labels would name some other component.
#[inline(always)]
fn greatest_label(cells: [[u8; 4]; 4]) -> [u8; 4] {
    cells.map(u32::from_ne_bytes).into_iter().fold(0, u32::max).to_ne_bytes()
}

#[inline(always)]
fn mean_of_floats(cells: [[u8; 4]; 4]) -> [u8; 4] {
    let (mut sum, mut valid) = (0.0, 0.0);
    for cell in cells {
        let value = f32::from_ne_bytes(cell);
        sum += if value.is_nan() { 0.0 } else { value };
        valid += if value.is_nan() { 0.0 } else { 1.0 };
    }
    // The sign of the NaN from 0 / 0 depends on the processor.
    if valid == 0.0 { f32::NAN } else { sum / valid }.to_ne_bytes()
}
