//! One run of a job, from its input to its summary.

use std::borrow::Cow;

use super::components::{self, CellResults};
use super::context::Context;
use super::engines::Engines;
use super::pass::{BandSource, BoardPass};
use super::points::{self, scattered};
use super::processor::{PerProcessor, Processor};
use super::report::Reporter;
use super::scheduler::{self, BandQueue};
use super::sinks::Sinks;
use super::sites::{self, Sites};
use super::steps::{self, Remaining};
use super::totals::RunTotals;
use super::{filter_passes, plane};
use crate::engine::{GeneratedArea, Plan, Stage};
use crate::error::Result;
use crate::generate::{Generator, Sampler};
use crate::grid::{
    BitRows, BitView, BlockSize, Board, Edge, Extent, Raster, Requested, ValueType, Values,
};
use crate::input::{InputCells, InputInfo, OpenedInput, PointInput, ShareCheck, make_seekable};
use crate::job::{Backend, Bounds, Demand, Job, LayerInfo, Resolved, RunOptions, Summary, cell_at};
use crate::output::ResultBand;
use crate::workers::{self, lock};

/// A caller's buffer of this size is too large for the caches.
const MIN_UNCACHED_BYTES: usize = 64 << 20;

/// A job, and what the caller needs from it.
pub struct Request {
    pub job: Job,
    pub stats: bool,
    pub demand: Demand,
    /// The type of the caller's buffer, if the values go to one.
    pub target_type: Option<ValueType>,
}

/// A run whose plan and layers are known, so that its outputs can be created.
pub struct PreparedRun<'a> {
    pub plan: Plan,
    pub layers: Vec<LayerInfo>,
    request: Request,
    input: OpenedInput<'a>,
    bounds: Bounds,
    share_check: Option<ShareCheck>,
    engines: Engines,
    reporter: Reporter,
}

impl<'a> PreparedRun<'a> {
    /// A pattern on a plane without bounds is filtered here, since the result determines its size.
    pub fn prepare(
        mut request: Request,
        mut input: OpenedInput<'a>,
        engines: Engines,
        reporter: Reporter,
    ) -> Result<Self> {
        let job = &mut request.job;
        job.operation.check()?;
        job.operation.take_defaults_from(&input.info)?;
        let is_unbounded = job.operation.is_unbounded(&input.info);
        if is_unbounded {
            engines.start()?;
            let context =
                Context { engines: &engines, memory: job.options.memory, reporter: &reporter };
            input = plane::evolve(job, input, context)?;
            job.options.region = None;
            job.options.bounds = None;
        }
        let takes_shares = job.operation.properties().takes_shares;
        let (input, share_check) = if takes_shares { input.for_shares() } else { (input, None) };
        let bounds = Bounds::new(&input, job, request.demand)?;
        let Resolved { mut plan, layers } =
            job.resolve(&input.info, bounds.area, bounds.frame.height, request.target_type)?;
        if is_unbounded {
            plan.steps = plan.steps.map(|steps| steps.first(0));
            plan.passes = None;
        }
        Ok(Self { plan, layers, request, input, bounds, share_check, engines, reporter })
    }

    /// Computes the results for the sinks, and writes the values to `target`, layer after layer.
    pub fn execute(self, sinks: Sinks<'_>, target: Option<&mut [u8]>) -> Result<Summary> {
        let target = target.unwrap_or_default();
        let layer_bytes = (target.len() / self.plan.layers()).max(1);
        self.compute(sinks, target.chunks_mut(layer_bytes).collect(), None)
    }

    /// Writes each layer's values to its own buffer.
    pub fn fill_layers(self, layers: Vec<&mut [u8]>) -> Result<Summary> {
        self.compute(Sinks::default(), layers, None)
    }

    /// Returns each layer's value at each point, which is in the input's units.
    pub fn values_at(self, points: &[[f64; 2]]) -> Result<Vec<Option<f64>>> {
        let locate = cell_at(&self.input.info)?;
        let cells =
            Vec::from_iter(points.iter().map(|&point| self.bounds.area.locate(locate(point)?)));
        if !cells.is_empty() && cells.iter().all(Option::is_none) {
            let InputInfo { name, notes, .. } = &self.input.info;
            notes.push(format!("{name}: no point lies on it; give x and then y, in its own units"));
        }
        let mut sites = Sites { cells, values: vec![None; points.len() * self.layers.len()] };
        self.compute(Sinks::default(), Vec::new(), Some(&mut sites)).map(|_| sites.values)
    }

