//! Chooses how to run a filter's steps.
//!
//! ```text
//! few steps:                  stream, each band with a halo as deep as the steps reach
//! many steps:                 keep the whole board in memory
//! many steps, a large board:  stream as many steps as fit the budget to a temporary file; repeat
//! ```

use super::budget::{BandMemory, BandSize};
use super::context::Context;
use super::pass::{BandSource, BoardPass};
use super::processor::Processor;
use super::scheduler::{self, BandQueue};
use super::whole_board::WholeBoard;
use crate::engine::{GeneratedArea, Plan, Reductions, Steps};
use crate::error::Result;
use crate::generate::Sampler;
use crate::grid::{BitRows, Block, Edge, Extent, Halo, Raster, Requested};
use crate::input::RowSpill;
use crate::job::Bounds;

/// The CPU streams steps that reach at most this many rows, however much memory there is.
const MAX_STREAMED_REACH: usize = 64;

/// The work that is left for the caller of [`run`].
pub enum Remaining<'a> {
    /// A pass over an area of a raster, which may include the last steps.
    Pass { raster: Box<Raster<'a>>, area: Extent, steps: Option<Steps> },
    /// No pass, because the outputs need only these sums, which a GPU has computed.
    Sums { sums: Vec<Reductions>, valid_cells: u64 },
}

struct StepRunner<'a> {
    context: Context<'a>,
    plan: &'a Plan,
    /// The steps that have not been run.
    steps: Steps,
    /// The cells that are treated as the board, in the current raster's coordinates.
    frame: Extent,
    /// The same cells in the input's coordinates.
    input_frame: Extent,
    /// The cells that get results, relative to the frame.
    area: Extent,
    /// Whether the last steps may be left to the caller's pass.
    leaves_steps: bool,
}

/// Runs those of the plan's steps that cannot be streamed straight to the outputs. With the
/// `sampler` of a generated raster, a GPU can generate the board itself.
pub fn run<'a>(
    context: Context<'_>,
    plan: &Plan,
    bounds: Bounds,
    raster: Raster<'a>,
    sampler: Option<&Sampler>,
) -> Result<Remaining<'a>> {
    let area = bounds.area_in_frame();
    let Some(steps) = plan.steps.clone().filter(|steps| steps.len() > 0) else {
        return Ok(Remaining::Pass { raster: Box::new(raster), area, steps: None });
    };
    let frame = dependencies(area, Extent::new(0, 0, raster.width as u64, raster.height), &steps);
    let [x, y] = [bounds.frame.x.wrapping_add(frame.x), bounds.frame.y.wrapping_add(frame.y)];
    let area = Extent { x: area.x - frame.x, y: area.y - frame.y, ..area };
    let input_frame = Extent { x, y, ..frame };
    let runner = StepRunner { context, plan, steps, frame, input_frame, area, leaves_steps: true };
    runner.run(raster, sampler)
}

/// Runs all of `steps` on a whole board, and returns the result.
pub fn to_raster<'a>(
    context: Context<'_>,
    plan: &Plan,
    steps: &Steps,
    input_frame: Extent,
    raster: Raster<'a>,
) -> Result<Raster<'a>> {
    let plan = &cells_only(plan);
    let frame = Extent { x: 0, y: 0, ..input_frame };
    let steps = steps.clone();
    let runner =
        StepRunner { context, plan, steps, frame, input_frame, area: frame, leaves_steps: false };
    match runner.run(raster, None)? {
        Remaining::Pass { raster, .. } => Ok(*raster),
        Remaining::Sums { .. } => unreachable!("the plan requests cells"),
    }
}

fn cells_only(plan: &Plan) -> Plan {
    Plan {
        stats: false,
        requested: Requested { cells: true, ..Requested::default() },
        ..plan.clone()
    }
}

