//! The compressions of a strip or tile, each as a reader. Only for JPEG and LERC is one ever whole
//! in memory.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use lzma_rust2::XzReader;
use weezl::decode::Configuration;
use weezl::{BitOrder, LzwStatus};

use super::directory::Directory;
use super::fax::{Fax, FaxKind};
use super::layout::Layout;
use super::{jpeg, lerc};
use crate::error::Result;
use crate::input::inflate::Inflater;
use crate::input::memory;
use crate::input::png::DEFLATE_RATIO;
use crate::input::store::Store;
use crate::tiff_tag::Tag;

/// The highest preset's dictionary takes half of this. A damaged header may ask for 4 GiB.
const MOST_LZMA_KIB: u32 = 128 << 10;

/// The largest strip or tile that is decoded whole.
pub const MOST_WHOLE_BYTES: u64 = 2 << 30;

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
    /// With the compression that lies on top of it.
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
        Err(directory.tiff.reading.fault(format_args!(
            "its compression, {name}, is not supported; \
             convert it, as with gdal_translate -co COMPRESS=DEFLATE"
        )))
    }

    /// Like libtiff, the other compressions ignore the Predictor tag.
    pub fn takes_predictor(self) -> bool {
        matches!(self, Self::Lzw | Self::Deflate | Self::Zstd | Self::Lzma)
    }

    /// The fewest bytes that could hold this many rows.
    pub fn least_bytes(self, rows: u64, row_bytes: usize) -> u64 {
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

    /// About what an open decompressor and its buffers hold.
    pub fn state_bytes(self) -> u64 {
        match self {
            Self::Jpeg | Self::Lerc(_) => MOST_WHOLE_BYTES,
            Self::Zstd | Self::Lzma => 8 << 20,
            _ => 1 << 20,
        }
    }

    pub fn open(self, data: Store, layout: &Layout) -> io::Result<Decompressor> {
        let lowest_bit_first = layout.lowest_bit_first;
        let capacity = data.len().min(1 << 16) as usize;
        let mut input = BufReader::with_capacity(capacity, Coded { data, lowest_bit_first });
        Ok(match self {
            Self::None => Box::new(input),
            Self::PackBits => Box::new(PackBits { input, left: 0, repeated: None }),
            Self::Lzw => {
                // Before TIFF 6 the codes were packed the other way; the opening clear code tells.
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
            Self::Lzma => Box::new(XzReader::new_mem_limit(input, false, MOST_LZMA_KIB)),
            Self::Fax(kind) => Box::new(Fax::new(input, kind, layout.chunk_width)?),
            Self::Jpeg => Box::new(Cursor::new(jpeg::decode(&whole(input, layout)?, layout)?)),
            Self::Lerc(outer) => {
                let blob = whole(outer.open(input.into_inner().data, layout)?, layout)?;
                Box::new(Cursor::new(lerc::decode(&blob, layout)?))
            }
        })
    }
}

/// All of a chunk's coded bytes, once it is sure that they and its pixels fit in memory.
fn whole(input: impl Read, layout: &Layout) -> io::Result<Vec<u8>> {
    // Noise grows when it is coded, and a small chunk is mostly headers.
    let most = 2 * layout.chunk_bytes() + (1 << 20);
    memory::check(2 * most)?;
    let mut bytes = Vec::new();
    input.take(most).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Stored bytes, with FillOrder undone.
struct Coded {
    data: Store,
    lowest_bit_first: bool,
}

impl Read for Coded {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let count = self.data.read(target)?;
        if self.lowest_bit_first {
            target[..count].iter_mut().for_each(|byte| *byte = byte.reverse_bits());
        }
        Ok(count)
    }
}

struct PackBits {
    input: BufReader<Coded>,
    /// What is left of the current run, and its byte unless it is literal.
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
            (filled, self.left) = (filled + count, self.left - count);
        }
        Ok(filled)
    }
}

struct Lzw {
    input: BufReader<Coded>,
    decoder: weezl::decode::Decoder,
}

impl Read for Lzw {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        loop {
            let step = self.decoder.decode_bytes(self.input.fill_buf()?, target);
            self.input.consume(step.consumed_in);
            let status = step.status.map_err(io::Error::other)?;
            let is_stuck = step.consumed_in == 0 && matches!(status, LzwStatus::NoProgress);
            if step.consumed_out > 0
                || is_stuck
                || matches!(status, LzwStatus::Done)
                || target.is_empty()
            {
                return Ok(step.consumed_out);
            }
        }
    }
}
