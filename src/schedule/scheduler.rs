//! Runs a pass. Worker threads each read and compute one band after another, and the calling
//! thread collects the bands in order. So reading, computing and writing all overlap.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread::{self, Scope};
use std::time::Instant;

use super::budget::{BandMemory, BandSize};
use super::buffers::BandBuffers;
use super::context::{Context, spawn};
use super::load_balancer::LoadBalancer;
use super::pass::BoardPass;
use super::processor::Processor::{Cpu, Gpu};
use super::processor::{PerProcessor, Processor};
use super::report::PROGRESS_INTERVAL;
use super::worker::Worker;
use crate::error::Result;
use crate::grid::{Bands, Extent, Planes};
use crate::workers::{self, lock};

/// The limit on bands in flight that hold only sums. It is high, so that one slow band does not
/// stall the other processor.
const MAX_SMALL_BANDS: usize = 256;

/// The bands that have not been started. One thread at a time takes the next.
#[derive(Default)]
pub struct BandQueue<'a, 't> {
    pub reader: Option<Bands<'a>>,
    /// The unwritten rest of the caller's buffer for each layer. Empty if there is none.
    pub target: Vec<&'t mut [u8]>,
}

#[derive(Default)]
struct SchedulerState {
    balancer: LoadBalancer,
    started_rows: u64,
    collected_rows: u64,
    free_buffers: PerProcessor<Vec<BandBuffers>>,
    /// How many more bands each processor may have in flight.
    permits: PerProcessor<usize>,
    /// The bands that wait to be collected, by their first row.
    computed: BTreeMap<u64, (Processor, Result<BandBuffers>)>,
    /// Set when a band fails or collecting ends. No band starts after that.
    is_stopped: bool,
    has_panicked: bool,
    /// Set when the CPU's bands shrink to make room for a GPU's. Older buffers are then freed.
    is_shrunk: bool,
}

struct Scheduler<'a, 'r, 't> {
    context: Context<'a>,
    pass: &'a BoardPass<'a>,
    has_target: bool,
    queue: Mutex<BandQueue<'r, 't>>,
    state: Mutex<SchedulerState>,
    state_changed: Condvar,
    /// Held while the CPU computes, if the user has asked for one thread.
    single_core: Mutex<()>,
    start: Instant,
}

/// Calls `collect` with each computed band, from the top. The pass must have at least one cell.
pub fn run(
    context: Context<'_>,
    pass: &BoardPass<'_>,
    queue: BandQueue<'_, '_>,
    mut collect: impl FnMut(&BandBuffers) -> Result<()>,
) -> Result<()> {
    let Context { engines, memory, reporter } = context;
    let first = engines.first_processor();
    let height = pass.area.height as u64;
    let has_target = !queue.target.is_empty();
    let size = band_memory(context, pass, has_target, first).size(memory, &reporter.notes)?;
    let may_add_gpu = engines.may_add_gpu() && size.rows < height;

    // Threads are only worth their cost to overlap bands, or to report progress during a slow one.
    let steps = pass.plan.steps.as_ref().map_or(0, |steps| steps.len());
    if size.in_flight == 1 && !may_add_gpu && is_quick(pass.area, steps) {
        return run_on_this_thread(context, pass, queue, size.rows, &mut collect);
    }
    let balancer = match may_add_gpu {
        true => LoadBalancer::for_bands(height, size.rows, engines.gpu_threshold),
        false => LoadBalancer::fixed(first, height, size.rows),
    };
    let scheduler = Scheduler {
        context,
        pass,
        has_target,
        queue: Mutex::new(queue),
        state: Mutex::new(SchedulerState { balancer, ..SchedulerState::default() }),
        state_changed: Condvar::new(),
        single_core: Mutex::new(()),
        start: Instant::now(),
    };
    scheduler.run_on_threads(first, size, &mut collect)
}

/// Whether these steps end too soon to need progress reports.
pub fn is_quick(area: Extent, steps: u64) -> bool {
    // A row shorter than a vector takes as long as one.
    area.width.max(512).saturating_mul(area.height).saturating_mul(steps.into()) <= 1 << 26
}

fn band_memory<'a>(
    context: Context<'_>,
    pass: &BoardPass<'a>,
    has_target: bool,
    processor: Processor,
) -> BandMemory<'a> {
    BandMemory {
        reads: pass.reads(processor),
        generates: pass.generates(processor),
        has_target,
        ..BandMemory::new(pass.plan, pass.area, processor, context.engines)
    }
}

