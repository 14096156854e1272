//! Formats that supply their pixels row by row, from the top.

use super::Classifier;
use crate::error::Result;
use crate::grid::{Raster, RowSource, Targets};
use crate::input::io::READ_BYTES;

pub trait Scanlines: Send {
    /// Returns the next `rows` rows, contiguously.
    fn next(&mut self, rows: usize) -> Result<&[u8]>;

    /// Checks what follows the last row.
    fn finish(&mut self) -> Result<()>;
}

pub fn scan<'a>(
    lines: impl Scanlines + 'a,
    classifier: Classifier,
    width: usize,
    height: u64,
) -> Raster<'a> {
    classifier.raster(width, height, |classifier| ScannedRows { lines, classifier })
}

struct ScannedRows<S> {
    lines: S,
    classifier: Classifier,
}

impl<S: Scanlines> RowSource for ScannedRows<S> {
    fn read(&mut self, _top: u64, mut targets: Targets<'_>) -> Result<()> {
        let row_bytes = self.classifier.format().row_bytes(targets.width());
        if row_bytes == 0 {
            return Ok(());
        }
        for band in targets.chunks(READ_BYTES.div_ceil(row_bytes)) {
            self.classifier.fill(self.lines.next(band.height())?, band)?;
        }
        Ok(())
    }

    fn can_seek(&self) -> bool {
        false
    }

    fn finish(&mut self) -> Result<()> {
        self.lines.finish()?;
        self.classifier.finish();
        Ok(())
    }
}
