//! Numbers as people read them.

use std::fmt::Display;

/// A whole number with commas between its thousands.
pub(crate) fn grouped(number: impl Display) -> String {
    let text = number.to_string();
    let (sign, digits) = text.split_at(usize::from(text.starts_with('-')));
    let mut grouped = String::from(sign);
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index) % 3 == 0 {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// A size rounded up to a whole unit, as `--memory` reads it.
pub(crate) fn byte_size(bytes: u64) -> String {
    match bytes {
        0..0x80_0000 => format!("{}KiB", bytes.div_ceil(1 << 10)),
        0x80_0000..0x2_0000_0000 => format!("{}MiB", bytes.div_ceil(1 << 20)),
        _ => format!("{}GiB", bytes.div_ceil(1 << 30)),
    }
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
}
