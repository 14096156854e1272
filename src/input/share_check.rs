//! Refuses shares on a mask that declares its empty cells, the zeros, as nodata. Every one of them
//! would come out as 1.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use crate::error::{Error, Result};
use crate::grid::{Raster, RowSource, RowsMut, bits};
use crate::message::{flag_with, message};
use crate::workers::lock;

/// Tells a mask from a class map by the cells that a run has read.
pub struct ShareCheck(Arc<Mutex<Seen>>);

struct Seen {
    has_valid: bool,
    has_nodata: bool,
    /// For each board, whether a cell with data has failed its rule.
    has_other_class: Vec<bool>,
}

impl ShareCheck {
    /// Also gives the raster that must be read in place of this one.
    pub fn new(raster: Raster<'_>, is_inverted: bool) -> (Self, Raster<'_>) {
        let has_other_class = vec![false; raster.rules.len()];
        let seen = Seen { has_valid: false, has_nodata: false, has_other_class };
        let seen = Arc::new(Mutex::new(seen));
        let rows =
            Watch { rows: raster.rows, columns: 0..raster.width, is_inverted, seen: seen.clone() };
        (Self(seen), Raster { rows: Box::new(rows), ..raster })
    }

    /// Fails if a rule matched every cell that has data. `name` is the input's.
    pub fn finish(self, name: &str) -> Result<()> {
        let seen = lock(&self.0);
        if seen.has_valid && seen.has_nodata && seen.has_other_class.contains(&false) {
            return Err(Error::input(
                name,
                message![
                    "declares 0 as nodata, and its other cells are all alike, so every share would be too";
                    "take the zeros as empty cells with ", flag_with("nodata", "none"),
                    ", or confirm with ", flag_with("nodata", 0)
                ],
            ));
        }
        Ok(())
    }
}

struct Watch<'a> {
    rows: Box<dyn RowSource + 'a>,
    columns: Range<usize>,
    is_inverted: bool,
    seen: Arc<Mutex<Seen>>,
}

impl RowSource for Watch<'_> {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        mut valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        self.rows.read_boards(boards, valid.as_mut().map(RowsMut::reborrow))?;
        let seen = &mut *lock(&self.seen);
        let Some(mut valid) = valid.filter(|_| seen.has_other_class.contains(&false)) else {
            return Ok(());
        };
        for y in 0..valid.height() {
            let with_data = bits::count(valid.row(y), self.columns.clone());
            seen.has_valid |= with_data > 0;
            seen.has_nodata |= with_data < self.columns.len() as u64;
            let all_passed = if self.is_inverted { 0 } else { with_data };
            for (cells, has_other) in boards.iter_mut().zip(&mut seen.has_other_class) {
                *has_other |= bits::count(cells.row(y), self.columns.clone()) != all_passed;
            }
        }
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.rows.skip_to(row)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.columns = columns.clone();
        self.rows.select_columns(columns);
    }

    fn finish(&mut self) -> Result<()> {
        self.rows.finish()
    }
}
