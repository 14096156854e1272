//! Times the GPU against the CPU on the same work, with results verified and transfers included.
//!
//! ```text
//! suite, source, work ──► runner ──► report ──► verdict, headline, document ──► text, html, chart, export
//! ```

mod ceilings;
mod chart;
mod check;
mod contender;
mod document;
mod estimate;
mod export;
mod headline;
mod html;
mod machine;
mod numbers;
#[cfg(all(test, unix))]
mod page_tests;
mod report;
mod resident;
mod runner;
mod samples;
mod source;
mod suite;
#[cfg(test)]
mod tests;
mod text;
mod verdict;
mod warnings;
mod work;

use std::sync::Arc;

pub use report::BenchReport;
pub use work::BenchResult;

use self::runner::Runner;
use self::source::StoredInput;
use self::work::Workload;
use crate::api::{Input, Sweep};
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::grid::{Extent, Kind};
use crate::input::InputInfo;
use crate::job::{Count, Operation, Squares};
use crate::output::{Destination, Finished, check_distinct_files};

type Announce = Arc<dyn Fn(&str) + Send + Sync>;

/// A file format for a [`BenchReport`]. Each includes the date, version, system, hardware and
/// driver.
///
/// ```no_run
/// use bitsweep::{Bench, BenchFormat, Destination};
///
/// let mut csv = Vec::new();
/// Bench::new().run([(Destination::writer(&mut csv, "the table"), BenchFormat::Csv)])?;
/// assert!(csv.starts_with(b"job,radius,"));
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum BenchFormat {
    /// Every run's time.
    Json,
    /// A line for each row of the table.
    Csv,
    /// The tables and the verdict.
    Markdown,
    /// A PNG: the verdict, each row's time, and the GPU's time split by phase.
    Chart,
    /// One self-contained page with the verdict, the charts and the tables.
    Html,
}

/// A benchmark of the naive reference, the CPU on one thread and on all, both GPU kernels and
/// [`Backend::Auto`](crate::Backend). It needs the feature `bench`.
///
/// ```no_run
/// use bitsweep::{Bench, Input, ReadOptions, Sweep, Window};
///
/// println!("{}", Bench::new().sizes(&[1024, 4096])?.run([])?);
///
/// let mask = Input::open("mask.tif", &ReadOptions::new())?;
/// let report = Bench::new().sweep(Sweep::count(Window::new(50)?)).run_on(mask, [])?;
/// // The report ends with the flags that run this job fastest.
/// assert!(report.to_string().contains("Use: --backend"));
/// # Ok::<(), bitsweep::Error>(())
/// ```
///
/// Single-threaded measurements set [`threads`](crate::threads) to 1 while they run.
#[derive(Clone, Default)]
#[must_use]
pub struct Bench {
    sizes: Option<Vec<u64>>,
    /// If empty, the standard suite runs.
    operations: Vec<Operation>,
    result: Option<BenchResult>,
    adapter: Option<String>,
    command: Option<String>,
    announce: Option<Announce>,
}

impl Bench {
    /// Creates the standard suite: six workloads, at the sizes that fit in about a minute.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the sides of the square boards.
    ///
    /// # Errors
    /// If `sides` is empty or contains 0.
    pub fn sizes(self, sides: &[u32]) -> Result<Self> {
        let mut sizes: Vec<u64> = sides.iter().map(|&side| side.into()).collect();
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.first().is_none_or(|&smallest| smallest == 0) {
            return Err(Error::options("each size must be at least 1"));
        }
        Ok(Self { sizes: Some(sizes), ..self })
    }

    /// Times only this sweep's job. Its backend, kernel, region and observer are ignored.
    pub fn sweep(self, sweep: Sweep) -> Self {
        Self { operations: vec![sweep.job.operation], ..self }
    }

    /// Sets what each run must produce. The default is the number of squares for `squares`, and the
    /// grid for other jobs.
    pub fn result(self, result: BenchResult) -> Self {
        Self { result: Some(result), ..self }
    }

    /// Chooses the GPU, as [`Sweep::adapter`](crate::Sweep::adapter) does.
    pub fn adapter(self, name_or_index: &str) -> Self {
        Self { adapter: Some(name_or_index.to_owned()), ..self }
    }

    /// `command` is the command line to show in the report.
    pub(crate) fn of(operations: Vec<Operation>, command: String) -> Self {
        Self { operations, command: Some(command), ..Self::default() }
    }

    /// Calls `announce` with a short description before each measurement.
    pub(crate) fn observe(self, announce: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { announce: Some(Arc::new(announce)), ..self }
    }

