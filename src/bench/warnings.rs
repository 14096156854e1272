//! Reasons to doubt a report, each with its remedy.

use super::numbers::size_name;
use super::report::{BenchReport, Row, Section};
use crate::error::{Error, ErrorKind, Result};

/// The share of the processor from which other programs disturb the timings.
const BUSY: f64 = 0.1;
const WIDE_SPREAD: f64 = 0.15;

pub fn is_noisy(row: &Row) -> bool {
    row.total.spread() > WIDE_SPREAD
}

fn place(report: &BenchReport, (section, row): (&Section, &Row)) -> String {
    format!(
        "{}, on {}, by {}",
        section.work.name(),
        size_name(row.extent),
        report.label(row.contender)
    )
}

/// Fails if any row gave a wrong result.
pub fn check(report: &BenchReport) -> Result<()> {
    let mut wrong = report.rows().filter(|(_, row)| !row.verified);
    let Some(first) = wrong.next() else { return Ok(()) };
    let more = match wrong.count() {
        0 => String::new(),
        more => format!(", and in {more} more of the rows"),
    };
    let fact = format!("verification failed: a wrong result for {}{more}", place(report, first));
    Err(Error::new(ErrorKind::Mismatch, fact))
}

pub fn warnings(report: &BenchReport) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Err(error) = check(report) {
        warnings.push(format!(
            "{error}. The verdict leaves such rows out. Please report this, with this report."
        ));
    }
    if report.other_load > BUSY {
        warnings.push(format!(
            "The machine was busy: other programs took {:.0}% of the processor, which slows the CPU's rows \
             the most. Close them, or wait for them, and run again.",
            100.0 * report.other_load
        ));
    }
    let noisy: Vec<_> = report.rows().filter(|(_, row)| is_noisy(row)).collect();
    if let Some(&worst) =
        noisy.iter().max_by(|a, b| a.1.total.spread().total_cmp(&b.1.total.spread()))
    {
        warnings.push(format!(
            "The runs of {} of the {} rows, marked !, spread by over {:.0}%. The widest is ±{:.0}%, for {}. \
             Run again on a quiet machine that is plugged in and not saving power, or on a larger board.",
            noisy.len(),
            report.rows().count(),
            100.0 * WIDE_SPREAD,
            100.0 * worst.1.total.spread(),
            place(report, worst)
        ));
    }
    warnings
}
