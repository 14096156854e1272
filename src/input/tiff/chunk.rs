//! Decodes one strip or tile to cells, a block of rows at a time.

use std::io::{self, Read};

use super::codec::{Codec, Decompressor};
use super::layout::Layout;
use crate::error::{Error, Result};
use crate::input::patch::Patch;
use crate::input::pixels::{Classifier, Seen};
use crate::input::rule::Number;
use crate::input::stream::BLOCK_BYTES;

/// Some rows of a chunk, as cells.
pub enum Piece {
    Rows(Patch),
    /// A sparse chunk, in which every cell is like this patch's first.
    Uniform(Patch),
}

/// A chunk that is being read.
pub struct Chunk {
    index: usize,
    rows_left: u64,
    /// `None` for a plane that is sparse here.
    planes: Vec<Option<Decompressor>>,
}

impl Chunk {
    pub fn open(layout: &Layout, index: usize) -> Result<Self> {
        let open = |&plane: &usize| {
            let open = |data| layout.codec.open(data, layout.lowest_bit_first, layout.chunk_width);
            let opened = layout.data(plane, index)?.map(open).transpose();
            opened.map_err(|cause| explain(layout, index, &cause))
        };
        let planes = layout.planes.iter().map(open).collect::<Result<_>>()?;
        Ok(Self { index, rows_left: layout.visible(index).1, planes })
    }

    pub fn has_ended(&self) -> bool {
        self.rows_left == 0
    }

    /// The next `rows` rows.
    pub fn decode(
        &mut self,
        layout: &Layout,
        classifier: &Classifier,
        rows: usize,
    ) -> Result<(Piece, Seen)> {
        self.rows_left -= rows as u64;
        if self.planes.iter().all(Option::is_none) {
            let pixels = sparse_pixels(classifier, classifier.format().row_bytes(8));
            let mut patch = Patch::new(8, 1, classifier.has_nodata());
            let (cells, valid) = patch.rows_mut(0..1);
            let planes = vec![&pixels[..]; self.planes.len()];
            let seen = classifier.classify(&planes, pixels.len(), cells, valid);
            return Ok((Piece::Uniform(patch), seen));
        }
        let decoded = self.decode_rows(layout, classifier, rows);
        decoded.map_err(|cause| explain(layout, self.index, &cause))
    }

    fn decode_rows(
        &mut self,
        layout: &Layout,
        classifier: &Classifier,
        rows: usize,
    ) -> io::Result<(Piece, Seen)> {
        let (row_bytes, step) = (layout.row_bytes, BLOCK_BYTES.div_ceil(layout.row_bytes));
        // Made only once some data has shown that the width is true.
        let new_patch = || Patch::new(layout.visible(self.index).0, rows, classifier.has_nodata());
        let mut patch = None;
        let (mut blocks, mut seen) = (vec![Vec::new(); self.planes.len()], Seen::default());
        for top in (0..rows).step_by(step) {
            let bottom = rows.min(top + step);
            let length = (bottom - top) * row_bytes;
            for (plane, block) in self.planes.iter_mut().zip(&mut blocks) {
                if let Some(plane) = plane {
                    read_block(plane, block, length)?;
                    layout.predictor.undo(classifier.format(), block, row_bytes);
                }
            }
            for block in blocks.iter_mut().filter(|block| block.is_empty()) {
                *block = sparse_pixels(classifier, row_bytes).repeat(bottom - top);
            }
            let planes: Vec<&[u8]> = blocks.iter().map(Vec::as_slice).collect();
            let (cells, valid) = patch.get_or_insert_with(new_patch).rows_mut(top..bottom);
            seen.merge(classifier.classify(&planes, row_bytes, cells, valid));
        }
        if self.has_ended() && layout.codec == Codec::Deflate {
            // Its checksum comes after the rows that overhang the image.
            let overhang = layout.chunk_height - layout.visible(self.index).1;
            let most = overhang.saturating_mul(row_bytes as u64);
            for plane in self.planes.iter_mut().flatten() {
                if io::copy(&mut plane.take(most.saturating_add(1)), &mut io::sink())? > most {
                    return Err(io::Error::other("it holds more pixels than the header declares"));
                }
            }
        }
        Ok((Piece::Rows(patch.unwrap_or_else(new_patch)), seen))
    }
}

/// Beyond a block's usual size, the buffer grows only as bytes arrive.
fn read_block(plane: &mut Decompressor, block: &mut Vec<u8>, length: usize) -> io::Result<()> {
    let usual = length.min(2 * BLOCK_BYTES);
    block.resize(usual, 0);
    plane.read_exact(block)?;
    plane.take((length - usual) as u64).read_to_end(block)?;
    if block.len() < length { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}

/// What GDAL gives for a chunk that was never written: the declared nodata, or else 0.
fn sparse_pixels(classifier: &Classifier, length: usize) -> Vec<u8> {
    let format = classifier.format();
    let pattern = format.sample.eight_of(format.nodata.unwrap_or(Number::Whole(0)));
    pattern.into_iter().cycle().take(length).collect()
}

fn explain(layout: &Layout, chunk: usize, cause: &io::Error) -> Error {
    let top = (chunk / layout.across()) as u64 * layout.chunk_height;
    let place = format!("{}, {} {chunk} (from row {top})", layout.tiff.reading.name, layout.noun());
    match cause.kind() {
        _ if cause.raw_os_error().is_some() => Error::io(place, cause),
        io::ErrorKind::OutOfMemory => Error::io(place, cause),
        io::ErrorKind::UnexpectedEof => Error::input(place, "its data ends before its last row"),
        _ => Error::input(place, format_args!("is damaged: {cause}")),
    }
}
