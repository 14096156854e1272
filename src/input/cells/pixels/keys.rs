//! Loads one channel of consecutive pixels as keys. See [`super::sample`].

use fearless_simd::{Level, dispatch};

use super::{NumberKind, PixelFormat, Sample};

/// The narrowest unsigned type that holds a sample, so that a vector holds as many as possible.
pub trait SortKey: Copy + Default + Ord + Into<u64> {
    const BYTES: usize;

    fn narrow(key: u64) -> Self;
    fn from_le(bytes: &[u8]) -> Self;
    fn swap_bytes(self) -> Self;
    fn wrapping_sub(self, other: Self) -> Self;
}

macro_rules! keys {
    ($($unsigned:ty),+) => {$(
        impl SortKey for $unsigned {
            const BYTES: usize = size_of::<Self>();

            #[inline(always)]
            fn narrow(key: u64) -> Self {
                key as Self
            }

            #[inline(always)]
            fn from_le(bytes: &[u8]) -> Self {
                Self::from_le_bytes(std::array::from_fn(|index| bytes[index]))
            }

            #[inline(always)]
            fn swap_bytes(self) -> Self {
                self.swap_bytes()
            }

            #[inline(always)]
            fn wrapping_sub(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )+};
}

keys!(u8, u16, u32, u64);

/// Fills `keys` from pixel `first` on, which must be a multiple of 8.
pub fn load<K: SortKey>(
    format: &PixelFormat,
    planes: &[&[u8]],
    channel: usize,
    first: usize,
    keys: &mut [K],
) {
    let PixelFormat { sample, interleaved, .. } = *format;
    let bytes = &planes[channel / interleaved][format.row_bytes(first)..];
    let offset = channel % interleaved;
    dispatch!(Level::new(), _ => load_plane(sample, bytes, offset, interleaved, keys));
}

#[inline(always)]
fn load_plane<K: SortKey>(
    sample: Sample,
    bytes: &[u8],
    offset: usize,
    stride: usize,
    keys: &mut [K],
) {
    if sample.bits != K::BYTES * 8 {
        match (sample.bits, stride) {
            (1, 1) => unpack::<K, 8>(bytes, keys),
            (2, 1) => unpack::<K, 4>(bytes, keys),
            (4, 1) => unpack::<K, 2>(bytes, keys),
            _ => {
                for (pixel, key) in keys.iter_mut().enumerate() {
                    *key = K::narrow(sample.fetch(bytes, pixel * stride + offset));
                }
            }
        }
        return to_keys(sample, keys);
    }
    // Constants let the compiler turn each of these into vector shuffles.
    match (stride, offset) {
        (1, _) => gather(bytes, 0, 1, keys),
        (2, 0) => gather(bytes, 0, 2, keys),
        (2, _) => gather(bytes, 1, 2, keys),
        (3, 0) => gather(bytes, 0, 3, keys),
        (3, 1) => gather(bytes, 1, 3, keys),
        (3, _) => gather(bytes, 2, 3, keys),
        (4, 0) => gather(bytes, 0, 4, keys),
        (4, 1) => gather(bytes, 1, 4, keys),
        (4, 2) => gather(bytes, 2, 4, keys),
        (4, _) => gather(bytes, 3, 4, keys),
        _ => gather(bytes, offset, stride, keys),
    }
    if sample.big_endian {
        for key in &mut *keys {
            *key = key.swap_bytes();
        }
    }
    to_keys(Sample { bits: K::BYTES * 8, ..sample }, keys);
}

#[inline(always)]
fn gather<K: SortKey>(bytes: &[u8], offset: usize, stride: usize, keys: &mut [K]) {
    for (key, pixel) in keys.iter_mut().zip(bytes.chunks_exact(stride * K::BYTES)) {
        *key = K::from_le(&pixel[offset * K::BYTES..]);
    }
}

#[inline(always)]
fn unpack<K: SortKey, const PER_BYTE: usize>(bytes: &[u8], keys: &mut [K]) {
    let bits = 8 / PER_BYTE;
    // key[i] = the i-th group of `bits` bits, from the byte's highest bit.
    let split = |byte: u8| -> [K; PER_BYTE] {
        std::array::from_fn(|index| K::narrow((byte << (index * bits) >> (8 - bits)).into()))
    };
    let (whole, rest) = keys.as_chunks_mut::<PER_BYTE>();
    for (keys, &byte) in whole.iter_mut().zip(bytes) {
        *keys = split(byte);
    }
    if !rest.is_empty() {
        rest.copy_from_slice(&split(bytes[whole.len()])[..rest.len()]);
    }
}

#[inline(always)]
fn to_keys<K: SortKey>(sample: Sample, stored: &mut [K]) {
    #[inline(always)]
    fn convert<K: SortKey>(sample: Sample, stored: &mut [K]) {
        for key in stored {
            *key = K::narrow(sample.key((*key).into()));
        }
    }
    match sample.kind {
        NumberKind::Unsigned => {}
        kind @ NumberKind::Signed => convert(Sample { kind, ..sample }, stored),
        kind @ NumberKind::Float => convert(Sample { kind, ..sample }, stored),
    }
}
