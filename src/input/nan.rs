//! NaN outside a map, which has no data in a share and is an empty cell to other jobs.
//!
//! Some formats are read whole before the job is known. So a reader flags such a cell as set but
//! not valid, which no other cell is, and that is resolved here as the rows are handed out.

use std::ops::Range;

use super::Reading;
use super::patch::{PerPlane, PlaneRect};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut};

pub fn resolved<'a>(raster: Raster<'a>, reading: &Reading) -> Raster<'a> {
    let rows = Flagged { rows: raster.rows, reading: reading.clone(), is_left_out: false };
    Raster { rows: Box::new(rows), ..raster }
}

struct Flagged<'a> {
    rows: Box<dyn RowSource + 'a>,
    reading: Reading,
    is_left_out: bool,
}

impl RowSource for Flagged<'_> {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let Some(mut valid) = valid else {
            let (width, height) = (boards[0].width(), boards[0].height());
            let mut own = PlaneRect::empty(width, height, &PerPlane::new(1, false))
                .map_err(|cause| self.reading.failed(&cause))?;
            return self.read_boards(boards, Some(own.boards[0].inner_mut()));
        };
        self.rows.read_boards(boards, Some(valid.reborrow()))?;
        let Some((first, others)) = boards.split_first_mut() else { return Ok(()) };
        let counts_as_valid = if self.is_left_out { 0 } else { !0 };
        for (y, valid) in valid.into_rows().enumerate() {
            for board in others.iter_mut() {
                board.row(y).iter_mut().zip(&*valid).for_each(|(cells, valid)| *cells &= valid);
            }
            for (cells, valid) in first.row(y).iter_mut().zip(valid) {
                let nan = *cells & !*valid;
                *cells ^= nan;
                *valid |= nan & counts_as_valid;
            }
        }
        Ok(())
    }

    fn leave_out_nan(&mut self) -> bool {
        self.is_left_out = true;
        true
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.rows.skip_to(row)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.rows.select_columns(columns);
    }

    fn finish(&mut self) -> Result<()> {
        self.rows.finish()
    }
}
