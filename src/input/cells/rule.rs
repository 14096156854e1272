//! The `--set` rules, which decide which stored values are set cells.

use std::cmp::Ordering;
use std::fmt::{self, Display};
use std::str::FromStr;

use super::Number;
use crate::error::{Error, Result};

/// Which cells are set. It is parsed from the text that `--set` takes: `nonzero`, `light`, `dark`,
/// values and ranges such as `41-43,90`, comparisons that must all hold such as `>=1,<100`, or
/// colours such as `#00ff00`.
///
/// ```
/// let forest: bitsweep::SetRule = "41-43, 90".parse()?;
/// assert_eq!(forest.to_string(), "41-43,90");
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct SetRule(pub(crate) Predicate);

#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum Predicate {
    #[default]
    Nonzero,
    Light,
    Dark,
    /// Inclusive ranges. A single value is a range with equal ends.
    OneOf(Vec<[Number; 2]>),
    AllOf(Vec<Comparison>),
    Colours(Vec<[u8; 3]>),
}

/// Matches a value that compares to `bound` as `order`, or with `or_equal` is equal to it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Comparison {
    pub order: Ordering,
    pub or_equal: bool,
    pub bound: Number,
}

impl Predicate {
    /// Whether a grey value matches, where `full_scale` is white. NaN never matches.
    pub fn matches(&self, value: Number, full_scale: f64) -> bool {
        let half = Number::Real(full_scale / 2.0);
        match self {
            _ if value.is_nan() => false,
            Self::Nonzero => value != Number::ZERO,
            Self::Light => value >= half,
            Self::Dark => value < half,
            Self::OneOf(ranges) => ranges.iter().any(|&[low, high]| (low..=high).contains(&value)),
            Self::AllOf(comparisons) => comparisons.iter().all(|test| {
                value.partial_cmp(&test.bound) == Some(test.order)
                    || test.or_equal && value == test.bound
            }),
            Self::Colours(_) => false,
        }
    }

    /// The values at which the result of [`Self::matches`] may change.
    pub fn breakpoints(&self, full_scale: f64) -> Vec<Number> {
        match self {
            Self::Nonzero => vec![Number::ZERO],
            Self::Light | Self::Dark => vec![Number::Real(full_scale / 2.0)],
            _ => self.numbers(),
        }
    }

    pub fn numbers(&self) -> Vec<Number> {
        match self {
            Self::OneOf(ranges) => ranges.concat(),
            Self::AllOf(comparisons) => comparisons.iter().map(|test| test.bound).collect(),
            _ => Vec::new(),
        }
    }

    pub fn map(&self, change: impl Fn(Number) -> Number) -> Self {
        match self {
            Self::OneOf(ranges) => {
                Self::OneOf(ranges.iter().map(|ends| ends.map(&change)).collect())
            }
            Self::AllOf(comparisons) => {
                let changed = |test: &Comparison| Comparison { bound: change(test.bound), ..*test };
                Self::AllOf(comparisons.iter().map(changed).collect())
            }
            _ => self.clone(),
        }
    }
}

fn number(text: &str) -> Option<Number> {
    Number::parse(text).filter(|number| !number.is_nan())
}

/// A minus may also be a sign or part of an exponent, so each is tried as the range's dash.
fn range(text: &str) -> Option<[Number; 2]> {
    let at_dash = |(at, _)| Some([number(&text[..at])?, number(&text[at + 1..])?]);
    number(text).map(|value| [value; 2]).or_else(|| text.match_indices('-').find_map(at_dash))
}

fn comparison(text: &str) -> Option<Comparison> {
    let order = if text.starts_with('<') { Ordering::Less } else { Ordering::Greater };
    let rest = text.strip_prefix(['<', '>'])?;
    let bound = number(rest.strip_prefix('=').unwrap_or(rest))?;
    Some(Comparison { order, or_equal: rest.starts_with('='), bound })
}

fn colour(text: &str) -> Option<[u8; 3]> {
    let is_hex = |digits: &&str| digits.len() == 6 && digits.bytes().all(|d| d.is_ascii_hexdigit());
    let digits = text.strip_prefix('#').filter(is_hex)?;
    let [_, red, green, blue] = u32::from_str_radix(digits, 16).ok()?.to_be_bytes();
    Some([red, green, blue])
}

fn list<T>(text: &str, item: fn(&str) -> Option<T>) -> Option<Vec<T>> {
    text.split(',').map(|text| item(text.trim())).collect()
}

crate::options::serde_as_text!(SetRule);

impl FromStr for SetRule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let rule = match text.trim().to_ascii_lowercase().as_str() {
            "nonzero" => Some(Predicate::Nonzero),
            "light" => Some(Predicate::Light),
            "dark" => Some(Predicate::Dark),
            rule if rule.starts_with(['<', '>']) => list(rule, comparison).map(Predicate::AllOf),
            rule if rule.starts_with('#') => list(rule, colour).map(Predicate::Colours),
            rule => list(rule, range).map(Predicate::OneOf),
        };
        if let Some(Predicate::OneOf(ranges)) = &rule
            && let Some([low, high]) = ranges.iter().find(|[low, high]| low > high)
        {
            return Err(Error::options(format_args!(
                "the range {low}-{high} runs backwards; write {high}-{low}"
            )));
        }
        rule.map(Self).ok_or_else(|| {
            Error::options(format_args!(
                "unknown rule {text:?}; use nonzero, light, dark, values and ranges such as \
                 41-43,90, comparisons such as '>=1,<100', or a colour such as '#00ff00'"
            ))
        })
    }
}

/// Prints text that parses to the same rule.
impl Display for SetRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let range = |[low, high]: &[Number; 2]| {
            if low == high { low.to_string() } else { format!("{low}-{high}") }
        };
        let comparison = |Comparison { order, or_equal, bound }: &Comparison| {
            let sign = if order.is_lt() { '<' } else { '>' };
            format!("{sign}{}{bound}", if *or_equal { "=" } else { "" })
        };
        let colour = |[red, green, blue]: &[u8; 3]| format!("#{red:02x}{green:02x}{blue:02x}");
        let items: Vec<String> = match &self.0 {
            Predicate::Nonzero => return f.pad("nonzero"),
            Predicate::Light => return f.pad("light"),
            Predicate::Dark => return f.pad("dark"),
            Predicate::OneOf(ranges) => ranges.iter().map(range).collect(),
            Predicate::AllOf(comparisons) => comparisons.iter().map(comparison).collect(),
            Predicate::Colours(colours) => colours.iter().map(colour).collect(),
        };
        f.pad(&items.join(","))
    }
}