    /// Returns what to tell the user at once, if there is no GPU to compare the CPU with.
    #[cfg(feature = "cli")]
    pub(crate) fn no_card_note(&self) -> Option<String> {
        match crate::engine::gpu::Device::shared(self.adapter.as_deref()) {
            Ok(device) if device.adapter.software && self.is_open_ended() => Some(format!(
                "there is no GPU here, only a software adapter, so this run is kept short; \
                 --adapter {} times it in full",
                device.adapter.index
            )),
            Ok(device) if device.adapter.software => {
                Some("this adapter is software, so its times say nothing of a GPU".to_owned())
            }
            Err(_) if self.adapter.is_none() => {
                Some("there is no GPU here, so only the CPU is timed".to_owned())
            }
            _ => None,
        }
    }

    /// Whether the user has left the adapter and the sizes to the benchmark.
    fn is_open_ended(&self) -> bool {
        self.adapter.is_none() && self.sizes.is_none()
    }

    /// Measures on random boards, and writes the report to each export. Without an adapter, only
    /// the CPU is measured. Without a GPU the run is short, unless it has sizes or an adapter.
    ///
    /// # Errors
    /// If a board does not fit in memory, a named adapter is missing, or an export cannot be
    /// written. A wrong result is also an error, returned after the exports are written.
    pub fn run<'a>(
        &self,
        exports: impl IntoIterator<Item = (Destination<'a>, BenchFormat)>,
    ) -> Result<BenchReport> {
        let exports: Vec<_> = exports.into_iter().collect();
        let destinations = exports.iter().map(|(destination, _)| destination);
        check_distinct_files(destinations, &FilesRead::default())?;
        let entries = if self.operations.is_empty() && self.result.is_none() {
            suite::standard()?
        } else {
            let info = InputInfo::new("", Kind::Board, Extent::default());
            self.workloads(&info)?.into_iter().map(suite::SuiteEntry::full).collect()
        };
        let mut runner = Runner::start(self)?;
        runner.run_suite(entries)?;
        save(runner.finish(), exports)
    }

    /// Measures on this input, ignoring [`sizes`](Self::sizes). The input is read once, and that is
    /// timed separately. If it is too large to store or to time, its top left corner is used.
    ///
    /// # Errors
    /// As for [`Self::run`]; also if the input cannot be read, has no cells, or does not suit the job.
    pub fn run_on<'a, 'b>(
        &self,
        input: impl Into<Input<'a>>,
        exports: impl IntoIterator<Item = (Destination<'b>, BenchFormat)>,
    ) -> Result<BenchReport> {
        let Input(input) = input.into();
        let exports: Vec<_> = exports.into_iter().collect();
        let files = input.files.clone();
        check_distinct_files(exports.iter().map(|(destination, _)| destination), &files)?;
        self.announce("reading");
        let workloads = self.workloads(&input.info)?;
        let (source, facts) = StoredInput::load(input, &workloads)?;
        // A mosaic's list of files is complete only after reading.
        files.check_unchanged()?;
        exports.iter().try_for_each(|(destination, _)| destination.check_not_among(&files))?;
        let mut runner = Runner::start(self)?;
        runner.run_input(workloads, &source, facts)?;
        save(runner.finish(), exports)
    }

    /// Returns the chosen workloads, or by default `count` and `squares`.
    fn workloads(&self, input: &InputInfo) -> Result<Vec<Workload>> {
        let mut operations = self.operations.clone();
        if operations.is_empty() {
            operations = vec![Operation::Count(Count::default()), Operation::Squares(Squares {})];
        }
        let work = |mut operation: Operation| {
            operation.take_defaults_from(input)?;
            Ok(Workload::new(operation, self.result))
        };
        operations.into_iter().map(work).collect()
    }

    fn announce(&self, text: &str) {
        self.announce.iter().for_each(|announce| announce(text));
    }
}

impl std::fmt::Debug for Bench {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Bench({:?}, {:?}, sizes: {:?})", self.operations, self.result, self.sizes)
    }
}

/// Writes the exports, then fails if a result was wrong. The exports then serve as a bug report.
fn save(report: BenchReport, exports: Vec<(Destination<'_>, BenchFormat)>) -> Result<BenchReport> {
    let write = |(mut destination, format): (Destination<'_>, BenchFormat)| {
        destination.write(&match format {
            BenchFormat::Json => export::json(&report).into_bytes(),
            BenchFormat::Csv => export::csv(&report),
            BenchFormat::Markdown => text::markdown(&report).into_bytes(),
            BenchFormat::Chart => chart::png(&report),
            BenchFormat::Html => html::page(&report).into_bytes(),
        })?;
        destination.finish()
    };
    Finished::commit(exports.into_iter().map(write).collect::<Result<_>>()?)?;
    warnings::check(&report)?;
    Ok(report)
}
