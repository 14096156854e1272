//! Formats that give their pixels row by row, from the top.

use super::Classifier;
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};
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
        for cells in cells.chunks(step) {
            self.classifier.fill(self.lines.next(cells.height())?, cells, valid.next());
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        self.lines.finish()?;
        self.classifier.finish();
        Ok(())
    }
}
