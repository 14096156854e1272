//! A length in cells, or on the ground.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, Result};

/// A radius or a block's side: so many cells, or a distance on the ground of a map.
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
pub struct Length(Unit);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Unit {
    Cells(u32),
    Micrometres(u64),
}

impl Length {
    /// So many cells.
    pub fn cells(cells: u32) -> Self {
        Self(Unit::Cells(cells))
    }

    /// A distance on the ground.
    ///
    /// # Errors
    /// Unless it is from 0 to a million kilometres.
    pub fn metres(metres: f64) -> Result<Self> {
        if !(0.0..=1e9).contains(&metres) {
            return Err(Error::options(format_args!("{metres} m is no length on the ground")));
        }
        Ok(Self(Unit::Micrometres((metres * 1e6).round() as u64)))
    }

    /// `None` for a distance on the ground.
    pub fn in_cells(self) -> Option<u32> {
        match self.0 {
            Unit::Cells(cells) => Some(cells),
            Unit::Micrometres(_) => None,
        }
    }

    /// Cells count as a metre each.
    pub(crate) fn in_metres(self) -> f64 {
        match self.0 {
            Unit::Cells(cells) => cells.into(),
            Unit::Micrometres(micrometres) => micrometres as f64 / 1e6,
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
        let length = text
            .parse()
            .ok()
            .map(Self::cells)
            .or_else(|| [("km", 1000.0), ("m", 1.0)].into_iter().find_map(in_unit));
        length.ok_or_else(|| Error::options(format_args!("{text:?} is no length; give a whole number of cells, or a distance such as 250m or 1.5km")))
    }
}

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.0 {
            Unit::Cells(cells) => cells.to_string(),
            Unit::Micrometres(micrometres @ 1_000_000_000..) => {
                format!("{}km", micrometres as f64 / 1e9)
            }
            Unit::Micrometres(_) => format!("{}m", self.in_metres()),
        })
    }
}
