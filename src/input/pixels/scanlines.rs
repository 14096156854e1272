//! Formats that give their pixels row by row, from the top.

use super::Classifier;
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};
use crate::input::patch::Targets;
use crate::input::stream::BLOCK_BYTES;

pub trait Scanlines: Send {
    /// The next `rows` rows, end to end.
    fn next(&mut self, rows: usize) -> Result<&[u8]>;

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
    classifier.raster(width, height, |classifier| Scan { lines, classifier })
}

struct Scan<S> {
    lines: S,
    classifier: Classifier,
}

impl<S: Scanlines> RowSource for Scan<S> {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut targets = Targets::lent(boards, valid);
        let row_bytes = self.classifier.format().row_bytes(targets.width());
        if row_bytes == 0 {
            return Ok(());
        }
        for block in targets.chunks(BLOCK_BYTES.div_ceil(row_bytes)) {
            self.classifier.fill(self.lines.next(block.height())?, block)?;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.lines.finish()?;
        self.classifier.finish();
        Ok(())
    }
}
