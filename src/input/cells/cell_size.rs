//! Converts decimal coordinates to cell indices exactly, with no floating-point rounding.

use std::fmt;
use std::str::FromStr;

use super::Number;
use crate::error::{Error, Result};
use crate::grid::GeoTags;
use crate::message::{Message, flag, message};

/// The side of a cell: `digits` × 10^`exponent`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CellSize {
    side: f64,
    digits: u64,
    exponent: i64,
}

/// The powers of ten that a `u64` holds. Each is exact as an `f64` too.
const POWERS_OF_TEN: [u64; 20] = {
    let mut powers = [1; 20];
    let mut index = 1;
    while index < 20 {
        powers[index] = 10 * powers[index - 1];
        index += 1;
    }
    powers
};

impl FromStr for CellSize {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse().ok().and_then(Self::new).ok_or_else(|| {
            Error::options(format_args!("a cell's size must be a positive number, not {text}"))
        })
    }
}

impl fmt::Display for CellSize {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.side.fmt(f)
    }
}

crate::options::serde_as_text!(CellSize);

impl CellSize {
    /// Uses the shortest decimal that parses to `side`. `None` if it is not positive and finite.
    pub fn new(side: f64) -> Option<Self> {
        let text = format!("{side:e}");
        let decimal = Decimal::parse(text.as_bytes(), false).filter(|_| side > 0.0)?;
        let digits = decimal.digits().fold(0, |sum, digit| sum * 10 + u64::from(digit));
        Some(Self { side, digits, exponent: decimal.exponent? - decimal.fraction.len() as i64 })
    }

    /// Returns the cell of a stored number, or `None` if that is not within `i64`. A float stands
    /// for the shortest decimal that rounds to it, so 0.3 is not 0.2999…. `is_single` is for `f32`.
    #[inline]
    pub fn cell_of(self, value: Number, is_single: bool) -> Option<i64> {
        self.cell_by_nearest_boundary(value.to_f64(), is_single)
            .or_else(|| self.cell_by_text(value, is_single))
    }

    #[cold]
    fn cell_by_text(self, value: Number, is_single: bool) -> Option<i64> {
        let text = match value {
            Number::Real(real) if is_single => format!("{:e}", real as f32),
            _ => value.to_string(),
        };
        Decimal::parse(text.as_bytes(), false)?.cell(Some(self)).ok()
    }

    /// Rounding keeps order, so a float lies on the same side of the rounded boundary as its decimal
    /// does of the exact one. Returns `None` if the float has too few digits to tell.
    #[inline]
    fn cell_by_nearest_boundary(self, value: f64, is_single: bool) -> Option<i64> {
        let power = *POWERS_OF_TEN.get(self.exponent.unsigned_abs() as usize)? as f64;
        let quotient = value / self.side;
        let nearest = (quotient + 0.5_f64.copysign(quotient)) as i64;
        let units = nearest as f64 * self.digits as f64;
        let boundary = if self.exponent < 0 { units / power } else { units * power };
        // An `f64` keeps any decimal of 15 digits, and an `f32` any of 6.
        if !(units.abs() < 1e15 && value.abs() < 1e15) {
            return None;
        }
        if !is_single {
            return Some(nearest - i64::from(value < boundary));
        }
        let is_whole = self.exponent >= 0 && boundary.abs() < 16e6;
        let (value, boundary) = (value as f32, boundary as f32);
        let is_certain =
            nearest.abs() < 1 << 23 && (value != boundary || units.abs() < 1e6 || is_whole);
        is_certain.then(|| nearest - i64::from(value < boundary))
    }

    /// Parses a plain decimal such as `-12.75` at the start of `text`, and returns its cell and its
    /// length. Returns `None` for a number that needs [`Decimal`].
    #[inline(always)]
    pub fn parse_cell(self, text: &[u8]) -> Option<(i64, usize)> {
        let power = |exponent: i64| POWERS_OF_TEN.get(exponent.max(0) as usize).copied();
        let is_negative = *text.first()? == b'-';
        let (integer, length) = leading_digits(&text[is_negative.into()..])?;
        let mut end = usize::from(is_negative) + length;
        // The magnitude, in units of the size's last decimal place.
        let places = (-self.exponent).max(0);
        let mut units = integer.checked_mul(power(places)?)?;
        let mut has_remainder = false;
        if text.get(end) == Some(&b'.') {
            let (fraction, length) = leading_digits(&text[end + 1..])?;
            end += 1 + length;
            let surplus = power(length as i64 - places)?;
            has_remainder = !fraction.is_multiple_of(surplus);
            units = units.checked_add(fraction / surplus * power(places - length as i64)?)?;
        }
        let units = i64::try_from(units).ok()?;
        let floor = if is_negative { -units - i64::from(has_remainder) } else { units };
        let side = i64::try_from(self.digits.checked_mul(power(self.exponent)?)?).ok()?;
        Some((floor.div_euclid(side), end))
    }

