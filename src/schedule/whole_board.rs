//! Runs a filter's steps on a board that is entirely in memory.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::context::{Context, spawn};
use super::processor::{PerProcessor, Processor};
use super::scheduler::is_quick;
use super::step_monitor::StepMonitor;
use super::verify::locator;
use super::worker::Worker;
use crate::engine::{
    FilterTask, GeneratedArea, InitialBoard, Plan, Progress, Reductions, RequestedSums, Steps,
};
use crate::error::{ErrorKind, Result};
use crate::grid::{Bands, BitRows, Edge, Extent, Halo, PerPlane, Planes, Raster, Targets};

/// How often to check whether the other processor should take over.
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct WholeBoard<'a> {
    /// Set this for a generated board, so that a GPU can generate it instead of reading it.
    pub generated: Option<GeneratedArea>,
    /// Set this if the outputs need only the plan's sums, so that the board can stay on a GPU.
    pub sums_plan: Option<&'a Plan>,
    /// The initial board, which is read only when the host needs it.
    unread: Option<Raster<'a>>,
    /// The rectangle of that raster that is treated as the board.
    frame: Extent,
    has_valid: bool,
    /// The board, followed by the bit plane of valid cells if there is one.
    planes: Vec<BitRows>,
    next_board: BitRows,
}

impl<'a> WholeBoard<'a> {
    pub fn new(raster: Raster<'a>, frame: Extent, has_valid: bool) -> Self {
        Self { unread: Some(raster), frame, has_valid, ..Self::default() }
    }

    /// Runs all the steps, and calls `set_progress` with those that remain before each batch.
    /// Returns the sums if an engine computed them instead of the final board.
    pub fn run(
        &mut self,
        context: Context<'_>,
        mut steps: Steps,
        input_frame: Extent,
        set_progress: &dyn Fn(&Steps),
    ) -> Result<Option<Vec<Reductions>>> {
        let mut workers = PerProcessor::<Option<Worker<'_>>>::default();
        let mut sums = None;
        thread::scope(|scope| {
            let mut monitor = StepMonitor::new(context, scope, &steps, input_frame);
            while steps.len() > 0 {
                set_progress(&steps);
                let (processor, count) = monitor.next_batch(steps.len());
                if processor == Processor::Cpu || self.generated.is_none() {
                    self.read()?;
                }
                let worker = workers[processor]
                    .get_or_insert_with(|| Worker::new(context.engines, processor));
                let is_last = count == steps.len();
                match self.run_batch(worker, &steps.first(count), is_last, &mut monitor) {
                    Err(error) if error.kind() == ErrorKind::Cancelled && monitor.is_switching => {}
                    Err(error) => return Err(error),
                    Ok(batch_sums) => {
                        sums = batch_sums;
                        steps.take(count);
                    }
                }
            }
            Ok(())
        })?;
        set_progress(&steps);
        context.reporter.progress_in(input_frame, 0)?;
        Ok(sums)
    }

    /// The number of cells with data, or 0 if the board has no bit plane for that.
    pub fn valid_cells(&self) -> u64 {
        self.planes.get(1).map_or(0, |valid| valid.view().count())
    }

    pub fn into_raster(self) -> Raster<'static> {
        let rows = move |top, targets: Targets<'_>| {
            let [board, valid] = [0, 1].map(|index| self.planes.get(index).map(BitRows::view));
            targets.copy_from(&PerPlane { boards: Vec::from_iter(board), valid }, top);
            Ok(())
        };
        let raster = Raster::plain(self.frame.width as usize, self.frame.height as u64, rows);
        Raster { has_nodata: self.has_valid, ..raster }
    }

    fn read(&mut self) -> Result<()> {
        let Some(raster) = self.unread.take() else { return Ok(()) };
        let mut planes = Planes::default();
        // The halo matches that of an engine's result, so that the two can be swapped.
        Bands::new(raster, self.frame, Halo::from(1), Edge::Zero, self.has_valid)
            .fill(&mut planes, 0..self.frame.height as u64)?;
        self.planes = planes.into_planes();
        Ok(())
    }

    /// Runs a long batch on another thread, so that this one can monitor and cancel it. A cancelled
    /// batch leaves the board unchanged.
    fn run_batch(
        &mut self,
        worker: &mut Worker<'_>,
        steps: &Steps,
        is_last: bool,
        monitor: &mut StepMonitor<'_, '_>,
    ) -> Result<Option<Vec<Reductions>>> {
        let height = self.frame.height as usize;
        let start = match (&self.generated, &self.planes[..]) {
            (Some(generated), []) => InitialBoard::Generator(generated, 0..height as i64),
            (_, planes) => InitialBoard::BandBits {
                cells: planes[0].view(),
                valid: planes.get(1).map(BitRows::view),
            },
        };
        let progress = &Progress::default();
        let sums_plan = self.sums_plan.filter(|plan| is_last && plan.has_work());
        let sums = sums_plan.map(|plan| RequestedSums { plan, top: 0 });
        let task = FilterTask { steps, start, kept: 0..height, progress, sums, needs_board: false };
        let next_board = &mut self.next_board;
        let locate = locator(monitor.input_frame);
        monitor.start_batch();
        let sums = thread::scope(|scope| {
            if is_quick(self.frame, steps.len()) && worker.processor == Processor::Cpu {
                return worker.filter(&task, next_board, &locate);
            }
            let (sender, receiver) = mpsc::channel();
            spawn(scope, move || drop(sender.send(worker.filter(&task, next_board, &locate))))?;
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(result) => return result,
                    Err(RecvTimeoutError::Timeout) => monitor.poll(progress)?,
                    // The thread has panicked, and the scope propagates that.
                    Err(RecvTimeoutError::Disconnected) => return Ok(None),
                }
            }
        })?;
        monitor.record(steps.len());
        if sums.is_none() {
            self.planes.resize_with(self.planes.len().max(1), BitRows::default);
            std::mem::swap(&mut self.planes[0], &mut self.next_board);
        }
        Ok(sums)
    }
}
