//! Points as rows of cells.

use std::sync::Arc;

use crate::error::Result;
use crate::grid::{Board, Extent, Points, Raster, RowSource, RowsMut, bits};
use crate::message::{flag_with, message};
use crate::notes::Notes;
use crate::units::grouped;

fn note_repeats(repeats: usize, name: &str, notes: &Notes) {
    let points =
        if repeats == 1 { "point repeats an earlier one" } else { "points repeat earlier ones" };
    if repeats > 0 {
        notes.push(message![
            format!("{name}: {} {points}, and each counts once", grouped(repeats));
            "if this is a board, use ", flag_with("as", "board")
        ]);
    }
}

/// The points within `frame`, as a board. It needs no sorting, but costs by the frame's area.
pub fn to_board(points: &Points, frame: Extent, name: &str, notes: &Notes) -> Result<Board> {
    let (board, repeats) = Board::from_points(points, frame)?;
    note_repeats(repeats, name, notes);
    Ok(board)
}

/// The points within a frame, row by row and without repeats.
#[derive(Debug, Clone)]
pub struct SortedPoints {
    points: Arc<Vec<[i64; 2]>>,
    frame: Extent,
}

impl SortedPoints {
    pub fn new(mut points: Points, frame: Extent, name: &str, notes: &Notes) -> Self {
        points.retain(|point| frame.locate(point).is_some());
        let given = points.len();
        let points = points.into_sorted();
        note_repeats(given - points.len(), name, notes);
        Self { points: Arc::new(points), frame }
    }

    pub fn all(&self) -> &[[i64; 2]] {
        &self.points
    }

    /// Those in `count` rows from the frame's row `first` on, each as its column in the frame and
    /// its row among them.
    pub fn in_rows(&self, first: i64, count: usize) -> impl Iterator<Item = [usize; 2]> {
        let top = i128::from(self.frame.y) + i128::from(first);
        let before = |row: i128| self.points.partition_point(|&[_, y]| i128::from(y) < row);
        let points = &self.points[before(top)..before(top + count as i128)];
        points
            .iter()
            .map(move |&[x, y]| [x.abs_diff(self.frame.x) as usize, (i128::from(y) - top) as usize])
    }

    pub fn raster(&self, invert: bool) -> Raster<'static> {
        Raster {
            width: self.frame.width as usize,
            height: self.frame.height as u64,
            has_nodata: false,
            geo: None,
            rules: Vec::new(),
            rows: Box::new(PointRows { points: self.clone(), invert, next: 0 }),
        }
    }
}

struct PointRows {
    points: SortedPoints,
    invert: bool,
    next: u64,
}

impl RowSource for PointRows {
    fn read(&mut self, mut cells: RowsMut<'_>, _: Option<RowsMut<'_>>) -> Result<()> {
        for y in 0..cells.height() {
            cells.row(y).fill(if self.invert { !0 } else { 0 });
        }
        for [x, y] in self.points.in_rows(self.next as i64, cells.height()) {
            bits::put(cells.row(y), x, !self.invert);
        }
        self.next += cells.height() as u64;
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row;
        Ok(true)
    }
}
