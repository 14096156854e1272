//! The rules that say which stored values are set cells, and which are no data.

use std::cmp::Ordering;
use std::str::FromStr;

use crate::error::{Error, Result};

/// A stored value. Whole numbers stay exact, since an `f64` cannot tell large ones apart.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        text.parse().map(Self::Whole).ok().or_else(|| text.parse().map(Self::Real).ok())
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    pub fn is_nan(self) -> bool {
        matches!(self, Self::Real(value) if value.is_nan())
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        match (*self, *other) {
            (Self::Whole(a), Self::Whole(b)) => a.partial_cmp(&b),
            (Self::Real(a), Self::Real(b)) => a.partial_cmp(&b),
            // Rounding can only turn a difference into a tie, and then the float is whole.
            (Self::Whole(a), Self::Real(b)) => {
                Some((a as f64).partial_cmp(&b)?.then(a.cmp(&(b as i128))))
            }
            (Self::Real(_), Self::Whole(_)) => other.partial_cmp(self).map(Ordering::reverse),
        }
    }
}

impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Whole(value) => value.fmt(f),
            Self::Real(value) => write!(f, "{value:?}"),
        }
    }
}

/// Which cells are set. It is parsed from the text that `--set` takes: `nonzero`, `light`,
/// `dark`, a list of values such as `2,5,7`, or a comparison such as `>=128` or `<0.5`.
#[derive(Debug, Clone, PartialEq)]
pub struct SetRule(pub(crate) Rule);

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Rule {
    #[default]
    Nonzero,
    Light,
    Dark,
    OneOf(Vec<Number>),
    /// A value matches when it stands in this order to the bound, or equals it with `or_equal`.
    Compare {
        order: Ordering,
        or_equal: bool,
        bound: Number,
    },
}

impl Rule {
    /// Whether a stored grey value matches; `full_scale` is the value shown as white.
    /// NaN matches no rule.
    pub fn matches(&self, value: Number, full_scale: f64) -> bool {
        let half = Number::Real(full_scale / 2.0);
        match self {
            _ if value.is_nan() => false,
            Self::Nonzero => value != Number::Whole(0),
            Self::Light => value >= half,
            Self::Dark => value < half,
            Self::OneOf(values) => values.contains(&value),
            Self::Compare { order, or_equal, bound } => {
                value.partial_cmp(bound) == Some(*order) || *or_equal && value == *bound
            }
        }
    }
}

impl FromStr for SetRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |part: &str| {
            Number::parse(part).filter(|number| !number.is_nan()).ok_or_else(|| {
                Error::options(format_args!(
                    "unknown rule {text:?}; use nonzero, light, dark, values such as 2,5,7, \
                     or a comparison such as '>=128'"
                ))
            })
        };
        let compare = |order, rest: &str| {
            let bound = number(rest.strip_prefix('=').unwrap_or(rest))?;
            Ok(Rule::Compare { order, or_equal: rest.starts_with('='), bound })
        };
        let rule = match text.trim().to_ascii_lowercase().as_str() {
            "nonzero" => Rule::Nonzero,
            "light" => Rule::Light,
            "dark" => Rule::Dark,
            rule if rule.starts_with('>') => compare(Ordering::Greater, &rule[1..])?,
            rule if rule.starts_with('<') => compare(Ordering::Less, &rule[1..])?,
            rule => Rule::OneOf(rule.split(',').map(number).collect::<Result<_>>()?),
        };
        Ok(Self(rule))
    }
}

/// Which cells have no data. It is parsed from the text that `--nodata` takes: a number, `nan`
/// or `none`. The default is what a GeoTIFF declares.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Nodata(pub(crate) NodataRule);

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum NodataRule {
    #[default]
    Declared,
    None,
    Value(Number),
}

impl FromStr for Nodata {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.trim().eq_ignore_ascii_case("none") {
            return Ok(Self(NodataRule::None));
        }
        Number::parse(text).map(|value| Self(NodataRule::Value(value))).ok_or_else(|| {
            Error::options(format_args!("nodata must be a number, nan or none, not {text:?}"))
        })
    }
}
