//! The public way to run a job.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::computer::{Computer, Placement};
use super::input::Cells;
use super::output::check_apart;
use super::run::{Event, Observer, Reporter, Run};
use super::scene::{Route, Scene};
use super::sinks::Sinks;
use super::{Backend, CountStats, Input, Output, SquareStats, Summary, dense, scattered};
use crate::engine::gpu::Kernel;
use crate::engine::{Job, Task, Totals};
use crate::error::{Error, Result};
use crate::grid::{Extent, Grid, Value, ValueType, Wants, Window};
use crate::output::{Quantity, Subject};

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
    quantity: Quantity,
    placement: Placement,
    memory: Option<u64>,
    region: Option<Extent>,
    stats: bool,
    observer: Option<Observer>,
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

    fn new(quantity: Quantity) -> Self {
        Self {
            quantity,
            placement: Placement::default(),
            memory: None,
            region: None,
            stats: false,
            observer: None,
        }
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

    /// Adds up the [`CountStats`] or [`SquareStats`] too.
    pub fn stats(self, stats: bool) -> Self {
        Self { stats, ..self }
    }

    /// Calls `observer`, on the thread that runs the sweep, with each note and after each band.
    /// It can stop the run by answering `Break`.
    pub fn observe(
        self,
        observer: impl Fn(Event<'_>) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// The type of its grid's values.
    pub fn value_type(&self) -> ValueType {
        self.quantity.value_type()
    }

    /// The cells that its results for this input would cover.
    ///
    /// # Errors
    /// If the region is outside the board, or points are too far-flung for a grid of them.
    pub fn extent(&self, input: &Input<'_>) -> Result<Extent> {
        Ok(Scene::new(input, self.job(), self.region, true)?.area)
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
        self.pass(input.into(), outputs.into_iter().collect(), None)
    }

    /// Writes every cell's value into `values`, row by row.
    ///
    /// # Errors
    /// As for [`Self::run`]; also unless `values` has the grid's type and length.
    pub fn fill<'a, T: Value>(
        &self,
        input: impl Into<Input<'a>>,
        values: &mut [T],
    ) -> Result<Summary> {
        let input = input.into();
        let (cells, value_type) = (self.extent(&input)?.cells(), self.value_type());
        if (values.len() as u128, T::TYPE) != (cells, value_type) {
            let (length, given) = (values.len(), T::TYPE);
            return Err(Error::options(format_args!(
                "the grid has {cells} values of type {value_type:?}, not {length} of {given:?}"
            )));
        }
        self.pass(input, Vec::new(), Some(T::bytes_mut(values)))
    }

    /// Every cell's value, in a new grid.
    ///
    /// # Errors
    /// As for [`Self::fill`]; also if the grid does not fit in memory.
    pub fn grid<'a, T: Value>(&self, input: impl Into<Input<'a>>) -> Result<Grid<T>> {
        let input = input.into();
        let extent = self.extent(&input)?;
        let too_large =
            || Error::options(format_args!("a grid of {extent} does not fit in memory"));
        let mut values = T::zeroed(usize::try_from(extent.cells()).map_err(|_| too_large())?)
            .ok_or_else(too_large)?;
        self.fill(input, &mut values)?;
        Ok(Grid { extent, values })
    }

    fn job(&self) -> Job {
        match self.quantity {
            Quantity::Counts(window) => Job::Count(window),
            Quantity::Corners => Job::Squares,
            Quantity::Cells => {
                Job::Count(Window { radius: 0, include_center: true, ..Window::default() })
            }
        }
    }

    fn pass(
        &self,
        input: Input<'_>,
        outputs: Vec<Output<'_>>,
        target: Option<&mut [u8]>,
    ) -> Result<Summary> {
        let reporter = Reporter { notes: input.notes.clone(), observer: self.observer.clone() };
        let (job, opened) = (self.job(), input.opened);
        check_apart(&outputs, input.place.as_ref())?;
        if matches!(&input.cells, Cells::Raster(raster) if raster.rules.len() > 1) {
            return Err(Error::options("this job takes one --set rule"));
        }
        let scene = Scene::new(
            &input,
            job,
            self.region,
            target.is_some() || outputs.iter().any(Output::is_dense),
        )?;
        let subject = self.subject(&input, scene.area);
        let sinks = outputs
            .into_iter()
            .map(|output| output.into_sink(&subject))
            .collect::<Result<Vec<_>>>()?;

        let sinks = Sinks::new(sinks);
        let wanted = sinks.wants();
        let wants_grid = wanted.values || target.is_some();
        let wants = Wants { values: wants_grid || self.placement.verify, ..wanted };
        let wants = wants.kept_in(target.as_ref().map_or(0, |grid| grid.len()));
        let task = Task { job, wants, stats: self.stats, has_nodata: subject.has_nodata };
        let computer =
            Computer::choose(&self.placement, &task, scene.area.cells(), &reporter.notes)?;
        let route = scene.route(input, &task, wants_grid, computer.adapter().is_some())?;
        reporter.pass_on_notes()?;

        let mut run =
            Run { task, area: scene.area, computer, sinks, target, memory: self.memory, reporter };
        let totals = match route {
            Route::InPlace(board) => dense::in_place(&mut run, &board),
            Route::Streamed { raster, area, points } => {
                dense::streamed(&mut run, *raster, area, points)
            }
            Route::Scattered(points) => scattered::run(&mut run, points.all()),
        }?;
        std::mem::take(&mut run.sinks).finish()?;
        Ok(self.summary(&run, &totals, opened.elapsed().as_secs_f64()))
    }

    pub(crate) fn subject(&self, input: &Input<'_>, extent: Extent) -> Subject {
        let raster = if let Cells::Raster(raster) = &input.cells { Some(raster) } else { None };
        Subject {
            name: input.name.clone(),
            quantity: self.quantity,
            value_type: self.quantity.value_type(),
            layer_name: String::new(),
            kind: input.kind(),
            extent,
            // To the other jobs, a cell without data is just an empty one.
            has_nodata: matches!(self.quantity, Quantity::Counts(_))
                && raster.is_some_and(|raster| raster.has_nodata),
            geo: raster.and_then(|raster| raster.geo.clone()).or(input.points_geo.clone()),
            rule: raster
                .and_then(|raster| Some((raster.rules.first()?.clone(), input.is_inverted))),
            notes: input.notes.clone(),
        }
    }

    fn summary(&self, run: &Run<'_, '_>, totals: &Totals, seconds: f64) -> Summary {
        let (backend, device) = run.computer.describe();
        let (set, is_squares) = (totals.set, run.task.job == Job::Squares);
        Summary {
            extent: run.area,
            backend,
            device,
            seconds,
            verified: self.placement.verify,
            squares: is_squares.then_some(totals.squares),
            count_stats: match run.task.job {
                Job::Count(window) if self.stats => {
                    Some(CountStats { set, histogram: totals.histogram.to_dense(window.cells()) })
                }
                _ => None,
            },
            square_stats: (is_squares && self.stats).then(|| SquareStats {
                set,
                corners: totals.corners,
                perimeter: totals.perimeter(),
                euler4: totals.euler4(),
                euler8: totals.euler8(),
            }),
        }
    }
}

impl std::fmt::Debug for Sweep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { quantity, placement, memory, region, stats, .. } = self;
        write!(
            f,
            "Sweep({quantity:?}, {placement:?}, memory: {memory:?}, region: {region:?}, stats: {stats})"
        )
    }
}
