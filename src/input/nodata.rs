//! Which stored values mean that a cell has no data.

use std::str::FromStr;

use super::number::Number;
use super::{Reading, doubts, nan};
use crate::error::{Error, Result};
use crate::grid::Raster;

const MOST_VALUES: usize = 16;
/// The values lie in an array, so that [`Nodata`] can be `Copy`. A mosaic adds NaN and a source's
/// transparent value to the user's.
const SLOTS: usize = MOST_VALUES + 2;

/// Which cells have no data. It is parsed from the text that `--nodata` takes: up to 16 numbers
/// such as `11,255`, `nan` among them, or `none`. The default is what the file declares.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Nodata {
    /// From the first slot on.
    values: [Option<Number>; SLOTS],
    /// Whether the values take the place of the declared one. Otherwise they are declared too.
    is_given: bool,
}

impl Nodata {
    pub(crate) const NONE: Self = Self { values: [None; SLOTS], is_given: true };

    /// `None` if there are too many.
    pub(crate) fn of(values: &[Number]) -> Option<Self> {
        let slots = std::array::from_fn(|index| values.get(index).copied());
        (values.len() <= SLOTS).then_some(Self { values: slots, is_given: true })
    }

    /// The same values, as an array's own attributes declare them.
    pub(crate) fn declared(self) -> Self {
        Self { is_given: false, ..self }
    }

    /// Whether it is left to the file.
    pub(crate) fn is_declared(&self) -> bool {
        !self.is_given
    }

    /// Whether every cell has data, even under a mask.
    pub(crate) fn is_none(&self) -> bool {
        self.is_given && self.values[0].is_none()
    }

    pub(crate) fn contains(&self, value: Number) -> bool {
        self.values.iter().map_while(|&own| own).any(|own| own.is_same(value))
    }

    /// The values without data, in a file that declares `declared`.
    pub(crate) fn values(&self, declared: Option<Number>) -> Vec<Number> {
        self.values.iter().flatten().copied().chain(declared.filter(|_| !self.is_given)).collect()
    }
}

impl std::fmt::Debug for Nodata {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.is_given {
            true => write!(f, "Nodata({:?})", self.values(None)),
            false => f.write_str("Nodata(declared)"),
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
        let values = values.filter(|values| values.len() <= MOST_VALUES);
        values.as_deref().and_then(Self::of).ok_or_else(|| {
            Error::options(format_args!(
                "nodata must be a number, nan or none, or up to {MOST_VALUES} values such as \
                 11,255, not {text:?}"
            ))
        })
    }
}

/// The values that mean no data in one band.
#[derive(Debug, Clone)]
pub struct NodataValues {
    pub values: Vec<Number>,
    /// Whether 0 is among them because the file declares it.
    pub declares_zero: bool,
    /// Whether NaN is no data to a share alone, as it is outside a map. See [`super::nan`].
    pub flags_nan: bool,
}

impl NodataValues {
    /// Combines the options with what the band declares.
    pub fn new(reading: &Reading, declared: Option<Number>, is_float: bool, is_map: bool) -> Self {
        const ZERO: Number = Number::Whole(0);
        let options = &reading.options;
        let values = options.nodata.values(declared.filter(|_| reading.mosaic_type.is_none()));
        let mut nodata = Self { values, declares_zero: false, flags_nan: false };
        if reading.is_part || options.nodata.is_none() {
            return nodata;
        }
        if options.nodata.is_declared() && nodata.contains(ZERO) {
            doubts::zero_is_nodata(reading);
            // Under the default rule, no cell with data could be empty.
            nodata.declares_zero = !options.sets.is_empty();
            nodata.values.retain(|&value| value != ZERO || nodata.declares_zero);
        }
        if is_float && !nodata.contains(Number::NAN) {
            nodata.values.extend(is_map.then_some(Number::NAN));
            nodata.flags_nan = !is_map;
        }
        nodata
    }

    /// Whether a reader has to fill in the valid cells.
    pub fn has_valid_plane(&self) -> bool {
        self.flags_nan || !self.values.is_empty()
    }

    /// Completes a raster that was read with these values.
    pub fn apply<'a>(&self, raster: Raster<'a>, reading: &Reading) -> Raster<'a> {
        let raster = Raster { declares_zero: self.declares_zero, ..raster };
        if !self.flags_nan {
            return raster;
        }
        nan::resolved(Raster { has_nodata: !self.values.is_empty(), ..raster }, reading)
    }

    pub fn contains(&self, value: Number) -> bool {
        self.values.iter().any(|own| own.is_same(value))
    }
}

/// A nodata value as a file spells it.
pub(super) fn parse_declared(text: &str) -> Option<Number> {
    // Windows prints "1.#QNAN" and "-1.#IND", and some locales a decimal comma.
    match text.to_ascii_lowercase().as_str() {
        text if text.contains("nan") || text.contains("#ind") => Some(Number::NAN),
        text => Number::parse(&text.replace("1.#inf", "inf").replace(',', ".")),
    }
}
