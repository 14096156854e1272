//! Streams a generator's board, on all threads.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::clustered::Field;
use super::mending::Mending;
use super::random::SplitMix;
use super::{Amount, Generator, Pattern, uniform};
use crate::error::Result;
use crate::grid::{RowSource, RowsMut, bits};
use crate::workers;

/// About how many cells one thread draws at a time.
const PIECE_CELLS: usize = 1 << 20;

/// Draws any row of the board, before any mending.
struct Sampler {
    width: usize,
    seed: u64,
    level: Level,
    /// The mean chance of the rarer kind of cell, in units of `2^-64`.
    chance: u64,
    /// Whether the rarer kind is the empty one. Drawing that kind makes a density of 1 exact.
    is_inverted: bool,
    field: Option<Field>,
}

impl Sampler {
    fn new(recipe: &Generator, level: Level) -> Self {
        const CERTAIN: u128 = 1 << 64;
        let Generator { width, height, amount, seed, pattern } = *recipe;
        let set_chance = match amount {
            // Scaling by a power of two is exact.
            Amount::Density(density) => (density * CERTAIN as f64) as u128,
            Amount::Mines(mines) => u128::from(mines) * CERTAIN / u128::from(recipe.cells()),
        };
        let chance = set_chance.min(CERTAIN - set_chance) as u64;
        let field = (pattern == Pattern::Clustered && chance > 0)
            .then(|| Field::new(width as u64, height, seed, chance, level));
        Self { width, seed, level, chance, is_inverted: set_chance > CERTAIN / 2, field }
    }

    fn fill(&self, y: u64, row: &mut [u64]) {
        #[inline(always)]
        fn fill<S: Simd>(simd: S, sampler: &Sampler, y: u64, row: &mut [u64]) {
            let mut seeds = SplitMix::new(sampler.seed, y);
            match &sampler.field {
                Some(field) => field.fill_row(simd, y, &mut seeds, row),
                None => uniform::fill_row(simd, sampler.chance, &mut seeds, row),
            }
            if sampler.is_inverted {
                row.iter_mut().for_each(|word| *word = !*word);
            }
        }
        dispatch!(self.level, simd => fill(simd, self, y, row));
    }

    fn count_row(&self, row: &[u64]) -> u64 {
        dispatch!(self.level, _ => bits::count(row, 0..self.width))
    }

    /// Seeding a row costs about as much as drawing 512 of its cells.
    fn piece_rows(&self) -> usize {
        PIECE_CELLS.div_ceil(self.width.max(512))
    }

    /// The set cells of the whole board.
    fn count(&self, height: u64) -> u64 {
        let step = self.piece_rows() as u64;
        let mut tops = (0..height.div_ceil(step)).map(|piece| piece * step).peekable();
        let mut set = 0;
        while tops.peek().is_some() {
            let counts = workers::map(tops.by_ref().take(1 << 12), |top| {
                let mut row = vec![0; bits::words_for(self.width)];
                let count_row = |y| {
                    self.fill(y, &mut row);
                    self.count_row(&row)
                };
                (top..height.min(top + step)).map(count_row).sum::<u64>()
            });
            set += counts.iter().sum::<u64>();
        }
        set
    }
}

/// The rows of a generator's board.
pub struct GeneratedRows {
    recipe: Generator,
    level: Level,
    started: Option<(Sampler, Option<Mending>)>,
    next: u64,
}

impl GeneratedRows {
    pub fn new(recipe: Generator, level: Level) -> Self {
        Self { recipe, level, started: None, next: 0 }
    }
}

fn start(recipe: &Generator, level: Level) -> (Sampler, Option<Mending>) {
    let sampler = Sampler::new(recipe, level);
    let mending = match recipe.amount {
        Amount::Mines(mines) => {
            Some(Mending::new(recipe.cells(), sampler.count(recipe.height), mines, recipe.seed))
        }
        Amount::Density(_) => None,
    };
    (sampler, mending)
}

impl RowSource for GeneratedRows {
    fn read(&mut self, mut cells: RowsMut<'_>, _: Option<RowsMut<'_>>) -> Result<()> {
        if self.recipe.cells() == 0 {
            return Ok(());
        }
        let (sampler, mending) =
            self.started.get_or_insert_with(|| start(&self.recipe, self.level));
        let (top, step, needs_counts) = (self.next, sampler.piece_rows(), mending.is_some());
        let counts =
            workers::map(cells.chunks(step).into_iter().enumerate(), |(index, mut rows)| {
                let height = rows.height();
                let draw_row = |y| {
                    sampler.fill(top + (index * step + y) as u64, rows.row(y));
                    needs_counts.then(|| sampler.count_row(rows.row(y)))
                };
                (0..height).filter_map(draw_row).collect::<Vec<_>>()
            });
        if let Some(mending) = mending {
            for (y, set) in counts.into_iter().flatten().enumerate() {
                mending.mend(cells.row(y), sampler.width, set);
            }
        }
        self.next += cells.height() as u64;
        Ok(())
    }
}
