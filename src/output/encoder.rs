//! The sink behind every format: an [`Encoding`] turns cells into bytes on all threads, and a
//! [`Container`] takes those bytes in order.

use std::ops::Range;

use super::{Destination, Finished, Sink, Slab, Subject};
use crate::error::Result;
use crate::grid::{BitView, Values, Wants, bits};
use crate::workers;

/// About what one thread encodes at a time. It stays in the cache until it is written.
const PIECE_BYTES: usize = 1 << 18;

/// Bounds the memory on a machine with many cores, where writing is the limit anyway.
const MOST_PIECES: usize = 32;

/// A row of a slab, or a part of a very wide one.
pub struct Span<'a> {
    slab: &'a Slab<'a>,
    row: usize,
    /// They start at a multiple of 64.
    pub columns: Range<usize>,
}

impl<'a> Span<'a> {
    /// Its row, from the top of the grid.
    pub fn y(&self) -> u64 {
        self.slab.top + self.row as u64
    }

    pub fn starts_row(&self) -> bool {
        self.columns.start == 0
    }

    pub fn ends_row(&self) -> bool {
        self.columns.end == self.slab.cells.width()
    }

    /// The input's cells. The bits past the span's end are arbitrary.
    pub fn cells(&self) -> &'a [u64] {
        self.words_of(self.slab.cells)
    }

    /// As [`Self::cells`], for the least corners of unit squares.
    pub fn anchors(&self) -> &'a [u64] {
        self.words_of(self.slab.anchors.expect("the encoding wants anchors"))
    }

    fn words_of(&self, view: BitView<'a>) -> &'a [u64] {
        &view.row(self.row)[self.columns.start / 64..bits::words_for(self.columns.end)]
    }

    pub fn values(&self) -> Values<'a> {
        let range = self.first_value()..self.first_value() + self.columns.len();
        match self.slab.values {
            Values::U8(values) => Values::U8(&values[range]),
            Values::U16(values) => Values::U16(&values[range]),
            Values::U32(values) => Values::U32(&values[range]),
            Values::F32(values) => Values::F32(&values[range]),
        }
    }

    /// The count to the left of the span, or 0 at the start of a row.
    pub fn count_before(&self) -> u32 {
        if self.starts_row() { 0 } else { self.slab.values.get(self.first_value() - 1) as u32 }
    }

    fn first_value(&self) -> usize {
        self.row * self.slab.cells.width() + self.columns.start
    }
}

/// How a format turns cells into bytes.
pub trait Encoding: Send + Sync {
    fn wants(&self) -> Wants {
        Wants { values: true, ..Wants::default() }
    }

    /// Roughly how many bits a cell takes, which sizes the pieces of work.
    fn cell_bits(&self) -> usize;

    /// Whether the values' own bytes are their encoding, so that they need no copy.
    fn is_verbatim(&self) -> bool {
        false
    }

    /// Appends a span, which is never empty.
    fn encode(&self, span: &Span<'_>, out: &mut Vec<u8>);

    /// Row `y` of a grid that has no columns.
    fn empty_row(&self, _y: u64) -> &'static [u8] {
        b""
    }
}

/// What a format puts around its encoded cells. It writes nothing before it is first called, so
/// a run that is refused leaves a stream untouched.
pub trait Container: Send {
    fn write(&mut self, bytes: &[u8]) -> Result<()>;

    fn finish(self) -> Result<Finished>;
}

/// The container of the uncompressed formats: a head, the cells, and a tail.
pub struct Plain<'a> {
    destination: Destination<'a>,
    head: Vec<u8>,
    tail: &'static [u8],
}

impl<'a> Plain<'a> {
    pub fn new(
        destination: Destination<'a>,
        head: impl Into<Vec<u8>>,
        tail: &'static [u8],
    ) -> Self {
        Self { destination, head: head.into(), tail }
    }
}

impl Container for Plain<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.destination.write(&std::mem::take(&mut self.head))?;
        self.destination.write(bytes)
    }

    fn finish(mut self) -> Result<Finished> {
        self.write(self.tail)?;
        self.destination.finish()
    }
}

/// Joins an encoding to a container.
pub struct Encoder<E, C> {
    encoding: E,
    container: C,
    /// One for each piece of a batch, kept for their allocations.
    buffers: Vec<Vec<u8>>,
    /// The height of a grid that has no columns, and else 0.
    empty_rows: u64,
}

impl<E: Encoding, C: Container> Encoder<E, C> {
    pub fn new(encoding: E, container: C, subject: &Subject) -> Self {
        let extent = subject.extent;
        let empty_rows = if extent.width == 0 { extent.height as u64 } else { 0 };
        let buffers = vec![Vec::new(); (4 * workers::threads()).min(MOST_PIECES)];
        Self { encoding, container, buffers, empty_rows }
    }

    pub fn boxed<'a>(encoding: E, container: C, subject: &Subject) -> Box<dyn Sink + 'a>
    where
        Self: 'a,
    {
        Box::new(Self::new(encoding, container, subject))
    }

    /// Encodes the pieces a batch at a time, and writes them in order.
    pub fn write_pieces<P: Send>(
        &mut self,
        mut pieces: impl Iterator<Item = P>,
        encode: impl Fn(&E, P, &mut Vec<u8>) + Sync + Send,
    ) -> Result<()> {
        loop {
            let batch = workers::map(self.buffers.iter_mut().zip(&mut pieces), |(kept, piece)| {
                // Neighbouring vectors share a cache line, so each grows on its thread's stack.
                let mut buffer = std::mem::take(kept);
                buffer.clear();
                encode(&self.encoding, piece, &mut buffer);
                *kept = buffer;
                &*kept
            });
            if batch.is_empty() {
                return Ok(());
            }
            batch.into_iter().try_for_each(|bytes| self.container.write(bytes))?;
        }
    }

    fn write_empty_rows(&mut self) -> Result<()> {
        const STEP: u64 = PIECE_BYTES as u64;
        let height = if self.encoding.empty_row(0).is_empty() { 0 } else { self.empty_rows };
        self.write_pieces((0..height.div_ceil(STEP)).map(|n| n * STEP), |encoding, top, out| {
            out.extend((top..height.min(top + STEP)).flat_map(|y| encoding.empty_row(y)));
        })
    }
}

impl<E: Encoding, C: Container> Sink for Encoder<E, C> {
    fn wants(&self) -> Wants {
        self.encoding.wants()
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        if self.encoding.is_verbatim() {
            return self.container.write(slab.values.bytes());
        }
        let (width, height) = (slab.cells.width(), slab.cells.height());
        let piece_width = (8 * PIECE_BYTES / self.encoding.cell_bits()).next_multiple_of(64);
        let piece_height = (piece_width / width.max(8)).max(1);
        let pieces = (0..height).step_by(piece_height).flat_map(|top| {
            (0..width).step_by(piece_width).map(move |left| {
                (top..height.min(top + piece_height), left..width.min(left + piece_width))
            })
        });
        self.write_pieces(pieces, |encoding, (rows, columns), out| {
            for row in rows {
                encoding.encode(&Span { slab, row, columns: columns.clone() }, out);
            }
        })
    }

    fn finish(mut self: Box<Self>) -> Result<Finished> {
        self.write_empty_rows()?;
        self.container.finish()
    }
}
