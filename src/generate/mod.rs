//! Reproducible random boards.
//!
//! Each row has its own random stream and all arithmetic is on integers, so a board does not depend
//! on the machine, the SIMD level or the thread count. Golden tests pin the results.

mod clustered;
mod exact_count;
mod noise;
mod random;
mod sampler;
#[cfg(test)]
mod tests;
mod uniform;

use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use fearless_simd::Level;

pub(crate) use self::sampler::Sampler;
use crate::error::{Error, Result};
use crate::grid::{BitRows, Board, Targets, bits, check_size};
use crate::keyword::keyword_enum;
use crate::units::grouped;

keyword_enum! {
    /// How set cells are spread over a generated board.
    ///
    /// ```
    /// let clouds = bitsweep::Generator::new(64, 64)?.pattern(bitsweep::Pattern::Clustered);
    /// assert_ne!(clouds.board()?, bitsweep::Generator::new(64, 64)?.board()?);
    /// # Ok::<(), bitsweep::Error>(())
    /// ```
    #[derive(Default)]
    Pattern, "pattern" {
        /// Every cell has the same probability of being set.
        #[default]
        Uniform = "uniform",
        /// The probability varies smoothly, like a landscape, at the scale of the whole board.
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
///
/// let same: bitsweep::Generator = "random:30x16,mines=99,seed=7".parse()?;
/// assert_eq!(same.board()?, board);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Generator {
    width: usize,
    height: u64,
    amount: Amount,
    seed: u64,
    pattern: Pattern,
    /// Whether the finished board is inverted.
    is_inverted: bool,
    /// Shared with clones, since building a sampler may take a pass over the board.
    cache: Arc<OnceLock<Sampler>>,
}

impl Generator {
    /// A uniform board with a density of 0.2 and a seed of 0.
    ///
    /// # Errors
    /// If the board exceeds the size limits.
    pub fn new(width: u64, height: u64) -> Result<Self> {
        let width = check_size(width.into(), height.into()).map_err(Error::options)?;
        Ok(Self {
            width,
            height,
            amount: Amount::Density(0.2),
            seed: 0,
            pattern: Pattern::Uniform,
            is_inverted: false,
            cache: Arc::default(),
        })
    }

    /// Sets the mean probability that a cell is set. This replaces a number of mines.
    ///
    /// # Errors
    /// If the density is not from 0 to 1.
    pub fn density(self, density: f64) -> Result<Self> {
        if !(0.0..=1.0).contains(&density) {
            return Err(Error::options(format_args!("the density must be 0 to 1, not {density}")));
        }
        Ok(Self { amount: Amount::Density(density), ..self.uncached() })
    }

    /// Sets the exact number of set cells, which takes two passes. This replaces a density.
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
        Ok(Self { amount: Amount::Mines(mines), ..self.uncached() })
    }

    /// Sets the seed of the random numbers.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self.uncached() }
    }

    /// Sets how the set cells are spread.
    #[must_use]
    pub fn pattern(self, pattern: Pattern) -> Self {
        Self { pattern, ..self.uncached() }
    }

    /// Generates the whole board in memory.
    ///
    /// # Errors
    /// If the board does not fit in memory.
    pub fn board(&self) -> Result<Board> {
        Board::new(self.width, usize::try_from(self.height).unwrap_or(usize::MAX))?;
        let sampler = self.sampler(count_rows)?;
        Board::from_raster(sampler.raster(crate::workers::threads()))
    }

    /// Returns this recipe for another size. A number of mines is converted to a density.
    pub(crate) fn resized(&self, width: u64, height: u64) -> Result<Self> {
        let amount = match self.amount {
            Amount::Mines(mines) if (width, height) != (self.width as u64, self.height) => {
                Amount::Density(mines as f64 / self.cells() as f64)
            }
            amount => amount,
        };
        let Self { seed, pattern, is_inverted, .. } = *self;
        Ok(Self { amount, seed, pattern, is_inverted, ..Self::new(width, height)? })
    }

    /// Returns this recipe with a seed that is `count` higher.
    pub(crate) fn later(&self, count: u64) -> Self {
        self.clone().seed(self.seed.wrapping_add(count))
    }

    pub(crate) fn inverted(self, is_inverted: bool) -> Self {
        Self { is_inverted, ..self.uncached() }
    }

    fn uncached(self) -> Self {
        Self { cache: Arc::default(), ..self }
    }

    /// Returns the sampler. For an exact number of mines, `count` must pass the number of set cells
    /// in each row of a draft board to its callback, from the top and in batches.
    pub(crate) fn sampler(
        &self,
        mut count: impl FnMut(&Sampler, &mut dyn FnMut(&[u32])) -> Result<()>,
    ) -> Result<Sampler> {
        if let Some(sampler) = self.cache.get() {
            return Ok(sampler.clone());
        }
        let draft = Sampler::new(self, Level::new());
        let sampler = match self.amount {
            Amount::Mines(mines) if self.cells() > 0 => {
                draft.with_exact_count(mines, &mut |receive| count(&draft, receive))?
            }
            _ => draft,
        };
        Ok(self
            .cache
            .get_or_init(|| if self.is_inverted { sampler.inverted() } else { sampler })
            .clone())
    }

    pub(crate) fn size(&self) -> (usize, u64) {
        (self.width, self.height)
    }

    fn cells(&self) -> u64 {
        self.width as u64 * self.height
    }
}

