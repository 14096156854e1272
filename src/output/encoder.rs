//! The sink that most formats share: a function turns cells into bytes on all threads, and a
//! [`FileWriter`] writes those bytes in order.

use std::ops::Range;

use super::sink::needs_every_cell;
use super::{Destination, Finished, PointResult, ResultBand, Sink};
use crate::error::Result;
use crate::grid::{BitView, Extent, Requested, Values, bits};
use crate::job::LayerInfo;
use crate::workers;

/// The approximate output of one thread's task: small enough to stay in cache until written.
const TASK_BYTES: usize = 1 << 18;

/// The number of sparse points in one thread's task.
const TASK_POINTS: usize = 1 << 13;

/// Limits memory use on a machine with many cores, where writing is the bottleneck anyway.
const MAX_BATCH_TASKS: usize = 32;

/// One row of a band, or some columns of a very wide row. It is never empty.
pub struct RowSegment<'a> {
    band: &'a ResultBand<'a>,
    row: usize,
    /// The start is a multiple of 64.
    pub columns: Range<usize>,
}

impl<'a> RowSegment<'a> {
    /// Returns the row's index in the whole grid.
    pub fn y(&self) -> u64 {
        self.band.top + self.row as u64
    }

    pub fn starts_row(&self) -> bool {
        self.columns.start == 0
    }

    pub fn ends_row(&self) -> bool {
        self.columns.end == self.band.cells.width()
    }

    /// Returns the board's cells. The bits past the segment's end are arbitrary.
    pub fn cells(&self) -> &'a [u64] {
        self.words_of(self.band.cells)
    }

    /// Like [`Self::cells`], with a bit set on the minimum corner of each unit square.
    pub fn anchors(&self) -> &'a [u64] {
        self.words_of(self.band.anchors.expect("the encoding requested anchors"))
    }

    fn words_of(&self, view: BitView<'a>) -> &'a [u64] {
        &view.row(self.row)[self.columns.start / 64..bits::words_for(self.columns.end)]
    }

    pub fn values(&self) -> Values<'a> {
        let range = self.first_value()..self.first_value() + self.columns.len();
        match self.band.values {
            Values::U8(values) => Values::U8(&values[range]),
            Values::U16(values) => Values::U16(&values[range]),
            Values::U32(values) => Values::U32(&values[range]),
            Values::F32(values) => Values::F32(&values[range]),
        }
    }

    /// Returns the count to the left of the segment, or 0 at the start of a row.
    pub fn count_before(&self) -> u32 {
        if self.starts_row() { 0 } else { self.band.values.get(self.first_value() - 1) as u32 }
    }

    fn first_value(&self) -> usize {
        self.row * self.band.cells.width() + self.columns.start
    }
}

/// What the sink must know about a format's encoding of cells.
#[derive(Default)]
pub struct Encoding {
    pub needs_values: bool,
    pub needs_anchors: bool,
    /// The approximate bits per encoded cell, which sets the size of a task.
    pub cell_bits: usize,
    /// For a grid with no columns: the first row, and each later row.
    pub empty_rows: [&'static str; 2],
    /// Appends sparse points, if the format can omit the other cells.
    pub encode_points: Option<EncodePoints>,
}

type EncodePoints = Box<dyn Fn(&[PointResult], &mut Vec<u8>) + Send + Sync>;

impl Encoding {
    /// Returns a sink that calls `encode` to append each segment's bytes.
    pub fn sink<'a>(
        self,
        writer: impl FileWriter + 'a,
        layer: &LayerInfo,
        encode: impl Fn(&RowSegment<'_>, &mut Vec<u8>) + Send + Sync + 'a,
    ) -> Box<dyn Sink + 'a> {
        let buffers = vec![Vec::new(); (4 * workers::threads()).min(MAX_BATCH_TASKS)];
        let output = TaskWriter { writer, buffers };
        Box::new(EncodingSink { encoding: self, encode, output, extent: layer.extent })
    }
}

