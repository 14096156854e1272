//! Decodes one strip or tile to cells, a block of rows at a time.

use std::io::{self, Read};
use std::ops::Range;

use super::codec::{Codec, Decompressor};
use super::layout::Layout;
use crate::error::{Error, Result};
use crate::input::memory;
use crate::input::number::Number;
use crate::input::patch::{PerPlane, PlaneRect};
use crate::input::pixels::{Classifier, Observed};
use crate::input::stream::BLOCK_BYTES;

/// Some rows of a chunk, as cells.
pub enum ChunkCells {
    Rows(PlaneRect),
    /// A sparse chunk: what all of its cells are in each plane.
    Uniform(PerPlane<bool>),
}

/// A chunk that is being read.
pub struct Chunk {
    index: usize,
    /// The image's rows that it has yet to give.
    rows: Range<u64>,
    /// `None` for a plane that is sparse here.
    planes: Vec<Option<Decompressor>>,
}

impl Chunk {
    /// Opens it at the image's row `wanted`, or at its top if it is compressed.
    pub fn open(layout: &Layout, index: usize, wanted: u64) -> Result<Self> {
        let top = layout.top(index);
        let start = if layout.codec == Codec::None { wanted } else { top };
        let skipped = (start - top) * layout.row_bytes as u64;
        let open = |&plane: &usize| {
            let data = layout.data(plane, index)?;
            let data = data.and_then(|data| data.slice(skipped, data.len() - skipped));
            let open = |data| layout.codec.open(data, layout);
            data.map(open).transpose().map_err(|cause| explain(layout, index, &cause))
        };
        let planes = layout.planes.iter().map(open).collect::<Result<_>>()?;
        Ok(Self { index, rows: start..top + layout.visible(index).1, planes })
    }

    pub fn has_ended(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether it is that chunk, and has not passed that row.
    pub fn leads_to(&self, index: usize, row: u64) -> bool {
        self.index == index && self.rows.contains(&row)
    }

    /// Some of the rows that it has yet to give.
    pub fn decode(
        &mut self,
        layout: &Layout,
        classifier: &Classifier,
        rows: Range<u64>,
    ) -> Result<(ChunkCells, Observed)> {
        let skipped = (rows.start - self.rows.start).saturating_mul(layout.row_bytes as u64);
        self.rows.start = rows.end;
        if self.planes.iter().all(Option::is_none) {
            let (planes, observed) = classifier.uniform(sparse_value(classifier));
            return Ok((ChunkCells::Uniform(planes), observed));
        }
        let skip = |plane: &mut Decompressor| {
            io::copy(&mut plane.take(skipped), &mut io::sink()).map(drop)
        };
        let moved = self.planes.iter_mut().flatten().try_for_each(skip);
        let height = (rows.end - rows.start) as usize;
        let decoded = moved.and_then(|()| self.decode_rows(layout, classifier, height));
        decoded.map_err(|cause| explain(layout, self.index, &cause))
    }

    fn decode_rows(
        &mut self,
        layout: &Layout,
        classifier: &Classifier,
        rows: usize,
    ) -> io::Result<(ChunkCells, Observed)> {
        let (row_bytes, step) = (layout.row_bytes, BLOCK_BYTES.div_ceil(layout.row_bytes));
        let mut patch = PlaneRect::empty(layout.visible(self.index).0, rows, &classifier.planes())?;
        let (mut blocks, mut observed) = (vec![Vec::new(); self.planes.len()], Observed::default());
        for top in (0..rows).step_by(step) {
            let bottom = rows.min(top + step);
            let length = (bottom - top) * row_bytes;
            for (plane, block) in self.planes.iter_mut().zip(&mut blocks) {
                if let Some(plane) = plane {
                    read_block(plane, block, length)?;
                    layout.predictor.undo(classifier.format(), block, row_bytes)?;
                }
            }
            for block in blocks.iter_mut().filter(|block| block.is_empty()) {
                memory::reserve(block, length)?;
                let pattern = classifier.format().sample.eight_of(sparse_value(classifier));
                (top..bottom).for_each(|_| block.extend(pattern.iter().cycle().take(row_bytes)));
            }
            let planes: Vec<&[u8]> = blocks.iter().map(Vec::as_slice).collect();
            observed.merge(classifier.classify(&planes, row_bytes, patch.rows_mut(top..bottom)));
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
        Ok((ChunkCells::Rows(patch), observed))
    }
}

/// Beyond a block's usual size, the buffer is touched only as bytes arrive.
fn read_block(plane: &mut Decompressor, block: &mut Vec<u8>, length: usize) -> io::Result<()> {
    let usual = length.min(2 * BLOCK_BYTES);
    block.resize(usual, 0);
    plane.read_exact(block)?;
    memory::reserve(block, length)?;
    plane.take((length - usual) as u64).read_to_end(block)?;
    if block.len() < length { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}

/// What GDAL gives for a chunk that was never written: the declared nodata, or else 0.
fn sparse_value(classifier: &Classifier) -> Number {
    classifier.format().nodata.unwrap_or(Number::Whole(0))
}

fn explain(layout: &Layout, chunk: usize, cause: &io::Error) -> Error {
    let top = layout.top(chunk);
    let place = format!("{}, {} {chunk} (from row {top})", layout.tiff.reading.name, layout.noun());
    match cause.kind() {
        _ if cause.raw_os_error().is_some() => Error::io(place, cause),
        io::ErrorKind::OutOfMemory => Error::io(place, cause),
        io::ErrorKind::UnexpectedEof => Error::input(place, "its data ends before its last row"),
        _ => Error::input(place, format_args!("is damaged: {cause}")),
    }
}
