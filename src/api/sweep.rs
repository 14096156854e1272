//! The public way to run a job.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::{GridLayout, Input, Output, output};
use crate::engine::gpu::Kernel;
use crate::error::{Error, Result};
use crate::grid::{
    Board, ComponentValue, Connectivity, Edge, Extent, Grid, Length, Rule, Value, ValueType, Window,
};
use crate::job::{
    Backend, Components, Convert, Demand, DrawnWindow, Filter, Job, Operation, RuleOptions,
    Squares, Summary,
};
use crate::message::{FLAGS, Spelling};
use crate::options;
use crate::output::BoardSink;
use crate::schedule::{Engines, Event, EventObserver, PreparedRun, Reporter, Request, Sinks};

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
    pub(crate) stats: bool,
    observer: Option<EventObserver>,
    spelling: Spelling,
}

impl Sweep {
    /// Counts the set cells in each cell's window.
    pub fn count(window: Window) -> Self {
        Self::of(Job::new(Operation::Count(window.into())))
    }

    /// Counts the unit squares, and for each cell how many have a corner there.
    pub fn squares() -> Self {
        Self::of(Job::new(Operation::Squares(Squares {})))
    }

    /// Finds the connected components of the set cells. A [region](Self::region) is a board of its
    /// own. Totals take one pass, and other outputs two, in memory that follows the board's width.
    ///
    /// ```
    /// use bitsweep::{Board, Sweep};
    ///
    /// let board = Board::from_rows(&[[true, false, true], [false, false, true]])?;
    /// assert_eq!(Sweep::components().grid::<u32>(&board)?.values(), [1, 0, 2, 0, 0, 2]);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    pub fn components() -> Self {
        Self::of(Job::new(Operation::Components(Components::default())))
    }

    /// Finds the components of Minesweeper's blank cells: those with no set cell in their 3×3.
    pub fn openings() -> Self {
        Self::of(Job::new(Operation::Components(Components {
            openings: true,
            ..Default::default()
        })))
    }

    /// Copies the board, as 0 and 1: to save a generated one, or to change its format.
    pub fn cells() -> Self {
        Self::of(Job::new(Operation::Convert(Convert {})))
    }

    /// Applies these rules in turn, `steps` times over. The edge rule applies at every step, and a
    /// cell without data stays so. The window's `fraction`, `percent` and `only_set` have no effect.
    ///
    /// A pattern in Golly's RLE keeps its own torus or plane, unless the window was given an
    /// [edge](Window::edge), and its own rule if `rules` is empty. On a plane without bounds, the
    /// result covers the cells that are set in the end.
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
        let rules =
            RuleOptions { rule: rules.into_iter().collect(), steps, ..RuleOptions::default() };
        Self::of(Job::new(Operation::Filter(Filter { rules, window: window.into() })))
    }

    /// Reads a job from a JSON object. `job` names the operation. The other keys are optional: they
    /// are the command's flags for the window, the rules, the region and where it runs.
    ///
    /// ```
    /// use bitsweep::{Shape, Sweep, Window};
    ///
    /// let sweep = Sweep::from_json(r#"{"job": "count", "radius": 5, "shape": "disc"}"#)?;
    /// assert_eq!(sweep.to_json(), Sweep::count(Window::new(5)?.shape(Shape::Disc)).to_json());
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a key is unknown, or a value is invalid.
    pub fn from_json(json: &str) -> Result<Self> {
        Job::from_map(&options::parse_json(json)?).map(Self::of)
    }

    /// Returns its job as [`Self::from_json`] reads it, with every option.
    pub fn to_json(&self) -> String {
        options::to_json(&self.job)
    }

    pub(crate) fn of(job: Job) -> Self {
        Self { job, stats: false, observer: None, spelling: FLAGS }
    }

    /// Replaces the window's radius. A sweep of counts makes a layer for each radius and for each of
    /// the input's [rules](crate::ReadOptions::sets), ordered by rule and then by radius. A filter
    /// takes one radius.
    pub fn radii(mut self, radii: impl IntoIterator<Item = impl Into<Length>>) -> Self {
        if let Some(window) = self.job.operation.window_mut() {
            window.radius = radii.into_iter().map(Into::into).collect();
        }
        self
    }

    /// Makes the window a ring: the cells within this radius, in the same shape, are left out.
    pub fn inner_radius(mut self, radius: impl Into<Length>) -> Self {
        if let Some(window) = self.job.operation.window_mut() {
            window.inner_radius = Some(radius.into());
        }
        self
    }

    /// Takes a board's set cells for the window. It is laid on each cell by its middle, as drawn,
    /// and that cell counts if it is set. Of the sweep's [`Window`], it replaces the radius, the
    /// shape and the centre, which must be the default ones.
    ///
    /// ```
    /// use bitsweep::{Board, Sweep, Window};
    ///
    /// let to_the_right = Board::from_rows(&[[false, false, true]])?;
    /// let sweep = Sweep::count(Window::default()).footprint(&to_the_right)?;
    /// assert_eq!(sweep.grid::<u8>(Board::from_rows(&[[false, true, false]])?)?.values(), [1, 0, 0]);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a side is even or above 2,001, or no cell is set.
    pub fn footprint(mut self, board: &Board) -> Result<Self> {
        if let Some(window) = self.job.operation.window_mut() {
            window.footprint = Some(DrawnWindow::new("footprint", board)?);
        }
        Ok(self)
    }

    /// Makes a sweep of counts take each occupied cell once, however many points it holds.
    pub fn distinct(mut self, distinct: bool) -> Self {
        if let Operation::Count(count) = &mut self.job.operation {
            count.distinct = distinct;
        }
        self
    }

    /// Sets when cells touch, for components and for the rules `sieve` and `fill`.
    pub fn connectivity(mut self, connectivity: Connectivity) -> Self {
        match &mut self.job.operation {
            Operation::Components(components) => components.connectivity = connectivity,
            Operation::Filter(filter) => filter.rules.connectivity = connectivity,
            Operation::Count(_) | Operation::Squares(_) | Operation::Convert(_) => {}
        }
        self
    }

    /// Replaces the window's edge rule. Components join across [`Edge::Wrap`] and [`Edge::WrapX`].
    pub fn edge(mut self, edge: Edge) -> Self {
        if let Operation::Components(components) = &mut self.job.operation {
            components.edge = edge;
        } else if let Some(window) = self.job.operation.window_mut() {
            window.edge = Some(edge);
        }
        self
    }

    /// Sets what a grid of components holds.
    pub fn value(mut self, value: ComponentValue) -> Self {
        if let Operation::Components(components) = &mut self.job.operation {
            components.value = value;
        }
        self
    }

    /// Sorts the results of a sweep of counts into classes: below the first break, from there to
    /// below the next, and so on. The totals then count each class.
    /// [`Heatmap::breaks`](crate::Heatmap::breaks) gives each a colour.
    ///
    /// # Errors
    /// If it is not a sweep of counts, the breaks do not ascend, or a fraction's break is above 1.
    pub fn breaks(mut self, breaks: &[f64]) -> Result<Self> {
        let Operation::Count(count) = &mut self.job.operation else {
            return Err(Error::options("only counts have classes"));
        };
        count.breaks = breaks.to_vec();
        self.job.operation.check().map(|()| self)
    }

    /// Sets where it runs.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.job.options.backend = backend;
        self
    }

    /// Chooses the GPU by its index in [`adapters`](crate::adapters), or by a part of its name.
    pub fn adapter(mut self, name_or_index: &str) -> Self {
        self.job.options.adapter = Some(name_or_index.to_owned());
        self
    }

    /// Chooses the GPU's kernel.
    pub fn kernel(mut self, kernel: Kernel) -> Self {
        self.job.options.kernel = kernel;
        self
    }

    /// Checks every cell against a second computation: the CPU for the GPU, and the plain
    /// reference for the CPU. A difference is an [`ErrorKind::Mismatch`](crate::ErrorKind).
    pub fn verify(mut self, verify: bool) -> Self {
        self.job.options.verify = verify;
        self
    }

    /// Sets a budget, in bytes, for the buffers that hold bands.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.job.options.memory = Some(bytes);
        self
    }

    /// Limits the results to this rectangle. Its cells get the values that they have in the whole
    /// board. It must lie within a board; points have empty cells all around them.
    pub fn region(mut self, region: Extent) -> Self {
        self.job.options.region = Some(region);
        self
    }

    /// Like [`Self::region`], for the cells whose centres lie within these bounds. They are in a
    /// map's own coordinates, the points' own if they have a cell size, and else in cells.
    pub fn bounds(mut self, [x_min, y_min]: [f64; 2], [x_max, y_max]: [f64; 2]) -> Self {
        self.job.options.bounds = Some([x_min, y_min, x_max, y_max]);
        self
    }

    /// Also adds up the [`CountStats`](crate::CountStats), [`SquareStats`](crate::SquareStats) or
    /// [`ComponentStats`](crate::ComponentStats).
    pub fn stats(self, stats: bool) -> Self {
        Self { stats, ..self }
    }

    /// Calls `observer` on the thread that runs the sweep: with each note, after each band, and ten
    /// times a second while a band takes long. It can stop the run by returning `Break`.
    pub fn observe(
        self,
        observer: impl Fn(Event<'_>) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        Self { observer: Some(Arc::new(observer)), ..self }
    }

    /// Sets how its notes write options. The default is as on the command line.
    pub fn spelling(self, spelling: Spelling) -> Self {
        Self { spelling, ..self }
    }

    /// Describes its results for this input, without reading any cell.
    ///
    /// # Errors
    /// If the options do not suit the input, or points are too far apart for a grid. Also for a
    /// pattern on a plane without bounds, unless there is a region.
    pub fn layout(&self, input: &Input<'_>) -> Result<GridLayout> {
        GridLayout::new(self.job.clone(), &input.0, self.spelling)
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
        let input = input.into();
        let engines = self.engines(&input);
        self.run_on(engines, input, outputs.into_iter().collect(), None)
    }

    /// Writes every cell's value into `values`, row by row, and layer after layer. Counts may go
    /// into a wider type than they need.
    ///
    /// # Errors
    /// As for [`Self::run`]; also if `values` lacks the type or the length of the [`GridLayout`].
    pub fn fill<'a, T: Value>(
        &self,
        input: impl Into<Input<'a>>,
        values: &mut [T],
    ) -> Result<Summary> {
        let run = self.prepare_grid(input.into(), T::TYPE)?;
        fill(run, values)
    }

    /// Returns every cell's value, in a new grid.
    ///
    /// # Errors
    /// As for [`Self::fill`]; also if the grid does not fit in memory, or there are several layers.
    pub fn grid<'a, T: Value>(&self, input: impl Into<Input<'a>>) -> Result<Grid<T>> {
        let run = self.prepare_grid(input.into(), T::TYPE)?;
        let [layer] = &run.layers[..] else {
            return Err(Error::options("a grid holds one layer; fill takes several"));
        };
        let extent = layer.extent;
        let mut values =
            usize::try_from(extent.cells()).ok().and_then(T::zeroed).ok_or_else(|| {
                Error::options(format_args!("a grid of {extent} does not fit in memory"))
            })?;
        fill(run, &mut values)?;
        Ok(Grid { extent, values })
    }

    /// Returns the counts at some points, in the units of [`Self::bounds`]: for each point, each
    /// layer's value. A point off the board or without data has `None`. If the input can seek, only
    /// the cells around the points are read. It always runs on the CPU.
    ///
    /// ```
    /// use bitsweep::{Board, Sweep, Window};
    ///
    /// let board = Board::from_rows(&[[true, true, false, false]])?;
    /// let sweep = Sweep::count(Window::default()).radii([1, 2]);
    /// assert_eq!(sweep.at(&board, &[[2.0, 0.0], [9.0, 0.0]])?, [Some(1.0), Some(2.0), None, None]);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`Self::run`]; also if it is not a sweep of counts.
    pub fn at<'a>(
        &self,
        input: impl Into<Input<'a>>,
        points: &[[f64; 2]],
    ) -> Result<Vec<Option<f64>>> {
        if !matches!(self.job.operation, Operation::Count(_)) {
            return Err(Error::options("only counts are taken at points"));
        }
        let on_cpu = self.clone().backend(Backend::Cpu);
        let input = input.into();
        on_cpu.prepare(on_cpu.engines(&input), input, Demand::Totals, None)?.values_at(points)
    }

    /// Returns the board that a filter makes, or that [`Self::cells`] reads. Cells without data are
    /// empty.
    ///
    /// # Errors
    /// As for [`Self::run`]; also if the sweep makes no board, or that does not fit in memory.
    pub fn board<'a>(&self, input: impl Into<Input<'a>>) -> Result<Board> {
        if !self.job.operation.properties().makes_board {
            return Err(Error::options("only a filter makes a board"));
        }
        let run = self.prepare_grid(input.into(), ValueType::U8)?;
        let Extent { width, height, .. } = run.layers[0].extent;
        let mut board = Board::new(width as usize, usize::try_from(height).unwrap_or(usize::MAX))?;
        let mut sinks = Sinks::default();
        sinks.add(Box::new(BoardSink(&mut board)));
        run.execute(sinks, None)?;
        Ok(board)
    }

    /// Like [`Self::fill`], with a buffer of the right length for each layer.
    pub(super) fn fill_layers<T: Value>(
        &self,
        input: Input<'_>,
        layers: Vec<&mut [T]>,
    ) -> Result<()> {
        let run = self.prepare_grid(input, T::TYPE)?;
        check_grid::<T>(&run, layers.iter().map(|layer| layer.len()).sum())?;
        run.fill_layers(layers.into_iter().map(T::bytes_mut).collect()).map(drop)
    }

    /// Sends an event to the observer, and fails if that asks to stop.
    pub(super) fn notify(&self, event: Event<'_>) -> Result<()> {
        match self.observer.as_ref().map(|observer| observer(event)) {
            Some(ControlFlow::Break(())) => Err(Error::cancelled()),
            _ => Ok(()),
        }
    }

    pub(crate) fn engines(&self, input: &Input<'_>) -> Engines {
        Engines::new(&self.job.options, &input.0.info.notes)
    }

    /// Runs on the given engines. `target` receives the values, as `OperationSpec::value_type`.
    pub(crate) fn run_on(
        &self,
        engines: Engines,
        input: Input<'_>,
        outputs: Vec<Output<'_>>,
        target: Option<&mut [u8]>,
    ) -> Result<Summary> {
        self.job
            .operation
            .option_file()
            .into_iter()
            .for_each(|path| input.0.files.add(path.as_ref()));
        output::check_apart(&outputs, &input.0.files)?;
        let target_type = target.as_ref().map(|_| self.job.operation.value_type());
        let demands = outputs.iter().map(Output::demand).chain(target_type.map(|_| Demand::Grid));
        let demand = demands.max().unwrap_or(Demand::Totals);
        let run = self.prepare(engines, input, demand, target_type)?;
        let mut sinks = Sinks::default();
        outputs.into_iter().try_for_each(|output| output.add_to(&mut sinks, &run.layers))?;
        run.execute(sinks, target)
    }

    fn prepare_grid<'a>(&self, input: Input<'a>, value_type: ValueType) -> Result<PreparedRun<'a>> {
        self.prepare(self.engines(&input), input, Demand::Grid, Some(value_type))
    }

    fn prepare<'a>(
        &self,
        engines: Engines,
        Input(input): Input<'a>,
        demand: Demand,
        target_type: Option<ValueType>,
    ) -> Result<PreparedRun<'a>> {
        let reporter = Reporter::new(&input.info.notes, self.observer.clone(), self.spelling);
        let request = Request { job: self.job.clone(), stats: self.stats, demand, target_type };
        PreparedRun::prepare(request, input, engines, reporter)
    }
}

fn fill<T: Value>(run: PreparedRun<'_>, values: &mut [T]) -> Result<Summary> {
    check_grid::<T>(&run, values.len())?;
    run.execute(Sinks::default(), Some(T::bytes_mut(values)))
}

/// Fails unless the run has `length` values of type `T`.
fn check_grid<T: Value>(run: &PreparedRun<'_>, length: usize) -> Result<()> {
    let cells = run.layers[0].extent.cells().saturating_mul(run.layers.len() as u128);
    let value_type = run.plan.value_type;
    if length as u128 != cells || T::TYPE != value_type {
        return Err(Error::options(format_args!(
            "the grid has {cells} values of type {value_type:?}, not {length} of {:?}",
            T::TYPE
        )));
    }
    Ok(())
}

impl std::fmt::Debug for Sweep {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Sweep({}, stats: {})", self.to_json(), self.stats)
    }
}
