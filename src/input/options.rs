//! The options for reading an input.

use std::fmt;
use std::num::NonZero;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::cells::{CellSize, Number, Predicate};
use super::{Nodata, SetRule};
use crate::error::{Error, Result};
use crate::grid::Kind;
use crate::message::{Message, flag, flag_with};
use crate::options;

/// How to read an input. The default suits a mask whose set cells are not 0.
///
/// ```
/// use bitsweep::{Input, ReadOptions};
///
/// let classes = "41 42 11\n43 41 11\n";
/// let forest = ReadOptions::new().set("41-43".parse()?).nodata("11".parse()?);
/// let input = Input::from_reader(classes.as_bytes(), "land cover", &forest)?;
/// assert_eq!(bitsweep::count(input)?.values(), [3, 3, 255, 3, 3, 255]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[cfg_attr(feature = "cli", command(next_help_heading = "Input", about = None, long_about = None))]
#[serde(default)]
pub struct ReadOptions {
    /// Which cells are set: nonzero (the default), light, dark, values such as 41-43,90, '>=1,<100' or '#00ff00'
    #[cfg_attr(
        feature = "cli",
        arg(long = "set", value_name = "RULE", allow_hyphen_values = true)
    )]
    #[serde(rename = "set")]
    pub(crate) sets: Vec<SetRule>,
    /// Swap set and empty
    #[cfg_attr(feature = "cli", arg(long))]
    pub(crate) invert: bool,
    /// Read a table of two columns as a board or as points
    #[cfg_attr(feature = "cli", arg(long = "as", value_name = "KIND"))]
    #[serde(rename = "as")]
    pub(crate) kind: Option<Kind>,
    /// Lay points on this board from (0, 0), in place of their bounding box
    #[cfg_attr(feature = "cli", arg(long, value_name = "WxH"))]
    #[cfg_attr(feature = "cli", arg(value_parser = <(u64, u64) as options::OptionText>::from_text))]
    #[serde(with = "options::as_text")]
    pub(crate) size: Option<(u64, u64)>,
    /// The values of cells with no data, such as 11,255, or what the file declares
    #[cfg_attr(feature = "cli", arg(long, value_name = "VALUES|none", default_value_t))]
    #[cfg_attr(feature = "cli", arg(allow_hyphen_values = true))]
    pub(crate) nodata: Nodata,
    /// The band, page or leading index to read, from 1
    #[cfg_attr(feature = "cli", arg(long, value_name = "N", value_parser = parse_band))]
    pub(crate) band: Option<NonZero<usize>>,
    /// Put points with decimals into cells of this size
    #[cfg_attr(feature = "cli", arg(long, value_name = "SIZE", allow_negative_numbers = true))]
    pub(crate) cell: Option<CellSize>,
    /// The points' columns, by name or by number from 1; with a third, a row is a point if that is set
    #[cfg_attr(feature = "cli", arg(long, value_name = "X,Y[,VALUE]"))]
    pub(crate) columns: Option<ColumnNames>,
    /// The operation decides this, so it has no flag.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub(crate) prefer_points: bool,
    /// Whether points stay as they were listed, even if `cell` is given.
    #[cfg_attr(feature = "cli", arg(skip))]
    #[serde(skip)]
    pub(crate) keeps_order: bool,
}

/// The columns or keys of x, y and optionally a value, each by name or by number from 1.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ColumnNames(Vec<String>);

impl FromStr for ColumnNames {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let names = Vec::from_iter(text.split(',').map(|name| name.trim().to_owned()));
        let is_distinct =
            |index: usize| !names[index].is_empty() && !names[..index].contains(&names[index]);
        match names.len() {
            count @ (2 | 3) if (0..count).all(is_distinct) => Ok(Self(names)),
            _ => Err("expected two or three different columns, such as lon,lat or 1,2,3"),
        }
    }
}

impl fmt::Display for ColumnNames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(","))
    }
}

options::serde_as_text!(ColumnNames);

fn parse_band(text: &str) -> Result<NonZero<usize>, &'static str> {
    text.parse().map_err(|_| "bands count from 1")
}

impl ReadOptions {
    /// Returns the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Chooses which cells are set. Any rule, even the default one, silences the note about an
    /// input with several nonzero values.
    #[must_use]
    pub fn set(self, rule: SetRule) -> Self {
        self.sets([rule])
    }

