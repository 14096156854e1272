//! The one sentence that answers which side is faster.

use super::numbers::{duration, rough_ratio};
use super::report::BenchReport;
use super::verdict::{RowPair, Verdict, verdicts};
use crate::job::Backend;

/// Returns a sentence such as "The CPU won 5 of 6, by 20 to 77 times; the GPU won 1, by 3.1 times."
pub fn headline(report: &BenchReport) -> String {
    let verdicts = verdicts(report);
    let pairs = Vec::from_iter(verdicts.iter().filter_map(|verdict| verdict.pair));
    // The only verdict, if the user timed one job on their own input.
    let own_job = verdicts.first().filter(|_| verdicts.len() == 1 && report.input.is_some());
    let mut clauses = Vec::new();
    match report.rows().filter(|(_, row)| !row.verified).count() {
        0 => {}
        1 => clauses.push("1 result was wrong, and is left out".to_owned()),
        wrong => clauses.push(format!("{wrong} results were wrong, and are left out")),
    }
    if !report.has_card() {
        clauses.push("there is no GPU here".to_owned());
    }
    match pairs.is_empty() {
        true => clauses.push(cpu_alone(report, own_job)),
        false => clauses.extend(outcomes(report, &pairs, own_job)),
    }
    let mut sentence = clauses.join("; ") + ".";
    sentence[..1].make_ascii_uppercase();
    sentence
}

fn cpu_alone(report: &BenchReport, own_job: Option<&Verdict<'_>>) -> String {
    match own_job {
        Some(verdict) => {
            let seconds = verdict.whole_seconds(report).0;
            format!("the CPU computes this in about {}", duration(seconds))
        }
        None => "only the CPU has timings".to_owned(),
    }
}

/// Returns a clause for each side that won anything, the one with more wins first, and for ties.
fn outcomes(
    report: &BenchReport,
    pairs: &[RowPair<'_>],
    own_job: Option<&Verdict<'_>>,
) -> Vec<String> {
    let won_by =
        |side| Vec::from_iter(pairs.iter().copied().filter(move |pair| pair.winner() == side));
    let mut sides = [Backend::Cpu, Backend::Gpu].map(|side| (side, won_by(Some(side))));
    sides.sort_by_key(|(_, wins)| std::cmp::Reverse(wins.len()));
    let mut clauses = Vec::new();
    for (side, wins) in sides.iter().filter(|(_, wins)| !wins.is_empty()) {
        let subject = match side {
            Backend::Gpu => format!("the {}", report.device()),
            _ if report.is_software() => "against a software adapter, the CPU".to_owned(),
            _ => "the CPU".to_owned(),
        };
        let score = match pairs.len() {
            1 => String::new(),
            all if clauses.is_empty() => format!(" {} of {all},", wins.len()),
            _ => format!(" {},", wins.len()),
        };
        clauses.push(format!("{subject} won{score} by {} times", margins(wins)));
    }
    match (&won_by(None)[..], pairs.len()) {
        ([], _) => {}
        ([tie], 1) => clauses.push(format!("the result is {}", tie.doubt())),
        ([tie], _) => clauses.push(format!("1 was {}", tie.doubt())),
        (ties, _) => clauses.push(format!("{} had no clear winner", ties.len())),
    }
    // A user who times their own job runs it as a process, which pays the start-up.
    if let Some(verdict) = own_job
        && let (cpu, Some(gpu)) = verdict.whole_seconds(report)
        && verdict.winner() == Some(Backend::Gpu)
        && cpu < gpu
    {
        clauses.push("including start-up, the CPU is faster".to_owned());
    }
    clauses
}

/// Returns the least and the greatest speed-up, as in "20 to 77".
fn margins(wins: &[RowPair<'_>]) -> String {
    let mut ratios = Vec::from_iter(wins.iter().map(|pair| pair.margin().0));
    ratios.sort_by(f64::total_cmp);
    let mut ends = vec![rough_ratio(ratios[0]), rough_ratio(ratios[ratios.len() - 1])];
    ends.dedup();
    ends.join(" to ")
}
