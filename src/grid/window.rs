//! The neighbourhood that `count` looks at.

use super::{Footprint, ValueType};
use crate::error::{Error, Result};
use crate::keyword::keyword_enum;

keyword_enum! {
    /// The shape of a window of radius R.
    ///
    /// ```
    /// use bitsweep::{Shape, Window};
    ///
    /// let window = Window::new(3)?.include_center(true);
    /// let shapes = [Shape::Box, Shape::Disc, Shape::Diamond];
    /// assert_eq!(shapes.map(|shape| window.shape(shape).cells()), [49, 29, 25]);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    #[derive(Default)]
    Shape, "shape" {
        /// max(|dx|, |dy|) ≤ R.
        #[default]
        Box = "box",
        /// dx² + dy² ≤ R².
        Disc = "disc",
        /// |dx| + |dy| ≤ R.
        Diamond = "diamond",
    }
}

keyword_enum! {
    /// What lies beyond the board, shown for a row `abcd`. The names are those of `scipy.ndimage`.
    ///
    /// ```
    /// use bitsweep::{Board, Edge, Sweep, Window};
    ///
    /// let board = Board::from_rows(&[[true, false, false, false]])?;
    /// let counts = Sweep::count(Window::default().edge(Edge::WrapX)).grid::<u8>(&board)?;
    /// assert_eq!(counts.values(), [0, 1, 0, 1]);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    #[derive(Default)]
    Edge, "edge rule" {
        /// Empty cells.
        #[default]
        Zero = "zero",
        /// `aaa|abcd|ddd`
        Nearest = "nearest",
        /// `cba|abcd|dcb`
        Reflect = "reflect",
        /// `dcb|abcd|cba`
        Mirror = "mirror",
        /// `bcd|abcd|abc`
        Wrap = "wrap",
        /// Wraps left and right, and is empty above and below.
        WrapX = "wrap-x",
    }
}

impl Edge {
    /// Whether the rows above and below the board are empty.
    pub(crate) fn ends_rows(self) -> bool {
        matches!(self, Self::Zero | Self::WrapX)
    }

    /// Whether the left and the right side meet.
    pub(crate) fn wraps_columns(self) -> bool {
        matches!(self, Self::Wrap | Self::WrapX)
    }

    /// Returns the column that supplies cell `x` on a board `width` wide, or `None` if it is empty.
    pub(crate) fn column(self, x: i64, width: i64) -> Option<i64> {
        match self {
            _ if (0..width).contains(&x) => Some(x),
            _ if width == 0 => None,
            Self::Zero => None,
            Self::Nearest => Some(x.clamp(0, width - 1)),
            Self::Reflect => {
                let phase = x.rem_euclid(2 * width);
                Some(phase.min(2 * width - 1 - phase))
            }
            Self::Mirror => {
                let period = (2 * width - 2).max(1);
                let phase = x.rem_euclid(period);
                Some(phase.min(period - phase))
            }
            Self::Wrap | Self::WrapX => Some(x.rem_euclid(width)),
        }
    }

    /// Returns the row that supplies row `y` on a board `height` tall, or `None` if it is empty.
    pub(crate) fn row(self, y: i64, height: i64) -> Option<i64> {
        match self {
            Self::WrapX => Self::Zero.column(y, height),
            _ => self.column(y, height),
        }
    }
}

/// Which cells are counted around each cell. The default is its 8 neighbours, with empty cells
/// beyond the edge.
///
/// ```
/// use bitsweep::{Edge, Shape, ValueType, Window};
///
/// let window = Window::new(50)?.shape(Shape::Disc).edge(Edge::Reflect);
/// assert_eq!(window.cells(), 7844);
/// assert_eq!(window.value_type(), ValueType::U16);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Window {
    pub(crate) radius: usize,
    pub(crate) shape: Shape,
    pub(crate) edge: Edge,
    /// Whether the caller chose the edge. Otherwise a filter takes that of a pattern in RLE.
    pub(crate) has_edge: bool,
    pub(crate) include_center: bool,
    pub(crate) fraction: bool,
    pub(crate) percent: bool,
    pub(crate) only_set: bool,
}

