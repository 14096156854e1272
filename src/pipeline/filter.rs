//! Takes a board through many steps.
//!
//! ```text
//! few steps:          stream, each band with a halo as deep as the steps reach
//! many steps:         hold the whole board
//! and a large board:  stream as many steps as the budget allows, put the result aside, and repeat
//! ```

use super::backend::Side;
use super::budget::{BandSize, Needs};
use super::feed::{Feed, Pass};
use super::held::{Held, Outcome};
use super::scheduler::{self, Context, Queue};
use crate::engine::{Generated, Plan, Reductions, Steps};
use crate::error::Result;
use crate::generate::Sampler;
use crate::grid::{BitRows, Block, Edge, Extent, Halo, Raster, Wants};
use crate::input::RowSpill;

/// What a run may hold when the user sets no budget.
pub const DEFAULT_BYTES: u64 = 4 << 30;
/// Steps that reach no further than this are streamed, however much memory there is.
const STREAMED_REACH: usize = 64;

/// What is left to do for the outputs.
pub enum Rest<'a> {
    /// A pass over this area of the raster, which may still have steps to take.
    Pass { raster: Box<Raster<'a>>, area: Extent, steps: Option<Steps> },
    /// Nothing, since a GPU has made all that they want. So many cells have data, if any lack it.
    Sums { sums: Vec<Reductions>, valid: u64 },
}

/// Takes as many of the plan's steps as cannot be streamed to the outputs. `area` is in the
/// raster's coordinates, and `origin` is where the raster starts in the input's. A generated
/// raster comes with its sampler.
pub fn run<'a>(
    context: Context<'_>,
    plan: &Plan,
    mut steps: Steps,
    (mut raster, sampler, area): (Raster<'a>, Option<&Sampler>, Extent),
    origin: [i64; 2],
) -> Result<Rest<'a>> {
    let whole = Extent::new(0, 0, raster.width as u64, raster.height);
    let mut frame = frame(area, whole, &steps);
    let area = Extent { x: area.x - frame.x, y: area.y - frame.y, ..area };
    let located =
        Extent { x: origin[0].wrapping_add(frame.x), y: origin[1].wrapping_add(frame.y), ..frame };
    let bare =
        Plan { stats: false, wants: Wants { cells: true, ..Wants::default() }, ..plan.clone() };
    let (budget, side) = (context.memory.unwrap_or(DEFAULT_BYTES), context.engines.first_side());
    let (size, total) = ([frame.width as u64, frame.height as u64], steps.len());
    // The verifier takes every step a second time.
    let times = 1 + u64::from(context.engines.placement.verify);
    let set_done = |steps: &Steps| {
        context
            .reporter
            .set_sweeps(times.saturating_mul(steps.numbers.start), times.saturating_mul(total))
    };

    let reach = steps.reach(total).rows;
    let boards = 2 * times + 2 + u64::from(plan.needs_valid());
    let is_held =
        boards.saturating_mul(BitRows::bytes(size[0] as usize, size[1] as usize, 1)) <= budget;
    let is_far = total > 1 && (reach > STREAMED_REACH || side == Side::Gpu);
    if is_held && (is_far || reach as u64 >= size[1]) {
        let blocks = plan.wants.blocks.map_or(0, |block| {
            size[0].div_ceil(block.width as u64) * size[1].div_ceil(block.height)
        });
        let wants_only_sums = area.cells() == frame.cells()
            && !plan.wants.grids()
            && blocks.saturating_mul(size_of::<Block>() as u64) <= budget / boards;
        let recipe = sampler.map(|sampler| Generated { sampler: sampler.clone(), area: frame });
        let held = Held::new(raster, frame, recipe, plan.needs_valid());
        let summed = wants_only_sums.then_some(plan);
        return Ok(match held.evolve(context, steps, located, summed, &set_done)? {
            Outcome::Board(raster) => Rest::Pass { raster, area, steps: None },
            Outcome::Sums { sums, valid } => Rest::Sums { sums, valid },
        });
    }

    loop {
        set_done(&steps);
        let fits = |plan: &Plan, steps: Steps| {
            let least_rows = 4 * steps.reach(steps.len()).rows as u64;
            let plan = Plan { steps: Some(steps), ..plan.clone() };
            least_rows <= size[1].max(4)
                && Needs::reading(&plan, size, side, context.engines)
                    .bytes(BandSize::single(least_rows))
                    <= budget
        };
        if steps.len() == 0
            || area.cells() == frame.cells() && (steps.len() == 1 || fits(plan, steps.clone()))
        {
            let area = Extent { x: area.x + frame.x, y: area.y + frame.y, ..area };
            let steps = Some(steps).filter(|steps| steps.len() > 0);
            return Ok(Rest::Pass { raster: Box::new(raster), area, steps });
        }
        let lengths =
            std::iter::successors(Some(steps.len()), |&length| (length > 1).then_some(length / 2));
        let length =
            lengths.into_iter().find(|&length| fits(&bare, steps.first(length))).unwrap_or(1);
        let plan = Plan { steps: Some(steps.take(length)), ..bare.clone() };
        let (pass, reader) = Pass::new(&plan, located, Feed::Raster(Box::new(raster), frame))?;
        let mut spill = RowSpill::new(pass.width(), plan.needs_valid());
        scheduler::run(
            Context { memory: Some(budget), ..context },
            &pass,
            Queue { reader, target: Vec::new(), cuts: &[] },
            |slot| {
                let (cells, valid) = (slot.results.cells.view(), slot.planes.valid());
                (0..slot.height())
                    .try_for_each(|y| spill.push(cells.row(y), valid.map(|valid| valid.row(y))))
            },
        )?;
        (raster, frame) = (spill.into_raster()?, Extent { x: 0, y: 0, ..frame });
    }
}

/// The part of the board that the area's results depend on, which is then taken for the board.
fn frame(area: Extent, whole: Extent, steps: &Steps) -> Extent {
    let Halo { columns, rows } = steps.reach(steps.len());
    let (own, all) = (area.spans(), whole.spans());
    let span = |axis: usize, reach: usize, wraps: bool| {
        let span = own[axis].start - reach as i128..own[axis].end + reach as i128;
        let is_inside = span.start >= 0 && span.end <= all[axis].end;
        if wraps && !is_inside {
            all[axis].clone()
        } else {
            span.start.max(0)..span.end.min(all[axis].end)
        }
    };
    Extent::from_spans([
        span(0, columns, steps.edge.wraps_columns()),
        span(1, rows, steps.edge == Edge::Wrap),
    ])
}
