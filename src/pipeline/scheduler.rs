//! Runs a pass. Lasting threads each read and compute one band after another, and the caller's
//! thread collects those in order. So reading, both sides' computing and writing all overlap.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::backend::Side;
use super::budget::{BandSize, Needs};
use super::engines::Engines;
use super::feed::{BandReader, Pass};
use super::report::Reporter;
use super::sharing::Sharing;
use super::slot::Slot;
use super::worker::Worker;
use crate::error::{Error, Result};
use crate::grid::Planes;
use crate::workers::{self, lock};

/// How often the observer hears from a run whose bands take long.
pub const HEARTBEAT: Duration = Duration::from_millis(100);
/// Bands that keep only their sums may be this many, so a slow one holds up no other side.
const MOST_LIGHT_BANDS: usize = 256;

/// What every pass of a run has.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub engines: &'a Engines,
    pub memory: Option<u64>,
    pub reporter: &'a Reporter,
}

/// What one thread at a time draws the next band from.
pub struct Queue<'a, 't> {
    pub reader: BandReader<'a>,
    /// What is left of each layer of the caller's memory, if the values go there.
    pub target: Vec<&'t mut [u8]>,
    /// The rows at which a band must end, in order.
    pub cuts: &'a [u64],
}

struct QueueState {
    sharing: Sharing,
    next_row: u64,
    /// For each side: the slots at rest, and how many more bands it may have in flight.
    idle: [Vec<Slot>; 2],
    permits: [usize; 2],
    /// By their first rows.
    computed: BTreeMap<u64, (Side, Result<Slot>)>,
    /// No band is to be started, because one has failed or nobody collects them.
    is_over: bool,
    has_panicked: bool,
    /// The CPU's bands have shrunk to leave a GPU room, so its larger buffers are let go.
    is_shrunk: bool,
    /// The rows that have been collected.
    collected: u64,
}

struct Scheduler<'a, 'r, 't> {
    context: Context<'a>,
    pass: &'a Pass<'a>,
    queue: Mutex<Queue<'r, 't>>,
    state: Mutex<QueueState>,
    changed: Condvar,
    /// Held while the CPU computes, if it is to use one thread.
    core: Mutex<()>,
    start: Instant,
}

/// The pass has at least one cell. `collect` gets each band, top first.
pub fn run(
    context: Context<'_>,
    pass: &Pass<'_>,
    queue: Queue<'_, '_>,
    mut collect: impl FnMut(&Slot) -> Result<()>,
) -> Result<()> {
    let Context { engines, memory, reporter } = context;
    let (side, height, has_target) =
        (engines.first_side(), pass.area.height as u64, !queue.target.is_empty());
    let needs = |side| Needs::of(pass, side, engines, has_target);
    let size = needs(side).size(memory, &reporter.notes)?;
    let is_shared = engines.may_share() && size.rows < height;
    let sharing = match is_shared {
        true => Sharing::measured(height, size.rows, engines.least_seconds),
        false => Sharing::alone(side, height, size.rows),
    };
    let (idle, computed) = Default::default();
    let state = QueueState {
        sharing,
        next_row: 0,
        idle,
        permits: [0; 2],
        computed,
        is_over: false,
        has_panicked: false,
        is_shrunk: false,
        collected: 0,
    };
    let (queue, state, start) = (Mutex::new(queue), Mutex::new(state), Instant::now());
    let scheduler = &Scheduler {
        context,
        pass,
        queue,
        state,
        changed: Condvar::new(),
        core: Mutex::new(()),
        start,
    };
    let permits = |side, size: BandSize| {
        if needs(side).keeps_results() { size.slots } else { MOST_LIGHT_BANDS }
    };

    // Threads would only add their own cost to a pass that has nothing to overlap or to watch.
    let is_long = pass
        .plan
        .steps
        .as_ref()
        .is_some_and(|steps| pass.area.cells().saturating_mul(steps.len().into()) > 1 << 26);
    if size.slots == 1 && !is_shared && !is_long {
        let (mut worker, mut planes) = (Worker::new(engines, side), Planes::default());
        lock(&scheduler.state).permits[side as usize] = 1;
        let mut next_row = 0;
        while scheduler.work(&mut worker, &mut planes) {
            next_row = scheduler.collect_next(next_row, &mut collect)?;
        }
        return Ok(());
    }

    thread::scope(|scope| {
        let _stop = Stop(scheduler);
        scheduler.start_lanes(scope, side, size.lanes, permits(side, size))?;
        let (mut next_row, mut has_asked) = (0, false);
        while next_row < height && !lock(&scheduler.state).has_panicked {
            next_row = scheduler.collect_next(next_row, &mut collect)?;
            if lock(&scheduler.state).sharing.wants_gpu()
                && !std::mem::replace(&mut has_asked, true)
            {
                let open = move || {
                    let left = || {
                        memory.map(|budget| scheduler.make_room(&needs(Side::Cpu), size, budget))
                    };
                    let size =
                        engines.open_gpu().and_then(|_| needs(Side::Gpu).size_within(left()));
                    let started = size.filter(|&size| {
                        scheduler
                            .start_lanes(scope, Side::Gpu, size.lanes, permits(Side::Gpu, size))
                            .is_ok()
                    });
                    scheduler.change(|state| match started {
                        Some(size) => {
                            state.sharing.gpu_is_ready(size.rows, start.elapsed().as_secs_f64())
                        }
                        None => state.sharing.gpu_is_gone(),
                    });
                };
                // Without a thread for that, the CPU goes on alone.
                drop(thread::Builder::new().spawn_scoped(scope, open));
            }
        }
        Ok(())
    })
}

