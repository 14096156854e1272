//! The report's text and tables, which the text, Markdown and HTML formats share.

use super::ceilings::{self, Utilization};
use super::contender::Contender;
use super::machine::GpuInfo;
use super::numbers::{duration, ratio, size_name, three_digits};
use super::report::{BenchReport, ReportRow, Section, VERSION};
use super::verdict::verdicts;
use super::warnings::is_noisy;
use crate::engine::gpu::Kernel;
use crate::units::grouped;

pub const WRONG: &str = ": WRONG RESULT";
const SOFTWARE_CAVEAT: &str =
    "A software adapter runs the shaders on this CPU. Its figures say nothing of a real GPU.";

#[derive(Debug)]
pub struct ReportTable {
    /// For each column, whether it holds numbers.
    pub is_numeric: Vec<bool>,
    /// The first row holds the headings.
    pub rows: Vec<Vec<String>>,
}

impl ReportTable {
    /// A heading that starts with `>` marks a column of numbers.
    fn new(headings: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Self {
        let is_numeric = headings.iter().map(|heading| heading.starts_with('>')).collect();
        let headings = headings.iter().map(|heading| heading.replace('>', "")).collect();
        Self { is_numeric, rows: std::iter::once(headings).chain(rows).collect() }
    }
}

/// Returns the details of the run (command, date, hardware and input) as labelled lines.
pub fn facts(report: &BenchReport) -> Vec<(&'static str, String)> {
    let machine = &report.machine;
    let threads = if machine.threads == 1 { "thread" } else { "threads" };
    let rate = |bytes: f64| format!("{:.1} GB/s", bytes / 1e9);
    let mut lines = Vec::from_iter(report.command.clone().map(|command| ("Command", command)));
    lines.extend([
        ("Run", format!("{}, bitsweep {VERSION}, {}", report.date, machine.os)),
        ("CPU", format!("{}, {}, {} {threads}", machine.cpu, machine.simd, machine.threads)),
        (
            "Host memory",
            format!("writes {}, reads {}", rate(machine.host_write), rate(machine.host_read)),
        ),
    ]);
    match &machine.gpu {
        Some(GpuInfo { adapter, ceilings }) => lines.extend([
            ("GPU", format!("{adapter}, on {}; driver {}", adapter.api, adapter.driver)),
            ("Device memory", format!("copies {}, read and written", rate(ceilings.device_copy))),
            (
                "Bus",
                format!("upload {}, read-back {}", rate(ceilings.upload), rate(ceilings.readback)),
            ),
        ]),
        None => lines.push(("GPU", "none".to_owned())),
    }
    let Some(input) = &report.input else { return lines };
    lines.push(("Input", format!("{}, {}", input.name, input.extent)));
    let reading = duration(input.read_seconds);
    let reading = match input.read_area {
        Some(area) => Some(format!("about {reading}, judged by its first {area} cells")),
        None => (input.read_seconds > 0.0).then(|| format!("{reading}, timed once")),
    };
    lines.extend(reading.map(|text| ("Reading", text)));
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

fn percent(share: Option<Utilization>, names_ceiling: bool) -> String {
    let Some(share) = share else { return String::new() };
    let ceiling = if names_ceiling { format!(" {}", share.ceiling) } else { String::new() };
    let note = share.note().map(|note| format!(" ({note})")).unwrap_or_default();
    format!("{:.1}%{ceiling}{note}", 100.0 * share.value)
}

fn row_name(report: &BenchReport, row: &ReportRow) -> [String; 2] {
    let mut label = report.label(row.contender);
    if row.gpu.is_none() && row.gpu_share > 0.0 {
        label += &format!(", {:.0}% on the GPU", 100.0 * row.gpu_share);
    }
    [size_name(row.extent), if row.verified { label } else { label + WRONG }]
}

pub fn times(report: &BenchReport, section: &Section) -> ReportTable {
    let rate = if section.work.steps() > 1 { ">Gcell-steps/s" } else { ">Gcell/s" };
    let cells = |row: &ReportRow| {
        let mark = if is_noisy(row) { "! " } else { "" };
        let figures = [
            duration(row.total.median()),
            format!("{mark}{:.0}%", 100.0 * row.total.spread()),
            three_digits(section.gigacells_per_second(row)),
            report.speedup(section, row).map(ratio).unwrap_or_default(),
            percent(ceilings::bottleneck(&report.machine, row), true),
        ];
        row_name(report, row).into_iter().chain(figures).collect()
    };
    let headings =
        [">size", "engine", ">total", ">±", rate, ">speed-up", "share of the hardware's limit"];
    ReportTable::new(&headings, section.rows.iter().map(cells))
}

/// Returns `None` if no GPU ran this workload.
pub fn phases(report: &BenchReport, section: &Section) -> Option<ReportTable> {
    let cells = |row: &ReportRow| {
        let times = row.gpu.as_ref()?;
        let [upload, kernel, readback] = times.phases().map(|phase| phase.1);
        let seconds = [times.start, upload, kernel, readback, row.total.median()].map(duration);
        let shares = [ceilings::kernel(&report.machine, row), ceilings::bus(&report.machine, row)];
        let figures = seconds.into_iter().chain(shares.map(|share| percent(share, false)));
        let clock = times.clock.to_owned();
        Some(row_name(report, row).into_iter().chain(figures).chain([clock]).collect())
    };
    let headings = [
        ">size",
        "engine",
        ">start-up",
        ">upload",
        ">kernel",
        ">read-back",
        ">total",
        ">of copy rate",
        ">bus busy",
        "kernel timed by",
    ];
    Some(ReportTable::new(&headings, section.rows.iter().filter_map(cells)))
        .filter(|table| table.rows.len() > 1)
}

pub fn verdict(report: &BenchReport) -> ReportTable {
    let rows = verdicts(report).into_iter().map(|verdict| verdict.cells(report).to_vec());
    ReportTable::new(
        &["work", "winner", "speed-up, excluding start-up", "wins including start-up"],
        rows,
    )
}

/// Returns the lines under the verdict. For a user's input, the last one recommends flags.
pub fn conclusions(report: &BenchReport) -> Vec<String> {
    let advice = verdicts(report).into_iter().flat_map(|verdict| verdict.advice(report));
    let has_software_rows = report.is_software() && report.rows().any(|(_, row)| row.gpu.is_some());
    has_software_rows.then(|| SOFTWARE_CAVEAT.to_owned()).into_iter().chain(advice).collect()
}

/// Explains the names of the report's rows and of its less obvious columns.
pub fn terms(report: &BenchReport) -> Vec<(&'static str, &'static str)> {
    let has = |contender| report.rows().any(|(_, row)| row.contender == contender);
    let has_phases = report.rows().any(|(_, row)| row.gpu.is_some());
    let terms = [
        (
            has(Contender::Reference),
            "naive reference",
            "The plain loop that checks all other results.",
        ),
        (
            has(Contender::Gpu(Kernel::Cell)),
            "cell",
            "The simple shaders, with one GPU thread for each cell (--kernel cell).",
        ),
        (
            has(Contender::Gpu(Kernel::Packed)),
            "packed",
            "The default shaders, in which a GPU thread works on many cells, packed a bit each.",
        ),
        (
            has(Contender::Resident),
            "resident",
            "The board and the result stay in the device's memory. That is less work, so it has no part in the verdict.",
        ),
        (
            has(Contender::Auto),
            "auto",
            "The default backend. It starts on the CPU, and lets a real GPU join if the job is long enough.",
        ),
        (
            has_phases,
            "start-up",
            "Opening the device, compiling the shaders and allocating buffers. A process pays it once, and no total includes it.",
        ),
        (
            has_phases,
            "of copy rate",
            "The kernel's memory traffic, as a share of a plain copy's on the device.",
        ),
        (
            has_phases,
            "bus busy",
            "The share of the total that the busier direction of the bus needs.",
        ),
        (true, "Gcell/s", "Billions of cells a second."),
    ];
    terms.into_iter().filter(|term| term.0).map(|(_, name, meaning)| (name, meaning)).collect()
}

pub fn method(report: &BenchReport) -> String {
    let mut sentences = Vec::from_iter(report.input.is_none().then_some("Boards are 20% set."));
    sentences.push(
        "Each row goes from its input in host memory, unless that is generated on the fly, to its result in \
         host memory. It is checked against the reference, which also warms it up, and then repeated.",
    );
    if report.rows().any(|(_, row)| row.is_checked_by_cpu) {
        sentences.push(
            "Where the reference would take too long, rows are checked against the CPU in its narrowest \
             instruction set, and the CPU against the reference on a smaller board.",
        );
    }
    sentences.push(
        "± is the median absolute deviation, scaled as a standard deviation. Speed-ups are over the CPU on \
         all threads. A side wins only if its lead is over 5%, and over twice the ±.",
    );
    sentences.extend(report.machine.gpu.is_some().then_some(
        "Phases come from separate runs that wait after each; in the total they overlap. A size beyond the largest board is extrapolated.",
    ));
    sentences.join(" ")
}
