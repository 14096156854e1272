//! Uncompressed pixels after a header. In a file, any rectangle of them can be read.

use std::ops::Range;

use super::{Classifier, Scanlines, scan};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};
use crate::input::memory;
use crate::input::patch::{PlaneRect, Targets};
use crate::input::store::Store;
use crate::input::stream::{BLOCK_BYTES, Stream};
use crate::input::{Reading, doubts};
use crate::units::grouped;
use crate::workers;

/// Copying this many bytes costs about as much as one more read call.
const CALL_BYTES: usize = 1 << 12;

/// Enough of what follows the last row to tell what it is.
const TAIL_BYTES: usize = 64;

/// The pixels in order, lent straight from the stream's buffer.
pub struct RawRows<'a> {
    stream: Stream<'a>,
    reading: Reading,
    width: usize,
    row_bytes: usize,
    /// The bytes of all the pixels, and of those that were read.
    total: u128,
    taken: u128,
    /// Whether some bytes start another board of the same format.
    is_another: fn(&[u8]) -> bool,
    maxval: Option<Maxval>,
}

impl<'a> RawRows<'a> {
    /// Fails if the stream is too short for a board of this size.
    pub fn new(
        mut stream: Stream<'a>,
        reading: &Reading,
        size: (u64, u64),
        row_bytes: usize,
        is_another: fn(&[u8]) -> bool,
    ) -> Result<Self> {
        let (reading, total) = (reading.clone(), row_bytes as u128 * u128::from(size.1));
        stream.check_room(&reading, size, total)?;
        let width = size.0 as usize;
        Ok(Self { stream, reading, width, row_bytes, total, taken: 0, is_another, maxval: None })
    }

    /// Makes a sample above `maxval` an error. Samples are big-endian, of two bytes above 255.
    pub fn at_most(self, maxval: u16) -> Self {
        Self { maxval: Some(Maxval(maxval)), ..self }
    }

    /// The next `count` bytes, wherever the rows end.
    pub fn bytes(&mut self, count: usize) -> Result<&[u8]> {
        let bytes = self.stream.next_bytes(count).map_err(|cause| self.reading.failed(&cause))?;
        self.taken += bytes.len() as u128;
        if bytes.len() < count {
            return Err(self.reading.fault(format_args!(
                "is cut off after {} of the {} bytes of cells that its header declares",
                grouped(self.taken),
                grouped(self.total)
            )));
        }
        Ok(bytes)
    }

    /// The board that the next `height` rows make. Any further rows are passed over.
    pub fn raster(mut self, classifier: Classifier, height: u64) -> Result<Raster<'a>> {
        let width = self.width;
        let Some(store) = self.stream.next_stored((self.total - self.taken) as u64) else {
            return Ok(scan(self, classifier, width, height));
        };
        self.taken = self.total;
        self.finish()?;
        let Self { reading, row_bytes, maxval, .. } = self;
        let (next, columns) = (0, 0..width);
        Ok(classifier.raster(width, height, |classifier| StoredRows {
            store,
            classifier,
            reading,
            width,
            row_bytes,
            maxval,
            next,
            columns,
        }))
    }

    pub fn skip(&mut self, mut count: u128) -> Result<()> {
        if self.stream.next_stored(count as u64).is_some() {
            self.taken += count;
            return Ok(());
        }
        while count > 0 {
            count -= self.bytes(count.min(BLOCK_BYTES as u128) as usize)?.len() as u128;
        }
        Ok(())
    }
}

impl Scanlines for RawRows<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        let (count, row_bytes) = (rows * self.row_bytes, self.row_bytes);
        if let Some(maxval) = self.maxval {
            let top = (self.taken / row_bytes as u128) as u64;
            let bytes = self.stream.peek(count).map_err(|cause| self.reading.failed(&cause))?;
            maxval.check(bytes, row_bytes, top, &self.reading)?;
        }
        self.bytes(count)
    }

    fn finish(&mut self) -> Result<()> {
        self.skip(self.total - self.taken)?;
        let rest = self.stream.peek(TAIL_BYTES).map_err(|cause| self.reading.failed(&cause))?;
        let is_blank = rest.len() < TAIL_BYTES
            && rest.trim_ascii().is_empty()
            && rest.last().is_none_or(|last| b"\r\n".contains(last));
        if (self.is_another)(rest.trim_ascii_start()) {
            doubts::only_the_first(&self.reading, "boards");
        } else if !is_blank {
            return Err(self.reading.fault(format_args!(
                "goes on after the {} bytes of cells that its header declares, \
                 so the size there is wrong",
                grouped(self.total)
            )));
        }
        Ok(())
    }
}

