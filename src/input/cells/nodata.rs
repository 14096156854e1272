//! Which stored values mean that a cell has no data.

use std::str::FromStr;

use super::{Number, nan};
use crate::error::{Error, Result};
use crate::grid::Raster;
use crate::input::{Reading, ambiguity};

const MAX_VALUES: usize = 16;
/// An array lets [`Nodata`] be `Copy`. A mosaic needs two more slots than the user: for NaN, and
/// for a source's transparent value.
const SLOTS: usize = MAX_VALUES + 2;

/// Which cells have no data. It is parsed from the text that `--nodata` takes: up to 16 numbers
/// such as `11,255`, `nan` among them, or `none`. The default is what the file declares.
///
/// ```
/// use bitsweep::{Array, ReadOptions};
///
/// let options = ReadOptions::new().nodata("11,255".parse()?);
/// let input = Array::new(4, 1, &[1, 11, 255, 0])?.read(&options)?;
/// assert_eq!(bitsweep::count(input)?.values(), [0, u8::MAX, u8::MAX, 0]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Nodata {
    values: [Option<Number>; SLOTS],
    /// Whether the user gave the values, which then replace the one that the file declares.
    is_given: bool,
}

impl Nodata {
    pub(crate) const NONE: Self = Self { values: [None; SLOTS], is_given: true };

    /// `None` if there are too many.
    pub(crate) fn of(values: &[Number]) -> Option<Self> {
        let slots = std::array::from_fn(|index| values.get(index).copied());
        (values.len() <= SLOTS).then_some(Self { values: slots, is_given: true })
    }

    /// Treats the values as declared by the input, as an array's attributes do.
    pub(crate) fn declared(self) -> Self {
        Self { is_given: false, ..self }
    }

    /// Whether the input's own declaration applies.
    pub(crate) fn is_declared(&self) -> bool {
        !self.is_given
    }

    /// Whether every cell has data, even under a mask.
    pub(crate) fn is_none(&self) -> bool {
        self.is_given && self.values[0].is_none()
    }

    pub(crate) fn contains(&self, value: Number) -> bool {
        self.values.iter().map_while(|&nodata| nodata).any(|nodata| nodata.is_same(value))
    }

    /// Returns the nodata values for a file that declares `declared`.
    pub(crate) fn values(&self, declared: Option<Number>) -> Vec<Number> {
        self.values.iter().flatten().copied().chain(declared.filter(|_| !self.is_given)).collect()
    }
}

impl std::fmt::Display for Nodata {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let values = Vec::from_iter(self.values(None).iter().map(Number::to_string)).join(",");
        f.write_str(match self {
            _ if self.is_declared() => "declared",
            _ if self.is_none() => "none",
            _ => &values,
        })
    }
}

impl std::fmt::Debug for Nodata {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Nodata({self})")
    }
}

crate::options::serde_as_text!(Nodata);

impl FromStr for Nodata {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self::NONE);
        }
        if text == "declared" {
            return Ok(Self::default());
        }
        let values: Option<Vec<Number>> = text.split(',').map(Number::parse).collect();
        let values = values.filter(|values| values.len() <= MAX_VALUES);
        values.as_deref().and_then(Self::of).ok_or_else(|| {
            Error::options(format_args!(
                "nodata must be a number, nan or none, or up to {MAX_VALUES} values such as \
                 11,255, not {text:?}"
            ))
        })
    }
}

/// The values that mean no data in one raster band.
#[derive(Debug, Clone)]
pub struct NodataValues {
    pub values: Vec<Number>,
    /// Whether 0 is among them because the file declares it.
    pub declares_zero: bool,
    /// Whether NaN is flagged, to be resolved later by [`nan`].
    pub flags_nan: bool,
}

impl NodataValues {
    pub fn new(reading: &Reading, declared: Option<Number>, is_float: bool, is_map: bool) -> Self {
        let options = &reading.options;
        let values = options.nodata.values(declared.filter(|_| reading.mosaic_type.is_none()));
        let mut nodata = Self { values, declares_zero: false, flags_nan: false };
        if reading.is_nested || options.nodata.is_none() {
            return nodata;
        }
        if options.nodata.is_declared() && nodata.contains(Number::ZERO) {
            ambiguity::zero_is_nodata(reading);
            // Under the default rule the zeros are the only empty cells, so they stay valid.
            nodata.declares_zero = !options.sets.is_empty();
            nodata.values.retain(|&value| value != Number::ZERO || nodata.declares_zero);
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

    /// Adds the handling of a declared 0 and of NaN to a raster that was read with these values.
    pub fn apply<'a>(&self, raster: Raster<'a>, reading: &Reading) -> Raster<'a> {
        let raster = Raster { declares_zero: self.declares_zero, ..raster };
        if !self.flags_nan {
            return raster;
        }
        nan::resolved(Raster { has_nodata: !self.values.is_empty(), ..raster }, reading)
    }

    pub fn contains(&self, value: Number) -> bool {
        self.values.iter().any(|nodata| nodata.is_same(value))
    }
}

pub fn parse_declared(text: &str) -> Option<Number> {
    // Windows prints "1.#QNAN" and "-1.#IND", and some locales a decimal comma.
    match text.to_ascii_lowercase().as_str() {
        text if text.contains("nan") || text.contains("#ind") => Some(Number::NAN),
        text => Number::parse(&text.replace("1.#inf", "inf").replace(',', ".")),
    }
}
