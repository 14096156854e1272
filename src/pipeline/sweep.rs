//! The public way to run a job.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::backend::Placement;
use super::bounds::Bounds;
use super::engines::{Engines, MakeEngine};
use super::filter_job::Filter;
use super::job::Job;
use super::points::Demand;
use super::report::{Event, Observer, Reporter};
use super::{Backend, Input, Output, Summary, plane, run};
use crate::engine::gpu::Kernel;
use crate::error::{Error, Result};
use crate::grid::{Board, Extent, Grid, Length, Rule, Value, ValueType, Window, check_breaks};
use crate::message::{FLAGS, Spelling};
use crate::output::{BoardSink, Quantity};

/// For each cell, mines too, the number of mines among its 8 neighbours.
///
/// ```
/// let board = bitsweep::Board::from_rows(&[
///     [true, false, false],
///     [false, true, false],
///     [false, false, false],
/// ])?;
/// assert_eq!(bitsweep::count(&board)?.values(), [1, 2, 1, 2, 1, 1, 1, 1, 1]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
///
/// # Errors
/// If the input cannot be read, or the grid does not fit in memory.
pub fn count<'a>(input: impl Into<Input<'a>>) -> Result<Grid> {
    Sweep::count(Window::default()).grid(input)
}

/// The number of unit squares: four set cells (x, y), (x+1, y), (x, y+1) and (x+1, y+1).
///
/// ```
/// let points = bitsweep::Points::from(vec![[0, 0], [0, 1], [1, 1], [1, 0], [0, 2], [1, 2]]);
/// assert_eq!(bitsweep::squares(points)?, 2);
/// # Ok::<(), bitsweep::Error>(())
/// ```
///
/// # Errors
/// If the input cannot be read.
pub fn squares<'a>(input: impl Into<Input<'a>>) -> Result<u64> {
    Ok(Sweep::squares().run(input, [])?.squares.unwrap_or_default())
}

/// For each cell, how many unit squares have a corner there: 0 to 4.
///
/// ```
/// let board = bitsweep::Board::from_rows(&[[true; 3]; 2])?;
/// assert_eq!(bitsweep::corners(&board)?.values(), [1, 2, 1, 1, 2, 1]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
///
/// # Errors
/// If the input cannot be read, or the grid does not fit in memory.
pub fn corners<'a>(input: impl Into<Input<'a>>) -> Result<Grid> {
    Sweep::squares().grid(input)
}

/// A job and how to run it. One pass streams an [`Input`] of any size into any [`Output`]s.
///
/// ```
/// use bitsweep::{Destination, Format, Generator, Output, Shape, Sweep, Window};
///
/// let board = Generator::new(2000, 1000)?.seed(7);
/// let mut npy = Vec::new();
/// let outputs = [Output::grid(Destination::writer(&mut npy, "counts"), Format::Npy)];
/// let window = Window::new(10)?.shape(Shape::Disc);
/// let summary = Sweep::count(window).stats(true).run(&board, outputs)?;
/// assert_eq!(summary.count_stats.unwrap().histogram.iter().sum::<u64>(), 2_000_000);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Sweep {
    pub(crate) job: Job,
    pub(super) placement: Placement,
    pub(super) memory: Option<u64>,
    pub(super) region: Option<Extent>,
    pub(super) stats: bool,
    pub(super) observer: Option<Observer>,
    spelling: Spelling,
}

impl Sweep {
    /// For each cell, how many cells of its window are set.
    pub fn count(window: Window) -> Self {
        Self::new(Quantity::Counts(window))
    }

    /// The unit squares, and for each cell how many have a corner there.
    pub fn squares() -> Self {
        Self::new(Quantity::Corners)
    }

    /// The board itself, as 0 and 1: to save a generated one, or to convert one.
    pub fn cells() -> Self {
        Self::new(Quantity::Cells)
    }

