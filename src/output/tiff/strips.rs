//! TIFF in strips.
//!
//! The strips come first and the directory last, when their sizes are known. Only then is it
//! known whether the file must be BigTIFF, so the header is filled in at the end too.

use super::chunks::{Chunker, Chunking, Coding};
use super::directory::{DirectoryBuilder, TiffVariant};
use super::{annotate, describe};
use crate::error::Result;
use crate::grid::{Extent, Requested};
use crate::job::LayerInfo;
use crate::output::deflate::DEFLATE_CHUNK_BYTES;
use crate::output::samples::push_bits;
use crate::output::{Destination, Finished, ResultBand, Sink};
use crate::tiff_tag::Tag;

/// Room for either kind of header.
const HEADER_BYTES: u64 = 16;

pub fn sink<'a>(destination: Destination<'a>, layers: &[LayerInfo]) -> Result<Box<dyn Sink + 'a>> {
    annotated_sink(destination, layers, |directory| annotate(layers, directory))
}

/// Returns the sink for a board's `.msk` file. Its set cells are those that have data.
pub fn mask_sink<'a>(file: Destination<'a>, board: &LayerInfo) -> Result<Box<dyn Sink + 'a>> {
    // GDAL ignores the file without these flags, which say that it masks all raster bands.
    const FLAGS: &[u8] =
        b"<GDALMetadata><Item name=\"INTERNAL_MASK_FLAGS_1\">2</Item></GDALMetadata>\0";
    let layers = std::slice::from_ref(board);
    annotated_sink(file, layers, |directory| directory.put(Tag::GDAL_METADATA, FLAGS))
}

fn annotated_sink<'a>(
    destination: Destination<'a>,
    layers: &[LayerInfo],
    annotate: impl FnOnce(&mut DirectoryBuilder),
) -> Result<Box<dyn Sink + 'a>> {
    let Extent { width, height, .. } = layers[0].extent;
    let size @ [width, height] = [width as u64, height as u64];
    let is_board = layers.iter().all(LayerInfo::is_board);
    let coding = if is_board { Coding::BITS } else { Coding::of_values(layers) };
    let rows = ((DEFLATE_CHUNK_BYTES / coding.row_bytes(width)) as u64).clamp(1, height);
    let mut directory = describe(layers, coding, size);
    annotate(&mut directory);
    directory.put(Tag::ROWS_PER_STRIP, &[rows as u32]);

    let layout = Chunking { coding, size, chunk: [width, rows], is_tiled: false };
    let chunker = Chunker::new(layout, layers.len(), destination.name())?;
    let mut destination = destination.seekable();
    destination.write(&[0; HEADER_BYTES as usize])?;
    let packed = is_board.then(Vec::new);
    Ok(Box::new(Strips { destination, directory, chunker, packed }))
}

struct Strips<'a> {
    destination: Destination<'a>,
    directory: DirectoryBuilder,
    chunker: Chunker,
    /// For a board, a buffer for a band's cells in the file's bit order.
    packed: Option<Vec<u8>>,
}

impl Sink for Strips<'_> {
    fn requested(&self) -> Requested {
        Requested { values: self.packed.is_none(), ..Requested::default() }
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        let rows = match &mut self.packed {
            Some(packed) => {
                packed.clear();
                for y in 0..band.cells.height() {
                    push_bits(band.cells.row(y), band.cells.width(), packed);
                }
                packed
            }
            None => band.values.bytes(),
        };
        self.chunker.push(band.layer, rows, |_| ());
        self.chunker.drain(|strip| self.destination.write(strip))
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        let Self { mut destination, mut directory, chunker, .. } = *self;
        let mut end = HEADER_BYTES;
        let (offsets, lengths) = chunker.locate(&mut end, 0);
        directory.put_offsets(Tag::STRIP_OFFSETS, offsets);
        directory.put_offsets(Tag::STRIP_BYTE_COUNTS, lengths);
        let start = end.next_multiple_of(8);
        let (header, trailer) = TiffVariant::first_that_fits(|variant| {
            Some((variant.header(start)?, variant.directories(&[&directory], start)?))
        });
        destination.write_at(start, &trailer)?;
        destination.write_at(0, &header)?;
        destination.finish()
    }
}
