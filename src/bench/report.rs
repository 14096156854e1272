//! What a benchmark found.

use std::fmt;

use super::machine::Machine;
use super::samples::Samples;
use super::{chart, export, table};
use crate::engine::gpu::{Ceilings, Kernel, Phases};
use crate::grid::{Edge, Window};
use crate::output::Quantity;

/// The results of a [`Bench`](crate::Bench). Displayed, it is a table and a verdict.
#[derive(Debug, Clone)]
pub struct BenchReport {
    pub(super) machine: Machine,
    pub(super) rows: Vec<Row>,
    /// What was not run, each with its reason.
    pub(super) left_out: Vec<String>,
}

/// A form in which a [`BenchReport`] can be saved. Each names the hardware and the driver.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BenchFormat {
    /// Every run's time.
    Json,
    /// A line for each row of the table.
    Csv,
    /// The tables and the verdict.
    Markdown,
    /// A PNG: a log-log chart, with the GPU's time split by phase beside it.
    Chart,
}

impl BenchReport {
    pub(super) fn render(&self, format: BenchFormat) -> Vec<u8> {
        match format {
            BenchFormat::Json => export::json(self).into_bytes(),
            BenchFormat::Csv => export::csv(self).into_bytes(),
            BenchFormat::Markdown => table::markdown(self).into_bytes(),
            BenchFormat::Chart => chart::draw(self),
        }
    }

    /// The rows of each job.
    pub(super) fn jobs(&self) -> impl Iterator<Item = &[Row]> {
        self.rows.chunk_by(|a, b| a.job == b.job)
    }

    pub(super) fn is_software(&self) -> bool {
        self.machine.gpu.as_ref().is_some_and(|gpu| gpu.adapter.software)
    }

    pub(super) fn label(&self, contender: Contender) -> String {
        contender.label(self.is_software())
    }

    /// The CPU on all its threads, for the same job and size.
    pub(super) fn baseline(&self, row: &Row) -> Option<&Row> {
        let all = Contender::Cpu { threads: self.machine.threads };
        self.rows
            .iter()
            .find(|other| (other.job, other.side, other.contender) == (row.job, row.side, all))
    }

    /// Over the baseline, with its spread.
    pub(super) fn speedup(&self, row: &Row) -> Option<(f64, f64)> {
        let baseline = self.baseline(row)?;
        Some(if baseline.contender == row.contender {
            (1.0, 0.0)
        } else {
            row.total.speedup_over(&baseline.total)
        })
    }

    /// The ceiling that leaves a row the least room, and the share of it that the row reaches.
    pub(super) fn binding_ceiling(&self, row: &Row) -> (&'static str, f64) {
        let written = if row.job == Quantity::Corners {
            0.0
        } else {
            row.cells() * row.job.value_type().size() as f64
        };
        let mut floors = vec![
            ("host reads", row.cells() / 8.0 / self.machine.host_read),
            ("host writes", written / self.machine.host_write),
        ];
        if let (Some(times), Some(gpu)) = (&row.gpu, &self.machine.gpu) {
            let [up, back] = times.bus_seconds(gpu.ceilings);
            floors.extend([
                ("bus up", up),
                ("device copy", times.kernel_bytes / gpu.ceilings.device_copy),
                ("bus back", back),
            ]);
        }
        let (name, floor) = floors
            .into_iter()
            .fold(("", 0.0), |most, next| if next.1 > most.1 { next } else { most });
        (name, floor / row.total.median())
    }

    /// The share of the total that the busier direction of the bus would need alone.
    pub(super) fn bus_share(&self, row: &Row) -> Option<f64> {
        let (times, ceilings) = (row.gpu.as_ref()?, self.machine.gpu.as_ref()?.ceilings);
        let [up, back] = times.bus_seconds(ceilings);
        Some(up.max(back) / row.total.median())
    }

    /// The kernel's own traffic, as a share of what the device can copy.
    pub(super) fn kernel_share(&self, row: &Row) -> Option<f64> {
        let (times, gpu) = (row.gpu.as_ref()?, self.machine.gpu.as_ref()?);
        Some(times.kernel_bytes / times.kernel.median() / gpu.ceilings.device_copy)
    }
}