    fn compute(
        self,
        sinks: Sinks<'_>,
        target: Vec<&mut [u8]>,
        sites: Option<&mut Sites>,
    ) -> Result<Summary> {
        let Self { mut plan, layers, request, input, bounds, share_check, engines, reporter } =
            self;
        let Request { job, stats, demand, .. } = request;
        // A filter's board is verified as bits, components as tiles, and the rest as values.
        let verifies_values = job.options.verify
            && plan.steps.is_none()
            && plan.passes.is_none()
            && plan.labelling().is_none();
        let has_cell_results = !sinks.is_empty() || !target.is_empty();
        let values = sinks.requested.values || !target.is_empty() || verifies_values;
        let uncached = target.iter().map(|layer| layer.len()).sum::<usize>() >= MIN_UNCACHED_BYTES;
        plan.stats = stats;
        let totals = RunTotals::new(&plan, &layers, job.operation.properties().breaks);
        let values = values || totals.class_areas().is_some();
        plan.requested = Requested { values, uncached, ..sinks.requested };

        // A GPU is slow to start, so it is opened only after everything else has been checked.
        engines.start()?;
        let mut computation = Computation {
            context: Context { engines: &engines, memory: job.options.memory, reporter: &reporter },
            bounds,
            layer: &layers[0],
            has_cell_results,
            is_file: matches!(input.cells, InputCells::Raster(_)),
            sinks,
            target,
            totals,
            sites,
        };
        let name = &input.info.name;
        let points = match &input.cells {
            InputCells::Points(list) if input.info.options.cell.is_some() => {
                Some(list.points.counts_within(bounds.area).sum())
            }
            _ => None,
        };
        reporter.flush_notes()?;
        match input.cells {
            InputCells::Board(board) => computation.board(&plan, board),
            InputCells::Raster(raster) => computation.raster(&plan, raster),
            InputCells::Generator(generator) => computation.generated(&plan, &generator),
            InputCells::Points(input) => computation.points(&plan, input, name, demand),
        }?;
        share_check.map_or(Ok(()), |check| check.finish(name))?;

        let Computation { sinks, mut totals, .. } = computation;
        sinks.finish(&input.files, || {
            let (backend, device) = engines.describe();
            let valid =
                if plan.has_nodata { totals.valid_cells.into() } else { bounds.area.cells() };
            let bus_bytes = lock(&engines.usage).bus_bytes;
            let mut summary = Summary {
                extent: bounds.area,
                backend,
                device,
                seconds: input.opened_at.elapsed().as_secs_f64(),
                verified: job.options.verify,
                valid: stats.then_some(valid),
                points,
                gpu_share: engines.gpu_share(),
                bus_bytes,
                ..Summary::default()
            };
            job.operation.summarize(&totals.finish(), &mut summary);
            summary
        })
    }
}

/// Chooses the passes that suit the input, and collects their results.
struct Computation<'a, 'sinks, 'target> {
    context: Context<'a>,
    bounds: Bounds,
    /// The first layer.
    layer: &'a LayerInfo,
    /// Whether anything but totals is requested.
    has_cell_results: bool,
    /// Whether reading the input again would be slow or impossible.
    is_file: bool,
    sinks: Sinks<'sinks>,
    /// The caller's buffer for each layer. It is empty if there is none.
    target: Vec<&'target mut [u8]>,
    totals: RunTotals<'a>,
    /// If set, only these cells are counted.
    sites: Option<&'a mut Sites>,
}

