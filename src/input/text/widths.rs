//! Checks that rows are equally long, though each may trail separators or spaces.

use super::scanner::Place;
use crate::error::Result;
use crate::input::Reading;

#[derive(Debug, Clone, Copy, Default)]
pub struct RowWidth {
    /// The cells up to the last one that is not blank.
    pub filled: u64,
    /// The cells with the blank ones that follow.
    pub cells: u64,
    pub place: Place,
}

#[derive(Debug, Default)]
pub struct Widths {
    /// The row with the fewest cells, and the one filled furthest.
    extremes: Option<(RowWidth, RowWidth)>,
}

impl Widths {
    pub fn add(&mut self, row: RowWidth, reading: &Reading) -> Result<()> {
        let (narrowest, widest) = self.extremes.get_or_insert((row, row));
        for other in [*widest, *narrowest] {
            let order = row.filled.cmp(&other.filled);
            if order.is_ne() && order == row.cells.cmp(&other.cells) {
                let (width, line, filled) = (row.filled, other.place.line, other.filled);
                let cause =
                    format!("this row is {width} wide, but one on line {line} is {filled} wide");
                return Err(row.place.fault(reading, cause));
            }
        }
        if row.cells < narrowest.cells {
            *narrowest = row;
        }
        if row.filled > widest.filled {
            *widest = row;
        }
        Ok(())
    }

    pub fn width(&self) -> u64 {
        self.extremes.map_or(0, |(_, widest)| widest.filled)
    }
}

/// A spreadsheet saves such lines around a table, but one could be a row of empty cells.
pub fn note_bare_row(line: u64, reading: &Reading) {
    reading.note(format_args!(
        "line {line} has only separators and was skipped; if it is a row of empty cells, write 0 in them"
    ));
}
