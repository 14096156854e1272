//! Takes a board that is held whole through its steps. Under `auto` the sides take turns, as
//! `sharing.rs` decides.

use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, Scope, ScopedJoinHandle};
use std::time::{Duration, Instant};

use super::backend::Side;
use super::scheduler::{Context, HEARTBEAT};
use super::sharing::Sharing;
use super::worker::Worker;
use crate::engine::{Filtering, Generated, Plan, Progress, Reductions, Start, Steps, WantedSums};
use crate::error::{Error, ErrorKind, Result};
use crate::grid::{Bands, BitRows, Edge, Extent, Halo, Planes, Raster, RowSource, RowsMut};
use crate::workers;

/// How often a turn is looked at, to see whether the other side should take over.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);
/// No core steps more cells in a second: a Zen 5 core does under half as many of Life.
const FASTEST_CORE: f64 = 2e11;

/// What has come of the steps.
pub enum Outcome {
    Board(Box<Raster<'static>>),
    /// With the number of cells that have data, if any lack it.
    Sums {
        sums: Vec<Reductions>,
        valid: u64,
    },
}

pub struct Held<'a> {
    /// The board before its first step, until it is needed on the host.
    unread: Option<Raster<'a>>,
    /// The part of that raster which is taken for the board.
    frame: Extent,
    recipe: Option<Generated>,
    has_valid: bool,
    /// The board, and then its valid bits if it has any.
    planes: Vec<BitRows>,
    next: BitRows,
}

impl<'a> Held<'a> {
    pub fn new(
        raster: Raster<'a>,
        frame: Extent,
        recipe: Option<Generated>,
        has_valid: bool,
    ) -> Self {
        Self {
            unread: Some(raster),
            frame,
            recipe,
            has_valid,
            planes: Vec::new(),
            next: BitRows::default(),
        }
    }

    /// `located` is the board in the input's coordinates. `summed` is given if its sums are all
    /// that the outputs want. `set_done` hears of the steps that are left.
    pub fn evolve(
        mut self,
        context: Context<'_>,
        mut steps: Steps,
        located: Extent,
        summed: Option<&Plan>,
        set_done: &dyn Fn(&Steps),
    ) -> Result<Outcome> {
        let mut workers: [Option<Worker<'_>>; 2] = [None, None];
        let sums = thread::scope(|scope| {
            let mut monitor = TurnMonitor::new(context, scope, &steps, located);
            let mut sums = None;
            while steps.len() > 0 {
                set_done(&steps);
                let (side, length) = monitor.next_turn(steps.len());
                if side == Side::Cpu || self.recipe.is_none() {
                    self.read()?;
                }
                let worker = workers[side as usize]
                    .get_or_insert_with(|| Worker::new(context.engines, side));
                let summed = summed.filter(|_| length == steps.len());
                match self.take_turn(worker, &steps.first(length), summed, &mut monitor) {
                    Err(error)
                        if error.kind() == ErrorKind::Cancelled && monitor.has_stopped_turn => {}
                    outcome => {
                        sums = outcome?;
                        steps.take(length);
                    }
                }
            }
            Ok::<_, Error>(sums)
        })?;
        set_done(&steps);
        context.reporter.progress_in(located, 0)?;
        if let Some(sums) = sums {
            let valid = self.planes.get(1).map_or(0, |valid| valid.view().count());
            return Ok(Outcome::Sums { sums, valid });
        }
        let rows = HeldRows { planes: self.planes, next_row: 0 };
        let raster = Raster::plain(self.frame.width as usize, self.frame.height as u64, rows);
        Ok(Outcome::Board(Box::new(Raster { has_nodata: self.has_valid, ..raster })))
    }

    fn read(&mut self) -> Result<()> {
        let Some(raster) = self.unread.take() else { return Ok(()) };
        let mut planes = Planes::default();
        // With the same halo as an outcome, so that the two can trade places.
        Bands::new(raster, self.frame, Halo::from(1), Edge::Zero, self.has_valid)
            .fill(&mut planes, 0..self.frame.height as u64)?;
        self.planes = planes.into_planes();
        Ok(())
    }

    /// The steps run on a thread of their own, so that they can be watched and stopped. If they
    /// are stopped, the board is as it was.
    fn take_turn(
        &mut self,
        worker: &mut Worker<'_>,
        steps: &Steps,
        summed: Option<&Plan>,
        monitor: &mut TurnMonitor<'_, '_>,
    ) -> Result<Option<Vec<Reductions>>> {
        let height = self.frame.height as usize;
        let start = match (&self.recipe, &self.planes[..]) {
            (Some(recipe), []) => Start::Generator(recipe, 0..height as i64),
            (_, planes) => {
                Start::Bits { cells: planes[0].view(), valid: planes.get(1).map(BitRows::view) }
            }
        };
        let progress = &Progress::default();
        let sums = summed.filter(|plan| plan.has_work()).map(|plan| WantedSums { plan, top: 0 });
        let filtering =
            Filtering { steps, start, kept: 0..height, progress, sums, wants_board: false };
        let (next, located) = (&mut self.next, monitor.located);
        let locate = move |x: usize, y: usize| {
            [located.x.wrapping_add(x as i64), located.y.wrapping_add(y as i64)]
        };
        monitor.start_turn();
        let sums = thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            let work = move || drop(sender.send(worker.filter(&filtering, next, &locate)));
            thread::Builder::new()
                .spawn_scoped(scope, work)
                .map_err(|cause| Error::io("starting a thread", &cause))?;
            loop {
                match receiver.recv_timeout(WATCH_INTERVAL) {
                    Ok(outcome) => return outcome,
                    Err(RecvTimeoutError::Timeout) => monitor.watch(progress)?,
                    // Only a panic sends nothing, and the scope passes that on.
                    Err(RecvTimeoutError::Disconnected) => return Ok(None),
                }
            }
        })?;
        monitor.report(steps.len());
        if sums.is_none() {
            self.planes.resize_with(self.planes.len().max(1), BitRows::default);
            std::mem::swap(&mut self.planes[0], &mut self.next);
        }
        Ok(sums)
    }
}

