//! Warnings about unreliable results, each with its remedy.

use super::report::{BenchReport, ReportRow, Section};
use crate::error::{Error, ErrorKind, Result};

/// Above this fraction of the CPU, other programs disturb the timings.
const MAX_OTHER_LOAD: f64 = 0.1;
const MAX_SPREAD: f64 = 0.15;

pub fn is_noisy(row: &ReportRow) -> bool {
    row.total.spread() > MAX_SPREAD
}

fn describe_row(report: &BenchReport, (section, row): (&Section, &ReportRow)) -> String {
    format!("{}, by {}", section.work.name_on(row.extent), report.label(row.contender))
}

/// Fails if any row has a wrong result.
pub fn check(report: &BenchReport) -> Result<()> {
    let mut wrong = report.rows().filter(|(_, row)| !row.verified);
    let Some(first) = wrong.next() else { return Ok(()) };
    let more = match wrong.count() {
        0 => String::new(),
        more => format!(", and in {more} more of the rows"),
    };
    let text =
        format!("verification failed: a wrong result for {}{more}", describe_row(report, first));
    Err(Error::new(ErrorKind::Mismatch, text))
}

pub fn warnings(report: &BenchReport) -> Vec<String> {
    let mut warnings = Vec::new();
    if let Err(error) = check(report) {
        warnings.push(format!(
            "{error}. The verdict leaves such rows out. Please report this, with this report."
        ));
    }
    if report.other_load > MAX_OTHER_LOAD {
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
            100.0 * MAX_SPREAD,
            100.0 * worst.1.total.spread(),
            describe_row(report, worst)
        ));
    }
    warnings
}