    /// The board that comes of applying these rules in turn, and all of that `steps` times. The
    /// edge rule applies afresh each time, and a cell without data stays so.
    ///
    /// A pattern in Golly's RLE keeps its own torus or plane, unless the window was given an
    /// [edge](Window::edge). On a plane without bounds, the result covers the cells that are set
    /// in the end.
    ///
    /// ```
    /// use bitsweep::{Board, Sweep, Window};
    ///
    /// let blinker = Board::from_rows(&[[false; 3], [true; 3], [false; 3]])?;
    /// let life = Sweep::filter(Window::default(), ["B3/S23".parse()?], 5);
    /// assert_eq!(life.board(&blinker)?, Board::from_rows(&[[false, true, false]; 3])?);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    pub fn filter(window: Window, rules: impl IntoIterator<Item = Rule>, steps: u64) -> Self {
        let mut sweep = Self::cells();
        let rules = rules.into_iter().collect();
        sweep.job.filter = Some(Filter { window, rules, steps, is_unbounded: false });
        sweep
    }

    fn new(quantity: Quantity) -> Self {
        Self {
            job: Job::of(quantity),
            placement: Placement::default(),
            memory: None,
            region: None,
            stats: false,
            observer: None,
            spelling: FLAGS,
        }
    }

    /// Takes these radii in place of the window's. A sweep of counts makes a layer for each, and
    /// for each of the input's [rules](crate::ReadOptions::sets): by rule, and then by radius.
    /// A filter takes just one.
    pub fn radii(mut self, radii: impl IntoIterator<Item = impl Into<Length>>) -> Self {
        self.job.radii = radii.into_iter().map(Into::into).collect();
        self
    }

    /// Sorts the results of a sweep of counts into classes: below the first break, from there to
    /// below the next, and so on. The totals then count each class.
    /// [`Heatmap::breaks`](crate::Heatmap::breaks) gives each a colour.
    ///
    /// # Errors
    /// Unless it is a sweep of counts, and the breaks ascend within what its results can be.
    pub fn breaks(mut self, breaks: &[f64]) -> Result<Self> {
        let Quantity::Counts(window) = self.job.quantity else {
            return Err(Error::options("only counts have classes"));
        };
        check_breaks(breaks)?;
        if let Some(limit) = breaks.last().filter(|&&limit| window.fraction && limit > 1.0) {
            return Err(Error::options(format_args!(
                "a fraction is at most 1, so a break at {limit} parts nothing; percentages go up to 100"
            )));
        }
        self.job.breaks = breaks.to_vec();
        Ok(self)
    }

    /// Sets where it runs.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.placement.backend = backend;
        self
    }

    /// Chooses the GPU by its index in [`adapters`](crate::adapters), or by a part of its name.
    pub fn adapter(mut self, name_or_index: &str) -> Self {
        self.placement.adapter = Some(name_or_index.to_owned());
        self
    }

    /// Chooses the GPU's kernel.
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.placement.kernel = kernel;
        self
    }

    /// Checks every cell against a second computation: the CPU for the GPU, and the plain
    /// reference for the CPU. A difference is an [`ErrorKind::Mismatch`](crate::ErrorKind).
    pub fn verify(mut self, verify: bool) -> Self {
        self.placement.verify = verify;
        self
    }

    /// Sets a budget, in bytes, for the buffers that hold bands.
    pub fn memory(self, bytes: u64) -> Self {
        Self { memory: Some(bytes), ..self }
    }

    /// Gives results for this rectangle alone, with the values that it has in the whole board.
    /// It must lie within a board; points have empty cells all around them.
    pub fn region(self, region: Extent) -> Self {
        Self { region: Some(region), ..self }
    }

    /// Adds up the [`CountStats`](crate::CountStats) or [`SquareStats`](crate::SquareStats) too.
    pub fn stats(self, stats: bool) -> Self {
        Self { stats, ..self }
    }

    /// Calls `observer`, on the thread that runs the sweep, with each note, after each band,
    /// and ten times a second while a band takes long.
    /// It can stop the run by answering `Break`.
    pub fn observe(
        self,
        observer: impl Fn(Event<'_>) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Sets how its notes write options. By default they do so as the command line does.
    pub fn spelling(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    pub(super) fn reporter(&self, input: &Input<'_>) -> Reporter {
        Reporter::new(&input.notes, self.observer.clone()).spelling(self.spelling)
    }

    /// The type of the values that [`Self::fill`] and [`Self::grid`] give. Counts in a radius on
    /// the ground have the type that serves on any map.
    pub fn value_type(&self) -> ValueType {
        self.job.value_type()
    }

    /// The cells that its results for this input would cover.
    ///
    /// # Errors
    /// If the region is outside the board, or points are too far-flung for a grid of them. Also
    /// for a pattern that can grow, unless there is a region.
    pub fn extent(&self, input: &Input<'_>) -> Result<Extent> {
        if plane::is_unbounded(&self.job, input) {
            return self.region.ok_or_else(|| {
                Error::options("a pattern on a plane without bounds has no size until it has run")
            });
        }
        Ok(Bounds::new(input, &self.job, self.region, Demand::Grid)?.area)
    }

    /// How many layers its results for this input would have.
    pub fn layers(&self, input: &Input<'_>) -> usize {
        input.rules().len() * self.job.radii().len().max(1)
    }

    /// Makes one pass over the input. Files appear only if all of it succeeds, except that a
    /// closed pipe on one output lets the others finish before it is reported.
    ///
    /// # Errors
    /// If reading, computing, verifying or writing fails, or the options do not suit the input.
    pub fn run<'a, 'b>(
        &self,
        input: impl Into<Input<'a>>,
        outputs: impl IntoIterator<Item = Output<'b>>,
    ) -> Result<Summary> {
        run::run(self, input.into(), outputs.into_iter().collect(), None)
    }

    /// A run on the caller's own engines, if it has any, with the values going to `target`.
    pub(crate) fn run_with(
        &self,
        make: Option<MakeEngine>,
        input: Input<'_>,
        outputs: Vec<Output<'_>>,
        target: Option<&mut [u8]>,
    ) -> Result<Summary> {
        let reporter = self.reporter(&input);
        run::run_on(self, (input, outputs, target), &reporter, || {
            let mut engines = Engines::new(&self.placement, &reporter.notes)?;
            make.into_iter().for_each(|make| engines.replace_first(make));
            Ok(engines)
        })
    }

    /// Writes every cell's value into `values`, row by row, and layer after layer.
    ///
    /// # Errors
    /// As for [`Self::run`]; also unless `values` has the grid's type and length.
    pub fn fill<'a, T: Value>(
        &self,
        input: impl Into<Input<'a>>,
        values: &mut [T],
    ) -> Result<Summary> {
        let input = input.into();
        let (cells, value_type) = (
            self.extent(&input)?.cells().saturating_mul(self.layers(&input) as u128),
            self.value_type(),
        );
        if (values.len() as u128, T::TYPE) != (cells, value_type) {
            let (length, given) = (values.len(), T::TYPE);
            return Err(Error::options(format_args!(
                "the grid has {cells} values of type {value_type:?}, not {length} of {given:?}"
            )));
        }
        run::run(self, input, Vec::new(), Some(T::bytes_mut(values)))
    }

    /// Every cell's value, in a new grid.
    ///
    /// # Errors
    /// As for [`Self::fill`]; also if the grid does not fit in memory, or there are several layers.
    pub fn grid<'a, T: Value>(&self, input: impl Into<Input<'a>>) -> Result<Grid<T>> {
        let input = input.into();
        if plane::is_unbounded(&self.job, &input) {
            let (sweep, input) = self.evolve(input)?;
            return sweep.grid(input);
        }
        let extent = self.extent(&input)?;
        if self.layers(&input) > 1 {
            return Err(Error::options("a grid holds one layer; fill takes several"));
        }
        let too_large =
            || Error::options(format_args!("a grid of {extent} does not fit in memory"));
        let mut values = T::zeroed(usize::try_from(extent.cells()).map_err(|_| too_large())?)
            .ok_or_else(too_large)?;
        self.fill(input, &mut values)?;
        Ok(Grid { extent, values })
    }

    /// The board that a filter makes, or that [`Self::cells`] reads. Cells without data are empty.
    ///
    /// # Errors
    /// As for [`Self::run`]; also if the sweep makes no board, or that does not fit in memory.
    pub fn board<'a>(&self, input: impl Into<Input<'a>>) -> Result<Board> {
        if self.job.quantity != Quantity::Cells {
            return Err(Error::options("only a filter makes a board"));
        }
        let input = input.into();
        if plane::is_unbounded(&self.job, &input) {
            let (sweep, input) = self.evolve(input)?;
            return sweep.board(input);
        }
        let Extent { width, height, .. } = self.extent(&input)?;
        let mut board = Board::new(width as usize, usize::try_from(height).unwrap_or(usize::MAX))?;
        self.run(input, [Output::sink(Box::new(BoardSink(&mut board)))])?;
        Ok(board)
    }

    /// Takes the steps of a pattern that can grow, so that the result's size is known.
    fn evolve<'a>(&self, input: Input<'a>) -> Result<(Self, Input<'a>)> {
        let reporter = self.reporter(&input);
        plane::evolve(self, input, &Engines::new(&self.placement, &reporter.notes)?, &reporter)
    }
}

impl std::fmt::Debug for Sweep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { job, placement, memory, region, stats, .. } = self;
        write!(
            f,
            "Sweep({job:?}, {placement:?}, memory: {memory:?}, region: {region:?}, stats: {stats})"
        )
    }
}
