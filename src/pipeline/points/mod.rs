//! Points as a source. They become a board like any other, unless they are so thinly spread that
//! only the cells beside them are worth a look.

pub mod scattered;
mod sorted;

use std::borrow::Cow;

use self::sorted::SortedPoints;
use super::bounds::Demand;
use super::input::{Cells, Input};
use super::job::Job;
use crate::engine::{Plan, Stage};
use crate::error::{Error, Result};
use crate::grid::{BitRows, Board, Extent, Points, check_size};
use crate::message::{flag_with, message};
use crate::notes::Notes;
use crate::output::Quantity;
use crate::units::grouped;

/// Points, and how they are to be taken.
pub struct PointList {
    pub points: Points,
    /// Whether they are the empty cells.
    pub invert: bool,
    /// Whether the user gave their board a size.
    pub has_size: bool,
}

impl PointList {
    /// Whether they lie on an endless empty plane, since nothing gives their box a meaning.
    pub fn is_endless(&self, job: &Job) -> bool {
        !self.invert && !self.has_size && !job.needs_board()
    }

    /// The cells that the region's results depend on. It fails if those are too many to visit.
    pub fn frame(
        &self,
        input: &Input<'_>,
        job: &Job,
        region: Option<Extent>,
        demand: Demand,
    ) -> Result<Extent> {
        let whole = input.extent();
        let frame = match region {
            Some(area) if self.is_endless(job) => area.grown(job.reach()),
            Some(area) if !job.edge().wraps_columns() => {
                area.grown(job.reach()).intersection(&whole)
            }
            _ => whole,
        };
        if demand == Demand::Totals && job.quantity == Quantity::Corners && !self.invert {
            return Ok(frame);
        }
        // A box that the user named is wanted. One that a stray point stretched is not.
        let is_stretched = region.is_none() && !self.has_size && self.is_sparse(whole, demand);
        if is_stretched || check_size(frame.width, frame.height).is_err() {
            let (name, count) = (&input.name, grouped(self.points.len()));
            return Err(Error::options(message![
                format!("{name}: a dense grid of {frame} is too large for {count} points");
                "choose a part of it with ", flag_with("region", "X,Y,W,H")
            ]));
        }
        Ok(frame)
    }

    /// Whether a box would take many seconds that its points do not account for. Its sides have
    /// limits of their own, since a row or a tile has a cost however thin it is.
    fn is_sparse(&self, area: Extent, demand: Demand) -> bool {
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
    fn is_compact(&self, Extent { width, height, .. }: Extent) -> bool {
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

    /// The frame as a board. If it `lists` them, an engine gets the points beside the bits.
    pub fn into_board(
        self,
        frame: Extent,
        lists: bool,
        name: &str,
        notes: &Notes,
    ) -> Result<Cells<'static>> {
        let invert = self.invert;
        if invert || lists || !self.is_compact(frame) {
            let raster = self.sorted(frame, name, notes).raster(invert, lists && !invert);
            return Ok(Cells::Raster(raster));
        }
        // This way needs no sorting.
        let (board, repeats) = Board::from_points(&self.points, frame)?;
        note_repeats(repeats, name, notes);
        Ok(Cells::Board(Cow::Owned(board)))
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
