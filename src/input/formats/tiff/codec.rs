//! A reader for each compression. Only JPEG and LERC hold a whole chunk in memory.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use lzma_rust2::XzReader;
use weezl::decode::Configuration;
use weezl::{BitOrder, LzwStatus};

use super::directory::Directory;
use super::fax::{Fax, FaxKind};
use super::layout::ChunkLayout;
use super::{jpeg, lerc};
use crate::error::Result;
use crate::input::formats::DEFLATE_RATIO;
use crate::input::io::{Inflater, Store, memory};
use crate::tiff_tag::Tag;

/// Twice the dictionary of the highest preset. A damaged header may request 4 GiB.
const MAX_LZMA_KIB: u32 = 128 << 10;

/// Applies only to JPEG and LERC.
pub const MAX_CHUNK_BYTES: u64 = 2 << 30;

pub type Decompressor = Box<dyn Read + Send>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Codec {
    None,
    PackBits,
    Lzw,
    Deflate,
    Zstd,
    Lzma,
    Fax(FaxKind),
    Jpeg,
    /// With the compression that is applied after LERC.
    Lerc(&'static Self),
}

impl Codec {
    pub fn read(directory: &Directory<'_>) -> Result<Self> {
        let name = match directory.number(Tag::COMPRESSION)?.unwrap_or(1) {
            1 => return Ok(Self::None),
            2 => return Ok(Self::Fax(FaxKind::Runs)),
            3 => {
                let mixed = directory.number(Tag::T4_OPTIONS)?.unwrap_or(0) & 1 == 1;
                return Ok(Self::Fax(FaxKind::Group3 { mixed }));
            }
            4 => return Ok(Self::Fax(FaxKind::Group4)),
            5 => return Ok(Self::Lzw),
            8 | 32946 => return Ok(Self::Deflate),
            32773 => return Ok(Self::PackBits),
            34925 => return Ok(Self::Lzma),
            34926 | 50000 => return Ok(Self::Zstd),
            7 => return Ok(Self::Jpeg),
            34887 => match directory.numbers(Tag::LERC_PARAMETERS)?.get(1) {
                None | Some(0) => return Ok(Self::Lerc(&Self::None)),
                Some(1) => return Ok(Self::Lerc(&Self::Deflate)),
                Some(2) => return Ok(Self::Lerc(&Self::Zstd)),
                Some(other) => format!("LERC under number {other}"),
            },
            6 => "the old JPEG of TIFF 6".to_owned(),
            34661 => "JBIG".to_owned(),
            33003..=33005 | 34712 => "JPEG 2000".to_owned(),
            50001 => "WebP".to_owned(),
            50002 | 52546 => "JPEG XL".to_owned(),
            other => format!("number {other}"),
        };
        Err(directory.tiff.reading.error(format_args!(
            "its compression, {name}, is not supported; \
             convert it, as with gdal_translate -co COMPRESS=DEFLATE"
        )))
    }

    /// The minimum compressed size of `rows` rows.
    pub fn min_bytes(self, rows: u64, row_bytes: usize) -> u64 {
        let ratio = match self {
            Self::None => 1,
            Self::PackBits => 64,
            Self::Lzw => 4096,
            Self::Deflate => DEFLATE_RATIO,
            Self::Zstd | Self::Lzma | Self::Jpeg => 1 << 15,
            // A header alone describes any number of equal values.
            Self::Lerc(_) => return 1,
            Self::Fax(_) => return rows.div_ceil(8),
        };
        rows.saturating_mul(row_bytes as u64).div_ceil(ratio)
    }

    /// The approximate memory use of an open decompressor.
    pub fn state_bytes(self) -> u64 {
        match self {
            Self::Jpeg | Self::Lerc(_) => MAX_CHUNK_BYTES,
            Self::Zstd | Self::Lzma => 8 << 20,
            _ => 1 << 20,
        }
    }

    pub fn open(self, data: Store, layout: &ChunkLayout) -> io::Result<Decompressor> {
        let lowest_bit_first = layout.lowest_bit_first;
        let capacity = data.len().min(1 << 16) as usize;
        let mut input = BufReader::with_capacity(capacity, StoredBytes { data, lowest_bit_first });
        Ok(match self {
            Self::None => Box::new(input),
            Self::PackBits => Box::new(PackBits { input, left: 0, repeated: None }),
            Self::Lzw => {
                // Before TIFF 6 the bit order was reversed, which the first code shows.
                let codes = match input.fill_buf()? {
                    [0, second, ..] if second & 1 == 1 => Configuration::new(BitOrder::Lsb, 8),
                    _ => Configuration::with_tiff_size_switch(BitOrder::Msb, 8),
                };
                Box::new(Lzw { input, decoder: codes.with_yield_on_full_buffer(true).build() })
            }
            Self::Deflate => Box::new(Inflater::new(input)),
            Self::Zstd => {
                Box::new(ruzstd::decoding::StreamingDecoder::new(input).map_err(io::Error::other)?)
            }
            Self::Lzma => Box::new(XzReader::new_mem_limit(input, false, MAX_LZMA_KIB)),
            Self::Fax(kind) => Box::new(Fax::new(input, kind, layout.chunk_width)?),
            Self::Jpeg => Box::new(Cursor::new(jpeg::decode(&read_whole(input, layout)?, layout)?)),
            Self::Lerc(outer) => {
                let blob = read_whole(outer.open(input.into_inner().data, layout)?, layout)?;
                Box::new(Cursor::new(lerc::decode(&blob, layout)?))
            }
        })
    }
}

/// Reads all of a chunk's compressed bytes, if they and its pixels fit in memory.
fn read_whole(input: impl Read, layout: &ChunkLayout) -> io::Result<Vec<u8>> {
    // Compression enlarges noise, and a small chunk is mostly headers.
    let max_bytes = 2 * layout.chunk_bytes() + (1 << 20);
    memory::check(2 * max_bytes)?;
    let mut bytes = Vec::new();
    input.take(max_bytes).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Stored bytes, with FillOrder undone.
struct StoredBytes {
    data: Store,
    lowest_bit_first: bool,
}

impl Read for StoredBytes {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.data.read(target)?;
        if self.lowest_bit_first {
            target[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        Ok(count)
    }
}

struct PackBits {
    input: BufReader<StoredBytes>,
    /// The remaining length of the current run, and its byte. `None` for a literal run.
    left: usize,
    repeated: Option<u8>,
}

impl Read for PackBits {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        while filled < target.len() {
            if self.left == 0 {
                let mut bytes = self.input.by_ref().bytes();
                let Some(code) = bytes.next().transpose()? else { break };
                (self.left, self.repeated) = match code {
                    ..128 => (usize::from(code) + 1, None),
                    128 => (0, None),
                    _ => (257 - usize::from(code), bytes.next().transpose()?),
                };
            }
            let count = self.left.min(target.len() - filled);
            let run = &mut target[filled..][..count];
            match self.repeated {
                Some(byte) => run.fill(byte),
                None => self.input.read_exact(run)?,
            }
            filled += count;
            self.left -= count;
        }
        Ok(filled)
    }
}

struct Lzw {
    input: BufReader<StoredBytes>,
    decoder: weezl::decode::Decoder,
}

impl Read for Lzw {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        loop {
            let result = self.decoder.decode_bytes(self.input.fill_buf()?, target);
            self.input.consume(result.consumed_in);
            let status = result.status.map_err(io::Error::other)?;
            let is_stuck = result.consumed_in == 0 && matches!(status, LzwStatus::NoProgress);
            if result.consumed_out > 0
                || is_stuck
                || matches!(status, LzwStatus::Done)
                || target.is_empty()
            {
                return Ok(result.consumed_out);
            }
        }
    }
}
