//! One run of a sweep, from its input to its summary.

use std::borrow::Cow;

use super::backend::{Backend, Placement, Side};
use super::bounds::Bounds;
use super::engines::Engines;
use super::feed::{Feed, Pass};
use super::filter::{self, Rest};
use super::input::Cells;
use super::output::check_apart;
use super::points::{Demand, PointList, scattered};
use super::report::Reporter;
use super::scheduler::{self, Context, Queue};
use super::sinks::Sinks;
use super::tally::Tally;
use super::{Input, Output, Summary, Sweep, plane};
use crate::engine::{Generated, Plan, Stage};
use crate::error::Result;
use crate::generate::{Generator, Sampler};
use crate::grid::{
    BitRows, BitView, BlockSize, Board, Edge, Extent, Raster, ValueType, Values, Wants,
};
use crate::output::{Quantity, Slab};
use crate::workers::{self, lock};

/// The values go to `target` if there is one, layer after layer.
pub fn run(
    sweep: &Sweep,
    input: Input<'_>,
    outputs: Vec<Output<'_>>,
    target: Option<&mut [u8]>,
) -> Result<Summary> {
    let reporter = sweep.reporter(&input);
    let engines = || Engines::new(&sweep.placement, &reporter.notes);
    run_on(sweep, (input, outputs, target), &reporter, engines)
}

/// `engines` is called once all else is known to be in order, since a GPU is slow to start.
pub fn run_on(
    sweep: &Sweep,
    (input, outputs, target): (Input<'_>, Vec<Output<'_>>, Option<&mut [u8]>),
    reporter: &Reporter,
    engines: impl FnOnce() -> Result<Engines>,
) -> Result<Summary> {
    check_apart(&outputs, &input.files)?;
    if !plane::is_unbounded(&sweep.job, &input) {
        let sweep = plane::with_own_edge(sweep, &input);
        return run_on_board(&sweep, (input, outputs, target), reporter, engines);
    }
    let engines = engines()?;
    let (sweep, input) = plane::evolve(sweep, input, &engines, reporter)?;
    run_on_board(&sweep, (input, outputs, target), reporter, || Ok(engines))
}

fn run_on_board(
    sweep: &Sweep,
    (input, outputs, target): (Input<'_>, Vec<Output<'_>>, Option<&mut [u8]>),
    reporter: &Reporter,
    engines: impl FnOnce() -> Result<Engines>,
) -> Result<Summary> {
    let (job, opened) = (&sweep.job, input.opened);
    let (input, share_check) = if job.takes_shares() { input.for_shares() } else { (input, None) };
    let demands = outputs.iter().map(Output::demand).chain(target.as_ref().map(|_| Demand::Grid));
    let demand = demands.max().unwrap_or(Demand::Totals);
    let bounds = Bounds::new(&input, job, sweep.region, demand)?;
    let (mut plan, layers) =
        job.resolve(&input, bounds.area, bounds.frame.height, target.is_some())?;
    let sinks = Sinks::new(outputs, &layers, &job.rle_header(&input, bounds.area))?;
    let (wanted, target_bytes) = (sinks.wants(), target.as_ref().map_or(0, |grid| grid.len()));
    let wants_grid = wanted.values || target.is_some();
    // A filter's board is checked as bits.
    let values = wants_grid || sweep.placement.verify && job.filter.is_none();
    (plan.wants, plan.stats) = (Wants { values, ..wanted }.kept_in(target_bytes), sweep.stats);

    let engines = engines()?;
    let context = Context { engines: &engines, memory: sweep.memory, reporter };
    let target = target.map_or_else(Vec::new, |grid| {
        grid.chunks_mut((target_bytes / plan.layers()).max(1)).collect()
    });
    let mut run =
        Run { context, bounds, demand, sinks, target, tally: Tally::new(job, &plan, &layers) };
    run.sweep(input.cells, &input.name, &plan)?;
    share_check.map_or(Ok(()), |check| check.finish(&input.name))?;

    let Run { sinks, tally, bounds: Bounds { area, .. }, .. } = run;
    sinks.finish(&input.files, || {
        let ((backend, device), is_squares) =
            (engines.describe(), job.quantity == Quantity::Corners);
        let valid = if plan.has_nodata { tally.valid.into() } else { area.cells() };
        let layers = if sweep.stats { tally.layer_stats(valid) } else { Vec::new() };
        let bus_bytes = lock(&engines.usage).bus_bytes;
        Summary {
            extent: area,
            backend,
            device,
            seconds: opened.elapsed().as_secs_f64(),
            verified: sweep.placement.verify,
            squares: is_squares.then_some(tally.totals[0].squares),
            count_stats: sweep.stats.then(|| tally.count_stats(0, valid)).flatten(),
            square_stats: (is_squares && sweep.stats).then(|| tally.square_stats()),
            valid: sweep.stats.then_some(valid),
            layers,
            gpu_share: engines.gpu_share(),
            bus_bytes,
        }
    })
}

