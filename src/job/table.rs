//! Histograms as lines of text, for `--stats`.

use super::summary::SummaryLine;
use crate::units::grouped;

/// A longer histogram is shown in ranges of counts.
const MAX_LINES: usize = 20;
const BAR_WIDTH: f64 = 30.0;

/// Returns a line for each class.
pub fn classes(
    heading: &'static str,
    breaks: &[f64],
    cells: &[u64],
    square_metres: Option<&[f64]>,
) -> Vec<SummaryLine> {
    let label = |class: usize| match (breaks[..class].last(), breaks.get(class)) {
        (Some(from), Some(to)) => format!("{from} to <{to}"),
        (Some(from), None) => format!("≥{from}"),
        (None, to) => format!("<{}", to.unwrap_or(&f64::INFINITY)),
    };
    let rows = Vec::from_iter((0..cells.len()).map(|class| (label(class), cells[class])));
    table(heading, &rows, square_metres.unwrap_or_default())
}

/// Returns a line for each count, or for each range of counts.
pub fn histogram(heading: &'static str, bins: &[u64]) -> Vec<SummaryLine> {
    let (mut first, mut last) = (0, bins.len() - 1);
    if bins.len() > MAX_LINES {
        first = bins.iter().position(|&cells| cells > 0).unwrap_or(0);
        last = bins.iter().rposition(|&cells| cells > 0).unwrap_or(0);
    }
    let bins_per_line = (last + 1 - first).div_ceil(MAX_LINES);
    let row = |(range, low): (&[u64], usize)| {
        let high = low + range.len() - 1;
        (if low == high { low.to_string() } else { format!("{low}–{high}") }, range.iter().sum())
    };
    let ranges = bins[first..=last].chunks(bins_per_line).zip((first..).step_by(bins_per_line));
    table(heading, &Vec::from_iter(ranges.map(row)), &[])
}

/// Returns a line for each range from a power of two to just below the next.
pub fn powers_of_two(heading: &'static str, bins: &[u64]) -> Vec<SummaryLine> {
    let row = |(power, &count): (usize, &u64)| match power {
        0 => ("1".to_owned(), count),
        _ => (format!("{}–{}", grouped(1_u64 << power), grouped(u64::MAX >> (63 - power))), count),
    };
    table(heading, &Vec::from_iter(bins.iter().enumerate().map(row)), &[])
}

/// Shows each label with its cells, their share, their area if that is known, and a bar.
fn table(heading: &'static str, rows: &[(String, u64)], square_metres: &[f64]) -> Vec<SummaryLine> {
    let total = rows.iter().map(|row| row.1).sum::<u64>().max(1) as f64;
    let max_cells = rows.iter().map(|row| row.1).max().unwrap_or(0).max(1);
    let max_area = square_metres.iter().copied().fold(0.0, f64::max);
    let (unit, unit_size, decimals) =
        if max_area < 1e6 { ("m²", 1.0, 0) } else { ("km²", 1e6, 2) };
    let area_width = format!("{:.decimals$}", max_area / unit_size).len();
    let label_width = rows.iter().map(|row| row.0.chars().count()).max().unwrap_or(0);
    let cells_width = grouped(max_cells).len();
    let line = |(index, (label, cells)): (usize, &(String, u64))| {
        let area = square_metres.get(index).map_or(String::new(), |area| {
            format!("{:area_width$.decimals$} {unit} ", area / unit_size)
        });
        let bar = "█".repeat((BAR_WIDTH * *cells as f64 / max_cells as f64).round() as usize);
        let share = 100.0 * *cells as f64 / total;
        let cells = grouped(cells);
        let text = format!("{label:>label_width$}: {cells:>cells_width$} {share:6.2}% {area}{bar}");
        (if index == 0 { heading } else { "" }, text)
    };
    rows.iter().enumerate().map(line).collect()
}