/// Times the turns for the policy, opens the GPU when that asks for one, and stops a turn when
/// the other side should take over.
struct TurnMonitor<'scope, 'env> {
    context: Context<'env>,
    scope: &'scope Scope<'scope, 'env>,
    located: Extent,
    sharing: Sharing,
    /// Says whether there is a GPU.
    opening: Option<ScopedJoinHandle<'scope, bool>>,
    started: Instant,
    last_heartbeat: Instant,
    /// Of the current turn: its side, when the policy last heard of it, and its steps until then.
    side: Side,
    reported: (Instant, u64),
    has_stopped_turn: bool,
}

impl<'scope, 'env> TurnMonitor<'scope, 'env> {
    fn new(
        context: Context<'env>,
        scope: &'scope Scope<'scope, 'env>,
        steps: &Steps,
        located: Extent,
    ) -> Self {
        let (engines, now) = (context.engines, Instant::now());
        let sharing = if engines.may_share() {
            // Enough cells to time, and enough steps to repay copying the board.
            let first = ((1 << 28) / located.cells() as u64).max(8) / steps.radii().rows as u64;
            let work = located.cells() as f64 * steps.len() as f64;
            let sure_seconds = work / FASTEST_CORE / workers::threads() as f64;
            Sharing::in_turns(steps.len(), first.max(1), engines.least_seconds, sure_seconds)
        } else {
            Sharing::alone(engines.first_side(), steps.len(), steps.len())
        };
        Self {
            context,
            scope,
            located,
            sharing,
            opening: None,
            started: now,
            last_heartbeat: now,
            side: engines.first_side(),
            reported: (now, 0),
            has_stopped_turn: false,
        }
    }

    fn next_turn(&mut self, left: u64) -> (Side, u64) {
        self.look_for_gpu();
        let (side, length) = self.sharing.next_turn(left);
        self.side = side;
        (side, length)
    }

    fn look_for_gpu(&mut self) {
        let engines = self.context.engines;
        let can_compare = self.sharing.has_timed_cpu();
        if let Some(opening) = self.opening.take_if(|opening| can_compare && opening.is_finished())
        {
            match opening.join() {
                Ok(true) => {
                    self.sharing.gpu_is_ready(u64::MAX, self.started.elapsed().as_secs_f64())
                }
                _ => self.sharing.gpu_is_gone(),
            }
        } else if self.opening.is_none() && self.sharing.wants_gpu() {
            let open = move || engines.open_gpu().is_some();
            match thread::Builder::new().spawn_scoped(self.scope, open) {
                Ok(opening) => self.opening = Some(opening),
                Err(_) => self.sharing.gpu_is_gone(),
            }
        }
    }

    fn start_turn(&mut self) {
        self.reported = (Instant::now(), 0);
        self.has_stopped_turn = false;
    }

    fn watch(&mut self, progress: &Progress) -> Result<()> {
        let row_steps = progress.row_steps.load(Ordering::Relaxed);
        if self.last_heartbeat.elapsed() >= HEARTBEAT {
            self.last_heartbeat = Instant::now();
            if let Err(error) = self.context.reporter.progress_in(self.located, row_steps) {
                self.has_stopped_turn = false;
                progress.is_stopped.store(true, Ordering::Relaxed);
                return Err(error);
            }
        }
        if self.side == Side::Gpu {
            self.report(row_steps / self.located.height as u64);
        }
        self.look_for_gpu();
        if !self.sharing.may_take(self.side) {
            self.has_stopped_turn = true;
            progress.is_stopped.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    /// The current turn has taken so many steps.
    fn report(&mut self, steps: u64) {
        let (since, known) = self.reported;
        if steps > known {
            let [seconds, now] = [since, self.started].map(|start| start.elapsed().as_secs_f64());
            self.sharing.finished(self.side, steps - known, seconds, now);
            self.reported = (Instant::now(), steps);
        }
    }
}

/// A board, and then its valid bits if it has any.
struct HeldRows {
    planes: Vec<BitRows>,
    next_row: usize,
}

impl RowSource for HeldRows {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let cells = boards[0].reborrow();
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
