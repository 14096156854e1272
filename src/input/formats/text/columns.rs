//! Finds x and y among the names of columns or keys.

use super::value::quoted;
use crate::input::ReadOptions;
use crate::message::{Message, flag, message};

/// The indices of a point's fields within a row of `count` fields.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PointColumns {
    /// The columns of x and y.
    pub axes: [usize; 2],
    /// The column that says whether a row is a point.
    pub value: Option<usize>,
    pub count: usize,
}

impl PointColumns {
    pub const PAIR: Self = Self { axes: [0, 1], value: None, count: 2 };

    /// Returns 0 for the column of x, and 1 for the column of y.
    #[inline(always)]
    pub fn axis_at(&self, column: usize) -> Option<usize> {
        self.axes.iter().position(|&index| index == column)
    }

    /// Returns these columns with a column of row labels inserted on the left.
    pub fn after_labels(self) -> Self {
        let value = self.value.map(|index| index + 1);
        Self { axes: self.axes.map(|index| index + 1), value, count: self.count + 1 }
    }

    /// The error message for a row of `found` fields.
    pub fn wrong_count(&self, found: usize) -> String {
        format!("a point has {} values, but this one has {found}", self.count)
    }
}

/// How a column's name refers to an axis, in order of preference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// `x`
    Exact,
    /// `pos_x`, `X (px)`, `xcoord`
    Within,
    /// `col` and `row`
    Grid,
    /// `lon` and `lat`, or `easting` and `northing`
    Map,
}

/// The axes that a list of names identifies.
pub enum Axes {
    Both(PointColumns, Naming),
    /// An axis is missing or is named twice, as the message says.
    Invalid(String),
    Neither,
}

/// Returns the axis that a name refers to: 0 for x, and 1 for y.
fn axis_of(name: &[u8]) -> Option<(usize, Naming)> {
    let name = String::from_utf8_lossy(name).to_lowercase();
    let name = name.trim_matches(|c: char| c.is_whitespace() || "'\"()[]".contains(c));
    let letter_axis = |word: &str| ["x", "y"].iter().position(|&axis| axis == word);
    let map_axis = |word: &str| match word {
        "lon" | "long" | "lng" | "easting" => Some(0),
        "lat" | "northing" => Some(1),
        _ => ["longitude", "latitude"].iter().position(|suffix| word.ends_with(suffix)),
    };
    let stem = name.replace("coord", " ").replace("pos", " ");
    let letters = stem.split(|c: char| !c.is_alphanumeric()).filter_map(letter_axis);
    let map_words = name.split(|c: char| !c.is_alphabetic()).filter_map(map_axis);
    match (name, &Vec::from_iter(letters)[..], &Vec::from_iter(map_words)[..]) {
        ("col" | "column", ..) => Some((0, Naming::Grid)),
        ("row", ..) => Some((1, Naming::Grid)),
        ("x" | "y", &[axis], _) => Some((axis, Naming::Exact)),
        (_, &[axis], _) => Some((axis, Naming::Within)),
        (_, _, &[axis]) => Some((axis, Naming::Map)),
        _ => None,
    }
}

/// Finds x and y by the names that they usually have.
pub fn find_axes(names: &[&[u8]]) -> Axes {
    // Columns that are lettered A to Z, as in a spreadsheet, include X and Y too.
    let is_lettered = |four: &[&[u8]]| four.concat().eq_ignore_ascii_case(b"uvwx");
    if names.len() > 23 && names.windows(4).any(is_lettered) {
        return Axes::Neither;
    }
    let named: Vec<_> = names.iter().map(|name| axis_of(name)).collect();
    let columns_of = |axis: usize, naming: Naming| -> Vec<usize> {
        (0..names.len()).filter(|&index| named[index] == Some((axis, naming))).collect()
    };
    let count = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let mut missing = None;
    for naming in [Naming::Exact, Naming::Within, Naming::Grid, Naming::Map] {
        match (&columns_of(0, naming)[..], &columns_of(1, naming)[..], naming) {
            (&[x], &[y], _) => {
                return Axes::Both(PointColumns { axes: [x, y], value: None, count }, naming);
            }
            (&[a, b, ..], [_, ..], _) | ([_], &[a, b, ..], _) => {
                let (a, b) = (quoted(names[a]), quoted(names[b]));
                return Axes::Invalid(format!("both {a} and {b} could be the same coordinate"));
            }
            ([_], [], Naming::Exact) => missing = Some("names x but not y"),
            ([], [_], Naming::Exact) => missing = Some("names y but not x"),
            _ => {}
        }
    }
    missing.map_or(Axes::Neither, |cause| Axes::Invalid(cause.to_owned()))
}

/// Returns the columns that `--columns` requests, or `None` if one is not among `names`.
pub fn requested_columns(options: &ReadOptions, names: &[&[u8]]) -> Option<PointColumns> {
    let [x, y] = options.axis_columns()?;
    let index_of = |request: &String| match request.parse::<usize>() {
        Ok(number) => number.checked_sub(1).filter(|&index| index < names.len()),
        Err(_) => position_of(request.as_bytes(), names),
    };
    let axes = [index_of(x)?, index_of(y)?];
    let value = match options.value_column() {
        Some(name) => Some(index_of(name).filter(|index| !axes.contains(index))?),
        None => None,
    };
    (axes[0] != axes[1]).then_some(PointColumns { axes, value, count: names.len() })
}

/// Finds a name in any letter case.
pub fn position_of(name: &[u8], names: &[&[u8]]) -> Option<usize> {
    names.iter().position(|other| other.trim_ascii().eq_ignore_ascii_case(name))
}

/// The error message for when [`requested_columns`] finds none.
pub fn no_such_columns(options: &ReadOptions) -> Message {
    let [x, y] = options.axis_columns().cloned().unwrap_or_default();
    message![
        match options.value_column() {
            Some(value) => format!("it has no three columns {x:?}, {y:?} and {value:?}"),
            None => format!("it has no two columns {x:?} and {y:?}"),
        };
        flag("columns"), " takes names, or numbers from 1"
    ]
}

/// Whether a row's label marks it as the sum of the other rows.
#[inline]
pub fn is_total(label: &[u8]) -> bool {
    let label = label.trim_ascii();
    let label = label.strip_suffix(b":").unwrap_or(label);
    ["total", "totals", "grand total", "sum"]
        .iter()
        .any(|word| label.eq_ignore_ascii_case(word.as_bytes()))
}