struct Run<'a, 'sinks, 'target> {
    context: Context<'a>,
    bounds: Bounds,
    demand: Demand,
    sinks: Sinks<'sinks>,
    target: Vec<&'target mut [u8]>,
    tally: Tally<'a>,
}

impl Run<'_, '_, '_> {
    fn sweep(&mut self, cells: Cells<'_>, name: &str, plan: &Plan) -> Result<()> {
        self.context.reporter.pass_on_notes()?;
        let Bounds { area, frame } = self.bounds;
        // A board in memory has a halo of one empty cell.
        let own_halo_serves = plan.halo() == 1.into()
            && plan.edge == Edge::Zero
            && !plan.needs_valid()
            && plan.steps.is_none()
            && area == frame;
        match cells {
            Cells::Points(points) => self.points(points, name, plan),
            Cells::Raster(mut raster) if area.cells() == 0 && raster.height == 0 => {
                raster.rows.finish()
            }
            _ if area.cells() == 0 => self.no_cells(plan),
            Cells::Board(board) if own_halo_serves => {
                self.pass(self.context, plan, Feed::InPlace(board.view()))
            }
            Cells::Board(board) => self.raster(plan, Board::raster(board)),
            Cells::Raster(raster) => self.raster(plan, raster),
            Cells::Generator(generator) => {
                let sampler = self.sampler(&generator)?;
                if plan.steps.is_some() {
                    return self.filter(plan, sampler.raster(workers::threads()), Some(sampler));
                }
                self.pass(self.context, plan, Feed::Generator(&Generated { sampler, area }))
            }
        }
    }

    fn points(&mut self, points: PointList, name: &str, plan: &Plan) -> Result<()> {
        let (Bounds { area, frame }, notes) = (self.bounds, &self.context.reporter.notes);
        if points.is_scattered(frame, plan, self.demand) {
            let sorted = points.sorted(frame, name, notes).points;
            self.context.reporter.pass_on_notes()?;
            self.tally.totals[0] =
                scattered::run(self.context, plan, area, &mut self.sinks, &sorted)?;
            return Ok(());
        }
        // A GPU rasterizes the points of `squares` into its occupancy texture itself.
        let lists =
            self.context.engines.first_side() == Side::Gpu && plan.stages == [Stage::Corners];
        let invert = points.invert;
        let cells = if invert || lists || !points.is_compact(frame) {
            Cells::Raster(points.sorted(frame, name, notes).raster(invert, lists && !invert))
        } else {
            Cells::Board(Cow::Owned(points.board(frame, name, notes)?))
        };
        self.sweep(cells, name, plan)
    }

    fn raster(&mut self, plan: &Plan, raster: Raster<'_>) -> Result<()> {
        let area = self.bounds.area_in_frame();
        match plan.steps {
            Some(_) => self.filter(plan, raster, None),
            None => self.pass(self.context, plan, Feed::Raster(Box::new(raster), area)),
        }
    }

    /// A board without columns may still have rows, which a text format shows as empty lines.
    fn no_cells(&mut self, plan: &Plan) -> Result<()> {
        let cells = BitRows::new(0, self.bounds.area.height as usize, 0);
        let (cells, values) = (cells.view(), Values::from_bytes(plan.value_type, &[]));
        let slab = Slab { top: 0, layer: 0, cells, values, anchors: Some(cells), blocks: None };
        (0..plan.layers())
            .filter(|_| self.bounds.area.height > 0)
            .try_for_each(|layer| self.sinks.feed(|sink| sink.accept(&Slab { layer, ..slab })))
    }

    fn pass(&mut self, context: Context<'_>, plan: &Plan, feed: Feed<'_>) -> Result<()> {
        let ((pass, reader), cuts) = (Pass::new(plan, self.bounds.area, feed)?, self.tally.cuts());
        scheduler::run(
            context,
            &pass,
            Queue { reader, target: std::mem::take(&mut self.target), cuts: &cuts },
            |slot| {
                self.tally.add(slot.rows.start, &slot.sums);
                self.tally.valid += slot.valid;
                (0..plan.layers()).try_for_each(|layer| {
                    self.sinks.feed(|sink| sink.accept(&pass.slab(slot, layer)))
                })
            },
        )
    }

    /// A generated raster comes with its sampler, with which a GPU can draw it too.
    fn filter(&mut self, plan: &Plan, raster: Raster<'_>, sampler: Option<Sampler>) -> Result<()> {
        let (area, origin) =
            (self.bounds.area_in_frame(), [self.bounds.frame.x, self.bounds.frame.y]);
        let rest = match plan.steps.clone().filter(|steps| steps.len() > 0) {
            Some(steps) => {
                filter::run(self.context, plan, steps, (raster, sampler.as_ref(), area), origin)?
            }
            None => Rest::Pass { raster: Box::new(raster), area, steps: None },
        };
        match rest {
            Rest::Sums { sums, valid } => {
                self.tally.add(0, &sums);
                self.tally.valid += valid;
                let slab = Slab {
                    top: 0,
                    layer: 0,
                    cells: BitView::absent(area.width as usize, area.height as usize),
                    values: Values::from_bytes(plan.value_type, &[]),
                    anchors: None,
                    blocks: sums[0].blocks.as_ref(),
                };
                self.sinks.feed(|sink| sink.accept(&slab))
            }
            Rest::Pass { raster, area, steps: Some(steps) } => {
                let is_untouched = steps.numbers.start == 0;
                let recipe =
                    sampler.filter(|_| is_untouched).map(|sampler| Generated { sampler, area });
                let feed = recipe.as_ref().map_or(Feed::Raster(raster, area), Feed::Generator);
                self.pass(self.context, &Plan { steps: Some(steps), ..plan.clone() }, feed)
            }
            // What the steps have left only needs copying, which is no part of the reported work.
            Rest::Pass { raster, area, steps: None } => {
                let on_cpu = Placement { backend: Backend::Cpu, ..Placement::default() };
                let engines = &Engines::new(&on_cpu, &self.context.reporter.notes)?;
                let plan = Plan { steps: None, edge: Edge::Zero, ..plan.clone() };
                self.pass(Context { engines, ..self.context }, &plan, Feed::Raster(raster, area))
            }
        }
    }

    /// An exact number of mines takes a pass of its own, which counts each row of a first draft.
    fn sampler(&self, generator: &Generator) -> Result<Sampler> {
        let (Context { engines, reporter, .. }, mut passes) = (self.context, 0);
        let sampler = generator.sampler(|draft, receive| {
            reporter.set_sweeps(passes, passes + 2);
            passes += 1;
            let area = Extent::new(0, 0, draft.width as u64, draft.height);
            let wants = Wants {
                blocks: Some(BlockSize { width: draft.width, height: 1 }),
                ..Wants::default()
            };
            let (plan, generated) = (
                Plan { wants, ..Plan::of(Stage::Cells, ValueType::U8) },
                Generated { sampler: draft.clone(), area },
            );
            let (pass, reader) = Pass::new(&plan, area, Feed::Generator(&generated))?;
            scheduler::run(
                self.context,
                &pass,
                Queue { reader, target: Vec::new(), cuts: &[] },
                |slot| {
                    let rows = slot.sums[0].blocks.iter().flat_map(|rows| &rows.blocks);
                    receive(&rows.map(|row| row.sum as u32).collect::<Vec<_>>());
                    Ok(())
                },
            )
        })?;
        reporter.set_sweeps(passes, passes + 1);
        lock(&engines.usage).cells = [0; 2];
        Ok(sampler)
    }
}
