//! How an input is to be read.

use super::rule::{Nodata, SetRule};
use crate::grid::Kind;

/// How to read an input. The default suits a mask whose set cells are not 0.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    pub(crate) set: Option<SetRule>,
    pub(crate) invert: bool,
    pub(crate) nodata: Nodata,
    pub(crate) kind: Option<Kind>,
    pub(crate) prefer_points: bool,
    pub(crate) size: Option<(u64, u64)>,
}

impl ReadOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Says which cells are set. Naming a rule, even the default one, silences the note about
    /// an input with several nonzero values.
    #[must_use]
    pub fn set(self, rule: SetRule) -> Self {
        Self { set: Some(rule), ..self }
    }

    /// Swaps set and empty. NaN, nodata and transparent pixels stay empty.
    #[must_use]
    pub fn invert(self, invert: bool) -> Self {
        Self { invert, ..self }
    }

    /// Says which cells have no data.
    #[must_use]
    pub fn nodata(self, nodata: Nodata) -> Self {
        Self { nodata, ..self }
    }

    /// Reads the input as this kind, or fails if it cannot be one.
    #[must_use]
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Reads a table of two columns as points, unless [`Self::kind`] says otherwise. Without
    /// this it is a board, and an error if it holds more than 0 and 1.
    #[must_use]
    pub fn prefer_points(self, prefer_points: bool) -> Self {
        Self { prefer_points, ..self }
    }

    /// Lays points on a board of this size from (0, 0), in place of their bounding box.
    #[must_use]
    pub fn size(self, width: u64, height: u64) -> Self {
        Self { size: Some((width, height)), ..self }
    }
}
