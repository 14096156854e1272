//! One row: a contender's timed runs on one board, checked against the expected result.

use super::contender::{Contender, Entrant};
use super::report::{Checker, Row};
use super::samples::{Samples, repeat};
use super::source::Source;
use super::work::{Outcome, Work};
use crate::error::Result;
use crate::pipeline::Summary;

/// One board, and the result that every contender must give for it.
pub struct Check<'a> {
    pub work: &'a Work,
    pub source: &'a Source,
    pub expected: &'a Outcome,
    pub checker: Checker,
    pub outcome: &'a mut Outcome,
}

impl Check<'_> {
    /// Gives the row, and the seconds of the run that warmed it up.
    pub fn time(&mut self, contender: Contender, entrant: &Entrant) -> Result<(Row, f64)> {
        let ((first, summary), runs, verified) = self.repeat(entrant, |seconds| seconds)?;
        let cells = self.source.cells();
        let row = Row {
            extent: self.source.extent,
            cells,
            contender,
            total: Samples(runs),
            verified,
            checker: self.checker,
            host_bytes: [self.source.bytes(), cells * self.work.bytes_per_cell(self.source)],
            bus_bytes: summary.bus_bytes,
            gpu_share: summary.gpu_share,
            gpu: None,
        };
        Ok((row, first))
    }

    /// Gives the warm-up run, what `record` makes of each later run's seconds, and whether both the
    /// warm-up and the last run gave the expected result.
    pub fn repeat<T>(
        &mut self,
        entrant: &Entrant,
        mut record: impl FnMut(f64) -> T,
    ) -> Result<((f64, Summary), Vec<T>, bool)> {
        let Self { work, source, expected, .. } = *self;
        self.outcome.spoil();
        let warm_up = entrant.run(work, source, self.outcome)?;
        record(warm_up.0);
        let was_right = self.outcome == expected;
        let runs = repeat(|| Ok(record(entrant.run(work, source, self.outcome)?.0)))?;
        Ok((warm_up, runs, was_right && self.outcome == expected))
    }
}