/// Counts the set cells in a draft's rows for [`Generator::sampler`], without an engine.
pub(crate) fn count_rows(draft: &Sampler, receive: &mut dyn FnMut(&[u32])) -> Result<()> {
    let threads = crate::workers::threads();
    let band_rows = (threads << 22).div_ceil(draft.width.max(512)).max(threads);
    let mut raster = draft.raster(threads);
    let mut rows = BitRows::default();
    for top in (0..draft.height).step_by(band_rows) {
        rows.reshape(draft.width, (draft.height - top).min(band_rows as u64) as usize, 0)?;
        raster.rows.read(top, Targets::single(rows.inner_mut()))?;
        let view = rows.view();
        let count = |y| bits::count(view.row(y), 0..draft.width) as u32;
        receive(&(0..view.height()).map(count).collect::<Vec<_>>());
    }
    Ok(())
}

/// Parses `random:WxH`, then any of `,density=P`, `,mines=N`, `,seed=S` and `,pattern=NAME`.
impl FromStr for Generator {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        parse(text).map_err(|cause| {
            Error::options(format_args!(
                "{text}: {cause}; a generated board is random:WxH, then any of \
                 ,density=P ,mines=N ,seed=S ,pattern=clustered"
            ))
        })
    }
}

fn parse(text: &str) -> Result<Generator> {
    fn number<T: FromStr>(name: &str, text: &str) -> Result<T> {
        text.trim().parse().map_err(|_| Error::options(format_args!("{text:?} is no {name}")))
    }
    let recipe = text.strip_prefix("random:").ok_or(Error::options("it has no random: prefix"))?;
    let mut options = recipe.split(',');
    let size = options.next().and_then(|size| size.split_once(['x', 'X', '×']));
    let (width, height) = size.ok_or(Error::options("it gives no size"))?;
    let mut generator = Generator::new(number("width", width)?, number("height", height)?)?;
    let mut given = Vec::new();
    for option in options {
        let (name, value) = option.trim().split_once('=').unwrap_or((option, ""));
        let setting =
            if matches!(name, "mines" | "density") { "the density or mines" } else { name };
        if given.contains(&setting) {
            return Err(Error::options(format_args!("it gives {setting} twice")));
        }
        given.push(setting);
        generator = match name {
            "density" => generator.density(number("density", value)?)?,
            "mines" => generator.mines(number("number of mines", value)?)?,
            "seed" => generator.seed(number("seed", value)?),
            "pattern" => generator.pattern(value.parse()?),
            _ => return Err(Error::options(format_args!("{name:?} is no setting"))),
        };
    }
    Ok(generator)
}
