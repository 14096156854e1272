//! Runs one engine, verifies its results, and falls back to the CPU if a GPU fails.

use super::engines::Engines;
use super::processor::Processor;
use super::verify::{Locate, Verifier};
use crate::engine::components::{LabelledTile, Labelling};
use crate::engine::{Band, BandBits, Engine, FilterTask, GridBuffers, Plan, Reductions};
use crate::error::{ErrorKind, Result};
use crate::grid::BitRows;
use crate::workers::lock;

pub struct Worker<'a> {
    engines: &'a Engines,
    /// It changes to the CPU when a GPU fails under `auto`.
    pub processor: Processor,
    engine: Box<dyn Engine>,
    verifier: Option<Verifier>,
}

impl<'a> Worker<'a> {
    pub fn new(engines: &'a Engines, processor: Processor) -> Self {
        let verifier = engines.options.verify.then(|| Verifier::of(processor));
        Self { engines, processor, engine: engines.make(processor), verifier }
    }

    pub fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        mut grids: GridBuffers<'_>,
        locate: Locate<'_>,
    ) -> Result<Vec<Reductions>> {
        let cells = band.width as u128 * band.height as u128;
        let sums = self.with_fallback(cells, |engine| engine.run(plan, band, grids.reborrow()))?;
        if let Some(verifier) = &mut self.verifier {
            verifier.check(plan, band, grids, &sums, locate)?;
        }
        Ok(sums)
    }

    pub fn filter(
        &mut self,
        filtering: &FilterTask<'_>,
        result: &mut BitRows,
        locate: Locate<'_>,
    ) -> Result<Option<Vec<Reductions>>> {
        let needs_board = filtering.needs_board || self.verifier.is_some();
        let filtering = &FilterTask { needs_board, ..filtering.clone() };
        let cells = filtering.width() as u128 * filtering.kept.len() as u128;
        let cell_steps = cells * u128::from(filtering.steps.len());
        let sums = self.with_fallback(cell_steps, |engine| engine.filter(filtering, result))?;
        if let Some(verifier) = &mut self.verifier {
            verifier.check_filter(filtering, result, sums.as_deref(), locate)?;
        }
        Ok(sums)
    }

    pub fn label(
        &mut self,
        labelling: Labelling,
        band: BandBits<'_>,
        tiles: &mut [LabelledTile],
        locate: Locate<'_>,
    ) -> Result<()> {
        let cells = band.boards[0].width() as u128 * band.boards[0].height() as u128;
        self.with_fallback(cells, |engine| engine.label(labelling, band, tiles))?;
        let Some(verifier) = &mut self.verifier else { return Ok(()) };
        verifier.check_labels(labelling, band, tiles, locate)
    }

    fn with_fallback<T>(
        &mut self,
        cells: u128,
        mut work: impl FnMut(&mut dyn Engine) -> Result<T>,
    ) -> Result<T> {
        let result = work(self.engine.as_mut());
        lock(&self.engines.usage).bus_bytes += self.engine.take_bus_bytes();
        let Err(error) = &result else {
            lock(&self.engines.usage).cells[self.processor] += cells;
            return result;
        };
        let has_gpu_failed = error.kind() == ErrorKind::Gpu && self.processor == Processor::Gpu;
        if has_gpu_failed && self.engines.fall_back_to_cpu(error) {
            *self = Self::new(self.engines, Processor::Cpu);
            return self.with_fallback(cells, work);
        }
        result
    }
}