    /// The grid's position in the points' units. Its y grows with the row.
    pub fn geo(self) -> GeoTags {
        GeoTags::from_transform([0.0, self.side, 0.0, 0.0, 0.0, self.side])
    }
}

/// Returns the number that `text` starts with, and its length. Up to 7 digits are read as one word,
/// which for such short numbers is quicker than `atoi_simd`.
#[inline(always)]
fn leading_digits(text: &[u8]) -> Option<(u64, usize)> {
    const EACH: u64 = 0x0101_0101_0101_0101;
    if let Some(&bytes) = text.first_chunk() {
        let word = u64::from_le_bytes(bytes) ^ (EACH * u64::from(b'0'));
        // A byte is a digit if it is below 10. A carry can disturb only bytes after one that is not.
        let others = (word | word.wrapping_add(EACH * 0x76)) & (EACH * 0x80);
        let length = others.trailing_zeros() / 8;
        if (1..8).contains(&length) {
            // Drop what follows the digits. Then join pairs, fours and eights of them.
            let word = word << (64 - 8 * length);
            let word = (word * 10 + (word >> 8)) & 0x00FF_00FF_00FF_00FF;
            let word = (word * 100 + (word >> 16)) & 0x0000_FFFF_0000_FFFF;
            return Some((
                word.wrapping_mul(10_000).wrapping_add(word >> 32) & 0xFFFF_FFFF,
                length as usize,
            ));
        }
    }
    atoi_simd::parse_prefix_pos::<u64, false>(text).ok()
}

/// A number's text, split at its decimal point and exponent.
pub struct Decimal<'a> {
    is_negative: bool,
    integer: &'a [u8],
    fraction: &'a [u8],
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
        let (integer, rest) = split_digits(text);
        let (fraction, rest) = match rest {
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
        (integer.len() + fraction.len() > 0).then_some(Self {
            is_negative,
            integer,
            fraction,
            exponent,
        })
    }

    /// Whether the point may separate thousands, as in `1.000`.
    pub fn may_be_grouped(&self) -> bool {
        matches!(self.integer, [b'1'..=b'9', rest @ ..] if rest.len() < 3)
            && self.fraction.len() == 3
            && self.exponent.is_none()
    }

    /// Returns the index of the cell that contains it. Without a size it must be an integer.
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
        // For an integer n, ⌊⌊x⌋ / n⌋ is ⌊x / n⌋, so dividing twice is exact.
        match i64::try_from(floor) {
            Ok(floor) => Ok(floor.div_euclid(digits as i64)),
            Err(_) => floor.div_euclid(digits.into()).try_into().map_err(|_| TOO_LARGE.into()),
        }
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.integer.iter().chain(self.fraction).map(|digit| digit - b'0')
    }

    /// Returns ⌊value / 10^`exponent`⌋, and whether the remainder is 0.
    fn floor_in_units(&self, exponent: i64) -> Option<(i128, bool)> {
        let mut digits = self.digits();
        let mut magnitude = 0_i128;
        for _ in 0..self.integer.len() as i64 + self.exponent.unwrap_or(0) - exponent {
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

        #[test]
        fn plain_decimals_take_a_shortcut_to_the_same_cell(
            text in "-?[0-9]{1,9}(\\.[0-9]{1,18}|\\.0{1,9})?",
            side in 1..5000_i64,
            exponent in -8..4_i32,
        ) {
            let side = format!("{side}e{exponent}").parse().unwrap();
            for rest in [",7", ":/é,77777777"] {
                let found = CellSize::new(side).unwrap().parse_cell(format!("{text}{rest}").as_bytes());
                prop_assert_eq!(found, Some((cell(&text, side).unwrap(), text.len())));
            }
        }

        #[test]
        fn floats_on_and_beside_a_boundary_fall_where_their_decimals_do(
            first: i64,
            bits in 1..56_u32,
            digits in prop_oneof![Just(1), Just(25), 1..5000_i128],
            exponent in -9..4_i32,
        ) {
            let size: CellSize = format!("{digits}e{exponent}").parse().unwrap();
            for index in (first >> (63 - bits)..).take(40) {
                let boundary = format!("{}e{exponent}", i128::from(index) * digits);
                let double: f64 = boundary.parse().unwrap();
                let single: f32 = boundary.parse().unwrap();
                let doubles = [double.next_down(), double, double.next_up()].map(|x| (x, false));
                let singles = [single.next_down(), single, single.next_up()].map(|x| (x.into(), true));
                for (value, is_single) in doubles.into_iter().chain(singles) {
                    let value = Number::Real(value);
                    let expected = size.cell_by_text(value, is_single);
                    prop_assert_eq!(size.cell_of(value, is_single), expected, "{} / {}", value, size);
                }
            }
        }
    }
}
