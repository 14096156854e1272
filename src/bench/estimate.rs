//! Estimates how long a run will take, from trial runs on growing crops of its board.

use super::contender::Executor;
use super::source::StoredInput;
use super::work::{RunResult, Workload};
use crate::error::Result;

/// The cells of the first trial, multiplied by a filter's steps.
const TRIAL_CELLS: f64 = 65536.0;
const GROWTH: f64 = 4.0;
/// The maximum size of a trial's result.
const MAX_RESULT_BYTES: f64 = (128 << 20) as f64;

#[derive(Debug, Clone, Copy, Default)]
struct Trial {
    cells: f64,
    seconds: f64,
}

/// The timings of one contender on one workload.
#[derive(Debug, Clone, Copy, Default)]
pub struct TimeEstimator {
    /// The two largest runs so far.
    runs: [Trial; 2],
    /// How much longer the first run took than the second. On a GPU, this is shader compilation.
    pub compiling: f64,
}

impl TimeEstimator {
    pub fn record(&mut self, cells: f64, seconds: f64) {
        if cells > self.runs[1].cells {
            self.runs = [self.runs[1], Trial { cells, seconds }];
        }
    }

    /// Whether the time grows with the cells, and is not mostly a fixed cost such as drawing a
    /// figure.
    fn is_scaling(&self) -> bool {
        let [before, last] = self.runs;
        last.seconds > 1.0 || before.cells > 0.0 && last.seconds > (3.0 * before.seconds).max(0.05)
    }

    /// Returns the estimated seconds of a run on the whole source.
    pub fn estimate(
        &mut self,
        executor: &Executor,
        work: &Workload,
        source: &StoredInput,
    ) -> Result<f64> {
        let max_cells = source.cells().min(MAX_RESULT_BYTES / work.bytes_per_cell(source));
        let trial_cells = (TRIAL_CELLS / work.steps() as f64).max(256.0);
        let mut cells = trial_cells.max(GROWTH * self.runs[1].cells);
        while self.runs[1].cells == 0.0 || !self.is_scaling() && cells < max_cells {
            let crop = source.crop(cells)?;
            let mut outcome = RunResult::new(work, &crop)?;
            let first = executor.run(work, &crop, &mut outcome)?.0;
            let seconds = executor.run(work, &crop, &mut outcome)?.0.min(first);
            if self.runs[1].cells == 0.0 {
                self.compiling = first - seconds;
            }
            self.record(crop.cells(), seconds);
            cells *= GROWTH;
        }
        let [before, last] = self.runs;
        let slope = (last.seconds - before.seconds) / (last.cells - before.cells);
        // Noise can make the slope zero or negative.
        let slope = slope.max(0.1 * last.seconds / last.cells);
        Ok(last.seconds + slope * (source.cells() - last.cells).max(0.0))
    }
}
