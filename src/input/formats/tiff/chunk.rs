//! Decodes one strip or tile to cells, a few rows at a time.

use std::io::{self, Read};
use std::ops::Range;

use super::codec::{Codec, Decompressor};
use super::layout::ChunkLayout;
use crate::error::{Error, Result};
use crate::grid::{PerPlane, PlaneRect};
use crate::input::cells::{Classifier, Number, Observed};
use crate::input::io::{READ_BYTES, memory};

pub enum ChunkCells {
    Rows(PlaneRect),
    /// A sparse chunk, with the bit of all its cells in each plane.
    Uniform(PerPlane<bool>),
}

pub struct Chunk {
    index: usize,
    /// The image rows that have not been decoded yet.
    rows: Range<u64>,
    /// `None` for a plane that is sparse here.
    planes: Vec<Option<Decompressor>>,
}

impl Chunk {
    /// Opens a chunk at image row `row`, or at its top if it is compressed.
    pub fn open(layout: &ChunkLayout, index: usize, row: u64) -> Result<Self> {
        let top = layout.top(index);
        let start = if layout.codec == Codec::None { row } else { top };
        let skipped = (start - top) * layout.row_bytes as u64;
        let open = |&plane: &usize| {
            let data = layout.data(plane, index)?;
            let data = data.and_then(|data| data.slice(skipped, data.len() - skipped));
            let open = |data| layout.codec.open(data, layout);
            data.map(open).transpose().map_err(|cause| chunk_error(layout, index, &cause))
        };
        let planes = layout.planes.iter().map(open).collect::<Result<_>>()?;
        Ok(Self { index, rows: start..top + layout.visible(index).1, planes })
    }

    pub fn has_ended(&self) -> bool {
        self.rows.is_empty()
    }

    /// Whether this is chunk `index`, and `row` has not been decoded yet.
    pub fn can_decode(&self, index: usize, row: u64) -> bool {
        self.index == index && self.rows.contains(&row)
    }

    /// Decodes `rows`, and skips any rows before them.
    pub fn decode(
        &mut self,
        layout: &ChunkLayout,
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
        let skipping = self.planes.iter_mut().flatten().try_for_each(skip);
        let height = (rows.end - rows.start) as usize;
        let decoded = skipping.and_then(|()| self.decode_rows(layout, classifier, height));
        decoded.map_err(|cause| chunk_error(layout, self.index, &cause))
    }

    fn decode_rows(
        &mut self,
        layout: &ChunkLayout,
        classifier: &Classifier,
        rows: usize,
    ) -> io::Result<(ChunkCells, Observed)> {
        let row_bytes = layout.row_bytes;
        let batch_rows = READ_BYTES.div_ceil(layout.row_bytes);
        let mut rect = memory::planes(layout.visible(self.index).0, rows, &classifier.planes())?;
        let mut buffers = vec![Vec::new(); self.planes.len()];
        let mut observed = Observed::default();
        for top in (0..rows).step_by(batch_rows) {
            let bottom = rows.min(top + batch_rows);
            let length = (bottom - top) * row_bytes;
            for (plane, buffer) in self.planes.iter_mut().zip(&mut buffers) {
                if let Some(plane) = plane {
                    read_bytes(plane, buffer, length)?;
                    layout.predictor.undo(classifier.format(), buffer, row_bytes)?;
                }
            }
            for buffer in buffers.iter_mut().filter(|buffer| buffer.is_empty()) {
                memory::reserve(buffer, length)?;
                let pattern = classifier.format().sample.encode_eight(sparse_value(classifier));
                (top..bottom).for_each(|_| buffer.extend(pattern.iter().cycle().take(row_bytes)));
            }
            let planes: Vec<&[u8]> = buffers.iter().map(Vec::as_slice).collect();
            observed.merge(classifier.classify(&planes, row_bytes, rect.rows_mut(top..bottom)));
        }
        if self.has_ended() && layout.codec == Codec::Deflate {
            // Its checksum comes after the rows that overhang the image.
            let overhang = layout.chunk_height - layout.visible(self.index).1;
            let max_bytes = overhang.saturating_mul(row_bytes as u64);
            for plane in self.planes.iter_mut().flatten() {
                if io::copy(&mut plane.take(max_bytes.saturating_add(1)), &mut io::sink())?
                    > max_bytes
                {
                    return Err(io::Error::other("it holds more pixels than the header declares"));
                }
            }
        }
        Ok((ChunkCells::Rows(rect), observed))
    }
}

/// Reads `length` bytes. Beyond the usual length, memory is touched only as bytes arrive.
fn read_bytes(plane: &mut Decompressor, buffer: &mut Vec<u8>, length: usize) -> io::Result<()> {
    let usual = length.min(2 * READ_BYTES);
    buffer.resize(usual, 0);
    plane.read_exact(buffer)?;
    memory::reserve(buffer, length)?;
    plane.take((length - usual) as u64).read_to_end(buffer)?;
    if buffer.len() < length { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(()) }
}

/// The value of a chunk that was never written: as in GDAL, the declared nodata, or else 0.
fn sparse_value(classifier: &Classifier) -> Number {
    classifier.format().nodata.unwrap_or(Number::ZERO)
}

fn chunk_error(layout: &ChunkLayout, chunk: usize, cause: &io::Error) -> Error {
    let top = layout.top(chunk);
    let place = format!("{}, {} {chunk} (from row {top})", layout.tiff.reading.name, layout.noun());
    match cause.kind() {
        _ if cause.raw_os_error().is_some() => Error::io(place, cause),
        io::ErrorKind::OutOfMemory => Error::io(place, cause),
        io::ErrorKind::UnexpectedEof => Error::input(place, "its data ends before its last row"),
        _ => Error::input(place, format_args!("is damaged: {cause}")),
    }
}
