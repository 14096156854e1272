//! The positions and sizes of an image's chunks: its strips or tiles.

use super::channels::{Channels, YCBCR};
use super::codec::{Codec, MAX_CHUNK_BYTES};
use super::directory::{Directory, Tiff};
use super::predictor::Predictor;
use crate::error::Result;
use crate::input::cells::Sample;
use crate::input::io::Store;
use crate::tiff_tag::Tag;
use crate::units::{byte_size, grouped};

/// If a tile is wider than its image by more than this, the header is damaged.
const MAX_OVERHANG: u64 = 1 << 16;

pub struct ChunkLayout {
    pub tiff: Tiff,
    pub width: usize,
    pub height: u64,
    pub chunk_width: usize,
    pub chunk_height: u64,
    /// The bytes in a row of a chunk.
    pub row_bytes: usize,
    pub codec: Codec,
    pub predictor: Predictor,
    pub lowest_bit_first: bool,
    pub sample: Sample,
    pub is_ycbcr: bool,
    /// The quantization and Huffman tables that JPEG chunks share.
    pub jpeg_tables: Vec<u8>,
    /// The stored planes that are read.
    pub planes: Vec<usize>,
    is_tiled: bool,
    offsets: Vec<u64>,
    lengths: Vec<u64>,
}

impl ChunkLayout {
    /// Also checks that every chunk is inside the file, and long enough for its pixels.
    pub fn read(directory: &Directory<'_>, codec: Codec, channels: &Channels) -> Result<Self> {
        let reading = &directory.tiff.reading;
        let damaged = |cause: &str| Err(reading.damaged(cause));
        let height = directory.required(Tag::IMAGE_LENGTH)?;
        let width = reading.checked_width(directory.required(Tag::IMAGE_WIDTH)?, height)?;
        let tile_width = directory.number(Tag::TILE_WIDTH)?;
        let (chunk_width, chunk_height) = match tile_width {
            Some(tile_width) => (tile_width, directory.required(Tag::TILE_LENGTH)?),
            None => {
                let rows = directory.number(Tag::ROWS_PER_STRIP)?.filter(|&rows| rows > 0);
                (width.max(1) as u64, rows.unwrap_or(height.max(1)))
            }
        };
        if !(1..=width as u64 + MAX_OVERHANG).contains(&chunk_width) || chunk_height == 0 {
            return damaged(&format!("its tiles are {chunk_width} × {chunk_height}"));
        }
        if matches!(codec, Codec::Fax(_)) && channels.format.pixel_bits() != 1 {
            return damaged("it has fax compression, but more than one bit a pixel");
        }
        // Some writers list tiles under the strips' tags.
        let either = |tile_tag, strip_tag| match directory.numbers(tile_tag)? {
            numbers if numbers.is_empty() => directory.numbers(strip_tag),
            numbers => Ok(numbers),
        };
        let layout = Self {
            tiff: directory.tiff.clone(),
            width,
            height,
            chunk_width: chunk_width as usize,
            chunk_height,
            row_bytes: channels.format.row_bytes(chunk_width as usize),
            codec,
            predictor: Predictor::read(directory, codec, channels.format.sample)?,
            lowest_bit_first: directory.number(Tag::FILL_ORDER)? == Some(2),
            sample: channels.format.sample,
            is_ycbcr: directory.number(Tag::PHOTOMETRIC)? == Some(YCBCR),
            jpeg_tables: directory.text(Tag::JPEG_TABLES)?,
            planes: channels.planes.clone(),
            is_tiled: tile_width.is_some(),
            offsets: either(Tag::TILE_OFFSETS, Tag::STRIP_OFFSETS)?,
            lengths: either(Tag::TILE_BYTE_COUNTS, Tag::STRIP_BYTE_COUNTS)?,
        };

        layout.check_codec(channels.stored_planes)?;
        let chunks = layout.across() as u64 * layout.down();
        let needed = u128::from(chunks) * u128::from(channels.stored_planes);
        let listed = if layout.lengths.is_empty() { &layout.offsets } else { &layout.lengths };
        let is_blank = chunks == 0 && listed.iter().all(|&length| length == 0);
        for listed in [layout.offsets.len(), listed.len()] {
            if !is_blank && listed as u128 != needed {
                let [width, height, needed] = [width as u128, height.into(), needed].map(grouped);
                let noun = layout.noun();
                return damaged(&format!(
                    "{width} × {height} pixels need {needed} {noun}s, but it lists {listed}"
                ));
            }
        }
        for &plane in &layout.planes {
            (0..chunks as usize).try_for_each(|chunk| layout.data(plane, chunk).map(drop))?;
        }
        Ok(layout)
    }

    /// Rejects JPEG and LERC chunks that cannot be decoded.
    fn check_codec(&self, stored_planes: u64) -> Result<()> {
        let cause = match self.codec {
            Codec::Jpeg if self.sample.bits != 8 => {
                format!("JPEG compression of {} bits", self.sample.bits)
            }
            Codec::Jpeg if self.is_ycbcr && stored_planes > 1 => "YCbCr in separate planes".into(),
            Codec::Jpeg | Codec::Lerc(_) if self.chunk_bytes() > MAX_CHUNK_BYTES => {
                format!("a {} of {} to decode whole", self.noun(), byte_size(self.chunk_bytes()))
            }
            _ => return Ok(()),
        };
        Err(self.tiff.reading.error(format_args!(
            "holds {cause}, which is not supported; \
             convert it, as with gdal_translate -co COMPRESS=DEFLATE"
        )))
    }

    /// The maximum number of rows in a chunk. Only tiles extend past the image.
    pub fn stored_rows(&self) -> u64 {
        if self.is_tiled { self.chunk_height } else { self.chunk_height.min(self.height) }
    }

    pub fn chunk_bytes(&self) -> u64 {
        self.stored_rows().saturating_mul(self.row_bytes as u64)
    }

    pub fn noun(&self) -> &'static str {
        if self.is_tiled { "tile" } else { "strip" }
    }

    pub fn across(&self) -> usize {
        self.width.div_ceil(self.chunk_width)
    }

    pub fn down(&self) -> u64 {
        self.height.div_ceil(self.chunk_height)
    }

    /// The image row at which a chunk starts.
    pub fn top(&self, chunk: usize) -> u64 {
        (chunk / self.across()) as u64 * self.chunk_height
    }

    /// How many of a chunk's columns and rows are inside the image.
    pub fn visible(&self, chunk: usize) -> (usize, u64) {
        let left = chunk % self.across() * self.chunk_width;
        let height = self.chunk_height.min(self.height - self.top(chunk));
        (self.chunk_width.min(self.width - left), height)
    }

    /// A chunk's stored bytes; `None` if it is sparse.
    pub fn data(&self, plane: usize, chunk: usize) -> Result<Option<Store>> {
        let index = plane * self.across() * self.down() as usize + chunk;
        let offset = self.offsets[index];
        let rest = self.tiff.store.len().saturating_sub(offset);
        let length = self.lengths.get(index).copied().unwrap_or(rest);
        if offset == 0 && length == 0 {
            return Ok(None);
        }
        let noun = self.noun();
        let min_bytes = self.codec.min_bytes(self.visible(chunk).1, self.row_bytes);
        if offset == 0 || length < min_bytes {
            return Err(self.tiff.reading.error(format_args!(
                "is damaged, or its header is wrong: {noun} {index} has {length} bytes at byte \
                 {offset}, which cannot hold its pixels"
            )));
        }
        let length = if self.codec == Codec::None { min_bytes } else { length };
        self.tiff.slice(format_args!("{noun} {index}"), offset, length).map(Some)
    }
}