impl Computation<'_, '_, '_> {
    fn points(
        &mut self,
        plan: &Plan,
        mut input: PointInput,
        name: &str,
        demand: Demand,
    ) -> Result<()> {
        let Context { engines, reporter, .. } = self.context;
        let Bounds { area, frame } = self.bounds;
        let note_duplicates = |count| {
            points::note_duplicates(count, name, &reporter.notes);
            reporter.flush_notes()
        };
        let is_squares = plan.stages == [Stage::Squares] && !input.invert;
        // For `squares`, a GPU takes a list of points and rasterizes it itself.
        let as_list = is_squares && engines.first_processor() == Processor::Gpu;
        let is_dense = points::is_dense(&input.points, frame);
        if is_dense && !input.invert && !as_list && plan.repeats.is_none() {
            let (board, duplicates) = Board::from_points(&input.points, frame)?;
            note_duplicates(duplicates)?;
            return self.board(plan, Cow::Owned(board));
        }
        note_duplicates(input.points.sort_within(frame))?;
        if is_squares && demand == Demand::Totals && !is_dense {
            self.totals.layers[0] =
                scattered::run(self.context, plan, area, &mut self.sinks, input.points.cells())?;
            return Ok(());
        }
        self.raster(plan, points::raster(input, frame, plan.repeat_planes(), as_list))
    }

    fn board(&mut self, plan: &Plan, board: Cow<'_, Board>) -> Result<()> {
        let Bounds { area, frame } = self.bounds;
        // A board in memory has a halo of one empty cell. If that is enough, it needs no copy.
        let is_used_in_place = plan.halo() == 1.into()
            && plan.edge == Edge::Zero
            && !plan.needs_valid()
            && plan.steps.is_none()
            && !self.needs_raster(plan)
            && area == frame
            && area.cells() > 0;
        match is_used_in_place {
            true => self.pass(self.context, plan, BandSource::InPlace(board.view())),
            false => self.raster(plan, Board::raster(board)),
        }
    }

    fn raster(&mut self, plan: &Plan, mut raster: Raster<'_>) -> Result<()> {
        let area = self.bounds.area_in_frame();
        if area.cells() > 0 && self.sites.is_some() && !raster.rows.can_seek() {
            self.buffer_file(&mut raster)?;
        }
        if let Some(sites) = self.sites.as_mut().filter(|_| area.cells() > 0) {
            return sites::run(self.context, plan, raster, area, sites);
        }
        match (&plan.steps, &plan.passes, &plan.stages[0]) {
            _ if area.cells() == 0 && raster.height == 0 => raster.rows.finish(),
            _ if area.cells() == 0 => self.no_cells(plan),
            (Some(_), ..) => self.filter(plan, raster, None),
            (_, Some(passes), _) => {
                self.buffer_file(&mut raster)?;
                let raster =
                    filter_passes::run(self.context, plan, passes, self.bounds.frame, raster)?;
                self.copy(plan, Box::new(raster), area)
            }
            (.., &Stage::Components { labelling, value }) => {
                // For components, a region is the board.
                if self.bounds.area != self.bounds.frame {
                    raster = raster.cropped(area);
                }
                if !self.has_cell_results {
                    let whole = Extent { x: 0, y: 0, ..area };
                    return self.pass(
                        self.context,
                        plan,
                        BandSource::Raster(Box::new(raster), whole),
                    );
                }
                self.buffer_file(&mut raster)?;
                let Self { layer, sinks, target, .. } = self;
                let results = CellResults {
                    labelling,
                    edge: plan.edge,
                    value,
                    layer,
                    sinks,
                    target: target.pop(),
                };
                (self.totals.layers[0].components, self.totals.valid_cells) =
                    components::run(self.context, results, raster)?;
                Ok(())
            }
            _ => self.pass(self.context, plan, BandSource::Raster(Box::new(raster), area)),
        }
    }

    /// Whether the host must read the board as a raster, to read parts of it or to read it twice.
    fn needs_raster(&self, plan: &Plan) -> bool {
        let is_region = self.bounds.area != self.bounds.frame;
        self.sites.is_some()
            || plan.passes.is_some()
            || plan.labelling().is_some() && (self.has_cell_results || is_region)
    }

    /// Copies a file's bits to a temporary file, so that it is decoded only once.
    fn buffer_file(&self, raster: &mut Raster<'_>) -> Result<()> {
        let reporter = self.context.reporter;
        // Nothing counts as done yet, but the observer can stop the run.
        let progress = |_| reporter.progress_in(self.bounds.area, 0);
        if self.is_file { make_seekable(raster, progress) } else { Ok(()) }
    }

    fn generated(&mut self, plan: &Plan, generator: &Generator) -> Result<()> {
        let area = self.bounds.area;
        if area.cells() == 0 {
            return self.no_cells(plan);
        }
        let sampler = self.sampler(generator)?;
        if self.needs_raster(plan) {
            return self.raster(plan, sampler.raster(workers::threads()));
        }
        if plan.steps.is_some() {
            return self.filter(plan, sampler.raster(workers::threads()), Some(sampler));
        }
        self.pass(self.context, plan, BandSource::Generator(&GeneratedArea { sampler, area }))
    }

    /// A board without columns may still have rows, which a text format shows as empty lines.
    fn no_cells(&mut self, plan: &Plan) -> Result<()> {
        let rows = BitRows::new(0, self.bounds.area.height as usize, 0);
        let band = ResultBand { anchors: Some(rows.view()), ..without_values(plan, rows.view()) };
        let layers = if self.bounds.area.height > 0 { plan.layers() } else { 0 };
        (0..layers).try_for_each(|layer| self.sinks.accept(&ResultBand { layer, ..band }))
    }

    fn pass(&mut self, context: Context<'_>, plan: &Plan, source: BandSource<'_>) -> Result<()> {
        let (mut pass, reader) = BoardPass::new(plan, self.bounds.area, source)?;
        pass.class_areas = self.totals.class_areas();
        let queue = BandQueue { reader, target: std::mem::take(&mut self.target) };
        scheduler::run(context, &pass, queue, |band| {
            self.totals.add(&band.sums, band.valid_cells, &band.class_units);
            (0..plan.layers()).try_for_each(|layer| self.sinks.accept(&pass.results(band, layer)))
        })
    }

    fn filter(&mut self, plan: &Plan, raster: Raster<'_>, sampler: Option<Sampler>) -> Result<()> {
        match steps::run(self.context, plan, self.bounds, raster, sampler.as_ref())? {
            Remaining::Sums { sums, valid_cells } => {
                self.totals.add(&sums, valid_cells, &[]);
                let Extent { width, height, .. } = self.bounds.area_in_frame();
                let band = without_values(plan, BitView::absent(width as usize, height as usize));
                self.sinks.accept(&ResultBand { blocks: sums[0].blocks.as_ref(), ..band })
            }
            Remaining::Pass { raster, area, steps: Some(steps) } => {
                // An engine can generate the board only if no step has changed it yet.
                let sampler = sampler.filter(|_| steps.numbers.start == 0);
                let generated = sampler.map(|sampler| GeneratedArea { sampler, area });
                let source = generated
                    .as_ref()
                    .map_or(BandSource::Raster(raster, area), BandSource::Generator);
                self.pass(self.context, &Plan { steps: Some(steps), ..plan.clone() }, source)
            }
            Remaining::Pass { raster, area, steps: None } => self.copy(plan, raster, area),
        }
    }

    /// Passes a filter's result to the outputs. Separate engines keep that out of the reported work.
    fn copy(&mut self, plan: &Plan, raster: Box<Raster<'_>>, area: Extent) -> Result<()> {
        let on_cpu = RunOptions { backend: Backend::Cpu, ..RunOptions::default() };
        let engines = &Engines::new(&on_cpu, &self.context.reporter.notes);
        let plan = Plan { steps: None, edge: Edge::Zero, ..plan.clone() };
        self.pass(Context { engines, ..self.context }, &plan, BandSource::Raster(raster, area))
    }

    /// An exact number of mines needs extra passes, which count the mines in each row of a draft.
    fn sampler(&self, generator: &Generator) -> Result<Sampler> {
        let Context { engines, reporter, .. } = self.context;
        let mut passes = 0;
        let sampler = generator.sampler(|draft, receive| {
            reporter.set_passes(passes, passes + 2);
            passes += 1;
            let area = Extent::new(0, 0, draft.width as u64, draft.height);
            let mut plan = Plan::of(Stage::Cells, ValueType::U8);
            plan.requested.blocks = Some(BlockSize { width: draft.width, height: 1 });
            let generated = GeneratedArea { sampler: draft.clone(), area };
            let (pass, reader) = BoardPass::new(&plan, area, BandSource::Generator(&generated))?;
            let queue = BandQueue { reader, ..BandQueue::default() };
            scheduler::run(self.context, &pass, queue, |band| {
                let rows = band.sums[0].blocks.iter().flat_map(|rows| &rows.blocks);
                receive(&rows.map(|row| row.sum as u32).collect::<Vec<_>>());
                Ok(())
            })
        })?;
        reporter.set_passes(passes, passes + 1);
        lock(&engines.usage).cells = PerProcessor::default();
        Ok(sampler)
    }
}

fn without_values<'a>(plan: &Plan, cells: BitView<'a>) -> ResultBand<'a> {
    let values = Values::from_bytes(plan.value_type, &[]);
    ResultBand { top: 0, layer: 0, cells, values, anchors: None, blocks: None }
}
