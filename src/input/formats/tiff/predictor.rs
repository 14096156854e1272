//! Undoes the differencing that makes a row compress better.

use std::io;

use super::codec::Codec;
use super::directory::Directory;
use crate::error::Result;
use crate::input::cells::{NumberKind, PixelFormat, Sample, SortKey};
use crate::input::io::memory;
use crate::tiff_tag::Tag;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Predictor {
    None,
    /// Each sample is stored as its difference from the one to its left.
    Horizontal,
    /// A row holds its samples' highest bytes, then the next highest, and so on, as differences.
    Float,
}

impl Predictor {
    pub fn read(directory: &Directory<'_>, codec: Codec, sample: Sample) -> Result<Self> {
        // Like libtiff, the other compressions ignore the tag.
        let applies = matches!(codec, Codec::Lzw | Codec::Deflate | Codec::Zstd | Codec::Lzma);
        match directory.number(Tag::PREDICTOR)?.filter(|_| applies) {
            None | Some(1) => Ok(Self::None),
            Some(2) if matches!(sample.bits, 8 | 16 | 32 | 64) => Ok(Self::Horizontal),
            Some(3) if sample.kind == NumberKind::Float => Ok(Self::Float),
            Some(other) => Err(directory.tiff.reading.error(format_args!(
                "predictor {other} is not supported with its {}-bit samples",
                sample.bits
            ))),
        }
    }

    pub fn undo(self, format: &PixelFormat, rows: &mut [u8], row_bytes: usize) -> io::Result<()> {
        let PixelFormat { sample, interleaved, .. } = *format;
        let mut planes = Vec::new();
        for row in rows.chunks_exact_mut(row_bytes) {
            match (self, sample.bits) {
                (Self::None, _) => break,
                (Self::Horizontal, 8) => prefix_sum::<u8>(row, interleaved, false),
                (Self::Horizontal, 16) => prefix_sum::<u16>(row, interleaved, sample.big_endian),
                (Self::Horizontal, 32) => prefix_sum::<u32>(row, interleaved, sample.big_endian),
                (Self::Horizontal, _) => prefix_sum::<u64>(row, interleaved, sample.big_endian),
                (Self::Float, _) => {
                    prefix_sum::<u8>(row, interleaved, false);
                    memory::resize(&mut planes, row_bytes)?;
                    planes.copy_from_slice(row);
                    let size = sample.bits / 8;
                    for (rank, plane) in planes.chunks_exact(row_bytes / size).enumerate() {
                        let index = if sample.big_endian { rank } else { size - 1 - rank };
                        for (sample, &byte) in row.chunks_exact_mut(size).zip(plane) {
                            sample[index] = byte;
                        }
                    }
                }
            }
        }
        Ok(())
    }
}

fn prefix_sum<K: SortKey>(row: &mut [u8], channels: usize, big_endian: bool) {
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
