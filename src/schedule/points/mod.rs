//! Converts points to an ordinary board. Very sparse points go to `scattered.rs` instead.

pub mod scattered;

use std::ops::Range;

use crate::error::Result;
use crate::grid::{BitRows, Extent, Points, Raster, RowSource, Targets, bits};
use crate::message::{flag_with, message};
use crate::notes::Notes;
use crate::units::grouped;

/// Whether a bitmap of the frame needs about as little memory as the points do.
pub fn is_dense(points: &Points, Extent { width, height, .. }: Extent) -> bool {
    width.max(height) < 1 << 31
        && BitRows::bytes(width as usize, height as usize, 1)
            <= 16 * points.len() as u64 + (1 << 17)
}

/// Returns the distinct points within the frame, sorted by row, and the number of duplicates.
pub fn sort(mut points: Points, frame: Extent) -> (Vec<[i64; 2]>, usize) {
    points.retain(|point| frame.locate(point).is_some());
    let count = points.len();
    let sorted = points.into_sorted();
    let duplicates = count - sorted.len();
    (sorted, duplicates)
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
    sorted: Vec<[i64; 2]>,
    frame: Extent,
    invert: bool,
    as_list: bool,
}

/// Returns the frame as a raster. With `as_list`, each band also carries a list of its points.
pub fn raster(
    sorted: Vec<[i64; 2]>,
    frame: Extent,
    invert: bool,
    as_list: bool,
) -> Raster<'static> {
    let rows = PointRows { sorted, frame, invert, as_list };
    Raster::plain(frame.width as usize, frame.height as u64, rows)
}

impl PointRows {
    /// The points in these rows of the frame, relative to the first cell of the first row.
    fn in_rows(&self, rows: Range<i64>) -> impl Iterator<Item = [usize; 2]> {
        let [top, end] =
            [rows.start, rows.end].map(|row| i128::from(self.frame.y) + i128::from(row));
        let index = |row: i128| self.sorted.partition_point(|&[_, y]| i128::from(y) < row);
        self.sorted[index(top)..index(end)]
            .iter()
            .map(move |&[x, y]| [x.abs_diff(self.frame.x) as usize, (i128::from(y) - top) as usize])
    }
}

impl RowSource for PointRows {
    fn read(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        let cells = &mut targets.boards[0];
        for y in 0..cells.height() {
            cells.row(y).fill(if self.invert { !0 } else { 0 });
        }
        for [x, y] in self.in_rows(top as i64..top as i64 + cells.height() as i64) {
            bits::put(cells.row(y), x, !self.invert);
        }
        Ok(())
    }

    fn list(&self, left: i64, rows: Range<i64>) -> Option<Vec<[u32; 2]>> {
        let from_corner = |[x, y]: [usize; 2]| [(x as i64 - left) as u32, y as u32];
        self.as_list.then(|| self.in_rows(rows).map(from_corner).collect())
    }
}
