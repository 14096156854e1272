//! Random boards that a seed fixes for good.
//!
//! Each row has a random stream of its own, and all arithmetic is on whole numbers. So a board
//! depends on no machine, SIMD level or thread count. Golden tests pin every step.

mod clustered;
mod mending;
mod noise;
mod random;
mod rows;
#[cfg(test)]
mod tests;
mod uniform;

use self::rows::GeneratedRows;
use crate::error::{Error, Result};
use crate::grid::{Board, Raster, check_size};
use crate::keyword::keyword_enum;
use crate::units::grouped;

keyword_enum! {
    /// How set cells are spread over a generated board.
    #[derive(Default)]
    Pattern, "pattern" {
        /// Every cell has the same chance.
        #[default]
        Uniform = "uniform",
        /// The chance rises and falls like a landscape, at the scale of the whole board.
        Clustered = "clustered",
    }
}

#[derive(Debug, Clone, Copy)]
enum Amount {
    Density(f64),
    Mines(u64),
}

/// A recipe for a random board. The same recipe gives the same board on every machine.
///
/// ```
/// let board = bitsweep::Generator::new(30, 16)?.mines(99)?.seed(7).board()?;
/// let cells = (0..16).flat_map(|y| (0..30).map(move |x| (x, y)));
/// assert_eq!(cells.filter(|&(x, y)| board.get(x, y)).count(), 99);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Generator {
    width: usize,
    height: u64,
    amount: Amount,
    seed: u64,
    pattern: Pattern,
}

impl Generator {
    /// A uniform board with a density of 0.2 and a seed of 0.
    ///
    /// # Errors
    /// If it is past the limits on size.
    pub fn new(width: u64, height: u64) -> Result<Self> {
        let width = check_size(width.into(), height.into()).map_err(Error::options)?;
        Ok(Self { width, height, amount: Amount::Density(0.2), seed: 0, pattern: Pattern::Uniform })
    }

    /// Sets a cell's mean chance of being set, in place of a number of mines.
    ///
    /// # Errors
    /// If it is not from 0 to 1.
    pub fn density(self, density: f64) -> Result<Self> {
        if !(0.0..=1.0).contains(&density) {
            return Err(Error::options(format_args!("the density must be 0 to 1, not {density}")));
        }
        Ok(Self { amount: Amount::Density(density), ..self })
    }

    /// Sets exactly this many cells, in place of a density. That takes two passes.
    ///
    /// # Errors
    /// If the board has fewer cells.
    pub fn mines(self, mines: u64) -> Result<Self> {
        if mines > self.cells() {
            let [mines, width, height] = [mines, self.width as u64, self.height].map(grouped);
            return Err(Error::options(format_args!(
                "{mines} mines do not fit on a board of {width} × {height}"
            )));
        }
        Ok(Self { amount: Amount::Mines(mines), ..self })
    }

    /// Picks one of the boards that the rest of the recipe allows.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how the set cells are spread.
    #[must_use]
    pub fn pattern(self, pattern: Pattern) -> Self {
        Self { pattern, ..self }
    }

    /// Makes the whole board in memory.
    ///
    /// # Errors
    /// If memory cannot hold it.
    pub fn board(&self) -> Result<Board> {
        Board::from_raster(self.raster())
    }

    /// Streams the board. The work starts with the first read.
    pub(crate) fn raster(&self) -> Raster<'static> {
        let rows = Box::new(GeneratedRows::new(self.clone(), fearless_simd::Level::new()));
        Raster {
            width: self.width,
            height: self.height,
            has_nodata: false,
            geo: None,
            rules: Vec::new(),
            rows,
        }
    }

    fn cells(&self) -> u64 {
        self.width as u64 * self.height
    }
}
