//! Generates any row of a random board.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::clustered::{ChanceField, Skip};
use super::exact_count::{Flips, RowCounts};
use super::random::SplitMix;
use super::{Amount, Generator, Pattern, uniform};
use crate::error::Result;
use crate::grid::{Raster, RowSource, Targets, bits};
use crate::workers;

/// The approximate number of cells that one thread generates at a time.
const TASK_CELLS: usize = 1 << 20;

/// A [`Generator`] with everything precomputed that its rows need.
#[derive(Debug, Clone)]
pub struct Sampler {
    pub width: usize,
    pub height: u64,
    seed: u64,
    level: Level,
    /// The mean probability of the rarer state, set or empty, in units of `2^-64`.
    pub chance: u64,
    /// Whether the empty cells are generated and then inverted, which makes a density of 1 exact.
    pub is_inverted: bool,
    pub field: Option<Arc<ChanceField>>,
    pub flips: Arc<Flips>,
}

impl Sampler {
    /// The number of mines is only approximate until [`Self::with_exact_count`] is applied.
    pub(super) fn new(recipe: &Generator, level: Level) -> Self {
        const CERTAIN: u128 = 1 << 64;
        let Generator { width, height, amount, seed, pattern, .. } = *recipe;
        let set_chance = match amount {
            _ if recipe.cells() == 0 => 0,
            // Scaling by a power of two is exact.
            Amount::Density(density) => (density * CERTAIN as f64) as u128,
            Amount::Mines(mines) => u128::from(mines) * CERTAIN / u128::from(recipe.cells()),
        };
        let chance = set_chance.min(CERTAIN - set_chance) as u64;
        let field = (pattern == Pattern::Clustered && chance > 0)
            .then(|| Arc::new(ChanceField::new(width as u64, height, seed, chance, level)));
        let is_inverted = set_chance > CERTAIN / 2;
        Self { width, height, seed, level, chance, is_inverted, field, flips: Arc::default() }
    }

    /// Returns a sampler that sets exactly `mines` cells. `counts` must count this sampler's rows.
    pub(super) fn with_exact_count(&self, mines: u64, counts: RowCounts<'_>) -> Result<Self> {
        let flips = Flips::new(self.width as u64, self.height, mines, self.seed, counts)?;
        Ok(Self { flips: Arc::new(flips), ..self.clone() })
    }

    /// Swaps set and empty. The same cells are flipped, so the candidates change state too.
    pub(super) fn inverted(mut self) -> Self {
        self.is_inverted ^= true;
        Arc::make_mut(&mut self.flips).flips_set ^= true;
        self
    }

    /// Returns the stream that seeds a row's random number generators.
    #[inline(always)]
    pub fn seeds(&self, y: u64) -> SplitMix {
        SplitMix::new(self.seed, y)
    }

    /// Generates row `y`, or as much of its start as `row` holds.
    fn fill(&self, y: u64, skip: Option<Skip>, row: &mut [u64]) {
        #[inline(always)]
        fn fill<S: Simd>(simd: S, sampler: &Sampler, y: u64, skip: Option<Skip>, row: &mut [u64]) {
            let mut seeds = sampler.seeds(y);
            match &sampler.field {
                Some(field) => field.fill_row(simd, y, &mut seeds, skip, row),
                None => uniform::fill_row(simd, sampler.chance, &mut seeds, row),
            }
            if sampler.is_inverted {
                row[skip.map_or(0, Skip::words)..].iter_mut().for_each(|word| *word = !*word);
            }
            sampler.flips.apply(y, row);
        }
        // A flipped cell is found by counting from the row's start.
        let skip = skip.filter(|_| self.flips.ranks(y).next().is_none());
        dispatch!(self.level, simd => fill(simd, self, y, skip, row));
    }

    /// Returns the board as a raster that supports seeking. One thread means the caller's own.
    pub fn raster(&self, threads: usize) -> Raster<'static> {
        let rows = SampledRows { sampler: self.clone(), threads, columns: self.width, skip: None };
        Raster::plain(self.width, self.height, rows)
    }
}

struct SampledRows {
    sampler: Sampler,
    threads: usize,
    /// The number of columns to generate, counted from the left edge.
    columns: usize,
    /// `None` for a uniform board, whose cells use a varying amount of random numbers.
    skip: Option<Skip>,
}

impl RowSource for SampledRows {
    fn read(&mut self, top: u64, mut targets: Targets<'_>) -> Result<()> {
        // Seeding a row costs about as much as generating 512 of its cells.
        let generated = self.columns - 64 * self.skip.map_or(0, Skip::words);
        let task_rows = TASK_CELLS.div_ceil(generated.max(512));
        let tasks = (top..).step_by(task_rows).zip(targets.boards[0].chunks(task_rows));
        workers::map_on(self.threads, tasks, |(top, mut rows)| {
            for y in 0..rows.height() {
                let row = &mut rows.row(y)[..bits::words_for(self.columns)];
                self.sampler.fill(top + y as u64, self.skip, row);
            }
        });
        Ok(())
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.columns = columns.end;
        self.skip = self.sampler.field.as_ref().and_then(|_| Skip::before(columns.start));
    }
}