impl StepRunner<'_> {
    fn run<'a>(self, raster: Raster<'a>, sampler: Option<&Sampler>) -> Result<Remaining<'a>> {
        if self.prefers_memory() { self.in_memory(raster, sampler) } else { self.stream(raster) }
    }

    /// How many times each step runs. Verification repeats it.
    fn repeats(&self) -> u64 {
        1 + u64::from(self.context.engines.options.verify)
    }

    fn set_progress(&self, left: &Steps) {
        let passes = |steps: u64| self.repeats().saturating_mul(steps);
        self.context
            .reporter
            .set_passes(passes(left.numbers.start), passes(self.steps.numbers.end));
    }

    /// The budget for each of the bit planes that a whole board in memory needs.
    fn plane_budget(&self) -> u64 {
        self.context.steps_budget() / (2 * self.repeats() + 2 + u64::from(self.plan.needs_valid()))
    }

    fn prefers_memory(&self) -> bool {
        let [width, height] = [self.frame.width as usize, self.frame.height as usize];
        let reach = self.steps.reach(self.steps.len()).rows;
        let is_gpu = self.context.engines.first_processor() == Processor::Gpu;
        let has_many_steps = self.steps.len() > 1 && (reach > MAX_STREAMED_REACH || is_gpu);
        BitRows::bytes(width, height, 1) <= self.plane_budget()
            && (has_many_steps || reach >= height)
    }

    fn in_memory<'a>(self, raster: Raster<'a>, sampler: Option<&Sampler>) -> Result<Remaining<'a>> {
        let Self { context, plan, frame, area, .. } = self;
        let blocks = plan.requested.blocks.map_or(0, |size| {
            let columns = (frame.width as u64).div_ceil(size.width as u64);
            columns * (frame.height as u64).div_ceil(size.height)
        });
        let needs_only_sums = area.cells() == frame.cells()
            && !plan.requested.grids()
            && blocks.saturating_mul(size_of::<Block>() as u64) <= self.plane_budget();
        let mut board = WholeBoard::new(raster, frame, plan.needs_valid());
        board.generated =
            sampler.map(|sampler| GeneratedArea { sampler: sampler.clone(), area: frame });
        board.sums_plan = needs_only_sums.then_some(plan);
        let set_progress = |left: &Steps| self.set_progress(left);
        Ok(match board.run(context, self.steps.clone(), self.input_frame, &set_progress)? {
            Some(sums) => Remaining::Sums { sums, valid_cells: board.valid_cells() },
            None => Remaining::Pass { raster: Box::new(board.into_raster()), area, steps: None },
        })
    }

    /// Streams steps to temporary files, until the remaining steps fit in the last pass.
    fn stream(mut self, mut raster: Raster<'_>) -> Result<Remaining<'_>> {
        let cells_only = cells_only(self.plan);
        // If the area is smaller, the last pass would not cover the frame, so it can have no steps.
        let may_leave = self.leaves_steps && self.area.cells() == self.frame.cells();
        loop {
            self.set_progress(&self.steps);
            let left = self.steps.len();
            if left == 0 || may_leave && (left == 1 || self.fits_in_one_pass(self.plan, left)) {
                let Self { area, frame, steps, .. } = self;
                let area = Extent { x: area.x + frame.x, y: area.y + frame.y, ..area };
                let steps = (left > 0).then_some(steps);
                return Ok(Remaining::Pass { raster: Box::new(raster), area, steps });
            }
            let mut count = left;
            while count > 1 && !self.fits_in_one_pass(&cells_only, count) {
                count /= 2;
            }
            let plan = Plan { steps: Some(self.steps.take(count)), ..cells_only.clone() };
            raster = self.pass_to_file(&plan, raster)?;
            self.frame = Extent { x: 0, y: 0, ..self.frame };
        }
    }

    /// Whether the next `count` steps can be streamed in bands four times as tall as their halo.
    fn fits_in_one_pass(&self, plan: &Plan, count: u64) -> bool {
        let engines = self.context.engines;
        let min_rows = 4 * self.steps.reach(count).rows as u64;
        let plan = Plan { steps: Some(self.steps.first(count)), ..plan.clone() };
        let memory = BandMemory::new(&plan, self.frame, engines.first_processor(), engines);
        min_rows <= (self.frame.height as u64).max(4)
            && memory.bytes(BandSize::single(min_rows)) <= self.context.steps_budget()
    }

    fn pass_to_file(&self, plan: &Plan, raster: Raster<'_>) -> Result<Raster<'static>> {
        let source = BandSource::Raster(Box::new(raster), self.frame);
        let (pass, reader) = BoardPass::new(plan, self.input_frame, source)?;
        let mut file = RowSpill::new(pass.width(), plan.needs_valid());
        let context = Context { memory: Some(self.context.steps_budget()), ..self.context };
        scheduler::run(context, &pass, BandQueue { reader, ..BandQueue::default() }, |band| {
            let cells = band.grids.cells.view();
            let valid = band.planes.valid();
            (0..band.height()).try_for_each(|y| file.push(cells.row(y), valid.map(|v| v.row(y))))
        })?;
        file.into_raster()
    }
}

/// The rectangle of `board` on which the results in `area` depend.
fn dependencies(area: Extent, board: Extent, steps: &Steps) -> Extent {
    let Halo { columns, rows } = steps.reach(steps.len());
    let range = |axis: usize, reach: usize, wraps: bool| {
        let start = area.spans()[axis].start - reach as i128;
        let end = area.spans()[axis].end + reach as i128;
        let length = board.spans()[axis].end;
        if wraps && (start < 0 || end > length) { 0..length } else { start.max(0)..end.min(length) }
    };
    let columns = range(0, columns, steps.edge.wraps_columns());
    Extent::from_ranges([columns, range(1, rows, steps.edge == Edge::Wrap)])
}
