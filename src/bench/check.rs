//! Times one contender on one board, and verifies its result.

use super::contender::{Contender, Executor};
use super::report::ReportRow;
use super::samples::{Samples, repeat};
use super::source::StoredInput;
use super::work::{RunResult, Workload};
use crate::error::Result;
use crate::job::Summary;

/// A workload, a board, and the result that every contender must produce.
pub struct RunChecker<'a> {
    pub work: &'a Workload,
    pub source: &'a StoredInput,
    pub expected: RunResult,
    pub is_checked_by_cpu: bool,
    pub outcome: RunResult,
}

impl RunChecker<'_> {
    /// Returns the report's row, and the seconds that the warm-up run took.
    pub fn time(&mut self, contender: Contender, executor: &Executor) -> Result<(ReportRow, f64)> {
        let (mut runs, verified) = self.repeat(executor, |run| run)?;
        let (warm_up_seconds, summary) = runs.remove(0);
        let total = Samples(runs.iter().map(|(seconds, _)| *seconds).collect());
        let result_bytes = self.source.cells() * self.work.bytes_per_cell(self.source);
        let row = ReportRow {
            extent: self.source.extent,
            cells: self.source.cells(),
            contender,
            total,
            verified,
            is_checked_by_cpu: self.is_checked_by_cpu,
            host_bytes: [self.source.bytes(), result_bytes],
            bus_bytes: summary.bus_bytes,
            gpu_share: summary.gpu_share,
            gpu: None,
        };
        Ok((row, warm_up_seconds))
    }

    /// Returns `record` of a warm-up run and of each timed run, and whether the warm-up and the
    /// last run both produced the expected result.
    pub fn repeat<T>(
        &mut self,
        executor: &Executor,
        mut record: impl FnMut((f64, Summary)) -> T,
    ) -> Result<(Vec<T>, bool)> {
        let Self { work, source, expected, outcome, .. } = self;
        outcome.poison();
        let mut runs = vec![record(executor.run(work, source, outcome)?)];
        let was_right = outcome == expected;
        runs.extend(repeat(|| executor.run(work, source, outcome).map(&mut record))?);
        Ok((runs, was_right && outcome == expected))
    }
}
