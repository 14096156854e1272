//! The results of a benchmark.

use std::time::SystemTime;

use super::contender::Contender;
use super::machine::MachineInfo;
use super::samples::Samples;
use super::source::InputFacts;
use super::work::Workload;
use crate::engine::BusBytes;
use crate::engine::gpu::PhaseTimes;
use crate::grid::Extent;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The results of a [`Bench`](crate::Bench). It displays as a verdict, followed by tables.
///
/// ```no_run
/// let report: bitsweep::BenchReport = bitsweep::Bench::new().run([])?;
/// assert!(report.to_string().contains("Verdict"));
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct BenchReport {
    /// The start time in UTC, in RFC 3339 format.
    pub(super) date: String,
    pub(super) command: Option<String>,
    pub(super) machine: MachineInfo,
    /// The fraction of the CPU that other programs used during the benchmark.
    pub(super) other_load: f64,
    /// `None` for random boards.
    pub(super) input: Option<InputFacts>,
    pub(super) sections: Vec<Section>,
    /// The skipped measurements, each with its reason.
    pub(super) left_out: Vec<String>,
}

impl BenchReport {
    pub(super) fn new(machine: MachineInfo) -> Self {
        Self {
            date: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            command: None,
            machine,
            other_load: 0.0,
            input: None,
            sections: Vec::new(),
            left_out: Vec::new(),
        }
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = (&Section, &ReportRow)> {
        self.sections.iter().flat_map(|section| section.rows.iter().map(move |row| (section, row)))
    }

    pub(super) fn is_software(&self) -> bool {
        self.machine.gpu.as_ref().is_some_and(|gpu| gpu.adapter.software)
    }

    pub(super) fn has_card(&self) -> bool {
        self.machine.gpu.is_some() && !self.is_software()
    }

    /// Returns the report's word for the adapter. A software adapter is never called a GPU.
    pub(super) fn device(&self) -> &'static str {
        if self.is_software() { "software adapter" } else { "GPU" }
    }

    pub(super) fn label(&self, contender: Contender) -> String {
        match contender {
            Contender::Reference => "naive reference".to_owned(),
            Contender::Cpu { threads: 1 } => "CPU, 1 thread".to_owned(),
            Contender::Cpu { threads } => format!("CPU, {threads} threads"),
            Contender::Gpu(kernel) => format!("{}, {kernel}", self.device()),
            Contender::Resident => format!("{}, resident", self.device()),
            Contender::Auto => "auto".to_owned(),
        }
    }

    /// Returns the baseline contender: the CPU on all threads.
    pub(super) fn cpu(&self) -> Contender {
        Contender::Cpu { threads: self.machine.threads }
    }

    /// Returns the speed-up over the baseline on the same board, and its uncertainty.
    pub(super) fn speedup(&self, section: &Section, row: &ReportRow) -> Option<(f64, f64)> {
        let is_baseline =
            |other: &&ReportRow| (other.extent, other.contender) == (row.extent, self.cpu());
        let baseline = section.rows.iter().find(is_baseline)?;
        let is_cpu = row.contender == self.cpu();
        Some(if is_cpu { (1.0, 0.0) } else { row.total.speedup_over(&baseline.total) })
    }
}

/// The rows of one workload, ordered by size and then by contender.
#[derive(Debug, Clone)]
pub struct Section {
    pub work: Workload,
    pub rows: Vec<ReportRow>,
    /// The size of the user's whole job, divided by the size that was timed.
    pub scale: f64,
}

impl Section {
    /// Groups the rows by board size.
    pub fn boards(&self) -> impl Iterator<Item = &[ReportRow]> {
        self.rows.chunk_by(|a, b| a.extent == b.extent)
    }

    /// A filter's cells are counted once for each step.
    pub fn gigacells_per_second(&self, row: &ReportRow) -> f64 {
        row.cells * self.work.steps() as f64 / row.total.median() / 1e9
    }
}

/// The measurements of one contender on one board.
#[derive(Debug, Clone)]
pub struct ReportRow {
    pub extent: Extent,
    /// For sparse points, the number of points.
    pub cells: f64,
    pub contender: Contender,
    /// From the input in host memory to the result in host memory.
    pub total: Samples,
    /// Whether its whole result was the expected one.
    pub verified: bool,
    /// Whether the expected result came from the CPU engine, in place of the reference.
    pub is_checked_by_cpu: bool,
    /// The bytes of host memory that any engine must access: `[read, written]`.
    pub host_bytes: [f64; 2],
    pub bus_bytes: BusBytes,
    pub gpu_share: f64,
    pub gpu: Option<GpuTimes>,
}

/// The time of each GPU phase, from separate runs in which phases do not overlap.
#[derive(Debug, Clone)]
pub struct GpuTimes {
    /// The time to open the device, compile shaders and allocate buffers, once per process.
    pub start: f64,
    pub upload: Samples,
    pub kernel: Samples,
    pub readback: Samples,
    /// The clock that timed the kernel.
    pub clock: &'static str,
    /// The bytes that the kernels must read and write.
    pub kernel_bytes: f64,
}

impl GpuTimes {
    pub fn new(start: f64, runs: &[PhaseTimes]) -> Self {
        let samples = |phase: fn(&PhaseTimes) -> f64| Samples(runs.iter().map(phase).collect());
        Self {
            start,
            upload: samples(|run| run.upload),
            kernel: samples(|run| run.kernel),
            readback: samples(|run| run.readback),
            clock: if runs.iter().any(|run| run.wall_clock) { "wall clock" } else { "timestamps" },
            kernel_bytes: runs[0].kernel_bytes as f64,
        }
    }

    pub fn phases(&self) -> [(&'static str, f64); 3] {
        [("upload", &self.upload), ("kernel", &self.kernel), ("read-back", &self.readback)]
            .map(|(name, runs)| (name, runs.median()))
    }
}