#[derive(Clone, Copy)]
struct Maxval(u16);

impl Maxval {
    fn check(self, bytes: &[u8], row_bytes: usize, top: u64, reading: &Reading) -> Result<()> {
        let greatest = |bytes: &[u8]| match self.0 {
            ..256 => bytes.iter().copied().fold(0, u8::max).into(),
            _ => bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair)).fold(0, u16::max),
        };
        if greatest(bytes) <= self.0 {
            return Ok(());
        }
        let mut each_row = (top..).zip(bytes.chunks(row_bytes).map(greatest));
        let (row, value) = each_row.find(|(_, value)| *value > self.0).unwrap_or_default();
        Err(reading
            .fault(format_args!("row {row} holds {value}, which is above the maxval, {}", self.0)))
    }
}

/// Rows in a file, which all threads read side by side.
struct StoredRows {
    store: Store,
    classifier: Classifier,
    reading: Reading,
    width: usize,
    row_bytes: usize,
    maxval: Option<Maxval>,
    next: u64,
    /// Those that are read. They start at a whole word, and so at a whole byte.
    columns: Range<usize>,
}

impl StoredRows {
    /// The selected pixels of some rows, end to end.
    fn fetch(&self, top: u64, height: usize) -> Result<Vec<u8>> {
        let format = self.classifier.format();
        let length = format.row_bytes(self.columns.len());
        let start = top * self.row_bytes as u64 + format.row_bytes(self.columns.start) as u64;
        let mut bytes = Vec::new();
        memory::resize(&mut bytes, height * length).map_err(|cause| self.reading.failed(&cause))?;
        let run = if length == self.row_bytes { bytes.len() } else { length };
        for (offset, run) in (start..).step_by(self.row_bytes).zip(bytes.chunks_mut(run)) {
            self.store.read_at(offset, run).map_err(|cause| self.reading.failed(&cause))?;
        }
        self.maxval.map(|maxval| maxval.check(&bytes, length, top, &self.reading)).transpose()?;
        Ok(bytes)
    }

    /// Fills rows that are as wide as the selection.
    fn fill(&mut self, mut targets: Targets<'_>) -> Result<()> {
        let length = self.classifier.format().row_bytes(self.columns.len());
        let step = BLOCK_BYTES.div_ceil(length);
        let blocks = (self.next..).step_by(step).zip(targets.chunks(step));
        let observed = workers::map(blocks, |(top, block)| {
            let bytes = self.fetch(top, block.height())?;
            Ok(self.classifier.classify(&[&bytes], length, block))
        });
        observed.into_iter().try_for_each(|observed| self.classifier.record(observed?))
    }
}

impl RowSource for StoredRows {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut targets = Targets::lent(boards, valid);
        let height = targets.height();
        match self.columns.len() {
            0 => {}
            width if width == targets.width() => self.fill(targets)?,
            width => {
                let mut patch = PlaneRect::empty(width, height, &targets)
                    .map_err(|cause| self.reading.failed(&cause))?;
                self.fill(patch.rows_mut(0..height))?;
                for (target, source) in targets.with(&patch.views()) {
                    for y in 0..height {
                        let words = source.row(y);
                        target.row(y)[self.columns.start / 64..][..words.len()]
                            .copy_from_slice(words);
                    }
                }
            }
        }
        self.next += height as u64;
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row;
        Ok(true)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        let columns = columns.start / 64 * 64..columns.end.min(self.width);
        let saved = self.row_bytes - self.classifier.format().row_bytes(columns.len());
        self.columns = if saved > CALL_BYTES { columns } else { 0..self.width };
    }
}