/// The form in which a window's count is returned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Measure {
    Count,
    Fraction,
    Percent,
}

impl Measure {
    /// Returns the type of its results, for a window of the given number of cells.
    pub fn value_type(self, cells: u32) -> ValueType {
        match self {
            Self::Count => ValueType::for_counts(cells),
            Self::Fraction => ValueType::F32,
            Self::Percent => ValueType::U8,
        }
    }
}

impl Default for Window {
    fn default() -> Self {
        Self {
            radius: 1,
            shape: Shape::Box,
            edge: Edge::Zero,
            has_edge: false,
            include_center: false,
            fraction: false,
            percent: false,
            only_set: false,
        }
    }
}

impl Window {
    pub(crate) const MAX_RADIUS: u32 = 1000;

    /// A box that reaches `radius` cells to each side.
    ///
    /// # Errors
    /// If the radius is above 1000.
    pub fn new(radius: u32) -> Result<Self> {
        if radius > Self::MAX_RADIUS {
            let max = Self::MAX_RADIUS;
            return Err(Error::options(format_args!(
                "the radius must be 0 to {max}, not {radius}"
            )));
        }
        Ok(Self { radius: radius as usize, ..Self::default() })
    }

    /// Sets the shape.
    #[must_use]
    pub fn shape(self, shape: Shape) -> Self {
        Self { shape, ..self }
    }

    /// Sets what lies beyond the board.
    #[must_use]
    pub fn edge(self, edge: Edge) -> Self {
        Self { edge, has_edge: true, ..self }
    }

    /// Counts the cell itself too.
    #[must_use]
    pub fn include_center(self, include_center: bool) -> Self {
        Self { include_center, ..self }
    }

    /// Returns set cells over valid cells, as `f32`, in place of a count. Cells without data, and
    /// the empty ones beyond the edge, are not valid. A window with no valid cell gives NaN.
    #[must_use]
    pub fn fraction(self, fraction: bool) -> Self {
        Self { fraction, percent: self.percent && !fraction, ..self }
    }

    /// Returns the fraction as a `u8` from 0 to 100, with halves rounded up. 255 takes NaN's place.
    #[must_use]
    pub fn percent(self, percent: bool) -> Self {
        Self { percent, fraction: self.fraction && !percent, ..self }
    }

    /// Returns results for set cells alone. Every other cell has no data in them.
    #[must_use]
    pub fn only_set(self, only_set: bool) -> Self {
        Self { only_set, ..self }
    }

    /// Returns how many cells it counts, which is the largest count.
    pub fn cells(&self) -> u32 {
        self.footprint().cells()
    }

    /// Returns the type of its results: the smallest that holds every count, or `f32` for fractions.
    pub fn value_type(&self) -> ValueType {
        self.measure().value_type(self.cells())
    }

    pub(crate) fn footprint(&self) -> Footprint {
        Footprint::new(self.shape, self.radius, self.include_center)
    }

    pub(crate) fn measure(&self) -> Measure {
        match (self.fraction, self.percent) {
            (true, _) => Measure::Fraction,
            (_, true) => Measure::Percent,
            _ => Measure::Count,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_extend_a_row_as_scipy_does() {
        let extend = |edge: Edge, row: &str| -> String {
            let cell = |x| {
                edge.column(x, row.len() as i64).map_or('.', |x| row.as_bytes()[x as usize].into())
            };
            (-7..row.len() as i64 + 7).map(cell).collect()
        };
        assert_eq!(extend(Edge::Zero, "abc"), ".......abc.......");
        assert_eq!(extend(Edge::Nearest, "abc"), "aaaaaaaabcccccccc");
        assert_eq!(extend(Edge::Reflect, "abc"), "aabccbaabccbaabcc");
        assert_eq!(extend(Edge::Mirror, "abc"), "bcbabcbabcbabcbab");
        assert_eq!(extend(Edge::Wrap, "abc"), "cabcabcabcabcabca");
        assert_eq!(extend(Edge::Mirror, "a"), "a".repeat(15));
    }
}
