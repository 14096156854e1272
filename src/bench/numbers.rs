//! Formats times, ratios and sizes for the report.

use crate::grid::Extent;
use crate::units::grouped;

/// Formats a time with three significant digits and a unit.
pub fn duration(seconds: f64) -> String {
    if seconds == 0.0 {
        return "0".to_owned();
    }
    let (scale, unit) = [(1.0, "s"), (1e3, "ms")]
        .into_iter()
        .find(|(scale, _)| seconds * scale >= 0.9995)
        .unwrap_or((1e6, "µs"));
    format!("{} {unit}", three_digits(seconds * scale))
}

pub fn three_digits(value: f64) -> String {
    format!("{value:.*}", decimals(value))
}

/// Formats a ratio and its uncertainty, such as "2.90 ± 0.61".
pub fn ratio((value, spread): (f64, f64)) -> String {
    format!("{value:.0$} ± {spread:.0$}", decimals(value))
}

/// Returns the number of decimal places for three significant digits.
fn decimals(value: f64) -> usize {
    (2.0 - (value * 1.0005).log10().floor()).clamp(0.0, 6.0) as usize
}

pub fn size_name(Extent { width, height, .. }: Extent) -> String {
    if width == height {
        format!("{}²", grouped(width))
    } else {
        format!("{} × {}", grouped(width), grouped(height))
    }
}

/// Formats a number of cells as a square, with its side rounded to two significant digits.
pub fn rough_square(cells: f64) -> String {
    let unit = 10_f64.powf((cells.sqrt().log10().floor() - 1.0).max(0.0));
    format!("{}²", grouped((cells.sqrt() / unit).round() * unit))
}

/// Formats a ratio for a sentence, with two significant digits or as a whole number.
pub fn rough_ratio(value: f64) -> String {
    if value < 9.95 { format!("{value:.1}") } else { grouped(value.round()) }
}
