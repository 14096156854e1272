//! Times the GPU beside the CPU: the same work, verified, with every transfer counted.
//!
//! ```text
//! suite, source, work ──► runner ──► report ──► verdict, document ──► text, html, chart, export
//! ```

mod ceilings;
mod chart;
mod check;
mod contender;
mod document;
mod export;
mod html;
mod machine;
mod numbers;
mod pace;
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
use self::source::Source;
use self::work::Work;
use crate::error::{Error, Result};
use crate::files_read::FilesRead;
use crate::grid::Window;
use crate::output::{Destination, Finished};
use crate::pipeline::{Input, Sweep, check_files_apart};

type Announce = Arc<dyn Fn(&str) + Send + Sync>;

/// A form in which a [`BenchReport`] can be saved. Each names the date, the version, the system,
/// the hardware and the driver.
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
/// [`Backend::Auto`](crate::Backend).
///
/// ```no_run
/// use bitsweep::{Bench, Input, ReadOptions, Sweep, Window};
///
/// println!("{}", Bench::new().sizes(&[1024, 4096])?.run([])?);
///
/// let mask = Input::open("mask.tif", &ReadOptions::new())?;
/// println!("{}", Bench::new().sweep(Sweep::count(Window::new(50)?)).run_on(mask, [])?);
/// # Ok::<(), bitsweep::Error>(())
/// ```
///
/// The rows on one thread lower [`threads`](crate::threads) to 1 while they run.
#[derive(Clone, Default)]
#[must_use]
pub struct Bench {
    sizes: Option<Vec<u64>>,
    /// With none chosen, the standard suite runs.
    jobs: Option<Jobs>,
    result: Option<BenchResult>,
    adapter: Option<String>,
    command: Option<String>,
    announce: Option<Announce>,
}

/// The sweeps to time: one of any kind, and the squares.
#[derive(Debug, Clone)]
struct Jobs {
    sweep: Option<Sweep>,
    squares: bool,
}

impl Default for Jobs {
    fn default() -> Self {
        Self { sweep: Some(Sweep::count(Window::default())), squares: true }
    }
}

impl Bench {
    /// The standard suite: six kinds of work, on the sizes that fit in about a minute.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the sides of the square boards.
    ///
    /// # Errors
    /// If there is none, or one is 0.
    pub fn sizes(self, sides: &[u32]) -> Result<Self> {
        let mut sizes: Vec<u64> = sides.iter().map(|&side| side.into()).collect();
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.first().is_none_or(|&least| least == 0) {
            return Err(Error::options("each size must be at least 1"));
        }
        Ok(Self { sizes: Some(sizes), ..self })
    }

    /// Times the counts and the squares in place of the suite, and sets the window of the counts
    /// or leaves them out.
    pub fn count(mut self, count: Option<Window>) -> Self {
        self.jobs.get_or_insert_default().sweep = count.map(Sweep::count);
        self
    }

    /// Times the counts and the squares in place of the suite, or leaves the squares out.
    pub fn squares(mut self, squares: bool) -> Self {
        self.jobs.get_or_insert_default().squares = squares;
        self
    }

    /// Times this sweep's job alone. Its backend, kernel, region and observer are ignored.
    pub fn sweep(self, sweep: Sweep) -> Self {
        Self { jobs: Some(Jobs { sweep: Some(sweep), squares: false }), ..self }
    }

    /// Sets what each row must produce. By default, squares give their number, and the other jobs
    /// their grid.
    pub fn result(self, result: BenchResult) -> Self {
        Self { result: Some(result), ..self }
    }

    /// Chooses the GPU, as [`Sweep::adapter`](crate::Sweep::adapter) does.
    pub fn adapter(self, name_or_index: &str) -> Self {
        Self { adapter: Some(name_or_index.to_owned()), ..self }
    }

    /// Sets the command line that the report names as its origin.
    pub fn command(self, command: &str) -> Self {
        Self { command: Some(command.to_owned()), ..self }
    }

    /// Calls `announce` with a few words before each measurement.
    pub fn observe(self, announce: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { announce: Some(Arc::new(announce)), ..self }
    }

    /// Measures on random boards, and saves the report in each of the forms asked for. Without an
    /// adapter, the CPU's rows still run.
    ///
    /// # Errors
    /// If a board does not fit in memory, a named adapter is missing, or an export cannot be
    /// written. A wrong result is an error too, after the exports have recorded it.
    pub fn run<'a>(
        &self,
        exports: impl IntoIterator<Item = (Destination<'a>, BenchFormat)>,
    ) -> Result<BenchReport> {
        let exports: Vec<_> = exports.into_iter().collect();
        check_files_apart(
            exports.iter().map(|(destination, _)| destination),
            &FilesRead::default(),
        )?;
        let entries = match (&self.jobs, self.result) {
            (None, None) => suite::standard()?,
            _ => self.chosen_work().into_iter().map(suite::Entry::of).collect(),
        };
        let mut runner = self.runner()?;
        runner.run_suite(entries, self.sizes.as_deref())?;
        save(runner.finish(self.command.clone()), exports)
    }

    /// Measures on this input, in place of random boards and their [sizes](Self::sizes). It is read
    /// once, which is timed apart. One that is too large to hold or to time is measured on a part.
    ///
    /// # Errors
    /// As for [`Self::run`]; also if the input cannot be read, has no cells, or does not suit the job.
    pub fn run_on<'a, 'b>(
        &self,
        input: impl Into<Input<'a>>,
        exports: impl IntoIterator<Item = (Destination<'b>, BenchFormat)>,
    ) -> Result<BenchReport> {
        let (input, exports): (_, Vec<_>) = (input.into(), exports.into_iter().collect());
        check_files_apart(exports.iter().map(|(destination, _)| destination), &input.files)?;
        self.announce("reading");
        let files = input.files.clone();
        let (source, facts) = Source::hold(input)?;
        // A mosaic's files are all known only now.
        files.check_unchanged()?;
        exports.iter().try_for_each(|(destination, _)| destination.check_not_among(&files))?;
        let mut runner = self.runner()?;
        runner.run_input(self.chosen_work(), &source, facts)?;
        save(runner.finish(self.command.clone()), exports)
    }

    fn chosen_work(&self) -> Vec<Work> {
        let Jobs { sweep, squares } = self.jobs.clone().unwrap_or_default();
        let sweeps = sweep.into_iter().chain(squares.then(Sweep::squares));
        sweeps.map(|sweep| Work::new(&sweep, self.result)).collect()
    }

    fn runner(&self) -> Result<Runner<'_>> {
        Runner::start(self.adapter.as_deref(), Box::new(|step| self.announce(step)))
    }

    fn announce(&self, step: &str) {
        self.announce.iter().for_each(|announce| announce(step));
    }
}

impl std::fmt::Debug for Bench {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Bench({:?}, {:?}, sizes: {:?})", self.jobs, self.result, self.sizes)
    }
}

/// Writes the exports even if a row was wrong, since they are then the report of a bug.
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
