//! A board that arrives row by row.

use std::ops::Range;

use super::{Edge, GeoTags, RowsMut};
use crate::error::Result;

/// Gives a board's rows in order, top first.
pub trait RowSource: Send {
    /// Fills in the next rows of a board for each of the [`Raster`]'s rules, as many as the boards
    /// are tall. It overwrites every word; the bits past the width may be left arbitrary.
    ///
    /// `valid` is given only if the [`Raster`] has nodata, and only when the job needs it. It gets
    /// 1 for each cell that has data. A cell without data is never set.
    fn read_boards(&mut self, boards: &mut [RowsMut<'_>], valid: Option<RowsMut<'_>>)
    -> Result<()>;

    /// The same for the first board alone.
    fn read(&mut self, cells: RowsMut<'_>, valid: Option<RowsMut<'_>>) -> Result<()> {
        self.read_boards(&mut [cells], valid)
    }

    /// Makes `row` the next to be read, forwards or back, and says whether this source can do that.
    fn skip_to(&mut self, _row: u64) -> Result<bool> {
        Ok(false)
    }

    /// Says that only these columns will be looked at from now on. Reads still get whole rows,
    /// but may leave the other words as they are.
    fn select_columns(&mut self, _columns: Range<usize>) {}

    /// Treats NaN as no data from now on, not as an empty cell. Returns whether the source can
    /// hold NaN, in which case it fills `valid`. A source that wraps another must forward this.
    fn leave_out_nan(&mut self) -> bool {
        false
    }

    /// The set cells of some rows as points, counted from column `left` of the first. Only a source
    /// that is such a list gives one, and none of its points lies outside a band and its halo.
    fn list(&self, _left: i64, _rows: Range<i64>) -> Option<Vec<[u32; 2]>> {
        None
    }

    /// Called after the board's last row, to check what follows it and to add closing notes.
    /// A run that needs only the upper rows never calls it.
    fn finish(&mut self) -> Result<()> {
        Ok(())
    }
}

/// A board of known size, not yet read.
pub struct Raster<'a> {
    pub width: usize,
    pub height: u64,
    pub has_nodata: bool,
    /// Whether the file declares 0 as nodata, which may just as well be the empty cells of a mask.
    pub declares_zero: bool,
    pub geo: Option<GeoTags>,
    /// The text of each `--set` rule that was named. Each makes a board, and none makes one too.
    pub rules: Vec<String>,
    pub rows: Box<dyn RowSource + 'a>,
}

/// What the header of Golly's RLE says about how a board evolves.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RleHeader {
    /// As it is written, such as `B3/S23`, but without the grid that may follow a colon.
    pub rule: Option<String>,
    /// If the grid is bounded: `Wrap` for a torus, and `Zero` for a plane.
    pub edge: Option<Edge>,
    /// On a plane without bounds, Golly's coordinates of the first cell.
    pub position: [i64; 2],
}

impl<'a> Raster<'a> {
    /// Makes NaN no data even outside a map, as it is to a share.
    pub fn leave_out_nan(&mut self) {
        self.has_nodata |= self.rows.leave_out_nan();
    }

    /// With data in every cell, and no place on the Earth.
    pub fn plain(width: usize, height: u64, rows: impl RowSource + 'a) -> Self {
        Self {
            width,
            height,
            has_nodata: false,
            declares_zero: false,
            geo: None,
            rules: Vec::new(),
            rows: Box::new(rows),
        }
    }
}
