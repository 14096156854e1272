//! Finds x and y among the names of columns or keys.

use super::value::quoted;
use crate::input::ReadOptions;
use crate::message::{Message, flag, message};

pub const AXES: [&str; 2] = ["x", "y"];

/// Where a point's coordinates are in a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Columns {
    pub axes: [usize; 2],
    /// The one that says whether a row is a point.
    pub value: Option<usize>,
    pub count: usize,
}

impl Columns {
    pub const PAIR: Self = Self { axes: [0, 1], value: None, count: 2 };

    #[inline(always)]
    pub fn axis_at(&self, column: usize) -> Option<usize> {
        self.axes.iter().position(|&index| index == column)
    }

    /// The same columns after one more on the left.
    pub fn shifted(self) -> Self {
        let value = self.value.map(|index| index + 1);
        Self { axes: self.axes.map(|index| index + 1), value, count: self.count + 1 }
    }

    /// Why a row of `found` fields is no point.
    pub fn misfit(&self, found: usize) -> String {
        format!("a point has {} values, but this one has {found}", self.count)
    }
}

/// How plainly a name stands for an axis, the plainest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Naming {
    /// `x`
    Exact,
    /// `pos_x`, `X (px)`
    Within,
    /// `col` and `row`
    Grid,
    /// `lon` and `lat`, or `easting` and `northing`
    Map,
}

/// What a list of names says of the axes.
pub enum Axes {
    Both(Columns, Naming),
    /// It speaks of x or y, but this is wrong with it.
    Faulty(String),
    Neither,
}

fn axis_of(name: &[u8]) -> Option<(usize, Naming)> {
    let name = String::from_utf8_lossy(name).to_lowercase();
    let name = name.trim_matches(|c: char| c.is_whitespace() || "'\"()[]".contains(c));
    let find = |word: &str| AXES.iter().position(|&axis| axis == word);
    match name {
        "col" | "column" => Some((0, Naming::Grid)),
        "row" => Some((1, Naming::Grid)),
        _ => find(name)
            .map(|axis| (axis, Naming::Exact))
            .or_else(|| {
                let name = name.replace("coord", " ").replace("pos", " ");
                let mut axes = name.split(|c: char| !c.is_alphanumeric()).filter_map(find);
                axes.next().filter(|_| axes.next().is_none()).map(|axis| (axis, Naming::Within))
            })
            .or_else(|| map_axis(name).map(|axis| (axis, Naming::Map))),
    }
}

fn map_axis(name: &str) -> Option<usize> {
    let of_word = |word: &str| match word {
        "lon" | "long" | "lng" | "easting" => Some(0),
        "lat" | "northing" => Some(1),
        _ => ["longitude", "latitude"].iter().position(|end| word.ends_with(end)),
    };
    let mut axes = name.split(|c: char| !c.is_alphabetic()).filter_map(of_word);
    axes.next().filter(|_| axes.next().is_none())
}

/// The columns that `--columns` asks for among these names, if all are there.
pub fn chosen_axes(options: &ReadOptions, names: &[&[u8]]) -> Option<Columns> {
    let wanted = options.columns.as_ref()?;
    let index = |wanted: &String| match wanted.parse::<usize>() {
        Ok(number) => number.checked_sub(1).filter(|&index| index < names.len()),
        Err(_) => {
            names.iter().position(|name| name.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()))
        }
    };
    let axes = [index(&wanted[0])?, index(&wanted[1])?];
    let value = match &options.value_column {
        Some(name) => Some(index(name).filter(|index| !axes.contains(index))?),
        None => None,
    };
    (axes[0] != axes[1]).then_some(Columns { axes, value, count: names.len() })
}

/// Why [`chosen_axes`] found none.
pub fn no_such_columns(options: &ReadOptions) -> Message {
    let [x, y] = options.columns.clone().unwrap_or_default();
    message![
        match &options.value_column {
            Some(value) => format!("it has no three columns {x:?}, {y:?} and {value:?}"),
            None => format!("it has no two columns {x:?} and {y:?}"),
        };
        flag("columns"), " takes names, or numbers from 1"
    ]
}

pub fn find_axes(names: &[&[u8]]) -> Axes {
    // Columns lettered as in a spreadsheet run through X and Y too.
    let is_lettered = |run: &[&[u8]]| run.concat().eq_ignore_ascii_case(b"uvwx");
    if names.len() > 23 && names.windows(4).any(is_lettered) {
        return Axes::Neither;
    }
    let named: Vec<_> = names.iter().map(|name| axis_of(name)).collect();
    let columns_of = |axis: usize, naming: Naming| -> Vec<usize> {
        (0..names.len()).filter(|&index| named[index] == Some((axis, naming))).collect()
    };
    let count = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
    let mut fault = None;
    for naming in [Naming::Exact, Naming::Within, Naming::Grid, Naming::Map] {
        match (&columns_of(0, naming)[..], &columns_of(1, naming)[..]) {
            (&[x], &[y]) => {
                return Axes::Both(Columns { axes: [x, y], value: None, count }, naming);
            }
            (&[a, b, ..], [_, ..]) | ([_], &[a, b, ..]) => {
                let (a, b) = (quoted(names[a]), quoted(names[b]));
                return Axes::Faulty(format!("both {a} and {b} could be the same coordinate"));
            }
            ([_], []) if naming == Naming::Exact => fault = Some("names x but not y"),
            ([], [_]) if naming == Naming::Exact => fault = Some("names y but not x"),
            _ => {}
        }
    }
    fault.map_or(Axes::Neither, |fault| Axes::Faulty(fault.to_owned()))
}

/// Whether a row's label shows that it adds up the others.
#[inline]
pub fn is_total(label: &[u8]) -> bool {
    let label = label.trim_ascii();
    let label = label.strip_suffix(b":").unwrap_or(label);
    ["total", "totals", "grand total", "sum"]
        .iter()
        .any(|word| label.eq_ignore_ascii_case(word.as_bytes()))
}
