//! Draws any row of a generator's board.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::clustered::{ChanceField, Skip};
use super::mending::{Mending, RowCounts};
use super::random::SplitMix;
use super::{Amount, Generator, Pattern, uniform};
use crate::error::Result;
use crate::grid::{Raster, RowSource, RowsMut, bits};
use crate::workers;

/// About how many cells one thread draws at a time.
const PIECE_CELLS: usize = 1 << 20;

/// A generator, ready to draw.
#[derive(Debug, Clone)]
pub struct Sampler {
    pub width: usize,
    pub height: u64,
    seed: u64,
    level: Level,
    /// The mean chance of the rarer kind of cell, in units of `2^-64`.
    pub chance: u64,
    /// Whether the rarer kind is the empty one. Drawing that kind makes a density of 1 exact.
    pub is_inverted: bool,
    pub field: Option<Arc<ChanceField>>,
    pub mending: Arc<Mending>,
}

impl Sampler {
    /// Its board has only about the number of mines asked for, until it is [`Self::mended`].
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
        let (is_inverted, mending) = (set_chance > CERTAIN / 2, Arc::default());
        Self { width, height, seed, level, chance, is_inverted, field, mending }
    }

    /// With exactly so many cells set. `counts` are those of this sampler's board.
    pub(super) fn mended(&self, mines: u64, counts: RowCounts<'_>) -> Result<Self> {
        let mending = Mending::new(self.width as u64, self.height, mines, self.seed, counts)?;
        Ok(Self { mending: Arc::new(mending), ..self.clone() })
    }

    /// With set and empty swapped. The same cells are flipped, which are then of the other kind.
    pub(super) fn swapped(mut self) -> Self {
        self.is_inverted ^= true;
        Arc::make_mut(&mut self.mending).flips_set ^= true;
        self
    }

    /// The stream from which a row's generators are seeded.
    #[inline(always)]
    pub fn seeds(&self, y: u64) -> SplitMix {
        SplitMix::new(self.seed, y)
    }

    /// `row` may be only the start of one. Only a clustered board has a `skip`.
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
            sampler.mending.mend(y, row);
        }
        // A flipped cell is found by counting from the row's start.
        let skip = skip.filter(|_| self.mending.ranks(y).next().is_none());
        dispatch!(self.level, simd => fill(simd, self, y, skip, row));
    }

    /// The board's rows, in any order. With one thread, they are drawn on the reader's own.
    pub fn raster(&self, threads: usize) -> Raster<'static> {
        let rows = SampledRows {
            sampler: self.clone(),
            threads,
            next: 0,
            columns: self.width,
            skip: None,
        };
        Raster::plain(self.width, self.height, rows)
    }
}

struct SampledRows {
    sampler: Sampler,
    threads: usize,
    next: u64,
    /// The columns after so many are not drawn.
    columns: usize,
    /// A uniform row has none, since its cells take a varying number of draws.
    skip: Option<Skip>,
}

impl RowSource for SampledRows {
    fn read_boards(&mut self, boards: &mut [RowsMut<'_>], _: Option<RowsMut<'_>>) -> Result<()> {
        let mut cells = boards[0].reborrow();
        // Seeding a row costs about as much as drawing 512 of its cells.
        let drawn = self.columns - 64 * self.skip.map_or(0, Skip::words);
        let step = PIECE_CELLS.div_ceil(drawn.max(512));
        let tops = (0..).map(|piece| self.next + piece * step as u64);
        let height = cells.height();
        workers::map_on(
            self.threads,
            cells.chunks(step).into_iter().zip(tops),
            |(mut rows, top)| {
                for y in 0..rows.height() {
                    let row = &mut rows.row(y)[..bits::words_for(self.columns)];
                    self.sampler.fill(top + y as u64, self.skip, row);
                }
            },
        );
        self.next += height as u64;
        Ok(())
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.next = row;
        Ok(true)
    }

    fn select_columns(&mut self, columns: Range<usize>) {
        self.columns = columns.end;
        self.skip = self.sampler.field.as_ref().and_then(|_| Skip::before(columns.start));
    }
}
