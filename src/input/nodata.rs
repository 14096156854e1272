//! Which stored values mean that a cell has no data.

use std::str::FromStr;

use super::number::Number;
use crate::error::{Error, Result};

/// The values lie in an array of this length, so that [`Nodata`] can be `Copy`.
const MOST_VALUES: usize = 16;

/// Which cells have no data. It is parsed from the text that `--nodata` takes: up to 16 numbers
/// such as `11,255`, `nan` among them, or `none`. The default is what the file declares.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Nodata {
    /// The values that take the place of the declared one, from the first slot on.
    given: Option<[Option<Number>; MOST_VALUES]>,
}

impl Nodata {
    pub(crate) const NONE: Self = Self { given: Some([None; MOST_VALUES]) };

    /// `None` if there are too many.
    pub(crate) fn of(values: &[Number]) -> Option<Self> {
        let given = Some(std::array::from_fn(|index| values.get(index).copied()));
        (values.len() <= MOST_VALUES).then_some(Self { given })
    }

    /// Whether it is left to the file.
    pub(crate) fn is_declared(&self) -> bool {
        self.given.is_none()
    }

    /// Whether every cell has data, even under a mask.
    pub(crate) fn is_none(&self) -> bool {
        matches!(self.given, Some([None, ..]))
    }

    /// The values without data, in a file that declares `declared`.
    pub(crate) fn values(&self, declared: Option<Number>) -> Vec<Number> {
        match &self.given {
            Some(given) => given.iter().flatten().copied().collect(),
            None => declared.into_iter().collect(),
        }
    }
}

impl std::fmt::Debug for Nodata {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.given {
            Some(_) => write!(f, "Nodata({:?})", self.values(None)),
            None => f.write_str("Nodata(declared)"),
        }
    }
}

impl FromStr for Nodata {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::NONE);
        }
        let values: Option<Vec<Number>> = text.split(',').map(Number::parse).collect();
        values.as_deref().and_then(Self::of).ok_or_else(|| {
            Error::options(format_args!(
                "nodata must be a number, nan or none, or up to {MOST_VALUES} values such as \
                 11,255, not {text:?}"
            ))
        })
    }
}

/// A nodata value as a file spells it.
pub(super) fn parse_declared(text: &str) -> Option<Number> {
    // Windows prints "1.#QNAN" and "-1.#IND", and some locales a decimal comma.
    match text.to_ascii_lowercase().as_str() {
        text if text.contains("nan") || text.contains("#ind") => Some(Number::Real(f64::NAN)),
        text => Number::parse(&text.replace("1.#inf", "inf").replace(',', ".")),
    }
}
