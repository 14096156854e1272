//! Rectangles in the input's coordinates, and the limits on a board's size.

use std::fmt;
use std::ops::Range;

use crate::keyword::keyword_enum;
use crate::options::OptionText;
use crate::units::grouped;

/// The maximum width of a board. One such row takes 256 MiB.
pub const MAX_WIDTH: usize = 1 << 31;

pub const MAX_HEIGHT: u64 = 1 << 48;

/// Returns the width as a `usize`, or a message that says which limit the size exceeds.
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
    ///
    /// ```
    /// # use bitsweep::{Input, Kind, Points};
    /// assert_eq!(Input::from(Points::from(vec![[3, 4]])).kind(), Kind::Points);
    /// ```
    Kind, "kind of input" {
        /// A grid of cells, with row 0 at the top.
        Board = "board",
        /// A list of the set cells' coordinates.
        Points = "points",
    }
}

/// A rectangle of cells. Points may span all of `i64`, so a side may be 2^64 cells long.
///
/// ```
/// # use bitsweep::{Board, Extent, Sweep};
/// let middle = Sweep::cells().region(Extent::new(1, 0, 2, 1));
/// assert_eq!(middle.grid::<u8>(Board::from_bytes(4, 1, &[0, 1, 0, 1])?)?.values(), [1, 0]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Extent {
    /// The minimum x.
    pub x: i64,
    /// The minimum y.
    pub y: i64,
    /// The number of columns.
    pub width: u128,
    /// The number of rows.
    pub height: u128,
}

impl Extent {
    /// Returns the rectangle that starts at (`x`, `y`).
    pub fn new(x: i64, y: i64, width: u64, height: u64) -> Self {
        Self { x, y, width: width.into(), height: height.into() }
    }

    /// Returns the ranges of x and y.
    pub(crate) fn spans(&self) -> [Range<i128>; 2] {
        [(self.x, self.width), (self.y, self.height)]
            .map(|(start, length)| start.into()..i128::from(start).saturating_add_unsigned(length))
    }

    /// Returns the rectangle with these ranges of x and y, clipped to the range of `i64`.
    pub(crate) fn from_ranges(spans: [Range<i128>; 2]) -> Self {
        let [(x, width), (y, height)] = spans.map(|range| {
            let start = range.start.clamp(i64::MIN.into(), i64::MAX.into());
            (start as i64, (range.end.min(1 << 63) - start).max(0) as u128)
        });
        Self { x, y, width, height }
    }

    /// Returns the rectangle clipped at `i64::MAX`.
    pub(crate) fn reachable(&self) -> Self {
        Self::from_ranges(self.spans())
    }

    /// Returns the rectangle extended by `cells` on every side.
    pub(crate) fn grown(&self, cells: usize) -> Self {
        let cells = cells as i128;
        Self::from_ranges(
            self.spans().map(|range| range.start - cells..range.end.saturating_add(cells)),
        )
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let (own, other) = (self.spans(), other.spans());
        let overlap = |axis: usize| {
            own[axis].start.max(other[axis].start)..own[axis].end.min(other[axis].end)
        };
        Self::from_ranges([overlap(0), overlap(1)])
    }

    /// Returns a point's column and row, or `None` if it lies outside.
    #[inline]
    pub(crate) fn locate(&self, [x, y]: [i64; 2]) -> Option<[u64; 2]> {
        let (column, row) = (x.wrapping_sub(self.x) as u64, y.wrapping_sub(self.y) as u64);
        // A point before the start wraps around to past the end, since the end is within `i64`.
        (u128::from(column) < self.width && u128::from(row) < self.height).then_some([column, row])
    }

    pub(crate) fn cells(&self) -> u128 {
        self.width.saturating_mul(self.height)
    }
}

impl OptionText for Extent {
    fn from_text(text: &str) -> Result<Self, &'static str> {
        let parse = || {
            let [x, y, width, height] = Vec::from_iter(text.split(',').map(str::trim))[..] else {
                return None;
            };
            let (width, height) = (width.parse().ok()?, height.parse().ok()?);
            Some(Self::new(x.parse().ok()?, y.parse().ok()?, width, height))
        };
        let region = parse().filter(|region| region.width > 0 && region.height > 0);
        region.ok_or("expected four whole numbers X,Y,W,H, with W and H at least 1")
    }

    fn to_text(&self) -> impl fmt::Display {
        format!("{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}

/// Shows the size, and the start if that is not (0, 0).
impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} × {}", grouped(self.width), grouped(self.height))?;
        if (self.x, self.y) != (0, 0) {
            write!(f, " from ({}, {})", self.x, self.y)?;
        }
        Ok(())
    }
}
