//! Takes a board through many steps.
//!
//! ```text
//! few steps:          stream, each band with a halo as deep as the steps reach
//! many steps:         hold the whole board
//! and a large board:  stream as many steps as the budget allows, put the result aside, and repeat
//! ```

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Instant;

use super::backend::Side;
use super::budget::{BandSize, Needs};
use super::feed::{Feed, Pass};
use super::scheduler::{self, Context, HEARTBEAT, Queue};
use super::worker::Worker;
use crate::engine::{Evolution, Plan, Progress, Steps};
use crate::error::{Error, Result};
use crate::grid::{Bands, BitRows, Edge, Extent, Halo, Planes, Raster, RowSource, RowsMut, Wants};
use crate::input::RowSpill;

/// What a run may hold when the user sets no budget.
const DEFAULT_BYTES: u64 = 4 << 30;
/// Steps that reach no further than this are streamed, however much memory there is.
const STREAMED_REACH: usize = 64;
/// How long the CPU goes between looks at a GPU that is opening, and how long it would take for
/// the steps on which the GPU is then tried.
const TURN_SECONDS: f64 = 0.1;
const TRIAL_SECONDS: f64 = 0.5;

/// What is left for the pass that feeds the outputs.
pub struct Rest<'a> {
    pub raster: Raster<'a>,
    pub area: Extent,
    pub steps: Option<Steps>,
}

/// Takes as many of the plan's steps as cannot be streamed to the outputs. `area` is in the
/// raster's coordinates, and `origin` is where the raster starts in the input's.
pub fn run<'a>(
    context: Context<'_>,
    plan: &Plan,
    mut steps: Steps,
    (mut raster, area): (Raster<'a>, Extent),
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
        let mut planes = Planes::default();
        Bands::new(raster, frame, Halo { columns: 1, rows: 0 }, Edge::Zero, plan.needs_valid())
            .fill(&mut planes, 0..size[1])?;
        let mut held = Held { planes: planes.into_planes(), next_row: 0 };
        held.evolve(context, steps, located, &set_done)?;
        let raster = Raster {
            has_nodata: plan.needs_valid(),
            ..Raster::plain(size[0] as usize, size[1], held)
        };
        return Ok(Rest { raster, area, steps: None });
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
            return Ok(Rest { raster, area, steps: Some(steps).filter(|steps| steps.len() > 0) });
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

/// A whole board, and then its valid bits if it has any.
struct Held {
    planes: Vec<BitRows>,
    next_row: usize,
}

impl Held {
    /// Under `auto` the sides take turns, since they cannot share the steps of one board.
    fn evolve(
        &mut self,
        context: Context<'_>,
        mut steps: Steps,
        located: Extent,
        set_done: &dyn Fn(&Steps),
    ) -> Result<()> {
        let (engines, mut next) = (context.engines, BitRows::default());
        // Gives the steps a second.
        let mut turn = |worker: &mut Worker<'_>, steps: &mut Steps, most: u64| -> Result<f64> {
            set_done(steps);
            let (start, run) = (Instant::now(), steps.take(most.max(1)));
            self.take_steps(context, worker, &run, located, &mut next)?;
            set_done(steps);
            Ok(run.len() as f64 / start.elapsed().as_secs_f64())
        };
        let mut worker = Worker::new(engines, engines.first_side());
        if engines.may_share() {
            // Enough cells to time, and enough steps to repay copying the board.
            let first = ((1 << 28) / located.cells() as u64).max(8) / steps.radii().rows as u64;
            let mut pace = turn(&mut worker, &mut steps, first)?;
            if steps.len() as f64 / pace > engines.least_seconds {
                let is_open = thread::scope(|scope| {
                    let opening =
                        thread::Builder::new().spawn_scoped(scope, || engines.open_gpu().is_some());
                    while steps.len() > 0
                        && opening.as_ref().is_ok_and(|opening| !opening.is_finished())
                    {
                        pace = turn(
                            &mut worker,
                            &mut steps,
                            ((pace * TURN_SECONDS) as u64).max(first),
                        )?;
                    }
                    Ok(opening.is_ok_and(|opening| opening.join().unwrap_or(false)))
                })?;
                let mut gpu = Worker::new(engines, Side::Gpu);
                if is_open
                    && steps.len() > 0
                    && turn(&mut gpu, &mut steps, (pace * TRIAL_SECONDS) as u64)? > pace
                {
                    worker = gpu;
                }
            }
        }
        if steps.len() > 0 {
            turn(&mut worker, &mut steps, u64::MAX)?;
        }
        Ok(())
    }

    /// The steps run on a thread of their own, so that the observer hears of them and can stop them.
    fn take_steps(
        &mut self,
        context: Context<'_>,
        worker: &mut Worker<'_>,
        steps: &Steps,
        located: Extent,
        next: &mut BitRows,
    ) -> Result<()> {
        let (cells, valid, progress) =
            (self.planes[0].view(), self.planes.get(1).map(BitRows::view), &Progress::default());
        next.reshape(cells.width(), cells.height(), 0)?;
        let (evolution, result) = (
            Evolution { steps, cells, valid, kept: 0..cells.height(), progress },
            next.inner_mut(),
        );
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let locate = move |x: usize, y: usize| {
                [located.x.wrapping_add(x as i64), located.y.wrapping_add(y as i64)]
            };
            let work = move || drop(sender.send(worker.evolve(&evolution, result, &locate)));
            thread::Builder::new()
                .spawn_scoped(scope, work)
                .map_err(|cause| Error::io("starting a thread", &cause))?;
            loop {
                let outcome = receiver.recv_timeout(HEARTBEAT);
                let reported = context
                    .reporter
                    .progress_in(located, progress.row_steps.load(Ordering::Relaxed));
                reported.inspect_err(|_| progress.is_stopped.store(true, Ordering::Relaxed))?;
                if !matches!(outcome, Err(RecvTimeoutError::Timeout)) {
                    // Only a panic sends nothing, and the scope passes that on.
                    return outcome.unwrap_or(Ok(()));
                }
            }
        })?;
        std::mem::swap(&mut self.planes[0], next);
        Ok(())
    }
}

impl RowSource for Held {
    fn read(&mut self, cells: RowsMut<'_>, valid: Option<RowsMut<'_>>) -> Result<()> {
        let rows = self.next_row as isize..(self.next_row + cells.height()) as isize;
        for (target, plane) in [cells].into_iter().chain(valid).zip(&self.planes) {
            target.copy_from(plane.view().rows(rows.clone()));
        }
        self.next_row = rows.end as usize;
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next_row = row as usize;
        Ok(true)
    }
}
