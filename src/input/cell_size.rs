//! From coordinates with decimals to whole cells, with no rounding on the way.

use crate::grid::GeoTags;
use crate::message::{Message, flag, message};

/// The side of a cell: `digits` × 10^`exponent`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CellSize {
    side: f64,
    digits: u64,
    exponent: i64,
}

impl CellSize {
    /// The shortest decimal that stands for `side`, if that is positive and finite.
    pub fn new(side: f64) -> Option<Self> {
        let text = format!("{side:e}");
        let decimal = Decimal::parse(text.as_bytes(), false).filter(|_| side > 0.0)?;
        let digits = decimal.digits().fold(0, |sum, digit| sum * 10 + u64::from(digit));
        Some(Self { side, digits, exponent: decimal.exponent? - decimal.after.len() as i64 })
    }

    /// The grid in the points' own units. Its y grows with the row, as theirs does.
    pub fn geo(self) -> GeoTags {
        GeoTags::from_transform([0.0, self.side, 0.0, 0.0, 0.0, self.side])
    }
}

/// A number as it is written.
pub struct Decimal<'a> {
    is_negative: bool,
    before: &'a [u8],
    after: &'a [u8],
    exponent: Option<i64>,
}

fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [sign @ (b'-' | b'+'), rest @ ..] => (*sign == b'-', rest),
        _ => (false, text),
    }
}

fn split_digits(text: &[u8]) -> (&[u8], &[u8]) {
    text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count())
}

impl<'a> Decimal<'a> {
    pub fn parse(text: &'a [u8], decimal_comma: bool) -> Option<Self> {
        let (is_negative, text) = split_sign(text);
        let (before, rest) = split_digits(text);
        let (after, rest) = match rest {
            [b'.', rest @ ..] => split_digits(rest),
            [b',', rest @ ..] if decimal_comma => split_digits(rest),
            _ => (&[][..], rest),
        };
        let exponent = match rest {
            [] => None,
            [b'e' | b'E', rest @ ..] => {
                let (is_negative, rest) = split_sign(rest);
                let (digits @ [_, ..], []) = split_digits(rest) else { return None };
                let add = |sum: i64, digit: &u8| (sum * 10 + i64::from(digit - b'0')).min(1 << 40);
                Some(digits.iter().fold(0, add) * if is_negative { -1 } else { 1 })
            }
            _ => return None,
        };
        (before.len() + after.len() > 0).then_some(Self { is_negative, before, after, exponent })
    }

    /// `1.000` is a thousand in the countries that separate fields with semicolons.
    pub fn may_be_grouped(&self) -> bool {
        matches!(self.before, [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && self.after.len() == 3
            && self.exponent.is_none()
    }

    /// The cell that it falls in, or why there is none. Without a size it must be whole.
    pub fn cell(&self, size: Option<CellSize>) -> Result<i64, Message> {
        const TOO_LARGE: &str = "is outside the range of a 64-bit integer";
        let (digits, exponent) = size.map_or((1, 0), |size| (size.digits, size.exponent));
        let (floor, is_exact) = self.floor_in_units(exponent).ok_or(TOO_LARGE)?;
        if size.is_none() && !is_exact {
            return Err(message![
                "is not a whole number";
                "for decimals, give a cell's size with ", flag("cell")
            ]);
        }
        // For a whole n, ⌊⌊x⌋ / n⌋ is ⌊x / n⌋, so dividing in two steps loses nothing.
        match i64::try_from(floor) {
            Ok(floor) => Ok(floor.div_euclid(digits as i64)),
            Err(_) => floor.div_euclid(digits.into()).try_into().map_err(|_| TOO_LARGE.into()),
        }
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.before.iter().chain(self.after).map(|digit| digit - b'0')
    }

    /// The floor of its value over 10^`exponent`, and whether nothing was left over.
    fn floor_in_units(&self, exponent: i64) -> Option<(i128, bool)> {
        let mut digits = self.digits();
        let mut magnitude = 0_i128;
        for _ in 0..self.before.len() as i64 + self.exponent.unwrap_or(0) - exponent {
            let digit = digits.next();
            if digit.is_none() && magnitude == 0 {
                break;
            }
            if magnitude >= i128::MAX / 10 {
                return None;
            }
            magnitude = magnitude * 10 + i128::from(digit.unwrap_or(0));
        }
        let is_exact = digits.all(|digit| digit == 0);
        let floor = if self.is_negative { -magnitude - i128::from(!is_exact) } else { magnitude };
        Some((floor, is_exact))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn cell(text: &str, side: f64) -> Result<i64, Message> {
        Decimal::parse(text.as_bytes(), false).unwrap().cell(CellSize::new(side))
    }

    #[test]
    fn a_boundary_belongs_to_the_cell_above_it() {
        for (text, side, expected) in [
            ("0.3", 0.1, 3),
            ("0.29999999999999999999", 0.1, 2),
            ("-0.3", 0.1, -3),
            ("-1e-999", 30.0, -1),
            ("0e999", 0.25, 0),
            ("92233720368547758070", 10.0, i64::MAX),
        ] {
            assert_eq!(cell(text, side), Ok(expected), "{text} / {side}");
        }
        assert!(cell("1e19", 1.0).is_err() && cell("1", 1e-300).is_err());
    }

    proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn agrees_with_whole_numbers(value: i32, places in 0..9_u32, side in 1..5000_i64, shift in 0..6_u32) {
            let expected = (i64::from(value) * 10_i64.pow(shift)).div_euclid(side * 10_i64.pow(places));
            let side = format!("{side}e-{shift}").parse().unwrap();
            prop_assert_eq!(cell(&format!("{value}e-{places}"), side), Ok(expected));
        }
    }
}