    /// Makes one board for each rule, in one pass over the input. Replaces any earlier rules.
    #[must_use]
    pub fn sets(self, rules: impl IntoIterator<Item = SetRule>) -> Self {
        Self { sets: rules.into_iter().collect(), ..self }
    }

    /// Swaps set and empty. NaN, nodata and transparent pixels stay empty.
    #[must_use]
    pub fn invert(self, invert: bool) -> Self {
        Self { invert, ..self }
    }

    /// Chooses which cells have no data.
    #[must_use]
    pub fn nodata(self, nodata: Nodata) -> Self {
        Self { nodata, ..self }
    }

    /// Reads the input as this kind, or fails if it cannot be one.
    #[must_use]
    pub fn kind(self, kind: Kind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    /// Reads a table of two columns as points, if [`Self::kind`] is not given. By default it is a
    /// board, or an error if it holds more than 0 and 1.
    #[must_use]
    pub fn prefer_points(self, prefer_points: bool) -> Self {
        Self { prefer_points, ..self }
    }

    /// Places points on a board of this size from (0, 0), instead of their bounding box.
    #[must_use]
    pub fn size(self, width: u64, height: u64) -> Self {
        Self { size: Some((width, height)), ..self }
    }

    /// Reads this raster band, page of a TIFF or leading index of an array, from 1.
    ///
    /// # Errors
    /// If it is 0.
    pub fn band(self, number: usize) -> Result<Self> {
        let band = NonZero::new(number).ok_or_else(|| Error::options("bands count from 1"))?;
        Ok(Self { band: Some(band), ..self })
    }

    /// Reads points that may have decimals. Each falls in cell ⌊x / size⌋, ⌊y / size⌋, computed in
    /// decimal, so that 0.3 / 0.1 is 3. A sweep of counts then counts each point in a cell, unless
    /// it is [`distinct`](crate::Sweep::distinct).
    ///
    /// # Errors
    /// If the size is not positive and finite.
    pub fn cell(self, size: f64) -> Result<Self> {
        Ok(Self { cell: Some(size.to_string().parse()?), ..self })
    }

    /// Reads points from these two columns or keys, each given by name or by number from 1.
    #[must_use]
    pub fn columns(self, x: &str, y: &str) -> Self {
        let names = vec![x.trim().to_owned(), y.trim().to_owned()];
        Self { columns: Some(ColumnNames(names)), ..self }
    }

    /// Like [`Self::columns`], but a row is a point only if its `value` is [set](Self::set).
    #[must_use]
    pub fn cell_table(self, x: &str, y: &str, value: &str) -> Self {
        let names = [x, y, value].map(|name| name.trim().to_owned());
        Self { columns: Some(ColumnNames(names.into())), ..self }
    }

    pub(super) fn axis_columns(&self) -> Option<&[String; 2]> {
        self.columns.as_ref()?.0.first_chunk()
    }

    pub(super) fn value_column(&self) -> Option<&String> {
        self.columns.as_ref()?.0.get(2)
    }

    /// Returns the requested band, counted from 0.
    pub(crate) fn band_index(&self) -> Option<usize> {
        self.band.map(|number| number.get() - 1)
    }

    pub(super) fn set_band_index(&mut self, index: usize) {
        self.band = NonZero::new(index + 1);
    }

    /// Whether a row with this value is a point. `invert` applies later, to the board.
    pub(super) fn keeps_row(&self, value: Number) -> bool {
        let rule = self.sets.first().map_or(&Predicate::Nonzero, |rule| &rule.0);
        rule.matches(value, 1.0) && !self.nodata.contains(value)
    }

    pub(crate) fn asks_for_points(&self) -> bool {
        self.kind == Some(Kind::Points) || self.cell.is_some() || self.columns.is_some()
    }

    pub(crate) fn rule_names(&self) -> Vec<String> {
        self.sets.iter().map(SetRule::to_string).collect()
    }

    /// The flag that requested points, for messages.
    pub(crate) fn points_flag(&self) -> Message {
        match (self.cell, &self.columns) {
            (Some(_), _) => flag("cell"),
            (None, Some(_)) => flag("columns"),
            (None, None) => flag_with("as", "points"),
        }
    }
}