impl<'t> Scheduler<'_, '_, 't> {
    fn start_lanes<'scope>(
        &'scope self,
        scope: &'scope Scope<'scope, '_>,
        side: Side,
        lanes: usize,
        permits: usize,
    ) -> Result<()> {
        lock(&self.state).permits[side as usize] = permits;
        for _ in 0..lanes {
            let lane = move || {
                let _alarm = Alarm(self);
                let fresh = || {
                    (
                        Worker::new(self.context.engines, side),
                        Planes::default(),
                        lock(&self.state).is_shrunk,
                    )
                };
                let (mut worker, mut planes, mut is_shrunk) = fresh();
                while worker.side == side && self.work(&mut worker, &mut planes) {
                    if !is_shrunk && lock(&self.state).is_shrunk {
                        (worker, planes, is_shrunk) = fresh();
                    }
                }
            };
            thread::Builder::new()
                .spawn_scoped(scope, lane)
                .map_err(|cause| Error::io("starting a thread", &cause))?;
        }
        Ok(())
    }

    /// Has the CPU's bands shrink if they take over half of the budget, and gives what is left of it.
    fn make_room(&self, needs: &Needs<'_>, size: BandSize, budget: u64) -> u64 {
        let rows = needs.rows_within(budget / 2, size);
        if rows == size.rows || rows == 0 {
            return budget.saturating_sub(needs.bytes(size));
        }
        let mut state = lock(&self.state);
        state.sharing.shrink_cpu_bands(rows);
        state.idle[0].clear();
        state.is_shrunk = true;
        let last_large_row = state.next_row;
        drop(
            self.changed
                .wait_while(state, |state| !state.is_over && state.collected < last_large_row),
        );
        budget - needs.bytes(BandSize { rows, ..size })
    }

    fn change<T>(&self, change: impl FnOnce(&mut QueueState) -> T) -> T {
        let outcome = change(&mut lock(&self.state));
        self.changed.notify_all();
        outcome
    }

    /// A slot is taken before its rows, so the topmost band in flight never waits for one.
    fn wait_for_slot(&self, side: Side) -> Option<Slot> {
        let is_over = |state: &QueueState| state.is_over || state.sharing.is_done(side);
        let must_wait = |state: &mut QueueState| {
            !is_over(state) && (state.permits[side as usize] == 0 || !state.sharing.may_take(side))
        };
        let mut state = self
            .changed
            .wait_while(lock(&self.state), must_wait)
            .unwrap_or_else(PoisonError::into_inner);
        (!is_over(&state)).then(|| {
            state.permits[side as usize] -= 1;
            state.idle[side as usize]
                .pop()
                .unwrap_or_else(|| Slot { is_shrunk: state.is_shrunk, ..Slot::default() })
        })
    }

    /// Gives the slot the next rows, and reads them. `None` if there are no more.
    fn read(&self, side: Side, slot: &mut Slot) -> Option<Result<Vec<&'t mut [u8]>>> {
        let Queue { reader, target, cuts } = &mut *lock(&self.queue);
        slot.rows = self.change(|state| {
            let top = state.next_row;
            let most =
                cuts.get(cuts.partition_point(|&cut| cut <= top)).map_or(u64::MAX, |cut| cut - top);
            state.next_row += if state.is_over { 0 } else { state.sharing.take(side, most) };
            top..state.next_row
        });
        let length = slot.height() * self.pass.width() * self.pass.plan.value_type.size();
        (length > 0).then(|| {
            // A reader that has failed is not asked again.
            self.pass.read(reader, side, slot).inspect_err(|_| lock(&self.state).is_over = true)?;
            Ok(target.iter_mut().flat_map(|layer| layer.split_off_mut(..length)).collect())
        })
    }

    /// Takes one band through, and says whether there was one. `planes` are the thread's own.
    fn work(&self, worker: &mut Worker<'_>, planes: &mut Planes) -> bool {
        let side = worker.side;
        let Some(mut slot) = self.wait_for_slot(side) else { return false };
        // Cells that no output looks at need not wait with the band.
        let lends_planes = !self.pass.plan.wants.cells;
        if lends_planes {
            std::mem::swap(planes, &mut slot.planes);
        }
        let Some(target) = self.read(side, &mut slot) else { return false };
        let core = (side == Side::Cpu && workers::threads() == 1).then(|| lock(&self.core));
        let began = Instant::now();
        let outcome = target.and_then(|target| self.pass.compute(worker, &mut slot, target));
        drop(core);
        if lends_planes {
            std::mem::swap(planes, &mut slot.planes);
        }
        self.change(|state| {
            let [seconds, now] = [began, self.start].map(|since| since.elapsed().as_secs_f64());
            state.sharing.finished(side, slot.height() as u64, seconds, now);
            if worker.side != side {
                state.sharing.gpu_is_gone();
            }
            state.is_over |= outcome.is_err();
            state.computed.insert(slot.rows.start, (side, outcome.map(|()| slot)));
        });
        true
    }

    /// Collects the band that starts at `row` if it comes within a heartbeat, and gives the next row.
    fn collect_next(
        &self,
        mut row: u64,
        collect: &mut impl FnMut(&Slot) -> Result<()>,
    ) -> Result<u64> {
        let is_awaited = |state: &mut QueueState| !state.computed.contains_key(&row);
        let waited = self.changed.wait_timeout_while(lock(&self.state), HEARTBEAT, is_awaited);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner).0;
        let next = state.computed.remove(&row);
        drop(state);
        if let Some((side, slot)) = next {
            let slot = slot?;
            collect(&slot)?;
            row = slot.rows.end;
            self.change(|state| {
                state.collected = row;
                state.idle[side as usize]
                    .extend(Some(slot).filter(|slot| slot.is_shrunk == state.is_shrunk));
                state.permits[side as usize] += 1;
            });
        }
        self.context.reporter.progress_of(self.pass, row)?;
        Ok(row)
    }
}

/// Ends the lanes when the collector ends, however it does.
struct Stop<'a, 'b, 'r, 't>(&'a Scheduler<'b, 'r, 't>);

impl Drop for Stop<'_, '_, '_, '_> {
    fn drop(&mut self) {
        self.0.change(|state| state.is_over = true);
        self.0.pass.progress.is_stopped.store(true, Ordering::Relaxed);
    }
}

/// Ends the collector if a lane panics, so that the panic reaches the caller.
struct Alarm<'a, 'b, 'r, 't>(&'a Scheduler<'b, 'r, 't>);

impl Drop for Alarm<'_, '_, '_, '_> {
    fn drop(&mut self) {
        self.0.change(|state| state.has_panicked |= thread::panicking());
    }
}
