//! A rule's whole job on one band: where its board comes from, its steps, and what is wanted of
//! the outcome. A GPU can do all of that without the board ever crossing the bus.

use std::ops::Range;

use super::{Evolution, Generated, Plan, Progress, Steps};
use crate::error::Result;
use crate::grid::{Bands, BitRows, BitView, Halo, Planes, RowsMut};
use crate::workers;

#[derive(Clone)]
pub struct Filtering<'a> {
    pub steps: &'a Steps,
    pub start: Start<'a>,
    /// The rows whose outcome is wanted.
    pub kept: Range<usize>,
    pub progress: &'a Progress,
    /// Sums that an engine may make of the outcome, in place of leaving them to the host.
    pub sums: Option<WantedSums<'a>>,
    /// Whether the outcome is needed on the host even if the engine has made the sums.
    pub wants_board: bool,
}

/// The board before the first step.
#[derive(Clone)]
pub enum Start<'a> {
    Bits {
        cells: BitView<'a>,
        /// The cells that have data, unless all do.
        valid: Option<BitView<'a>>,
    },
    /// Some rows of a recipe's area. Where the board wraps, they may pass its top and bottom.
    Generator(&'a Generated, Range<i64>),
}

#[derive(Clone, Copy)]
pub struct WantedSums<'a> {
    /// It wants no values.
    pub plan: &'a Plan,
    /// The first kept row's number in the grid.
    pub top: u64,
}

impl<'a> Filtering<'a> {
    pub fn width(&self) -> usize {
        self.evolution().cells.width()
    }

    /// Its steps alone. The cells of a generated board are absent from them.
    pub fn evolution(&self) -> Evolution<'a> {
        let (cells, valid) = match &self.start {
            Start::Bits { cells, valid } => (*cells, *valid),
            Start::Generator(recipe, rows) => {
                let height = (rows.end - rows.start) as usize;
                (BitView::absent(recipe.area.width as usize, height), None)
            }
        };
        let Self { steps, progress, .. } = *self;
        Evolution { steps, cells, valid, kept: self.kept.clone(), progress }
    }

    /// Which cells of the outcome have data, unless all do.
    pub fn kept_valid(&self) -> Option<BitView<'a>> {
        let rows = self.kept.start as isize..self.kept.end as isize;
        self.evolution().valid.map(|valid| valid.rows(rows))
    }

    /// Gives `result` the size of the outcome, and the halo that the stages expect.
    pub fn rows_of<'r>(&self, result: &'r mut BitRows) -> Result<RowsMut<'r>> {
        result.reshape(self.width(), self.kept.len(), 1)?;
        Ok(result.inner_mut())
    }

    /// Draws the board on the host if it is generated, and has `evolve` take its steps.
    pub fn on_host(
        &self,
        result: &mut BitRows,
        evolve: impl FnOnce(&Evolution<'_>, RowsMut<'_>) -> Result<()>,
    ) -> Result<()> {
        let Start::Generator(recipe, rows) = &self.start else {
            return evolve(&self.evolution(), self.rows_of(result)?);
        };
        let inner = rows.start.max(0)..rows.end.min(recipe.area.height as i64);
        let beyond = (inner.start - rows.start).max(rows.end - inner.end);
        let halo = Halo { columns: 1, rows: beyond as usize };
        let raster = recipe.sampler.raster(workers::threads());
        let mut planes = Planes::default();
        Bands::new(raster, recipe.area, halo, self.steps.edge, false)
            .fill(&mut planes, inner.start as u64..inner.end as u64)?;
        let [first, end] = [rows.start, rows.end].map(|row| (row - inner.start) as isize);
        let cells = planes.boards()[0].rows(first..end);
        evolve(&Evolution { cells, ..self.evolution() }, self.rows_of(result)?)
    }
}
