//! Uncompressed pixels after a header. A regular file supports reading any rectangle.

use std::ops::Range;

use super::{Classifier, Scanlines, scan};
use crate::error::Result;
use crate::grid::{Raster, RowSource, Targets};
use crate::input::io::{InputStream, READ_BYTES, Store, memory};
use crate::input::{Reading, ambiguity};
use crate::units::grouped;
use crate::workers;

/// Copying this many bytes costs about as much as one more read call.
const CALL_BYTES: usize = 1 << 12;

/// How many bytes after the last row are examined.
const TAIL_BYTES: usize = 64;

/// The pixels in order, borrowed from the stream's buffer.
pub struct RawRows<'a> {
    stream: InputStream<'a>,
    reading: Reading,
    width: usize,
    row_bytes: usize,
    /// The size of all the pixels in bytes, and how many of those have been read.
    total: u128,
    consumed: u128,
    /// Tests whether some bytes start another board of the same format.
    starts_board: fn(&[u8]) -> bool,
    pub maxval: Option<Maxval>,
}

impl<'a> RawRows<'a> {
    /// Fails if the stream is too short for a board of this size.
    pub fn new(
        mut stream: InputStream<'a>,
        reading: &Reading,
        size: (u64, u64),
        row_bytes: usize,
        starts_board: fn(&[u8]) -> bool,
    ) -> Result<Self> {
        let total = row_bytes as u128 * u128::from(size.1);
        stream.check_length(reading, size, total)?;
        Ok(Self {
            stream,
            reading: reading.clone(),
            width: size.0 as usize,
            row_bytes,
            total,
            consumed: 0,
            starts_board,
            maxval: None,
        })
    }

    /// Returns the next `count` bytes, regardless of row boundaries.
    pub fn bytes(&mut self, count: usize) -> Result<&[u8]> {
        let bytes = self.reading.check_io(self.stream.next_bytes(count))?;
        self.consumed += bytes.len() as u128;
        if bytes.len() < count {
            return Err(self.reading.error(format_args!(
                "is cut off after {} of the {} bytes of cells that its header declares",
                grouped(self.consumed),
                grouped(self.total)
            )));
        }
        Ok(bytes)
    }

    /// Returns the board of the next `height` rows. Any further rows are skipped.
    pub fn raster(mut self, classifier: Classifier, height: u64) -> Result<Raster<'a>> {
        let width = self.width;
        let Some(store) = self.stream.next_stored((self.total - self.consumed) as u64) else {
            return Ok(scan(self, classifier, width, height));
        };
        self.consumed = self.total;
        self.finish()?;
        let Self { reading, row_bytes, maxval, .. } = self;
        Ok(classifier.raster(width, height, |classifier| StoredRows {
            store,
            classifier,
            reading,
            width,
            row_bytes,
            maxval,
            columns: 0..width,
        }))
    }

    pub fn skip(&mut self, mut count: u128) -> Result<()> {
        if self.stream.next_stored(count as u64).is_some() {
            self.consumed += count;
            return Ok(());
        }
        while count > 0 {
            count -= self.bytes(count.min(READ_BYTES as u128) as usize)?.len() as u128;
        }
        Ok(())
    }
}

impl Scanlines for RawRows<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        let count = rows * self.row_bytes;
        if let Some(maxval) = self.maxval {
            let top = (self.consumed / self.row_bytes as u128) as u64;
            let bytes = self.reading.check_io(self.stream.peek(count))?;
            maxval.check(bytes, self.row_bytes, top, &self.reading)?;
        }
        self.bytes(count)
    }

    fn finish(&mut self) -> Result<()> {
        self.skip(self.total - self.consumed)?;
        let rest = self.reading.check_io(self.stream.peek(TAIL_BYTES))?;
        let is_blank = rest.len() < TAIL_BYTES
            && rest.trim_ascii().is_empty()
            && rest.last().is_none_or(|last| b"\r\n".contains(last));
        if (self.starts_board)(rest.trim_ascii_start()) {
            ambiguity::only_the_first(&self.reading, "boards");
        } else if !is_blank {
            return Err(self.reading.error(format_args!(
                "goes on after the {} bytes of cells that its header declares, \
                 so the size there is wrong",
                grouped(self.total)
            )));
        }
        Ok(())
    }
}

