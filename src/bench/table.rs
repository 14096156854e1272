//! The report for people: as plain text, and as Markdown.

use super::report::{BenchReport, Row, decimals, duration, job_title, three_digits};
use super::verdict::verdicts;
use crate::units::grouped;

const METHOD: &str = "Boards are 20% set. Each row is verified against the reference, which also warms it up, and then \
    repeated. ± is the median absolute deviation, scaled as a standard deviation. Speed-ups are over the CPU on all \
    threads. A board that fits in a cache can pass 100% of a ceiling.";
const PHASE_METHOD: &str = "Phases come from separate runs that wait after each; in the total they overlap. Start-up is \
    paid once a process, and is in no total.";

struct Table {
    title: String,
    /// The header first.
    lines: Vec<Vec<String>>,
}

fn tables(report: &BenchReport) -> Vec<Table> {
    let mut tables = Vec::new();
    for rows in report.jobs() {
        let table = |title: String,
                     header: &[&str],
                     cells: &dyn Fn(&Row) -> Option<Vec<String>>| {
            let name =
                |row: &Row| vec![format!("{}²", grouped(row.side)), report.label(row.contender)];
            let header = ["size", "engine"].iter().chain(header).map(ToString::to_string).collect();
            let lines = rows.iter().filter_map(|row| Some([name(row), cells(row)?].concat()));
            Table { title, lines: std::iter::once(header).chain(lines).collect() }
        };
        tables.push(table(
            job_title(rows[0].job),
            &["total", "±", "Gcell/s", "speed-up", "of its ceiling"],
            &|row| {
                let ((ceiling, share), (speedup, spread)) =
                    (report.binding_ceiling(row), report.speedup(row)?);
                Some(vec![
                    duration(row.total.median()),
                    format!("{:.0}%", 100.0 * row.total.spread()),
                    three_digits(row.gigacells_per_second()),
                    format!("{speedup:.0$} ± {spread:.0$}", decimals(speedup)),
                    format!("{:.1}% {ceiling}", 100.0 * share),
                ])
            },
        ));
        let header = [
            "start-up",
            "upload",
            "kernel",
            "read-back",
            "total",
            "kernel/copy",
            "bus/total",
            "kernel timed by",
        ];
        tables.push(table("by phase".to_owned(), &header, &|row| {
            let times = row.gpu.as_ref()?;
            let seconds = [times.start]
                .into_iter()
                .chain(times.phases().map(|phase| phase.1))
                .chain([row.total.median()]);
            let shares = [report.kernel_share(row)?, report.bus_share(row)?]
                .map(|share| format!("{:.1}%", 100.0 * share));
            Some(seconds.map(duration).chain(shares).chain([times.clock.to_owned()]).collect())
        }));
    }
    tables.retain(|table| table.lines.len() > 1);
    tables
}

fn method(report: &BenchReport) -> String {
    if report.machine.gpu.is_some() {
        format!("{METHOD} {PHASE_METHOD}")
    } else {
        METHOD.to_owned()
    }
}

pub fn text(report: &BenchReport) -> String {
    let machine =
        report.machine.lines().into_iter().map(|(label, facts)| format!("{label:<14} {facts}"));
    let mut parts = vec![machine.collect::<Vec<_>>().join("\n")];
    for Table { title, lines } in tables(report) {
        let width = |column: usize| {
            lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0)
        };
        let pad = |(column, cell): (usize, &String)| match column {
            1 => format!("{cell:<0$}", width(column)),
            _ => format!("{cell:>0$}", width(column)),
        };
        let lines = lines
            .iter()
            .map(|line| line.iter().enumerate().map(pad).collect::<Vec<_>>().join("  "));
        parts.push(format!("{title}\n{}", lines.collect::<Vec<_>>().join("\n")));
    }
    parts.push(wrapped(&method(report), ""));
    for (heading, items) in [("Left out", report.left_out.clone()), ("Verdict", verdicts(report))] {
        if !items.is_empty() {
            parts.push(format!(
                "{heading}\n{}",
                items.iter().map(|item| wrapped(item, "  ")).collect::<Vec<_>>().join("\n")
            ));
        }
    }
    parts.join("\n\n")
}

fn wrapped(text: &str, indent: &str) -> String {
    let mut lines = vec![indent.to_owned()];
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.chars().count() + word.chars().count() <= 100 => {
                *line += &format!("{word} ")
            }
            _ => lines.push(format!("{indent}{indent}{word} ")),
        }
    }
    lines.iter().map(|line| line.trim_end()).collect::<Vec<_>>().join("\n")
}

pub fn markdown(report: &BenchReport) -> String {
    let list =
        |items: Vec<String>| items.iter().map(|item| format!("- {item}\n")).collect::<String>();
    let mut parts = vec![list(
        report
            .machine
            .lines()
            .iter()
            .map(|(label, facts)| format!("**{label}:** {facts}"))
            .collect(),
    )];
    for Table { title, mut lines } in tables(report) {
        lines.insert(
            1,
            (0..lines[0].len())
                .map(|column| if column == 1 { "---" } else { "---:" }.to_owned())
                .collect(),
        );
        let lines: String =
            lines.iter().map(|line| format!("| {} |\n", line.join(" | "))).collect();
        parts.push(format!("### {title}\n\n{lines}"));
    }
    parts.push(method(report) + "\n");
    for (heading, items) in [("Left out", report.left_out.clone()), ("Verdict", verdicts(report))] {
        if !items.is_empty() {
            parts.push(format!("### {heading}\n\n{}", list(items)));
        }
    }
    parts.join("\n")
}
