//! Rectangles in the input's coordinates, and the limits on a board's size.

use std::fmt;
use std::ops::Range;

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

    /// The x and the y that it covers.
    pub(crate) fn spans(&self) -> [Range<i128>; 2] {
        [(self.x, self.width), (self.y, self.height)]
            .map(|(start, length)| start.into()..i128::from(start).saturating_add_unsigned(length))
    }

    /// The part of these spans that `i64` can reach.
    pub(crate) fn from_spans(spans: [Range<i128>; 2]) -> Self {
        let [(x, width), (y, height)] = spans.map(|span| {
            let start = span.start.clamp(i64::MIN.into(), i64::MAX.into());
            (start as i64, (span.end.min(1 << 63) - start).max(0) as u128)
        });
        Self { x, y, width, height }
    }

    /// Without the part past `i64::MAX`.
    pub(crate) fn reachable(&self) -> Self {
        Self::from_spans(self.spans())
    }

    /// With `cells` more on every side.
    pub(crate) fn grown(&self, cells: usize) -> Self {
        Self::from_spans(
            self.spans()
                .map(|span| span.start - cells as i128..span.end.saturating_add(cells as i128)),
        )
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let (own, other) = (self.spans(), other.spans());
        let overlap = |axis: usize| {
            own[axis].start.max(other[axis].start)..own[axis].end.min(other[axis].end)
        };
        Self::from_spans([overlap(0), overlap(1)])
    }

    /// A point's column and row, if it lies inside.
    #[inline]
    pub(crate) fn locate(&self, [x, y]: [i64; 2]) -> Option<[u64; 2]> {
        let (column, row) = (x.wrapping_sub(self.x) as u64, y.wrapping_sub(self.y) as u64);
        // A point before the start wraps round to past the end, which `i64` also bounds.
        (u128::from(column) < self.width && u128::from(row) < self.height).then_some([column, row])
    }

    pub(crate) fn cells(&self) -> u128 {
        self.width.saturating_mul(self.height)
    }
}

/// Its size, and where it starts unless that is (0, 0).
impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {}", grouped(self.width), grouped(self.height))?;
        if (self.x, self.y) != (0, 0) {
            write!(f, " from ({}, {})", self.x, self.y)?;
        }
        Ok(())
    }
}
