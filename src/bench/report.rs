//! What a benchmark found.

use std::time::SystemTime;

use super::contender::Contender;
use super::machine::Machine;
use super::samples::Samples;
use super::source::InputFacts;
use super::work::Work;
use crate::engine::BusBytes;
use crate::engine::gpu::Phases;
use crate::grid::Extent;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The results of a [`Bench`](crate::Bench). Displayed, it is the tables and a verdict.
#[derive(Debug, Clone)]
pub struct BenchReport {
    /// When it began, in UTC, as RFC 3339 writes it.
    pub(super) date: String,
    pub(super) command: Option<String>,
    pub(super) machine: Machine,
    /// The share of the processor that other programs took meanwhile.
    pub(super) other_load: f64,
    /// `None` for random boards.
    pub(super) input: Option<InputFacts>,
    pub(super) sections: Vec<Section>,
    /// What was not run, each with its reason.
    pub(super) left_out: Vec<String>,
}

impl BenchReport {
    pub(super) fn new(machine: Machine) -> Self {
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

    pub(super) fn rows(&self) -> impl Iterator<Item = (&Section, &Row)> {
        self.sections.iter().flat_map(|section| section.rows.iter().map(move |row| (section, row)))
    }

    pub(super) fn is_software(&self) -> bool {
        self.machine.gpu.as_ref().is_some_and(|gpu| gpu.adapter.software)
    }

    /// What the adapter is called, so that a software one never passes for a GPU.
    pub(super) fn device(&self) -> &'static str {
        if self.is_software() { "software adapter" } else { "GPU" }
    }

    pub(super) fn label(&self, contender: Contender) -> String {
        contender.label(self.is_software())
    }

    /// The CPU on all its threads, which every row is measured against.
    pub(super) fn cpu(&self) -> Contender {
        Contender::Cpu { threads: self.machine.threads }
    }

    /// Over the CPU on the same board, with its spread.
    pub(super) fn speedup(&self, section: &Section, row: &Row) -> Option<(f64, f64)> {
        let is_baseline =
            |other: &&Row| (other.extent, other.contender) == (row.extent, self.cpu());
        let baseline = section.rows.iter().find(is_baseline)?;
        Some(if row.contender == self.cpu() {
            (1.0, 0.0)
        } else {
            row.total.speedup_over(&baseline.total)
        })
    }
}

/// The rows of one kind of work, by size and then by contender.
#[derive(Debug, Clone)]
pub struct Section {
    pub work: Work,
    pub rows: Vec<Row>,
    /// How many times larger the user's whole job is than the part that was timed.
    pub scale: f64,
}

impl Section {
    /// The rows of each size.
    pub fn boards(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.extent == b.extent)
    }

    /// A rule counts each cell once for each step.
    pub fn gigacells_per_second(&self, row: &Row) -> f64 {
        row.cells * self.work.steps() as f64 / row.total.median() / 1e9
    }
}

/// What made the result that a row was compared with.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Checker {
    Reference,
    Cpu,
}

/// One contender on one board.
#[derive(Debug, Clone)]
pub struct Row {
    pub extent: Extent,
    /// Of thinly spread points, only the set ones.
    pub cells: f64,
    pub contender: Contender,
    /// From the input in host memory to the result in host memory.
    pub total: Samples,
    /// Whether its whole result was the expected one.
    pub verified: bool,
    pub checker: Checker,
    /// What any engine must read from host memory, and write to it.
    pub host_bytes: [f64; 2],
    pub bus_bytes: BusBytes,
    pub gpu_share: f64,
    pub gpu: Option<GpuTimes>,
}

/// From separate runs in which no phase overlaps another.
#[derive(Debug, Clone)]
pub struct GpuTimes {
    /// Opening the device, compiling the shaders and allocating the buffers, paid once a process.
    pub start: f64,
    pub upload: Samples,
    pub kernel: Samples,
    pub readback: Samples,
    /// What timed the kernel.
    pub clock: &'static str,
    /// What the kernels must read and write.
    pub kernel_bytes: f64,
}

impl GpuTimes {
    pub fn new(start: f64, runs: &[Phases]) -> Self {
        let samples = |phase: fn(&Phases) -> f64| Samples(runs.iter().map(phase).collect());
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
