//! A filter's work on one band: load or generate the board, apply the steps, and reduce the result.
//! A GPU can do all three without the board crossing the bus.

use std::ops::Range;

use super::{Engine, GeneratedArea, Plan, Progress, StepTask, Steps};
use crate::error::Result;
use crate::grid::{Bands, BitRows, BitView, Halo, Planes, RowsMut};
use crate::workers;

#[derive(Clone)]
pub struct FilterTask<'a> {
    pub steps: &'a Steps,
    pub start: InitialBoard<'a>,
    /// The rows to output.
    pub kept: Range<usize>,
    pub progress: &'a Progress,
    /// Reductions of the result, which an engine may compute or leave to the caller.
    pub sums: Option<RequestedSums<'a>>,
    /// Whether the caller needs the resulting board even if the engine returns the reductions.
    pub needs_board: bool,
}

/// The board before the first step.
#[derive(Clone)]
pub enum InitialBoard<'a> {
    BandBits {
        cells: BitView<'a>,
        /// The cells that have data. `None` if all do.
        valid: Option<BitView<'a>>,
    },
    /// Rows of a generated area. If the board wraps, the range may extend past its top and bottom.
    Generator(&'a GeneratedArea, Range<i64>),
}

#[derive(Clone, Copy)]
pub struct RequestedSums<'a> {
    /// It must not request values.
    pub plan: &'a Plan,
    /// The index in the grid of the first output row.
    pub top: u64,
}

impl<'a> FilterTask<'a> {
    pub fn width(&self) -> usize {
        self.evolution().cells.width()
    }

    /// Returns the task without its reductions. If the board is generated, `cells` has only a size.
    pub fn evolution(&self) -> StepTask<'a> {
        let (cells, valid) = match &self.start {
            InitialBoard::BandBits { cells, valid } => (*cells, *valid),
            InitialBoard::Generator(generated, rows) => {
                let height = (rows.end - rows.start) as usize;
                (BitView::absent(generated.area.width as usize, height), None)
            }
        };
        let Self { steps, progress, .. } = *self;
        StepTask { steps, cells, valid, kept: self.kept.clone(), progress }
    }

    /// Returns the cells of the output rows that have data, or `None` if all do.
    pub fn kept_valid(&self) -> Option<BitView<'a>> {
        let rows = self.kept.start as isize..self.kept.end as isize;
        self.evolution().valid.map(|valid| valid.rows(rows))
    }

    /// Resizes `result` for the output rows, with the halo that the stages expect.
    pub fn rows_of<'r>(&self, result: &'r mut BitRows) -> Result<RowsMut<'r>> {
        result.reshape(self.width(), self.kept.len(), 1)?;
        Ok(result.inner_mut())
    }

    /// Has `engine` apply only the steps. A generated board is first generated on the CPU.
    pub fn on_host(&self, engine: &mut (impl Engine + ?Sized), result: &mut BitRows) -> Result<()> {
        let InitialBoard::Generator(generated, rows) = &self.start else {
            return engine.evolve(&self.evolution(), self.rows_of(result)?);
        };
        let inner = rows.start.max(0)..rows.end.min(generated.area.height as i64);
        let overhang = (inner.start - rows.start).max(rows.end - inner.end);
        let halo = Halo { columns: 1, rows: overhang as usize };
        let raster = generated.sampler.raster(workers::threads());
        let mut planes = Planes::default();
        Bands::new(raster, generated.area, halo, self.steps.edge, false)
            .fill(&mut planes, inner.start as u64..inner.end as u64)?;
        let [first, end] = [rows.start, rows.end].map(|row| (row - inner.start) as isize);
        let cells = planes.boards()[0].rows(first..end);
        engine.evolve(&StepTask { cells, ..self.evolution() }, self.rows_of(result)?)
    }
}