/// Writes encoded cells in a format's framing. It writes nothing before its first call, so a
/// rejected run leaves a stream untouched.
pub trait FileWriter: Send {
    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    fn finish(self) -> Result<Finished>;
}

/// Writes a header, the encoded cells unchanged, and a trailer.
pub struct PlainWriter<'a> {
    destination: Destination<'a>,
    header: Vec<u8>,
    trailer: &'static [u8],
}

impl<'a> PlainWriter<'a> {
    pub fn new(to: Destination<'a>, header: impl Into<Vec<u8>>, trailer: &'static [u8]) -> Self {
        Self { destination: to, header: header.into(), trailer }
    }
}

impl FileWriter for PlainWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.destination.write(&std::mem::take(&mut self.header))?;
        self.destination.write(bytes)
    }

    fn finish(mut self) -> Result<Finished> {
        self.write(self.trailer)?;
        self.destination.finish()
    }
}

/// Writes the values exactly as they are in memory, which needs no copy.
impl Sink for PlainWriter<'_> {
    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        self.write(band.values.bytes())
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        FileWriter::finish(*self)
    }
}

struct TaskWriter<W> {
    writer: W,
    /// One for each task of a batch, reused between batches.
    buffers: Vec<Vec<u8>>,
}

impl<W: FileWriter> TaskWriter<W> {
    /// Encodes the tasks in parallel, a batch at a time, and writes the results in order.
    fn write_tasks<T: Send>(
        &mut self,
        mut tasks: impl Iterator<Item = T>,
        encode: impl Fn(T, &mut Vec<u8>) + Sync + Send,
    ) -> Result<()> {
        loop {
            let batch = workers::map(self.buffers.iter_mut().zip(&mut tasks), |(slot, task)| {
                // Adjacent `Vec` headers share a cache line, so move this one to the stack.
                let mut buffer = std::mem::take(slot);
                buffer.clear();
                encode(task, &mut buffer);
                *slot = buffer;
                &*slot
            });
            if batch.is_empty() {
                return Ok(());
            }
            batch.into_iter().try_for_each(|bytes| self.writer.write(bytes))?;
        }
    }
}

struct EncodingSink<F, W> {
    encoding: Encoding,
    encode: F,
    output: TaskWriter<W>,
    extent: Extent,
}

impl<F: Fn(&RowSegment<'_>, &mut Vec<u8>) + Send + Sync, W: FileWriter> Sink
    for EncodingSink<F, W>
{
    fn requested(&self) -> Requested {
        let Encoding { needs_values, needs_anchors, .. } = self.encoding;
        Requested { values: needs_values, anchors: needs_anchors, ..Requested::default() }
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        let (width, height) = (band.cells.width(), band.cells.height());
        let tile_width = (8 * TASK_BYTES / self.encoding.cell_bits).next_multiple_of(64);
        let tile_height = (tile_width / width.max(8)).max(1);
        let tiles = (0..height).step_by(tile_height).flat_map(|top| {
            (0..width).step_by(tile_width).map(move |left| {
                (top..height.min(top + tile_height), left..width.min(left + tile_width))
            })
        });
        self.output.write_tasks(tiles, |(rows, columns), out| {
            for row in rows {
                (self.encode)(&RowSegment { band, row, columns: columns.clone() }, out);
            }
        })
    }

    fn accept_points(&mut self, cells: &[PointResult]) -> Result<()> {
        let encode = self.encoding.encode_points.as_ref().ok_or_else(needs_every_cell)?;
        self.output.write_tasks(cells.chunks(TASK_POINTS), encode)
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        let [first, later] = self.encoding.empty_rows;
        if self.extent.width == 0 && !first.is_empty() {
            let height = self.extent.height as u64;
            self.output.write_tasks((0..height).step_by(TASK_BYTES), |top, out| {
                let rows = top..height.min(top + TASK_BYTES as u64);
                out.extend(rows.flat_map(|y| if y == 0 { first } else { later }.bytes()));
            })?;
        }
        self.output.writer.finish()
    }
}
