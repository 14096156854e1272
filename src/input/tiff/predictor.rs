//! Undoes the differencing that makes a row compress better.

use super::codec::Codec;
use super::directory::Directory;
use crate::error::Result;
use crate::input::memory;
use crate::input::pixels::{Encoding, PixelFormat, Sample, SortKey};
use crate::tiff_tag::Tag;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Predictor {
    None,
    /// Each sample is stored less the one to its left.
    Horizontal,
    /// A row holds its samples' highest bytes, then their next, and so on, each less the last.
    Float,
}

impl Predictor {
    pub fn read(directory: &Directory<'_>, codec: Codec, sample: Sample) -> Result<Self> {
        match directory.number(Tag::PREDICTOR)?.filter(|_| codec.takes_predictor()) {
            None | Some(1) => Ok(Self::None),
            Some(2) if matches!(sample.bits, 8 | 16 | 32 | 64) => Ok(Self::Horizontal),
            Some(3) if sample.encoding == Encoding::Float => Ok(Self::Float),
            Some(other) => Err(directory.tiff.reading.fault(format_args!(
                "predictor {other} is not supported with its {}-bit samples",
                sample.bits
            ))),
        }
    }

    pub fn undo(
        self,
        format: &PixelFormat,
        rows: &mut [u8],
        row_bytes: usize,
    ) -> std::io::Result<()> {
        let PixelFormat { sample, interleaved, .. } = *format;
        let mut planes = Vec::new();
        for row in rows.chunks_exact_mut(row_bytes) {
            match (self, sample.bits) {
                (Self::None, _) => break,
                (Self::Horizontal, 8) => add_up::<u8>(row, interleaved, false),
                (Self::Horizontal, 16) => add_up::<u16>(row, interleaved, sample.big_endian),
                (Self::Horizontal, 32) => add_up::<u32>(row, interleaved, sample.big_endian),
                (Self::Horizontal, _) => add_up::<u64>(row, interleaved, sample.big_endian),
                (Self::Float, _) => {
                    add_up::<u8>(row, interleaved, false);
                    planes.clear();
                    memory::reserve(&mut planes, row_bytes)?;
                    planes.extend_from_slice(row);
                    let size = sample.bits / 8;
                    for (rank, plane) in planes.chunks_exact(row_bytes / size).enumerate() {
                        let place = if sample.big_endian { rank } else { size - 1 - rank };
                        for (sample, &byte) in row.chunks_exact_mut(size).zip(plane) {
                            sample[place] = byte;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

/// Turns each channel's differences into their running sum.
fn add_up<K: SortKey>(row: &mut [u8], channels: usize, big_endian: bool) {
    let ordered = |value: K| if big_endian { value.swap_bytes() } else { value };
    for channel in 0..channels {
        let mut sum = 0_u64;
        for pixel in row.chunks_exact_mut(channels * K::BYTES) {
            let sample = &mut pixel[channel * K::BYTES..][..K::BYTES];
            sum = sum.wrapping_add(ordered(K::from_le(sample)).into());
            sample.copy_from_slice(&ordered(K::narrow(sum)).into().to_le_bytes()[..K::BYTES]);
        }
    }
}
