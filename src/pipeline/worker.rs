//! One engine, with its fallback and its verifier.

use super::backend::Side;
use super::engines::Engines;
use super::verify::{Locate, Verifier};
use crate::engine::{Band, Engine, Filtering, Grids, Plan, Reductions};
use crate::error::{ErrorKind, Result};
use crate::grid::BitRows;
use crate::workers::lock;

pub struct Worker<'a> {
    engines: &'a Engines,
    /// It changes to the CPU when a GPU fails under `auto`.
    pub side: Side,
    engine: Box<dyn Engine>,
    verifier: Option<Verifier>,
}

impl<'a> Worker<'a> {
    pub fn new(engines: &'a Engines, side: Side) -> Self {
        let verifier = engines.placement.verify.then(|| Verifier::of(side));
        Self { engines, side, engine: engines.make(side), verifier }
    }

    pub fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        mut grids: Grids<'_>,
        locate: Locate<'_>,
    ) -> Result<Vec<Reductions>> {
        let cells = band.width as u128 * band.height as u128;
        let sums = self.attempt(cells, |engine| engine.run(plan, band, grids.reborrow()))?;
        if let Some(verifier) = &mut self.verifier {
            verifier.check(plan, band, (grids, &sums), locate)?;
        }
        Ok(sums)
    }

    pub fn filter(
        &mut self,
        filtering: &Filtering<'_>,
        result: &mut BitRows,
        locate: Locate<'_>,
    ) -> Result<Option<Vec<Reductions>>> {
        let wants_board = filtering.wants_board || self.verifier.is_some();
        let filtering = &Filtering { wants_board, ..filtering.clone() };
        let cells = filtering.width() as u128 * filtering.kept.len() as u128;
        let sums = self.attempt(cells * u128::from(filtering.steps.len()), |engine| {
            engine.filter(filtering, result)
        })?;
        if let Some(verifier) = &mut self.verifier {
            verifier.check_filter(filtering, (result, sums.as_deref()), locate)?;
        }
        Ok(sums)
    }

    fn attempt<T>(
        &mut self,
        cells: u128,
        mut work: impl FnMut(&mut dyn Engine) -> Result<T>,
    ) -> Result<T> {
        let outcome = work(self.engine.as_mut());
        lock(&self.engines.usage).bus_bytes += self.engine.take_bus_bytes();
        match outcome {
            Err(error)
                if error.kind() == ErrorKind::Gpu
                    && self.side == Side::Gpu
                    && self.engines.survive(&error) =>
            {
                *self = Self::new(self.engines, Side::Cpu);
                self.attempt(cells, work)
            }
            outcome => {
                outcome.inspect(|_| lock(&self.engines.usage).cells[self.side as usize] += cells)
            }
        }
    }
}
