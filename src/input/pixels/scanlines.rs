//! Formats that give their pixels row by row, from the top.

use super::Classifier;
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};
use crate::input::Reading;
use crate::input::store::Store;
use crate::input::stream::{BLOCK_BYTES, Stream};
use crate::units::grouped;

pub trait Scanlines: Send {
    /// The next `rows` rows, end to end.
    fn next(&mut self, rows: usize) -> Result<&[u8]>;

    /// In place of [`Self::next`], where the rows lie in a file just as that would give them.
    fn next_stored(&mut self, _rows: usize) -> Option<Store> {
        None
    }

    /// Checks what follows the last row.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// The board that `lines` hold.
pub fn scan<'a>(
    lines: impl Scanlines + 'a,
    classifier: Classifier,
    width: usize,
    height: u64,
) -> Raster<'a> {
    let has_nodata = classifier.has_nodata();
    Raster { width, height, has_nodata, geo: None, rows: Box::new(Scan { lines, classifier }) }
}

struct Scan<S> {
    lines: S,
    classifier: Classifier,
}

impl<S: Scanlines> RowSource for Scan<S> {
    fn read(&mut self, mut cells: RowsMut<'_>, mut valid: Option<RowsMut<'_>>) -> Result<()> {
        let row_bytes = self.classifier.format().row_bytes(cells.width());
        if row_bytes == 0 {
            return Ok(());
        }
        let step = BLOCK_BYTES.div_ceil(row_bytes);
        let mut valid = valid.iter_mut().flat_map(|valid| valid.chunks(step));
        let stored = self.lines.next_stored(cells.height());
        let blocks = cells.chunks(step).into_iter().map(|cells| (cells, valid.next()));
        if let Some(stored) = stored {
            return self.classifier.fill_from(&stored, blocks);
        }
        for (cells, valid) in blocks {
            self.classifier.fill(self.lines.next(cells.height())?, cells, valid);
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.lines.finish()?;
        self.classifier.finish();
        Ok(())
    }
}

/// Uncompressed pixels after a header, lent straight from the stream's buffer.
pub struct RawRows<'a> {
    stream: Stream<'a>,
    reading: Reading,
    row_bytes: usize,
    total: u128,
    left: u128,
    /// Whether some bytes start another board of the same format.
    is_another: fn(&[u8]) -> bool,
}

impl<'a> RawRows<'a> {
    /// Fails if the stream is too short for a board of this size.
    pub fn new(
        mut stream: Stream<'a>,
        reading: &Reading,
        (width, height): (u64, u64),
        row_bytes: usize,
        is_another: fn(&[u8]) -> bool,
    ) -> Result<Self> {
        let total = row_bytes as u128 * u128::from(height);
        stream.check_room(reading, (width, height), total)?;
        Ok(Self { stream, reading: reading.clone(), row_bytes, total, left: total, is_another })
    }

    /// The next `count` bytes, wherever the rows end.
    pub fn bytes(&mut self, count: usize) -> Result<&[u8]> {
        let bytes = self.stream.next_bytes(count).map_err(|cause| self.reading.failed(&cause))?;
        self.left -= bytes.len() as u128;
        if bytes.len() < count {
            return Err(self.reading.fault(format_args!(
                "is cut off after {} of the {} bytes of cells that its header declares",
                grouped(self.total - self.left),
                grouped(self.total)
            )));
        }
        Ok(bytes)
    }
}

impl Scanlines for RawRows<'_> {
    fn next(&mut self, rows: usize) -> Result<&[u8]> {
        self.bytes(rows * self.row_bytes)
    }

    fn next_stored(&mut self, rows: usize) -> Option<Store> {
        let stored = self.stream.next_stored(rows as u64 * self.row_bytes as u64)?;
        self.left -= u128::from(stored.len());
        Some(stored)
    }

    fn finish(&mut self) -> Result<()> {
        let rest = self.stream.peek(64).map_err(|cause| self.reading.failed(&cause))?;
        if (self.is_another)(rest.trim_ascii_start()) {
            crate::input::doubts::only_the_first(&self.reading, "boards");
        } else if !matches!(rest, [] | b"\n" | b"\r\n" | b"\n\n") {
            return Err(self.reading.fault(format_args!(
                "goes on after the {} bytes of cells that its header declares, \
                 so the size there is wrong",
                grouped(self.total)
            )));
        }
        Ok(())
    }
}
