//! TIFF in strips.
//!
//! The strips come first and the directory last, when their sizes are known. Only then is it
//! known whether the file must be BigTIFF, so the header is filled in at the end too.

use std::ops::Range;

use super::chunks::{Chunker, Chunking, Coding};
use super::directory::{DirectoryBuilder, Variant};
use super::{annotate, describe};
use crate::error::Result;
use crate::grid::{Extent, Wants};
use crate::output::deflate::PIECE_BYTES;
use crate::output::samples::push_bits;
use crate::output::{Destination, Finished, Sink, Slab, Subject};
use crate::tiff_tag::Tag;

/// Room for either kind of header.
const HEADER_BYTES: u64 = 16;

pub fn sink<'a>(destination: Destination<'a>, layers: &[Subject]) -> Result<Box<dyn Sink + 'a>> {
    annotated_sink(destination, layers, |directory| annotate(layers, directory))
}

/// For the `.msk` file of a board. It takes the cells that have data.
pub fn mask_sink<'a>(destination: Destination<'a>, board: &Subject) -> Result<Box<dyn Sink + 'a>> {
    // Without these flags, which say that it serves all bands, GDAL passes over the file.
    const FLAGS: &[u8] =
        b"<GDALMetadata><Item name=\"INTERNAL_MASK_FLAGS_1\">2</Item></GDALMetadata>\0";
    let layers = std::slice::from_ref(board);
    annotated_sink(destination, layers, |directory| directory.put(Tag::GDAL_METADATA, FLAGS))
}

fn annotated_sink<'a>(
    destination: Destination<'a>,
    layers: &[Subject],
    annotate: impl FnOnce(&mut DirectoryBuilder),
) -> Result<Box<dyn Sink + 'a>> {
    let Extent { width, height, .. } = layers[0].extent;
    let size @ [width, height] = [width as u64, height as u64];
    let is_board = layers.iter().all(Subject::is_board);
    let coding = if is_board { Coding::BITS } else { Coding::of_values(layers) };
    let rows = ((PIECE_BYTES / coding.row_bytes(width)) as u64).clamp(1, height);
    let mut directory = describe(layers, coding, size);
    annotate(&mut directory);
    directory.put(Tag::ROWS_PER_STRIP, &[rows as u32]);

    let layout = Chunking { coding, size, chunk: [width, rows], is_tiled: false };
    let chunker = Chunker::new(layout, layers.len(), destination.name())?;
    let mut destination = destination.seekable();
    destination.write(&[0; HEADER_BYTES as usize])?;
    let (strips, packed) = (Vec::new(), is_board.then(Vec::new));
    Ok(Box::new(Strips { destination, directory, chunker, strips, length: HEADER_BYTES, packed }))
}

struct Strips<'a> {
    destination: Destination<'a>,
    directory: DirectoryBuilder,
    chunker: Chunker,
    /// Where each lies in the file.
    strips: Vec<Range<u64>>,
    length: u64,
    /// For a board, a slab's cells as the file holds them.
    packed: Option<Vec<u8>>,
}

impl Sink for Strips<'_> {
    fn wants(&self) -> Wants {
        Wants { values: self.packed.is_none(), ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        let rows = match &mut self.packed {
            Some(packed) => {
                packed.clear();
                for y in 0..slab.cells.height() {
                    push_bits(slab.cells.row(y), slab.cells.width(), packed);
                }
                packed
            }
            None => slab.values.bytes(),
        };
        self.chunker.push(slab.layer, rows, |_| ());
        self.chunker.drain(|strip| {
            self.strips.push(self.length..self.length + strip.len() as u64);
            self.length += strip.len() as u64;
            self.destination.write(strip)
        })
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        let Self { mut destination, mut directory, chunker, strips, length, .. } = *self;
        let (offsets, lengths) = chunker.by_layer(&strips);
        directory.put_offsets(Tag::STRIP_OFFSETS, offsets);
        directory.put_offsets(Tag::STRIP_BYTE_COUNTS, lengths);
        let start = length.next_multiple_of(8);
        let (header, tail) = Variant::first_that_fits(|variant| {
            Some((variant.header(start)?, variant.directories(&[&directory], start)?))
        });
        destination.write_at(start, &tail)?;
        destination.write_at(0, &header)?;
        destination.finish()
    }
}
