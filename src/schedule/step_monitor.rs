//! Times batches of a filter's steps for the load balancer, and carries out its decisions: opens
//! the GPU, and cancels a batch when the other processor should take over.

use std::sync::atomic::Ordering::Relaxed;
use std::thread::{Scope, ScopedJoinHandle};
use std::time::Instant;

use super::context::{Context, spawn};
use super::load_balancer::LoadBalancer;
use super::processor::Processor;
use super::report::PROGRESS_INTERVAL;
use crate::engine::{Progress, Steps};
use crate::error::Result;
use crate::grid::Extent;
use crate::workers;

/// An upper bound on one core's cells per second. A Zen 5 core runs Life at under half of this.
const MAX_CORE_THROUGHPUT: f64 = 2e11;

pub struct StepMonitor<'scope, 'env> {
    /// The board in the input's coordinates.
    pub input_frame: Extent,
    /// Whether the current batch was cancelled in order to change processors.
    pub is_switching: bool,
    context: Context<'env>,
    scope: &'scope Scope<'scope, 'env>,
    balancer: LoadBalancer,
    /// The thread that opens the GPU. It returns whether there is one.
    opener: Option<ScopedJoinHandle<'scope, bool>>,
    start: Instant,
    last_progress_event: Instant,
    /// The processor of the current batch.
    processor: Processor,
    /// How many of the batch's steps the balancer has been told of, and when.
    recorded_steps: u64,
    recorded_at: Instant,
}

impl<'scope, 'env> StepMonitor<'scope, 'env> {
    pub fn new(
        context: Context<'env>,
        scope: &'scope Scope<'scope, 'env>,
        steps: &Steps,
        input_frame: Extent,
    ) -> Self {
        let engines = context.engines;
        let balancer = if engines.may_add_gpu() {
            let cells = input_frame.cells();
            // The first batch is long enough to time, and to outweigh copying the board.
            let first = ((1 << 28) / cells as u64).max(8) / steps.radii().rows as u64;
            let work = cells as f64 * steps.len() as f64;
            let min_seconds = work / MAX_CORE_THROUGHPUT / workers::threads() as f64;
            LoadBalancer::for_steps(steps.len(), first.max(1), engines.gpu_threshold, min_seconds)
        } else {
            LoadBalancer::fixed(engines.first_processor(), steps.len(), steps.len())
        };
        let start = Instant::now();
        Self {
            input_frame,
            is_switching: false,
            context,
            scope,
            balancer,
            opener: None,
            start,
            last_progress_event: start,
            processor: engines.first_processor(),
            recorded_steps: 0,
            recorded_at: start,
        }
    }

    /// Returns the processor for the next batch, and its number of steps.
    pub fn next_batch(&mut self, steps_left: u64) -> (Processor, u64) {
        self.poll_gpu();
        let (processor, count) = self.balancer.next_batch(steps_left);
        self.processor = processor;
        (processor, count)
    }

    /// Starts to open the GPU when the balancer asks, and tells it when that has finished.
    fn poll_gpu(&mut self) {
        let engines = self.context.engines;
        let can_compare = self.balancer.has_timed_cpu();
        if let Some(opener) = self.opener.take_if(|opener| can_compare && opener.is_finished()) {
            match opener.join() {
                Ok(true) => self.balancer.gpu_ready(u64::MAX, self.start.elapsed().as_secs_f64()),
                _ => self.balancer.gpu_unavailable(),
            }
        } else if self.opener.is_none() && self.balancer.should_open_gpu() {
            match spawn(self.scope, move || engines.try_open_gpu()) {
                Ok(opener) => self.opener = Some(opener),
                Err(_) => self.balancer.gpu_unavailable(),
            }
        }
    }

    pub fn start_batch(&mut self) {
        self.recorded_steps = 0;
        self.recorded_at = Instant::now();
        self.is_switching = false;
    }

    /// Reports a running batch's progress, and cancels it if the observer or the balancer says to.
    pub fn poll(&mut self, progress: &Progress) -> Result<()> {
        let row_steps = progress.row_steps.load(Relaxed);
        if self.last_progress_event.elapsed() >= PROGRESS_INTERVAL {
            self.last_progress_event = Instant::now();
            if let Err(error) = self.context.reporter.progress_in(self.input_frame, row_steps) {
                self.is_switching = false;
                progress.is_stopped.store(true, Relaxed);
                return Err(error);
            }
        }
        if self.processor == Processor::Gpu {
            self.record(row_steps / self.input_frame.height as u64);
        }
        self.poll_gpu();
        if !self.balancer.enabled[self.processor] {
            self.is_switching = true;
            progress.is_stopped.store(true, Relaxed);
        }
        Ok(())
    }

    /// Tells the balancer how many steps the current batch has completed.
    pub fn record(&mut self, steps: u64) {
        if steps > self.recorded_steps {
            let [seconds, now] = [self.recorded_at, self.start].map(|t| t.elapsed().as_secs_f64());
            self.balancer.record(self.processor, steps - self.recorded_steps, seconds, now);
            self.recorded_steps = steps;
            self.recorded_at = Instant::now();
        }
    }
}
