//! Cloud-optimized GeoTIFF: all directories first, then the tiles of each overview from the
//! smallest up, and last those of the image.
//!
//! That is the reverse of the order in which they are computed, so the compressed tiles are
//! buffered in temporary files.

use super::chunks::{Chunker, Chunking, Coding};
use super::directory::{DirectoryBuilder, TiffVariant};
use super::{annotate, describe, overview};
use crate::error::Result;
use crate::job::LayerInfo;
use crate::output::{Destination, Finished, ResultBand, Sink};
use crate::spill::{self, Spill};
use crate::tiff_tag::Tag;

const REDUCED_RESOLUTION: u32 = 1;
const TILE_SIDE: u64 = 512;

pub fn sink<'a>(destination: Destination<'a>, layers: &[LayerInfo]) -> Result<Box<dyn Sink + 'a>> {
    let extent = layers[0].extent;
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
        Ok(CogLevel { directory, chunker, spill: Spill::new(spill::OUTPUT_BYTES) })
    };
    let levels = sizes.enumerate().map(level).collect::<Result<_>>()?;
    Ok(Box::new(Cog {
        destination,
        levels,
        info: layers[0].clone(),
        is_multiband: layers.len() > 1,
    }))
}

/// The image, or one overview.
struct CogLevel {
    directory: DirectoryBuilder,
    chunker: Chunker,
    spill: Spill,
}

/// Adds rows to the first level, and recursively adds the halved rows to the coarser levels.
fn push(levels: &mut [CogLevel], layer: usize, rows: &[u8], info: &LayerInfo) {
    let Some((level, coarser)) = levels.split_first_mut() else { return };
    let row_bytes = level.chunker.layout.row_bytes();
    level.chunker.push(layer, rows, |rows| {
        if !coarser.is_empty() {
            push(coarser, layer, &overview::halved(rows, row_bytes, info), info);
        }
    });
}

struct Cog<'a> {
    destination: Destination<'a>,
    /// The full-size image, and then ever smaller overviews.
    levels: Vec<CogLevel>,
    /// The first layer's.
    info: LayerInfo,
    is_multiband: bool,
}

impl Cog<'_> {
    /// Returns the text that tells GDAL the layout, so that it can read a tile in one request.
    fn ghost_area(&self) -> String {
        let interleave = if self.is_multiband { "INTERLEAVE=TILE\n" } else { "" };
        // The space leaves an editor room to change NO to YES.
        let items = format!(
            "LAYOUT=IFDS_BEFORE_DATA\nBLOCK_ORDER=ROW_MAJOR\nBLOCK_LEADER=SIZE_AS_UINT4\n\
             BLOCK_TRAILER=LAST_4_BYTES_REPEATED\n{interleave}KNOWN_INCOMPATIBLE_EDITION=NO\n "
        );
        format!("GDAL_STRUCTURAL_METADATA_SIZE={:06} bytes\n{items}", items.len())
    }

    /// Returns the bytes before the tiles, given that the tiles start at `tiles_start`.
    fn header(&mut self, variant: TiffVariant, tiles_start: u64) -> Option<Vec<u8>> {
        let mut end = tiles_start;
        for level in self.levels.iter_mut().rev() {
            let (offsets, lengths) = level.chunker.locate(&mut end, 4);
            level.directory.put_offsets(Tag::TILE_OFFSETS, offsets);
            level.directory.put_offsets(Tag::TILE_BYTE_COUNTS, lengths);
        }
        let ghost_area = self.ghost_area();
        let start = (variant.header(0)?.len() + ghost_area.len()).next_multiple_of(2);
        let mut header = [variant.header(start as u64)?, ghost_area.into_bytes()].concat();
        header.resize(start, 0);
        let directories = Vec::from_iter(self.levels.iter().map(|level| &level.directory));
        header.extend(variant.directories(&directories, start as u64)?);
        variant.reaches(end).then_some(header)
    }
}

impl Sink for Cog<'_> {
    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        push(&mut self.levels, band.layer, band.values.bytes(), &self.info);
        for CogLevel { chunker, spill, .. } in &mut self.levels {
            // Each tile lies between its length and a copy of its last four bytes.
            chunker.drain(|tile| {
                let length = (tile.len() as u32).to_le_bytes();
                spill.write(&[&length, tile, &tile[tile.len() - 4..]].concat())
            })?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        let header = TiffVariant::first_that_fits(|variant| {
            // The header's length does not depend on the offsets in it.
            let length = self.header(variant, 0)?.len();
            self.header(variant, length as u64)
        });
        let Self { mut destination, levels, .. } = *self;
        destination.write(&header)?;
        for level in levels.into_iter().rev() {
            level.spill.drain(|bytes| destination.write(bytes))?;
        }
        destination.finish()
    }
}
