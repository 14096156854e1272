//! The fast path for the commonest input: one number for each cell, which is set unless it is 0.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::{NumberKind, Observed, PixelFormat, Sample};
use crate::grid::bits;
use crate::input::cells::Number;
use crate::prefetch::{PREFETCH_BYTES, prefetch};

pub fn supports(sample: Sample) -> bool {
    let is_native = matches!(sample.bits, 16 | 32 | 64) && !sample.big_endian;
    let is_half_float = sample.kind == NumberKind::Float && sample.bits == 16;
    sample.bits == 8 || is_native && !is_half_float
}

/// Sets a bit for each nonzero value. Returns false if the general path must do the work instead,
/// because a value is NaN or is new to `observed`.
pub fn pack(format: &PixelFormat, bytes: &[u8], observed: &Observed, words: &mut [u64]) -> bool {
    let sample = format.sample;
    let is_boolean = sample.bits == 8 && format.full_scale == 1;
    let known = observed.first.map_or(Number::Whole(0), |[key, ..]| sample.value(key));
    let tracks_values = observed.second.is_none() && !is_boolean;
    macro_rules! known_as {
        ($type:ty) => {
            tracks_values.then_some(match known {
                Number::Whole(value) => value as $type,
                Number::Real(value) => value as $type,
            })
        };
    }
    macro_rules! pack_as {
        ($type:ty) => {{
            let known = known_as!($type);
            dispatch!(Level::new(), simd => pack_values(simd, bytes, <$type>::from_le_bytes, known, words))
        }};
    }
    match (sample.kind, sample.bits) {
        (NumberKind::Float, 32) => pack_as!(f32),
        (NumberKind::Float, _) => pack_as!(f64),
        (_, 8) => dispatch!(Level::new(), simd => pack_bytes(simd, bytes, known_as!(u8), words)),
        (_, 16) => pack_as!(u16),
        (_, 32) => pack_as!(u32),
        _ => pack_as!(u64),
    }
}

/// With `known`, it fails on any other nonzero value. Bytes are compared in their registers, where
/// `pack_values` would pass each result through memory.
#[inline(always)]
fn pack_bytes<S: Simd>(simd: S, bytes: &[u8], known: Option<u8>, words: &mut [u64]) -> bool {
    let (whole, rest) = bytes.as_chunks::<64>();
    let mut unexpected_bits = 0;
    for (word, chunk) in words.iter_mut().zip(whole) {
        prefetch(simd, chunk, PREFETCH_BYTES);
        *word = bits::nonzero_word(simd, chunk);
        if let Some(known) = known {
            unexpected_bits |= *word & !u8x64::from_slice(simd, chunk).simd_eq(known).to_bitmask();
        }
    }
    let is_rest_expected = rest.is_empty()
        || pack_values(simd, rest, u8::from_le_bytes, known, &mut words[whole.len()..]);
    unexpected_bits == 0 && is_rest_expected
}

/// With `known`, it fails on any other nonzero value. It always fails on NaN.
#[inline(always)]
fn pack_values<S: Simd, T: Copy + Default + PartialEq, const SIZE: usize>(
    simd: S,
    bytes: &[u8],
    load: impl Fn([u8; SIZE]) -> T + Copy,
    known: Option<T>,
    words: &mut [u64],
) -> bool {
    let (whole, rest) = bytes.as_chunks::<SIZE>().0.as_chunks::<64>();
    let mut last = [[0; SIZE]; 64];
    last[..rest.len()].copy_from_slice(rest);
    let chunks = whole.iter().chain((!rest.is_empty()).then_some(&last));
    let mut unexpected_bits = 0;
    for (word, chunk) in words.iter_mut().zip(chunks) {
        for line in 0..SIZE {
            prefetch(simd, chunk.as_flattened(), PREFETCH_BYTES + 64 * line);
        }
        *word = bits::word_where(simd, chunk, |value| load(value) != T::default());
        // NaN is the only value that differs from itself.
        let unexpected = match known {
            Some(known) => bits::word_where(simd, chunk, |value| load(value) != known),
            None => bits::word_where(simd, chunk, |value| load(value).ne(&load(value))),
        };
        unexpected_bits |= *word & unexpected;
        if unexpected_bits != 0 {
            break;
        }
    }
    unexpected_bits == 0
}
