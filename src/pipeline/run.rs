//! One run of a sweep, from its input to its summary.

use super::backend::{Backend, Placement, Side};
use super::engines::Engines;
use super::feed::{Feed, Pass};
use super::filter::{self, Rest};
use super::output::check_apart;
use super::report::Reporter;
use super::scene::{Route, Scene};
use super::scheduler::{self, Context, Queue};
use super::sinks::Sinks;
use super::tally::Tally;
use super::{Input, Output, Summary, Sweep, scattered};
use crate::engine::{Generated, Plan, Stage};
use crate::error::Result;
use crate::generate::{Generator, Sampler};
use crate::grid::{BitRows, BlockSize, Extent, Raster, ValueType, Values, Wants};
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
    let (job, opened) = (&sweep.job, input.opened);
    check_apart(&outputs, input.place.as_ref())?;
    let scene = Scene::new(
        &input,
        job,
        sweep.region,
        target.is_some() || outputs.iter().any(Output::is_dense),
    )?;
    let (mut plan, layers) =
        job.resolve(&input, scene.area, scene.frame.height, target.is_some())?;
    let sinks = Sinks::new(outputs, &layers, &job.rle_header(&input))?;
    let (wanted, target_bytes) = (sinks.wants(), target.as_ref().map_or(0, |grid| grid.len()));
    let wants_grid = wanted.values || target.is_some();
    // A filter's board is checked as bits.
    let values = wants_grid || sweep.placement.verify && job.filter.is_none();
    (plan.wants, plan.stats) = (Wants { values, ..wanted }.kept_in(target_bytes), sweep.stats);

    let engines = engines()?;
    let context = Context { engines: &engines, memory: sweep.memory, reporter };
    let route = scene.route(input, &plan, wants_grid, engines.first_side() == Side::Gpu)?;
    reporter.pass_on_notes()?;
    let target = target.map_or_else(Vec::new, |grid| {
        grid.chunks_mut((target_bytes / plan.layers()).max(1)).collect()
    });
    let mut run =
        Run { context, area: scene.area, sinks, target, tally: Tally::new(job, &plan, &layers) };
    run.follow(route, &plan)?;

    let Run { sinks, tally, area, .. } = run;
    sinks.finish(|| {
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
    /// What the results cover, in the input's coordinates.
    area: Extent,
    sinks: Sinks<'sinks>,
    target: Vec<&'target mut [u8]>,
    tally: Tally<'a>,
}

impl Run<'_, '_, '_> {
    fn follow(&mut self, route: Route<'_>, plan: &Plan) -> Result<()> {
        match route {
            Route::Scattered(points) => {
                self.tally.totals[0] =
                    scattered::run(self.context, plan, self.area, &mut self.sinks, points.all())?;
                Ok(())
            }
            Route::Streamed { mut raster, .. } if self.area.cells() == 0 && raster.height == 0 => {
                raster.rows.finish()
            }
            _ if self.area.cells() == 0 => self.no_cells(plan),
            Route::InPlace(board) => self.pass(self.context, plan, Feed::InPlace(board.view())),
            Route::Streamed { raster, area, .. } if plan.steps.is_some() => {
                self.filter(plan, *raster, area)
            }
            Route::Streamed { raster, area, points } => {
                self.pass(self.context, plan, Feed::Raster { raster, area, points })
            }
            Route::Generated(generator) => {
                let generated = Generated { sampler: self.sampler(&generator)?, area: self.area };
                match plan.steps {
                    Some(_) => {
                        self.filter(plan, generated.sampler.raster(workers::threads()), self.area)
                    }
                    None => self.pass(self.context, plan, Feed::Generator(&generated)),
                }
            }
        }
    }

    /// A board without columns may still have rows, which a text format shows as empty lines.
    fn no_cells(&mut self, plan: &Plan) -> Result<()> {
        let cells = BitRows::new(0, self.area.height as usize, 0);
        let (cells, values) = (cells.view(), Values::from_bytes(plan.value_type, &[]));
        let slab = Slab { top: 0, layer: 0, cells, values, anchors: Some(cells), blocks: None };
        (0..plan.layers())
            .filter(|_| self.area.height > 0)
            .try_for_each(|layer| self.sinks.feed(|sink| sink.accept(&Slab { layer, ..slab })))
    }

    fn pass(&mut self, context: Context<'_>, plan: &Plan, feed: Feed<'_>) -> Result<()> {
        let ((pass, reader), cuts) = (Pass::new(plan, self.area, feed)?, self.tally.cuts());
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

    /// `area` is the run's, in the raster's own coordinates.
    fn filter(&mut self, plan: &Plan, raster: Raster<'_>, area: Extent) -> Result<()> {
        let origin = [self.area.x.wrapping_sub(area.x), self.area.y.wrapping_sub(area.y)];
        let Rest { raster, area, steps } = match plan.steps.clone().filter(|steps| steps.len() > 0)
        {
            Some(steps) => filter::run(self.context, plan, steps, (raster, area), origin)?,
            None => Rest { raster, area, steps: None },
        };
        // What the steps have left only needs copying, which is no part of the work that is reported.
        let host = Engines::new(
            &Placement { backend: Backend::Cpu, ..Placement::default() },
            &self.context.reporter.notes,
        )?;
        let (context, edge) = match steps {
            Some(_) => (self.context, plan.edge),
            None => (Context { engines: &host, ..self.context }, crate::grid::Edge::Zero),
        };
        self.pass(
            context,
            &Plan { steps, edge, ..plan.clone() },
            Feed::Raster { raster: Box::new(raster), area, points: None },
        )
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
