//! Adds a note if a `--set` rule sets no cell, as happens when a class is mistyped.

use crate::grid::{Raster, bits};
use crate::input::{Reading, Wrapped, ambiguity};

pub fn note_empty_rules<'a>(raster: Raster<'a>, reading: &Reading) -> Raster<'a> {
    let Raster { width, height, .. } = raster;
    if reading.options.sets.is_empty() || width == 0 {
        return raster;
    }
    let reading = reading.clone();
    // For each board, how many rows from the top are known to be empty. `None` once a cell is set.
    let mut empty_rows = vec![Some(0); reading.options.sets.len()];
    let rows = Wrapped::new(raster.rows, Vec::new()).read_with(move |inner, top, mut targets| {
        inner.first.read(top, targets.reborrow())?;
        if inner.columns.as_ref().is_some_and(|columns| columns.start > 0 || columns.end < width) {
            return Ok(());
        }
        let rows = top..top + targets.height() as u64;
        let rules = empty_rows.iter_mut().zip(&reading.options.sets);
        for (cells, (empty_rows, rule)) in targets.boards.iter_mut().zip(rules) {
            if empty_rows.is_some_and(|count| rows.contains(&count)) {
                let is_empty =
                    (0..cells.height()).all(|y| bits::count(cells.row(y), 0..width) == 0);
                *empty_rows = is_empty.then_some(rows.end);
                if is_empty && rows.end == height {
                    ambiguity::nothing_set(&reading, rule);
                }
            }
        }
        Ok(())
    });
    Raster { rows, ..raster }
}