/// Reads, computes and collects one band after another, with no locks and no other threads.
fn run_on_this_thread(
    context: Context<'_>,
    pass: &BoardPass<'_>,
    mut queue: BandQueue<'_, '_>,
    band_rows: u64,
    collect: Collect<'_>,
) -> Result<()> {
    let mut worker = Worker::new(context.engines, context.engines.first_processor());
    let mut band = BandBuffers::default();
    let height = pass.area.height as u64;
    while band.rows.end < height {
        band.rows = band.rows.end..height.min(band.rows.end + band_rows);
        let target = queue.read(pass, worker.processor, &mut band)?;
        pass.compute(&mut worker, &mut band, target)?;
        collect(&band)?;
        context.reporter.progress_in(pass.area, pass.rows_done(band.rows.end))?;
    }
    Ok(())
}

impl<'t> BandQueue<'_, 't> {
    /// Reads the band's rows, and returns their slices of the caller's buffer.
    fn read(
        &mut self,
        pass: &BoardPass<'_>,
        processor: Processor,
        band: &mut BandBuffers,
    ) -> Result<Vec<&'t mut [u8]>> {
        band.is_read = pass.reads(processor);
        if let Some(reader) = self.reader.as_mut().filter(|_| band.is_read) {
            reader.fill(&mut band.planes, band.rows.clone())?;
        }
        let bytes = band.height() * pass.width() * pass.plan.value_type.size();
        Ok(self.target.iter_mut().flat_map(|layer| layer.split_off_mut(..bytes)).collect())
    }
}

type Collect<'a> = &'a mut dyn FnMut(&BandBuffers) -> Result<()>;

