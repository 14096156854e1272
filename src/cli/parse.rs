//! The values of options.

use std::fmt::Debug;
use std::str::FromStr;

use bitsweep::Extent;
use clap::builder::{PossibleValuesParser, TypedValueParser};

/// One of a library enum's words, listed in the help and in completions.
pub fn word<T>(all: &'static [T], name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + FromStr<Err = bitsweep::Error> + Debug + Send + Sync + 'static,
{
    PossibleValuesParser::new(all.iter().map(move |&choice| name(choice)))
        .try_map(|word| word.parse())
}

pub fn size(text: &str) -> Result<(u64, u64), String> {
    let parts = text.split_once(['x', 'X', '×']);
    let size = parts.and_then(|(width, height)| {
        Some((width.trim().parse().ok()?, height.trim().parse().ok()?))
    });
    size.ok_or_else(|| "expected a width and a height, such as 640x480".to_owned())
}

pub fn region(text: &str) -> Result<Extent, String> {
    let parse = || {
        let [x, y, width, height] = text.split(',').map(str::trim).collect::<Vec<_>>()[..] else {
            return None;
        };
        Some(Extent::new(
            x.parse().ok()?,
            y.parse().ok()?,
            width.parse().ok()?,
            height.parse().ok()?,
        ))
    };
    let region = parse().filter(|region| region.width > 0 && region.height > 0);
    region.ok_or_else(|| "expected four whole numbers X,Y,W,H, with W and H at least 1".to_owned())
}

pub fn range(text: &str) -> Result<(f64, f64), String> {
    let range = text
        .split_once(':')
        .and_then(|(low, high)| Some((low.trim().parse().ok()?, high.trim().parse().ok()?)));
    range.ok_or_else(|| "expected two numbers LO:HI, such as 0:8".to_owned())
}

/// Bytes, with a binary unit (`KiB` or `K`) or a decimal one (`KB`).
pub fn memory(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let parse = || {
        let unit = unit.to_ascii_lowercase();
        let power = ["k", "m", "g", "t"].iter().position(|prefix| unit.starts_with(prefix));
        let base: f64 = match (&unit[usize::from(power.is_some())..], power) {
            ("b", _) => 1000.0,
            ("", _) | ("ib", Some(_)) => 1024.0,
            _ => return None,
        };
        let bytes = number.trim().parse::<f64>().ok()?
            * base.powi(power.map_or(0, |power| power as i32 + 1));
        (bytes >= 1.0).then_some(bytes as u64)
    };
    parse().ok_or_else(|| "expected a size such as 256KiB or 2GiB".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sizes_of_memory() {
        for (text, bytes) in
            [("256KiB", 256 << 10), ("1.5 g", 3 << 29), ("2MB", 2_000_000), ("100", 100), ("7B", 7)]
        {
            assert_eq!(memory(text), Ok(bytes));
        }
        for text in ["", "0", "-1K", "KiB", "5iB", "5 parsecs", "5é", "nan"] {
            assert!(memory(text).is_err(), "{text}");
        }
    }
}
