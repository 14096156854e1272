//! Notes a `--set` rule that sets no cell, as a mistyped class does.

use std::ops::Range;

use super::{Reading, doubts};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut, bits};

pub fn watched<'a>(raster: Raster<'a>, reading: &Reading) -> Raster<'a> {
    if reading.options.sets.is_empty() || raster.width == 0 {
        return raster;
    }
    let Raster { rows, width, height, .. } = raster;
    let reading = reading.clone();
    let empty_rows = vec![Some(0); reading.options.sets.len()];
    let watch = Watch { rows, reading, width, height, next: 0, is_whole: true, empty_rows };
    Raster { rows: Box::new(watch), ..raster }
}

struct Watch<'a> {
    rows: Box<dyn RowSource + 'a>,
    reading: Reading,
    width: usize,
    height: u64,
    next: u64,
    /// Whether every column is selected.
    is_whole: bool,
    /// For each board, the rows from the top that are known to be empty; `None` once one is not.
    empty_rows: Vec<Option<u64>>,
}

impl RowSource for Watch<'_> {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        self.rows.read_boards(boards, valid)?;
        let rows = self.next..self.next + boards[0].height() as u64;
        self.next = rows.end;
        let watched = self.empty_rows.iter_mut().zip(&self.reading.options.sets);
        for (cells, (empty_rows, rule)) in boards.iter_mut().zip(watched) {
            if self.is_whole && empty_rows.is_some_and(|count| rows.contains(&count)) {
                let is_empty =
                    (0..cells.height()).all(|y| bits::count(cells.row(y), 0..self.width) == 0);
                *empty_rows = is_empty.then_some(rows.end);
                if is_empty && rows.end == self.height {
                    doubts::nothing_set(&self.reading, rule);
                }
            }
        }
        Ok(())
    }

    fn leave_out_nan(&mut self) -> bool {
        self.rows.leave_out_nan()
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        let has_moved = self.rows.skip_to(row)?;
        self.next = if has_moved { row } else { self.next };
        Ok(has_moved)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.is_whole = columns.start == 0 && columns.end >= self.width;
        self.rows.select_columns(columns);
    }

    fn finish(&mut self) -> Result<()> {
        self.rows.finish()
    }
}