impl fmt::Display for BenchReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&table::text(self))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Contender {
    Reference,
    Cpu { threads: usize },
    Gpu(Kernel),
}

impl Contender {
    /// Its name, which never lets a software adapter pass for a GPU.
    pub fn label(self, is_software: bool) -> String {
        match self {
            Self::Reference => "naive reference".to_owned(),
            Self::Cpu { threads: 1 } => "CPU, 1 thread".to_owned(),
            Self::Cpu { threads } => format!("CPU, {threads} threads"),
            Self::Gpu(kernel) if is_software => format!("software adapter, {kernel}"),
            Self::Gpu(kernel) => format!("GPU, {kernel}"),
        }
    }
}

/// One contender on one board, verified.
#[derive(Debug, Clone)]
pub(super) struct Row {
    pub job: Quantity,
    pub side: usize,
    pub contender: Contender,
    /// From bits in host memory to the result in host memory.
    pub total: Samples,
    pub gpu: Option<GpuTimes>,
}

impl Row {
    pub fn cells(&self) -> f64 {
        (self.side as f64).powi(2)
    }

    pub fn gigacells_per_second(&self) -> f64 {
        self.cells() / self.total.median() / 1e9
    }
}

/// From separate runs in which no phase overlaps another.
#[derive(Debug, Clone)]
pub(super) struct GpuTimes {
    /// Opening the device and compiling the shaders, paid once a process.
    pub start: f64,
    pub upload: Samples,
    pub kernel: Samples,
    pub readback: Samples,
    /// What timed the kernel.
    pub clock: &'static str,
    upload_bytes: f64,
    kernel_bytes: f64,
    readback_bytes: f64,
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
            upload_bytes: runs[0].upload_bytes as f64,
            kernel_bytes: runs[0].kernel_bytes as f64,
            readback_bytes: runs[0].readback_bytes as f64,
        }
    }

    /// What its bytes would take at the bus's best rate: up, and back.
    fn bus_seconds(&self, ceilings: Ceilings) -> [f64; 2] {
        [self.upload_bytes / ceilings.upload, self.readback_bytes / ceilings.readback]
    }

    pub fn phases(&self) -> [(&'static str, f64); 3] {
        [("upload", &self.upload), ("kernel", &self.kernel), ("read-back", &self.readback)]
            .map(|(name, runs)| (name, runs.median()))
    }
}

pub(super) fn job_name(job: Quantity) -> &'static str {
    if job == Quantity::Corners { "squares" } else { "count" }
}

/// The job, and the form of its result.
pub(super) fn job_title(job: Quantity) -> String {
    let Quantity::Counts(window) = job else {
        return "squares: from bits in memory to their number".to_owned();
    };
    let Window { radius, shape, edge, include_center, .. } = window;
    let mut title = if window.is_eight_neighbours() {
        "count, 8 neighbours".to_owned()
    } else {
        format!("count, {shape} of radius {radius}")
    };
    title += if include_center { " with its centre" } else { "" };
    if edge != Edge::Zero {
        title += &format!(", edge {edge}");
    }
    format!(
        "{title}: from bits in memory to one {} a cell",
        format!("{:?}", window.value_type()).to_lowercase()
    )
}

/// Three significant digits, and a unit.
pub(super) fn duration(seconds: f64) -> String {
    let (scale, unit) = [(1.0, "s"), (1e3, "ms")]
        .into_iter()
        .find(|(scale, _)| seconds * scale >= 0.9995)
        .unwrap_or((1e6, "µs"));
    format!("{} {unit}", three_digits(seconds * scale))
}

pub(super) fn three_digits(value: f64) -> String {
    format!("{value:.*}", decimals(value))
}

/// The decimals that give a value three significant digits.
pub(super) fn decimals(value: f64) -> usize {
    (2.0 - (value * 1.0005).log10().floor()).clamp(0.0, 6.0) as usize
}
