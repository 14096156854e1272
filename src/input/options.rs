//! How an input is to be read.

use super::cell_size::CellSize;
use super::number::Number;
use super::rule::Predicate;
use super::{Nodata, SetRule};
use crate::error::{Error, Result};
use crate::grid::Kind;
use crate::message::{Message, flag, flag_with};

/// How to read an input. The default suits a mask whose set cells are not 0.
#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    pub(crate) sets: Vec<SetRule>,
    pub(crate) invert: bool,
    pub(crate) nodata: Nodata,
    pub(crate) kind: Option<Kind>,
    pub(crate) prefer_points: bool,
    pub(crate) size: Option<(u64, u64)>,
    /// From 0.
    pub(crate) band: Option<usize>,
    pub(crate) cell: Option<CellSize>,
    pub(crate) columns: Option<[String; 2]>,
    pub(crate) value_column: Option<String>,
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
        self.sets([rule])
    }

    /// Makes a board for each rule, all from one reading of the input. They take the place of any
    /// earlier rules.
    #[must_use]
    pub fn sets(self, rules: impl IntoIterator<Item = SetRule>) -> Self {
        Self { sets: rules.into_iter().collect(), ..self }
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

    /// Reads this band of an image, page of a TIFF or leading index of an array, from 1.
    ///
    /// # Errors
    /// If it is 0.
    pub fn band(self, number: usize) -> Result<Self> {
        let band = number.checked_sub(1).ok_or_else(|| Error::options("bands count from 1"))?;
        Ok(Self { band: Some(band), ..self })
    }

    /// Reads points that may have decimals. Each falls in cell ⌊x / size⌋, ⌊y / size⌋, worked out
    /// in decimal, so that 0.3 / 0.1 is 3.
    ///
    /// # Errors
    /// Unless the size is positive and finite.
    pub fn cell(self, size: f64) -> Result<Self> {
        let cell = CellSize::new(size).ok_or_else(|| {
            Error::options(format_args!("a cell's size must be a positive number, not {size}"))
        })?;
        Ok(Self { cell: Some(cell), ..self })
    }

    /// Reads points from these two columns or keys, each given by name or by number from 1.
    #[must_use]
    pub fn columns(self, x: &str, y: &str) -> Self {
        Self { columns: Some([x, y].map(|name| name.trim().to_owned())), ..self }
    }

    /// Reads a table of cells: a row is a point only if its value in this column is
    /// [set](Self::set). It goes with [`Self::columns`].
    #[must_use]
    pub fn value_column(self, name: &str) -> Self {
        Self { value_column: Some(name.trim().to_owned()), ..self }
    }

    /// Whether a row with this in the value column is a point. Inversion comes later, on a board.
    pub(super) fn keeps_row(&self, value: Number) -> bool {
        let rule = self.sets.first().map_or(&Predicate::Nonzero, |rule| &rule.0);
        rule.matches(value, 1.0) && !self.nodata.contains(value)
    }

    pub(crate) fn rule_names(&self) -> Vec<String> {
        self.sets.iter().map(SetRule::to_string).collect()
    }

    /// The flag that asks for points, for messages about an input that has none.
    pub(crate) fn points_flag(&self) -> Message {
        match (self.cell, &self.columns) {
            (Some(_), _) => flag("cell"),
            (None, Some(_)) => flag("columns"),
            (None, None) => flag_with("as", "points"),
        }
    }
}
