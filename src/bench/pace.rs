//! Foresees how long a run will take, from runs on ever larger parts of its board.

use super::contender::Entrant;
use super::source::Source;
use super::work::{Outcome, Work};
use crate::error::Result;

/// The first part has so many cells, over all of a rule's steps.
const TRIAL_CELLS: f64 = 65536.0;
const GROWTH: f64 = 4.0;
/// No part has a larger result.
const MOST_RESULT_BYTES: f64 = (128 << 20) as f64;

#[derive(Debug, Clone, Copy, Default)]
struct Run {
    cells: f64,
    seconds: f64,
}

/// What is known of one contender's speed at one kind of work.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pace {
    /// The two largest runs so far.
    runs: [Run; 2],
    /// What the very first run took beyond the second: on a GPU, compiling the shaders.
    pub compiling: f64,
}

impl Pace {
    pub fn record(&mut self, cells: f64, seconds: f64) {
        if cells > self.runs[1].cells {
            self.runs = [self.runs[1], Run { cells, seconds }];
        }
    }

    /// Whether the time now grows with the cells, and is not mostly fixed, as a figure's is.
    fn is_steady(&self) -> bool {
        let [before, last] = self.runs;
        last.seconds > 1.0 || before.cells > 0.0 && last.seconds > (3.0 * before.seconds).max(0.05)
    }

    /// The seconds that a run on the whole source should take.
    pub fn estimate(&mut self, entrant: &Entrant, work: &Work, source: &Source) -> Result<f64> {
        let most_cells = source.cells().min(MOST_RESULT_BYTES / work.bytes_per_cell(source));
        let trial_cells = (TRIAL_CELLS / work.steps() as f64).max(256.0);
        let mut cells = trial_cells.max(GROWTH * self.runs[1].cells);
        while self.runs[1].cells == 0.0 || !self.is_steady() && cells < most_cells {
            let part = source.part(cells)?;
            let mut outcome = Outcome::new(work, &part)?;
            let first = entrant.run(work, &part, &mut outcome)?.0;
            let seconds = entrant.run(work, &part, &mut outcome)?.0.min(first);
            if self.runs[1].cells == 0.0 {
                self.compiling = first - seconds;
            }
            self.record(part.cells(), seconds);
            cells *= GROWTH;
        }
        let [before, last] = self.runs;
        let slope = (last.seconds - before.seconds) / (last.cells - before.cells);
        // Noise can make the last step look free.
        let slope = slope.max(0.1 * last.seconds / last.cells);
        Ok(last.seconds + slope * (source.cells() - last.cells).max(0.0))
    }
}
