//! Whether the options make a text a board or points.

use super::canvas::Canvas;
use crate::error::Result;
use crate::grid::{Kind, Points};
use crate::input::{Contents, Reading};
use crate::message::{flag_with, message};

/// Whether two columns of numbers are to be read as points.
pub fn wants_points(reading: &Reading) -> bool {
    reading.options.kind.map_or(reading.options.prefer_points, |kind| kind == Kind::Points)
}

/// An empty list of points is ordinary. An empty board is more likely a failed export.
pub fn empty_text(reading: &Reading) -> Result<Contents<'static>> {
    if reading.options.kind.is_none() && !wants_points(reading) {
        return Err(
            reading.fault(message!["is empty"; "if that is meant, use ", flag_with("as", "board")])
        );
    }
    reading.note("is empty");
    no_cells(reading)
}

/// What `[]` holds.
pub fn no_cells(reading: &Reading) -> Result<Contents<'static>> {
    if wants_points(reading) {
        return Ok(Contents::Points(Points::default()));
    }
    Canvas::of_marks(reading).finish(0).map(Contents::Raster)
}

/// Fails if `--as` names another kind than the one that this form, `what`, always is.
pub fn require(reading: &Reading, kind: Kind, what: &str) -> Result<()> {
    match reading.options.kind {
        Some(asked) if asked != kind => {
            let flag = if asked == Kind::Points {
                reading.options.points_flag()
            } else {
                flag_with("as", "board")
            };
            Err(reading.fault(message!["is ", what; "leave out ", flag]))
        }
        _ => Ok(()),
    }
}
