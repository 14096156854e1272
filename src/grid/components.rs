//! What a connected component is made of, and how it is reported.

use crate::keyword::keyword_enum;

keyword_enum! {
    /// When two cells touch.
    ///
    /// ```
    /// use bitsweep::{Board, Connectivity, Sweep};
    ///
    /// let diagonal = Board::from_rows(&[[true, false], [false, true]])?;
    /// let count = |connectivity| Sweep::components().connectivity(connectivity).run(&diagonal, []);
    /// assert_eq!(count(Connectivity::Eight)?.components, Some(1));
    /// assert_eq!(count(Connectivity::Four)?.components, Some(2));
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    #[derive(Default)]
    Connectivity, "connectivity" {
        /// By a side or a corner.
        #[default]
        Eight = "8",
        /// By a side.
        Four = "4",
    }
}

impl Connectivity {
    /// Returns the connectivity of the empty cells. With the same one for both, a diagonal line of
    /// set cells and one of empty cells could cross.
    pub(crate) fn other(self) -> Self {
        if self == Self::Eight { Self::Four } else { Self::Eight }
    }
}

keyword_enum! {
    /// What a grid of components holds in each cell of a component. Other cells hold 0.
    ///
    /// ```
    /// use bitsweep::{Board, ComponentValue, Sweep};
    ///
    /// let board = Board::from_rows(&[[true, true, false, true]])?;
    /// let grid = |value| Sweep::components().value(value).grid::<u32>(&board);
    /// assert_eq!(grid(ComponentValue::Label)?.values(), [1, 1, 0, 2]);
    /// assert_eq!(grid(ComponentValue::Size)?.values(), [2, 2, 0, 1]);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    #[derive(Default)]
    ComponentValue, "value" {
        /// Its number, from 1, in the order of the components' first cells, row by row.
        #[default]
        Label = "label",
        /// Its number of cells.
        Size = "size",
    }
}

/// Which cells form the components.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Foreground {
    Set,
    /// The cells that are not set, with or without data.
    Unset,
    /// The cells that have data, and no set cell in their 3×3.
    Blank,
}

/// One connected component, as [`Output::components`](crate::Output::components) lists it.
///
/// ```
/// use bitsweep::{Board, Output, Sweep};
///
/// let board = Board::from_rows(&[[false, true, false, true], [true, true, false, false]])?;
/// let mut list = Vec::new();
/// Sweep::components().run(&board, [Output::components(|some| list.extend_from_slice(some))])?;
/// assert_eq!((list[0].label, list[0].cells), (1, 3));
/// assert_eq!((list[0].min, list[0].max), ([0, 0], [1, 1]));
/// assert_eq!(list[1].min, [3, 0]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq)]
#[non_exhaustive]
pub struct Component {
    /// Its number, from 1.
    pub label: u64,
    /// How many cells it has.
    pub cells: u64,
    /// The least x and y of its cells, in the input's cells.
    pub min: [i64; 2],
    /// The greatest x and y of its cells.
    pub max: [i64; 2],
    /// On a map: its area on the ground, in square metres.
    pub area: Option<f64>,
}
