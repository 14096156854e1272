//! Points as rows of cells.

use std::ops::Range;

use crate::error::Result;
use crate::grid::{Extent, Points, Raster, RowSource, RowsMut, bits};

/// The points within a frame, row by row and without repeats.
pub struct SortedPoints {
    pub points: Vec<[i64; 2]>,
    frame: Extent,
}

impl SortedPoints {
    /// It also gives the number of repeats.
    pub fn new(mut points: Points, frame: Extent) -> (Self, usize) {
        points.retain(|point| frame.locate(point).is_some());
        let given = points.len();
        let points = points.into_sorted();
        let repeats = given - points.len();
        (Self { points, frame }, repeats)
    }

    /// Those in some of the frame's rows, each as its column in the frame and its row among them.
    fn in_rows(&self, rows: Range<i64>) -> impl Iterator<Item = [usize; 2]> {
        let [top, end] =
            [rows.start, rows.end].map(|row| i128::from(self.frame.y) + i128::from(row));
        let before = |row: i128| self.points.partition_point(|&[_, y]| i128::from(y) < row);
        self.points[before(top)..before(end)]
            .iter()
            .map(move |&[x, y]| [x.abs_diff(self.frame.x) as usize, (i128::from(y) - top) as usize])
    }

    pub fn raster(self, invert: bool, lists: bool) -> Raster<'static> {
        let Extent { width, height, .. } = self.frame;
        Raster::plain(
            width as usize,
            height as u64,
            PointRows { sorted: self, invert, lists, next: 0 },
        )
    }
}

struct PointRows {
    sorted: SortedPoints,
    invert: bool,
    lists: bool,
    next: i64,
}

impl RowSource for PointRows {
    fn read_boards(&mut self, boards: &mut [RowsMut<'_>], _: Option<RowsMut<'_>>) -> Result<()> {
        let mut cells = boards[0].reborrow();
        for y in 0..cells.height() {
            cells.row(y).fill(if self.invert { !0 } else { 0 });
        }
        let rows = self.next..self.next + cells.height() as i64;
        self.next = rows.end;
        for [x, y] in self.sorted.in_rows(rows) {
            bits::put(cells.row(y), x, !self.invert);
        }
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row as i64;
        Ok(true)
    }

    fn list(&self, left: i64, rows: Range<i64>) -> Option<Vec<[u32; 2]>> {
        let from_corner = |[x, y]: [usize; 2]| [(x as i64 - left) as u32, y as u32];
        self.lists.then(|| self.sorted.in_rows(rows).map(from_corner).collect())
    }
}
