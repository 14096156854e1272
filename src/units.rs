//! Formats and parses numbers for people.

use std::fmt::Display;

/// Formats an integer with commas between its thousands.
pub(crate) fn grouped(number: impl Display) -> String {
    let text = number.to_string();
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    format!("{sign}{}", Vec::from_iter(groups).join(","))
}

/// Formats a size, rounded up to a whole unit, in a form that `--memory` accepts.
pub(crate) fn byte_size(bytes: u64) -> String {
    match bytes {
        0..0x80_0000 => format!("{}KiB", bytes.div_ceil(1 << 10)),
        0x80_0000..0x2_0000_0000 => format!("{}MiB", bytes.div_ceil(1 << 20)),
        _ => format!("{}GiB", bytes.div_ceil(1 << 30)),
    }
}

/// Parses a size with a binary unit (`KiB` or `K`) or a decimal one (`KB`).
pub(crate) fn parse_bytes(text: &str) -> Result<u64, String> {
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

/// Returns a distance such as `390 m` or `1.5 km`, to three significant digits.
pub(crate) fn distance(metres: f64) -> String {
    let (value, unit) = if metres < 1000.0 { (metres, "m") } else { (metres / 1000.0, "km") };
    let rounded: f64 = format!("{value:.2e}").parse().unwrap_or(value);
    format!("{} {unit}", if rounded < 1000.0 { rounded.to_string() } else { grouped(rounded) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_thousands() {
        assert_eq!(grouped(0), "0");
        assert_eq!(grouped(-123), "-123");
        assert_eq!(grouped(-4_295_098_369_i64), "-4,295,098,369");
    }

    #[test]
    fn sizes_round_up() {
        assert_eq!(byte_size(1025), "2KiB");
        assert_eq!(byte_size((9 << 20) + 1), "10MiB");
    }

    #[test]
    fn reads_sizes_of_memory() {
        for (text, bytes) in
            [("256KiB", 256 << 10), ("1.5 g", 3 << 29), ("2MB", 2_000_000), ("100", 100), ("7B", 7)]
        {
            assert_eq!(parse_bytes(text), Ok(bytes));
        }
        for text in ["", "0", "-1K", "KiB", "5iB", "5 parsecs", "5é", "nan"] {
            assert!(parse_bytes(text).is_err(), "{text}");
        }
    }
}
