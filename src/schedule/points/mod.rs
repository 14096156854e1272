//! Converts points to an ordinary board. Very sparse points go to `scattered.rs` instead.

pub mod scattered;

use std::ops::Range;

use crate::error::Result;
use crate::grid::{BitRows, Extent, Points, Raster, RowSource, Targets, bits};
use crate::input::PointInput;
use crate::message::{flag_with, message};
use crate::notes::Notes;
use crate::units::grouped;

/// Whether a bitmap of the frame needs about as little memory as the points do.
pub fn is_dense(points: &Points, Extent { width, height, .. }: Extent) -> bool {
    width.max(height) < 1 << 31
        && BitRows::bytes(width as usize, height as usize, 1)
            <= 16 * points.len() as u64 + (1 << 17)
}

pub fn note_duplicates(count: usize, name: &str, notes: &Notes) {
    let points =
        if count == 1 { "point repeats an earlier one" } else { "points repeat earlier ones" };
    if count > 0 {
        notes.push(message![
            format!("{name}: {} {points}, and each counts once", grouped(count));
            "if this is a board, use ", flag_with("as", "board")
        ]);
    }
}

struct PointRows {
    /// In row order.
    points: Points,
    frame: Extent,
    invert: bool,
    as_list: bool,
}

/// Returns the frame as a raster, given its points in row order. The board is followed by
/// `repeat_planes` bit planes. With `as_list`, each band also carries a list of its points.
pub fn raster(
    input: PointInput,
    frame: Extent,
    repeat_planes: usize,
    as_list: bool,
) -> Raster<'static> {
    let rows = PointRows { points: input.points, frame, invert: input.invert, as_list };
    let rules = vec![String::new(); 1 + repeat_planes];
    Raster { rules, ..Raster::plain(frame.width as usize, frame.height as u64, rows) }
}

impl PointRows {
    /// The index of each cell in these rows of the frame, and its offset from the first row's start.
    fn in_rows(&self, rows: Range<i64>) -> impl Iterator<Item = (usize, [usize; 2])> {
        let cells = self.points.cells();
        let [top, end] =
            [rows.start, rows.end].map(|row| i128::from(self.frame.y) + i128::from(row));
        let first_in = |row: i128| cells.partition_point(|&[_, y]| i128::from(y) < row);
        (first_in(top)..first_in(end)).map(move |index| {
            let [x, y] = cells[index];
            (index, [x.abs_diff(self.frame.x) as usize, (i128::from(y) - top) as usize])
        })
    }
}

impl RowSource for PointRows {
    fn read(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        let height = targets.height();
        for plane in &mut targets.boards {
            (0..height).for_each(|y| plane.row(y).fill(if self.invert { !0 } else { 0 }));
        }
        let (cells, repeat_planes) = targets.boards.split_at_mut(1);
        for (index, [x, y]) in self.in_rows(top as i64..top as i64 + height as i64) {
            bits::put(cells[0].row(y), x, !self.invert);
            let mut repeats = self.points.counts().get(index).map_or(0, |count| count - 1);
            for plane in &mut *repeat_planes {
                if repeats == 0 {
                    break;
                }
                plane.row(y)[x / 64] |= (repeats & 1) << (x % 64);
                repeats >>= 1;
            }
        }
        Ok(())
    }

    fn list(&self, left: i64, rows: Range<i64>) -> Option<Vec<[u32; 2]>> {
        let from_corner = |(_, [x, y]): (_, [usize; 2])| [(x as i64 - left) as u32, y as u32];
        self.as_list.then(|| self.in_rows(rows).map(from_corner).collect())
    }
}
