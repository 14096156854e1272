//! Points as a source. They become a board like any other, unless they are so thinly spread that
//! only the cells beside them are worth a look.

pub mod scattered;
mod sorted;

use self::sorted::SortedPoints;
use crate::engine::{Plan, Stage};
use crate::error::Result;
use crate::grid::{BitRows, Board, Extent, Points};
use crate::message::{flag_with, message};
use crate::notes::Notes;
use crate::units::grouped;

/// Points, and how they are to be taken.
pub struct PointList {
    pub points: Points,
    /// Whether they are the empty cells.
    pub invert: bool,
    /// Whether the user gave their board a size.
    pub has_size: bool,
}

/// How much a run's outputs make of empty cells, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Demand {
    /// Only their sums.
    Totals,
    /// A value for each.
    Grid,
    /// A file for each few.
    Tiles,
}

impl PointList {
    /// Whether a box would take many seconds that its points do not account for. Its sides have
    /// limits of their own, since a row or a tile has a cost however thin it is.
    pub fn is_sparse(&self, area: Extent, demand: Demand) -> bool {
        let count = self.points.len() as u128;
        let [cells, columns, rows]: [u128; 3] = match demand {
            Demand::Totals => [1 << 38, 1 << 28, 1 << 26],
            Demand::Grid => [1 << 32, 1 << 28, 1 << 26],
            Demand::Tiles => [1 << 32, 1 << 20, 1 << 20],
        };
        area.cells() > cells.max(4096 * count)
            || area.width > columns.max(count)
            || area.height > rows.max(64 * count)
    }

    /// Whether a bitmap of the frame takes no more memory than the points do.
    pub fn is_compact(&self, Extent { width, height, .. }: Extent) -> bool {
        width.max(height) < 1 << 31
            && BitRows::bytes(width as usize, height as usize, 1)
                <= 16 * self.points.len() as u64 + (1 << 17)
    }

    /// Whether [`scattered`] serves, and is the quicker way.
    pub fn is_scattered(&self, frame: Extent, plan: &Plan, demand: Demand) -> bool {
        plan.stages == [Stage::Corners]
            && demand == Demand::Totals
            && !self.invert
            && !self.is_compact(frame)
    }

    /// Those within the frame, row by row and without repeats.
    pub fn sorted(self, frame: Extent, name: &str, notes: &Notes) -> SortedPoints {
        let (sorted, repeats) = SortedPoints::new(self.points, frame);
        note_repeats(repeats, name, notes);
        sorted
    }

    /// The frame as a bitmap, which needs no sorting.
    pub fn board(self, frame: Extent, name: &str, notes: &Notes) -> Result<Board> {
        let (board, repeats) = Board::from_points(&self.points, frame)?;
        note_repeats(repeats, name, notes);
        Ok(board)
    }
}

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
