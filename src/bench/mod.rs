//! Times the GPU beside the CPU: the same work, verified first, with every transfer counted.

mod chart;
mod export;
mod machine;
mod report;
mod runner;
mod samples;
mod table;
mod verdict;

use std::sync::Arc;

pub use report::{BenchFormat, BenchReport};

use crate::error::{Error, Result};
use crate::grid::Window;
use crate::output::Quantity;
use crate::output::{Destination, Finished};
use crate::pipeline::check_files_apart;

type Announce = Arc<dyn Fn(&str) + Send + Sync>;

/// A benchmark of the naive reference, the CPU on one thread and on all, and both GPU kernels.
///
/// ```no_run
/// let report = bitsweep::Bench::new().sizes(&[1024, 4096])?.run([])?;
/// println!("{report}");
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Bench {
    sizes: Option<Vec<usize>>,
    count: Option<Window>,
    squares: bool,
    adapter: Option<String>,
    announce: Option<Announce>,
}

impl Default for Bench {
    fn default() -> Self {
        Self {
            sizes: None,
            count: Some(Window::default()),
            squares: true,
            adapter: None,
            announce: None,
        }
    }
}

impl Bench {
    /// Both jobs, on sides from 256 to 16,384, leaving out what would take it past about a minute.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the sides of the square boards.
    ///
    /// # Errors
    /// If there is none, or one is 0.
    pub fn sizes(self, sides: &[u32]) -> Result<Self> {
        let mut sizes: Vec<usize> = sides.iter().map(|&side| side as usize).collect();
        sizes.sort_unstable();
        sizes.dedup();
        if sizes.first().is_none_or(|&least| least == 0) {
            return Err(Error::options("each size must be at least 1"));
        }
        Ok(Self { sizes: Some(sizes), ..self })
    }

    /// Sets the window of the counts, or leaves that job out.
    pub fn count(self, count: Option<Window>) -> Self {
        Self { count, ..self }
    }

    /// Keeps the squares in, or leaves them out.
    pub fn squares(self, squares: bool) -> Self {
        Self { squares, ..self }
    }

    /// Chooses the GPU, as [`Sweep::adapter`](crate::Sweep::adapter) does.
    pub fn adapter(self, name_or_index: &str) -> Self {
        Self { adapter: Some(name_or_index.to_owned()), ..self }
    }

    /// Calls `announce` with a few words before each measurement.
    pub fn observe(self, announce: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { announce: Some(Arc::new(announce)), ..self }
    }

    /// Measures, and saves the report in each of the forms asked for. Without an adapter, the
    /// CPU's rows still run.
    ///
    /// # Errors
    /// If a row gives a wrong result, a board does not fit in memory, a named adapter is missing,
    /// or an export cannot be written.
    pub fn run<'a>(
        &self,
        exports: impl IntoIterator<Item = (Destination<'a>, BenchFormat)>,
    ) -> Result<BenchReport> {
        let exports: Vec<_> = exports.into_iter().collect();
        check_files_apart(exports.iter().map(|(destination, _)| destination), None)?;
        let report = runner::run(self)?;
        let write = |(mut destination, format): (Destination<'_>, BenchFormat)| {
            destination.write(&report.render(format))?;
            destination.finish()
        };
        Finished::commit(exports.into_iter().map(write).collect::<Result<_>>()?)?;
        Ok(report)
    }

    fn jobs(&self) -> impl Iterator<Item = Quantity> {
        self.count
            .map(Quantity::Counts)
            .into_iter()
            .chain(self.squares.then_some(Quantity::Corners))
    }
}

impl std::fmt::Debug for Bench {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Bench({:?}, sizes: {:?})", self.jobs().collect::<Vec<_>>(), self.sizes)
    }
}
