//! Random boards that a seed fixes for good.
//!
//! Each row has a random stream of its own, and all arithmetic is on whole numbers. So a board
//! depends on no machine, SIMD level or thread count. Golden tests pin every step.

mod clustered;
mod mending;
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
use crate::grid::{BitRows, Board, bits, check_size};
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
    /// Whether set and empty are swapped, after all else.
    is_swapped: bool,
    /// Made once for a recipe and its clones, since that may take a pass over the board.
    ready: Arc<OnceLock<Sampler>>,
}

impl Generator {
    /// A uniform board with a density of 0.2 and a seed of 0.
    ///
    /// # Errors
    /// If it is past the limits on size.
    pub fn new(width: u64, height: u64) -> Result<Self> {
        let width = check_size(width.into(), height.into()).map_err(Error::options)?;
        Ok(Self {
            width,
            height,
            amount: Amount::Density(0.2),
            seed: 0,
            pattern: Pattern::Uniform,
            is_swapped: false,
            ready: Arc::default(),
        })
    }

    /// Sets a cell's mean chance of being set, in place of a number of mines.
    ///
    /// # Errors
    /// If it is not from 0 to 1.
    pub fn density(self, density: f64) -> Result<Self> {
        if !(0.0..=1.0).contains(&density) {
            return Err(Error::options(format_args!("the density must be 0 to 1, not {density}")));
        }
        Ok(Self { amount: Amount::Density(density), ..self.changed() })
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
        Ok(Self { amount: Amount::Mines(mines), ..self.changed() })
    }

    /// Picks one of the boards that the rest of the recipe allows.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self.changed() }
    }

    /// Sets how the set cells are spread.
    #[must_use]
    pub fn pattern(self, pattern: Pattern) -> Self {
        Self { pattern, ..self.changed() }
    }

    /// Makes the whole board in memory.
    ///
    /// # Errors
    /// If memory cannot hold it.
    pub fn board(&self) -> Result<Board> {
        Board::new(self.width, usize::try_from(self.height).unwrap_or(usize::MAX))?;
        let sampler = self.sampler(count_rows)?;
        Board::from_raster(sampler.raster(crate::workers::threads()))
    }

    /// The same recipe for a board of another size. A number of mines becomes their density.
    pub(crate) fn resized(&self, width: u64, height: u64) -> Result<Self> {
        let amount = match self.amount {
            Amount::Mines(mines) if (width, height) != (self.width as u64, self.height) => {
                Amount::Density(mines as f64 / self.cells() as f64)
            }
            amount => amount,
        };
        let Self { seed, pattern, is_swapped, .. } = *self;
        Ok(Self { amount, seed, pattern, is_swapped, ..Self::new(width, height)? })
    }

    pub(crate) fn inverted(self, is_swapped: bool) -> Self {
        Self { is_swapped, ..self.changed() }
    }

    fn changed(self) -> Self {
        Self { ready: Arc::default(), ..self }
    }

    /// Makes it ready to draw. For a number of mines, `count` is asked to hand over how many cells
    /// each row of a first draft has set, top first and some rows at a time.
    pub(crate) fn sampler(
        &self,
        mut count: impl FnMut(&Sampler, &mut dyn FnMut(&[u32])) -> Result<()>,
    ) -> Result<Sampler> {
        if let Some(sampler) = self.ready.get() {
            return Ok(sampler.clone());
        }
        let draft = Sampler::new(self, Level::new());
        let sampler = match self.amount {
            Amount::Mines(mines) if self.cells() > 0 => {
                draft.mended(mines, &mut |receive| count(&draft, receive))?
            }
            _ => draft,
        };
        Ok(self
            .ready
            .get_or_init(|| if self.is_swapped { sampler.swapped() } else { sampler })
            .clone())
    }

    pub(crate) fn size(&self) -> (usize, u64) {
        (self.width, self.height)
    }

    fn cells(&self) -> u64 {
        self.width as u64 * self.height
    }
}

/// Counts a draft's rows for [`Generator::sampler`], with no engine.
pub(crate) fn count_rows(draft: &Sampler, receive: &mut dyn FnMut(&[u32])) -> Result<()> {
    let threads = crate::workers::threads();
    let step = (threads << 22).div_ceil(draft.width.max(512)).max(threads);
    let (mut raster, mut rows) = (draft.raster(threads), BitRows::default());
    for top in (0..draft.height).step_by(step) {
        rows.reshape(draft.width, (draft.height - top).min(step as u64) as usize, 0)?;
        raster.rows.read(rows.inner_mut(), None)?;
        let view = rows.view();
        let count = |y| bits::count(view.row(y), 0..draft.width) as u32;
        receive(&(0..view.height()).map(count).collect::<Vec<_>>());
    }
    Ok(())
}

/// Reads `random:WxH`, then any of `,density=P`, `,mines=N`, `,seed=S` and `,pattern=NAME`.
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
    let mut parts = recipe.split(',');
    let size = parts.next().and_then(|size| size.split_once(['x', 'X', '×']));
    let (width, height) = size.ok_or(Error::options("it gives no size"))?;
    let mut generator = Generator::new(number("width", width)?, number("height", height)?)?;
    let mut given = Vec::new();
    for part in parts {
        let (name, value) = part.trim().split_once('=').unwrap_or((part, ""));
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
