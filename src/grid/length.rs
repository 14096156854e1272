//! A length in cells, or on the ground.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::{Error, Result};
use crate::options::number_or_text;

/// A radius or a block's side: a number of cells, or a distance on the ground of a map.
///
/// ```
/// use bitsweep::Length;
///
/// assert_eq!("13".parse::<Length>()?, Length::cells(13));
/// assert_eq!("1.5km".parse::<Length>()?, Length::metres(1500.0)?);
/// assert_eq!(Length::metres(250.0)?.to_string(), "250m");
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Length(LengthValue);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum LengthValue {
    Cells(u32),
    Micrometres(u64),
}

impl Length {
    /// A number of cells.
    pub fn cells(cells: u32) -> Self {
        Self(LengthValue::Cells(cells))
    }

    /// A distance on the ground.
    ///
    /// # Errors
    /// If the distance is not between 0 and a million kilometres.
    pub fn metres(metres: f64) -> Result<Self> {
        if !(0.0..=1e9).contains(&metres) {
            return Err(Error::options(format_args!("{metres} m is no length on the ground")));
        }
        Ok(Self(LengthValue::Micrometres((metres * 1e6).round() as u64)))
    }

    /// Returns the number of cells, or `None` for a distance on the ground.
    pub fn in_cells(self) -> Option<u32> {
        match self.0 {
            LengthValue::Cells(cells) => Some(cells),
            LengthValue::Micrometres(_) => None,
        }
    }

    /// Returns the distance, counting a cell as one metre.
    pub(crate) fn in_metres(self) -> f64 {
        match self.0 {
            LengthValue::Cells(cells) => cells.into(),
            LengthValue::Micrometres(micrometres) => micrometres as f64 / 1e6,
        }
    }
}

impl From<u32> for Length {
    fn from(cells: u32) -> Self {
        Self::cells(cells)
    }
}

impl FromStr for Length {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim();
        let in_unit = |(unit, metres): (&str, f64)| {
            Self::metres(metres * text.strip_suffix(unit)?.trim().parse::<f64>().ok()?).ok()
        };
        let cells = text.parse().ok().map(Self::cells);
        let length = cells.or_else(|| [("km", 1000.0), ("m", 1.0)].into_iter().find_map(in_unit));
        length.ok_or_else(|| Error::options(format_args!("{text:?} is no length; give a whole number of cells, or a distance such as 250m or 1.5km")))
    }
}

/// Serializes as a number of cells, or as a string such as "250m".
impl Serialize for Length {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.in_cells() {
            Some(cells) => serializer.serialize_u32(cells),
            None => serializer.collect_str(self),
        }
    }
}

impl<'de> Deserialize<'de> for Length {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        number_or_text(deserializer)
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0 {
            LengthValue::Cells(cells) => cells.to_string(),
            LengthValue::Micrometres(micrometres @ 1_000_000_000..) => {
                format!("{}km", micrometres as f64 / 1e9)
            }
            LengthValue::Micrometres(_) => format!("{}m", self.in_metres()),
        })
    }
}