impl<'t> Scheduler<'_, '_, 't> {
    fn band_memory(&self, processor: Processor) -> BandMemory<'_> {
        band_memory(self.context, self.pass, self.has_target, processor)
    }

    fn run_on_threads(&self, first: Processor, size: BandSize, collect: Collect<'_>) -> Result<()> {
        thread::scope(|scope| {
            let _stop_workers = OnDrop(|| {
                self.update(|state| state.is_stopped = true);
                self.pass.progress.is_stopped.store(true, Relaxed);
            });
            self.spawn_workers(scope, first, size)?;
            let mut next_row = 0;
            let mut has_tried_gpu = false;
            while next_row < self.pass.area.height as u64 && !lock(&self.state).has_panicked {
                next_row = self.collect_band(next_row, collect)?;
                if lock(&self.state).balancer.should_open_gpu() && !has_tried_gpu {
                    has_tried_gpu = true;
                    // If this thread cannot start, the CPU continues alone.
                    drop(spawn(scope, move || self.add_gpu(scope, size)));
                }
            }
            Ok(())
        })
    }

    fn spawn_workers<'s>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        processor: Processor,
        size: BandSize,
    ) -> Result<()> {
        let is_large = self.band_memory(processor).has_large_results();
        let permits = if is_large { size.in_flight } else { MAX_SMALL_BANDS };
        lock(&self.state).permits[processor] = permits;
        (0..size.threads).try_for_each(|_| spawn(scope, move || self.work(processor)).map(drop))
    }

    /// The loop of a worker thread. A GPU's thread ends early if the GPU fails.
    fn work(&self, processor: Processor) {
        // The calling thread must stop waiting for bands, so that a panic can reach it.
        let _report_panic =
            OnDrop(|| self.update(|state| state.has_panicked |= thread::panicking()));
        let mut worker = Worker::new(self.context.engines, processor);
        let mut planes = Planes::default();
        let mut is_shrunk = lock(&self.state).is_shrunk;
        while worker.processor == processor && self.process_band(&mut worker, &mut planes) {
            if !is_shrunk && lock(&self.state).is_shrunk {
                is_shrunk = true;
                worker = Worker::new(self.context.engines, processor);
                planes = Planes::default();
            }
        }
    }

    /// Opens the GPU and starts its workers, while the CPU keeps computing.
    fn add_gpu<'s>(&'s self, scope: &'s Scope<'s, '_>, cpu_size: BandSize) {
        let start_workers = || {
            let budget = self.context.memory.map(|budget| self.make_room_for_gpu(cpu_size, budget));
            let size = self.band_memory(Gpu).size_within(budget)?;
            self.spawn_workers(scope, Gpu, size).ok().map(|()| size.rows)
        };
        let band_rows = self.context.engines.try_open_gpu().then(start_workers).flatten();
        self.update(|state| match band_rows {
            Some(rows) => state.balancer.gpu_ready(rows, self.start.elapsed().as_secs_f64()),
            None => state.balancer.gpu_unavailable(),
        });
    }

    /// Shrinks the CPU's bands if they use over half of the budget. Returns the unused budget.
    fn make_room_for_gpu(&self, cpu_size: BandSize, budget: u64) -> u64 {
        let memory = self.band_memory(Cpu);
        let rows = memory.rows_within(budget / 2, cpu_size);
        if rows == cpu_size.rows || rows == 0 {
            return budget.saturating_sub(memory.bytes(cpu_size));
        }
        let mut state = lock(&self.state);
        state.balancer.band_rows.cpu = rows;
        state.free_buffers.cpu.clear();
        state.is_shrunk = true;
        // Wait until the large bands in flight have been collected.
        let end = state.started_rows;
        drop(
            self.state_changed.wait_while(state, |now| !now.is_stopped && now.collected_rows < end),
        );
        budget - memory.bytes(BandSize { rows, ..cpu_size })
    }

    /// Changes the state, and wakes all the threads that wait on it.
    fn update<T>(&self, change: impl FnOnce(&mut SchedulerState) -> T) -> T {
        let result = change(&mut lock(&self.state));
        self.state_changed.notify_all();
        result
    }

    /// Waits until the processor may start a band. Returns `None` if it never will.
    fn wait_for_buffers(&self, processor: Processor) -> Option<BandBuffers> {
        let mut state = lock(&self.state);
        while !state.is_stopped && !state.balancer.is_done(processor) {
            if state.permits[processor] > 0 && state.balancer.enabled[processor] {
                state.permits[processor] -= 1;
                let reused = state.free_buffers[processor].pop();
                let new = || BandBuffers { is_shrunk: state.is_shrunk, ..BandBuffers::default() };
                return Some(reused.unwrap_or_else(new));
            }
            state = self.state_changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    /// Assigns the next rows to `band`, and reads them. Returns their slices of the caller's
    /// buffer, or `None` if no rows are left.
    fn read(
        &self,
        processor: Processor,
        band: &mut BandBuffers,
    ) -> Option<Result<Vec<&'t mut [u8]>>> {
        let mut queue = lock(&self.queue);
        band.rows = self.update(|state| {
            let top = state.started_rows;
            if !state.is_stopped {
                state.started_rows += state.balancer.take_rows(processor, u64::MAX);
            }
            top..state.started_rows
        });
        // Stop before the queue is unlocked, so that no thread uses a failed reader.
        let stop = |_: &_| lock(&self.state).is_stopped = true;
        (band.height() > 0).then(|| queue.read(self.pass, processor, band).inspect_err(stop))
    }

    /// Reads and computes one band, and returns whether there was one.
    fn process_band(&self, worker: &mut Worker<'_>, thread_planes: &mut Planes) -> bool {
        let processor = worker.processor;
        // Buffers are taken before rows, so the band to be collected next never waits for buffers.
        let Some(mut band) = self.wait_for_buffers(processor) else { return false };
        // If no output reads the cells, the thread reuses its own bit planes for every band.
        let uses_thread_planes = !self.pass.plan.requested.cells;
        if uses_thread_planes {
            std::mem::swap(thread_planes, &mut band.planes);
        }
        let Some(target) = self.read(processor, &mut band) else { return false };
        let core = (processor == Cpu && workers::threads() == 1).then(|| lock(&self.single_core));
        let began = Instant::now();
        let result = target.and_then(|target| self.pass.compute(worker, &mut band, target));
        drop(core);
        if uses_thread_planes {
            std::mem::swap(thread_planes, &mut band.planes);
        }
        self.update(|state| {
            let [seconds, now] = [began, self.start].map(|since| since.elapsed().as_secs_f64());
            state.balancer.record(processor, band.height() as u64, seconds, now);
            if worker.processor != processor {
                state.balancer.gpu_unavailable();
            }
            state.is_stopped |= result.is_err();
            state.computed.insert(band.rows.start, (processor, result.map(|()| band)));
        });
        true
    }

    /// Collects the band that starts at `row`, if it is ready within [`PROGRESS_INTERVAL`], and
    /// reports progress. Returns the next row to collect.
    fn collect_band(&self, mut row: u64, collect: Collect<'_>) -> Result<u64> {
        let is_pending = |state: &mut SchedulerState| !state.computed.contains_key(&row);
        let waited =
            self.state_changed.wait_timeout_while(lock(&self.state), PROGRESS_INTERVAL, is_pending);
        let next = waited.unwrap_or_else(PoisonError::into_inner).0.computed.remove(&row);
        if let Some((processor, band)) = next {
            let band = band?;
            collect(&band)?;
            row = band.rows.end;
            self.update(|state| {
                state.collected_rows = row;
                let reusable = Some(band).filter(|band| band.is_shrunk == state.is_shrunk);
                state.free_buffers[processor].extend(reusable);
                state.permits[processor] += 1;
            });
        }
        self.context.reporter.progress_in(self.pass.area, self.pass.rows_done(row))?;
        Ok(row)
    }
}

/// Calls a function when it goes out of scope, including on an early return or a panic.
struct OnDrop<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        self.0();
    }
}
