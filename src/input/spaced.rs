//! Turns a stack of boards into one tall board, with enough rows between them that no window sees
//! another board.

use super::Wrapped;
use crate::grid::{Edge, Halo, PlaneRect, Raster};

/// The number of rows that are read at a time, few enough to stay in the cache.
const BATCH_ROWS: usize = 2048;

/// The rows of the tall board repeat: `above`, one board's own `height`, and `below`.
#[derive(Debug, Clone, Copy)]
pub struct Spacing {
    pub above: usize,
    pub height: usize,
    pub below: usize,
    /// Supplies the added rows. Empty ones have no data, as the cells beyond an edge have none.
    pub edge: Edge,
}

impl Spacing {
    pub fn period(self) -> usize {
        self.above + self.height + self.below
    }

    /// Takes the boards one below another. If `marks_gaps`, the result has a plane of valid cells.
    pub fn apply(self, boards: Raster<'_>, marks_gaps: bool) -> Raster<'_> {
        let Raster { width, has_nodata, .. } = boards;
        let period = self.period();
        let own_rows = Vec::from_iter((0..period).map(|y| {
            self.edge.row(y as i64 - self.above as i64, self.height as i64).map(|row| row as usize)
        }));
        let mut scratch = PlaneRect::default();
        let rows =
            Wrapped::new(boards.rows, Vec::new()).read_with(move |inner, top, mut targets| {
                for (mut targets, top) in
                    targets.chunks(BATCH_ROWS).into_iter().zip((top as usize..).step_by(BATCH_ROWS))
                {
                    let first = top / period;
                    let rows = ((top + targets.height()).div_ceil(period) - first) * self.height;
                    scratch.reshape(&targets, width, rows, Halo::default())?;
                    let mut read = scratch.rows_mut(0..rows);
                    if let Some(valid) = read.valid.take_if(|_| !has_nodata) {
                        valid.into_rows().for_each(|row| row.fill(!0));
                    }
                    inner.first.read((first * self.height) as u64, read)?;
                    for (target, plane) in targets.zip(&scratch) {
                        let plane = plane.view();
                        // Rows are a word or two long, so the loop over their words is the outer one.
                        for word in 0..width.div_ceil(64) {
                            let (mut phase, mut board_top) = (top % period, 0);
                            for y in 0..target.height() {
                                target.row(y)[word] = own_rows[phase]
                                    .map_or(0, |row| plane.row(board_top + row)[word]);
                                phase += 1;
                                if phase == period {
                                    (phase, board_top) = (0, board_top + self.height);
                                }
                            }
                        }
                    }
                }
                Ok(())
            });
        let height = boards.height / self.height as u64 * period as u64;
        Raster { height, has_nodata: has_nodata || marks_gaps, rows, ..boards }
    }
}
