//! Rectangles in the input's coordinates, and the limits on a board's size.

use crate::keyword::keyword_enum;
use crate::units::grouped;

/// The widest board. A row of it is 256 MiB of bits.
pub const MAX_WIDTH: usize = 1 << 31;

/// The tallest board.
pub const MAX_HEIGHT: u64 = 1 << 48;

/// Gives the width as a `usize`, or says which limit the size exceeds.
pub fn check_size(width: u128, height: u128) -> Result<usize, String> {
    let limit = if width > MAX_WIDTH as u128 {
        format!("{} columns", grouped(MAX_WIDTH))
    } else if height > MAX_HEIGHT.into() {
        format!("{} rows", grouped(MAX_HEIGHT))
    } else if width * height > i64::MAX as u128 {
        "2^63 cells".to_owned()
    } else {
        return Ok(width as usize);
    };
    Err(format!("a board of {} × {} is past the limit of {limit}", grouped(width), grouped(height)))
}

keyword_enum! {
    /// The two kinds of input.
    Kind, "kind of input" {
        /// A grid of cells, with row 0 at the top.
        Board = "board",
        /// A list of the set cells' coordinates.
        Points = "points",
    }
}

/// A rectangle of cells. Points may span all of `i64`, so a side may be 2^64 cells long.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Extent {
    /// The least x.
    pub x: i64,
    /// The least y.
    pub y: i64,
    /// How many columns.
    pub width: u128,
    /// How many rows.
    pub height: u128,
}

impl Extent {
    /// The rectangle whose least corner is (`x`, `y`).
    pub fn new(x: i64, y: i64, width: u64, height: u64) -> Self {
        Self { x, y, width: width.into(), height: height.into() }
    }

    pub(crate) fn cells(&self) -> u128 {
        self.width.saturating_mul(self.height)
    }
}
