//! Cloud-optimized GeoTIFF: all directories first, then the tiles of each overview from the
//! smallest up, and last those of the image.
//!
//! That is the reverse of the order in which they become known, so the compressed tiles wait in
//! temporary files.

use std::ops::Range;

use super::chunks::{Chunker, Chunking, Coding};
use super::directory::{DirectoryBuilder, Variant};
use super::{annotate, describe, overview};
use crate::error::Result;
use crate::grid::{ValueType, Wants};
use crate::output::{Destination, Finished, Sink, Slab, Subject};
use crate::spill::{self, Spill};
use crate::tiff_tag::Tag;

const REDUCED_RESOLUTION: u32 = 1;
const TILE_SIDE: u64 = 512;

pub fn sink<'a>(destination: Destination<'a>, layers: &[Subject]) -> Result<Box<dyn Sink + 'a>> {
    let Subject { extent, value_type, .. } = layers[0];
    let coding = Coding::of_values(layers);
    let sizes = std::iter::successors(Some([extent.width as u64, extent.height as u64]), |size| {
        size.iter().any(|&side| side > TILE_SIDE).then(|| size.map(|side| side.div_ceil(2)))
    });
    let level = |(index, size)| {
        let mut directory = describe(layers, coding, size);
        directory.put(Tag::TILE_WIDTH, &[TILE_SIDE as u16]);
        directory.put(Tag::TILE_LENGTH, &[TILE_SIDE as u16]);
        match index {
            0 => annotate(layers, &mut directory),
            _ => directory.put(Tag::NEW_SUBFILE_TYPE, &[REDUCED_RESOLUTION]),
        }
        let layout = Chunking { coding, size, chunk: [TILE_SIDE; 2], is_tiled: true };
        let chunker = Chunker::new(layout, layers.len(), destination.name())?;
        Ok(Level {
            directory,
            chunker,
            spill: Spill::new(spill::OUTPUT_BYTES),
            tiles: Vec::new(),
            length: 0,
        })
    };
    let levels = sizes.enumerate().map(level).collect::<Result<_>>()?;
    Ok(Box::new(Cog { destination, levels, value_type, has_bands: layers.len() > 1 }))
}

/// The image, or one overview.
struct Level {
    directory: DirectoryBuilder,
    chunker: Chunker,
    spill: Spill,
    /// Where each lies in `spill`.
    tiles: Vec<Range<u64>>,
    length: u64,
}

impl Level {
    /// Puts the finished tiles aside, each between its length and a copy of its last four bytes.
    fn spill_tiles(&mut self) -> Result<()> {
        self.chunker.drain(|tile| {
            let framed =
                [&(tile.len() as u32).to_le_bytes(), tile, &tile[tile.len() - 4..]].concat();
            self.tiles.push(self.length + 4..self.length + 4 + tile.len() as u64);
            self.length += framed.len() as u64;
            self.spill.write(&framed)
        })
    }
}

/// Gives rows to the first level, and what they halve to the next.
fn push(levels: &mut [Level], layer: usize, rows: &[u8], value_type: ValueType) {
    let Some((level, coarser)) = levels.split_first_mut() else { return };
    let row_bytes = level.chunker.layout.row_bytes();
    level.chunker.push(layer, rows, |rows| {
        if !coarser.is_empty() {
            push(coarser, layer, &overview::halved(rows, row_bytes, value_type), value_type);
        }
    });
}

struct Cog<'a> {
    destination: Destination<'a>,
    /// The image first.
    levels: Vec<Level>,
    value_type: ValueType,
    has_bands: bool,
}

impl Cog<'_> {
    /// The text after the header by which GDAL knows the layout, and reads a tile in one request.
    fn ghost_area(&self) -> String {
        let interleave = if self.has_bands { "INTERLEAVE=TILE\n" } else { "" };
        // The space leaves an editor room to change NO to YES.
        let items = format!(
            "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n\
             BLOCK_TRAILER=LAST_4_BYTES_REPEATED\n{interleave}KNOWN_INCOMPATIBLE_EDITION=NO\n "
        );
        format!("GDAL_STRUCTURAL_METADATA_SIZE={:06} bytes\n{items}", items.len())
    }

    /// All that comes before the tiles, if those start at `tiles_start`.
    fn head(&mut self, variant: Variant, tiles_start: u64) -> Option<Vec<u8>> {
        let mut end = tiles_start;
        for level in self.levels.iter_mut().rev() {
            let (mut offsets, lengths) = level.chunker.by_layer(&level.tiles);
            offsets.iter_mut().for_each(|offset| *offset += end);
            level.directory.put_offsets(Tag::TILE_OFFSETS, offsets);
            level.directory.put_offsets(Tag::TILE_BYTE_COUNTS, lengths);
            end += level.length;
        }
        let ghost_area = self.ghost_area();
        let start = (variant.header(0)?.len() + ghost_area.len()).next_multiple_of(2);
        let mut head = [variant.header(start as u64)?, ghost_area.into_bytes()].concat();
        head.resize(start, 0);
        let directories = Vec::from_iter(self.levels.iter().map(|level| &level.directory));
        head.extend(variant.directories(&directories, start as u64)?);
        variant.reaches(end).then_some(head)
    }
}

impl Sink for Cog<'_> {
    fn wants(&self) -> Wants {
        Wants { values: true, ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        push(&mut self.levels, slab.layer, slab.values.bytes(), self.value_type);
        self.levels.iter_mut().try_for_each(Level::spill_tiles)
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        let head = Variant::first_that_fits(|variant| {
            // Its length does not depend on the offsets in it.
            let length = self.head(variant, 0)?.len();
            self.head(variant, length as u64)
        });
        let Self { mut destination, levels, .. } = *self;
        destination.write(&head)?;
        for level in levels.into_iter().rev() {
            level.spill.drain(|bytes| destination.write(bytes))?;
        }
        destination.finish()
    }
}
