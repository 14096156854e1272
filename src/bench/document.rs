//! What the report tells people, in parts that text, Markdown and HTML each lay out.

use super::ceilings::{self, Share};
use super::contender::Contender;
use super::machine::GpuFacts;
use super::numbers::{duration, ratio, size_name, three_digits};
use super::report::{BenchReport, Checker, Row, Section, VERSION};
use super::verdict::{SOFTWARE_CAVEAT, verdicts};
use super::warnings::is_noisy;
use crate::units::grouped;

#[derive(Debug)]
pub struct Table {
    /// Each column's heading, and whether it holds numbers.
    pub columns: Vec<(&'static str, bool)>,
    pub rows: Vec<Vec<String>>,
}

impl Table {
    /// A heading that starts with `>` is of a column of numbers.
    fn new(headings: &[&'static str], rows: impl Iterator<Item = Vec<String>>) -> Self {
        let column =
            |heading: &&'static str| (heading.trim_start_matches('>'), heading.starts_with('>'));
        Self { columns: headings.iter().map(column).collect(), rows: rows.collect() }
    }
}

pub fn title(report: &BenchReport) -> String {
    match &report.machine.gpu {
        Some(_) if report.is_software() => {
            "The CPU against a software adapter (not a GPU)".to_owned()
        }
        Some(gpu) => format!("The CPU against {}", gpu.adapter.name),
        None => "The CPU; no GPU was found".to_owned(),
    }
}

/// What was run, when, and on what, as labelled lines.
pub fn facts(report: &BenchReport) -> Vec<(&'static str, String)> {
    let (machine, rate) = (&report.machine, |bytes: f64| format!("{:.1} GB/s", bytes / 1e9));
    let mut lines = Vec::from_iter(report.command.clone().map(|command| ("Command", command)));
    lines.extend([
        ("Run", format!("{}, bitsweep {VERSION}, {}", report.date, machine.os)),
        ("CPU", format!("{}, {}, {}", machine.cpu, machine.simd, threads(machine.threads))),
        (
            "Host memory",
            format!("writes {}, reads {}", rate(machine.host_write), rate(machine.host_read)),
        ),
    ]);
    match &machine.gpu {
        Some(GpuFacts { adapter, ceilings }) => lines.extend([
            ("GPU", format!("{adapter}, on {}; driver {}", adapter.api, adapter.driver)),
            ("Device memory", format!("copies {}, read and written", rate(ceilings.device_copy))),
            ("Bus", format!("up {}, back {}", rate(ceilings.upload), rate(ceilings.readback))),
        ]),
        None => lines.push(("GPU", "none".to_owned())),
    }
    let Some(input) = &report.input else { return lines };
    lines.push(("Input", format!("{}, {}", input.name, input.extent)));
    let reading = duration(input.read_seconds);
    match input.read_part {
        Some(part) => {
            lines.push(("Reading", format!("about {reading}, judged by its first {part} cells")))
        }
        None if input.read_seconds > 0.0 => {
            lines.push(("Reading", format!("{reading}, timed once")))
        }
        None => {}
    }
    for row in report.sections.iter().filter_map(|section| section.rows.first()) {
        let part = match row.extent == input.extent {
            true => format!("{} points", grouped(row.cells)),
            false => format!("{} cells", row.extent),
        };
        let share = three_digits(100.0 * row.cells / input.cells);
        let line =
            format!("a part: its first {part}, {share}% of it; all is too much to hold or to time");
        lines.extend((row.cells < input.cells).then_some(("Measured on", line)));
    }
    lines.extend(input.notes.iter().map(|note| ("Note", note.clone())));
    lines
}

fn threads(count: usize) -> String {
    format!("{count} thread{}", if count == 1 { "" } else { "s" })
}

fn percent(share: Option<Share>, names_ceiling: bool) -> String {
    let Some(share) = share else { return String::new() };
    let ceiling = if names_ceiling { format!(" {}", share.ceiling) } else { String::new() };
    let excuse = share.excuse().map(|excuse| format!(" ({excuse})")).unwrap_or_default();
    format!("{:.1}%{ceiling}{excuse}", 100.0 * share.value)
}

fn row_name(report: &BenchReport, row: &Row) -> [String; 2] {
    let mut label = report.label(row.contender);
    if row.gpu.is_none() && row.gpu_share > 0.0 {
        label += &format!(", {:.0}% on the GPU", 100.0 * row.gpu_share);
    }
    [size_name(row.extent), if row.verified { label } else { label + ": WRONG RESULT" }]
}

pub fn times(report: &BenchReport, section: &Section) -> Table {
    let rate = if section.work.steps() > 1 { ">Gcell-steps/s" } else { ">Gcell/s" };
    let cells = |row: &Row| {
        let mark = if is_noisy(row) { "! " } else { "" };
        let figures = [
            duration(row.total.median()),
            format!("{mark}{:.0}%", 100.0 * row.total.spread()),
            three_digits(section.gigacells_per_second(row)),
            report.speedup(section, row).map(ratio).unwrap_or_default(),
            percent(ceilings::binding(&report.machine, row), true),
        ];
        row_name(report, row).into_iter().chain(figures).collect()
    };
    let headings = [">size", "engine", ">total", ">±", rate, ">speed-up", "of its ceiling"];
    Table::new(&headings, section.rows.iter().map(cells))
}

/// `None` if no GPU ran this work.
pub fn phases(report: &BenchReport, section: &Section) -> Option<Table> {
    let cells = |row: &Row| {
        let times = row.gpu.as_ref()?;
        let [upload, kernel, readback] = times.phases().map(|phase| phase.1);
        let seconds = [times.start, upload, kernel, readback, row.total.median()].map(duration);
        let shares = [ceilings::kernel(&report.machine, row), ceilings::bus(&report.machine, row)];
        let figures = seconds.into_iter().chain(shares.map(|share| percent(share, false)));
        Some(
            row_name(report, row)
                .into_iter()
                .chain(figures)
                .chain([times.clock.to_owned()])
                .collect(),
        )
    };
    let headings = [
        ">size",
        "by phase",
        ">start-up",
        ">upload",
        ">kernel",
        ">read-back",
        ">total",
        ">kernel/copy",
        ">bus/total",
        "kernel timed by",
    ];
    Some(Table::new(&headings, section.rows.iter().filter_map(cells)))
        .filter(|table| !table.rows.is_empty())
}

pub fn verdict(report: &BenchReport) -> Table {
    let rows = verdicts(report).into_iter().map(|verdict| verdict.cells(report).to_vec());
    Table::new(&["work", "winner", "by, once running", "from, start-up counted"], rows)
}

/// The lines under the verdict. For the user's own input, the last one gives the flags to use.
pub fn conclusions(report: &BenchReport) -> Vec<String> {
    let advice = verdicts(report).into_iter().flat_map(|verdict| verdict.advice(report));
    report.is_software().then(|| SOFTWARE_CAVEAT.to_owned()).into_iter().chain(advice).collect()
}

pub fn method(report: &BenchReport) -> String {
    let mut sentences = Vec::from_iter(report.input.is_none().then_some("Boards are 20% set."));
    sentences.push(
        "Each row goes from its input in host memory, unless that is generated in place, to its result in \
         host memory. It is checked against the reference, which also warms it up, and then repeated.",
    );
    if report.rows().any(|(_, row)| row.checker == Checker::Cpu) {
        sentences.push(
            "Where the reference would take too long, rows are checked against the CPU in its narrowest \
             instruction set, and the CPU against the reference on a smaller board.",
        );
    }
    sentences.push(
        "± is the median absolute deviation, scaled as a standard deviation. Speed-ups are over the CPU on \
         all threads. A side wins only by more than twice the spread.",
    );
    sentences.extend(report.machine.gpu.is_some().then_some(
        "Phases come from separate runs that wait after each; in the total they overlap. Start-up is paid \
         once a process, and is in no total, auto's included. A size beyond the largest board is extrapolated.",
    ));
    sentences.extend(report.rows().any(|(_, row)| row.contender == Contender::Resident).then_some(
        "A board that stays on the device is other work, since nothing crosses the bus, so it has no \
         part in the verdict.",
    ));
    sentences.join(" ")
}