/// A sample above it is an error. Samples are big-endian, of two bytes above 255.
#[derive(Clone, Copy)]
pub struct Maxval(pub u16);

impl Maxval {
    fn check(self, bytes: &[u8], row_bytes: usize, top: u64, reading: &Reading) -> Result<()> {
        let max = |bytes: &[u8]| match self.0 {
            ..256 => bytes.iter().copied().fold(0, u8::max).into(),
            _ => bytes.as_chunks().0.iter().map(|&pair| u16::from_be_bytes(pair)).fold(0, u16::max),
        };
        if max(bytes) <= self.0 {
            return Ok(());
        }
        let mut each_row = (top..).zip(bytes.chunks(row_bytes).map(max));
        let (row, value) = each_row.find(|(_, value)| *value > self.0).unwrap_or_default();
        Err(reading
            .error(format_args!("row {row} holds {value}, which is above the maxval, {}", self.0)))
    }
}

/// Rows in a file, which all threads read in parallel.
struct StoredRows {
    store: Store,
    classifier: Classifier,
    reading: Reading,
    width: usize,
    row_bytes: usize,
    maxval: Option<Maxval>,
    /// The columns that are read. They start on a word boundary, and so on a byte boundary.
    columns: Range<usize>,
}

impl StoredRows {
    fn fetch(&self, top: u64, height: usize) -> Result<Vec<u8>> {
        let format = self.classifier.format();
        let length = format.row_bytes(self.columns.len());
        let start = top * self.row_bytes as u64 + format.row_bytes(self.columns.start) as u64;
        let mut bytes = Vec::new();
        self.reading.check_io(memory::resize(&mut bytes, height * length))?;
        let read_bytes = if length == self.row_bytes { bytes.len() } else { length };
        for (offset, target) in (start..).step_by(self.row_bytes).zip(bytes.chunks_mut(read_bytes))
        {
            self.reading.check_io(self.store.read_at(offset, target))?;
        }
        self.maxval.map(|maxval| maxval.check(&bytes, length, top, &self.reading)).transpose()?;
        Ok(bytes)
    }

    /// Fills rows that are as wide as the selection.
    fn fill(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        let length = self.classifier.format().row_bytes(self.columns.len());
        let band_rows = READ_BYTES.div_ceil(length);
        let bands = (top..).step_by(band_rows).zip(targets.chunks(band_rows));
        let observed = workers::map(bands, |(top, band)| {
            let bytes = self.fetch(top, band.height())?;
            Ok(self.classifier.classify(&[&bytes], length, band))
        });
        observed.into_iter().try_for_each(|observed| self.classifier.record(observed?))
    }
}

impl RowSource for StoredRows {
    fn read(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        let height = targets.height();
        match self.columns.len() {
            0 => {}
            width if width == targets.width() => self.fill(top, targets)?,
            width => {
                let mut rect = self.reading.check_io(memory::planes(width, height, &targets))?;
                self.fill(top, rect.rows_mut(0..height))?;
                for (target, source) in targets.zip(&rect.views()) {
                    for y in 0..height {
                        let words = source.row(y);
                        target.row(y)[self.columns.start / 64..][..words.len()]
                            .copy_from_slice(words);
                    }
                }
            }
        }
        Ok(())
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        let columns = columns.start / 64 * 64..columns.end.min(self.width);
        let saved = self.row_bytes - self.classifier.format().row_bytes(columns.len());
        self.columns = if saved > CALL_BYTES { columns } else { 0..self.width };
    }
}
