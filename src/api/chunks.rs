//! Connected components of a board that the caller stores in chunks.

use super::Input;
use crate::engine::Plan;
use crate::error::{Error, Result};
use crate::grid::{Board, Component, Extent, Raster, Value};
use crate::input::InputCells;
use crate::job::{ComponentStats, LayerInfo, RunOptions};
use crate::message::FLAGS;
use crate::schedule::{ChunkJob, ChunkResult, Context, Engines, Reporter};

/// One chunk of a board, with a halo of [`GridLayout::reach`](crate::GridLayout::reach) wherever
/// the board goes on. See [`ChunkedComponents`].
#[derive(Debug)]
pub struct Chunk<'a> {
    /// Its cells and its halo: a [`Board`] or an [`Array`](crate::Array).
    pub input: Input<'a>,
    /// The board's column and row of the input's first cell. They are negative if the halo wraps.
    pub corner: [i64; 2],
    /// Its own cells, on the board.
    pub own: Extent,
}

/// Finds components, or applies `sieve` or `fill`, across chunks that are never together, as Dask's
/// are. Only the chunks' borders meet, as bytes that can be sent to another process.
///
/// ```
/// use bitsweep::{Board, Chunk, Extent, Input, Sweep};
///
/// // The halves of a board of 4 × 1, whose middle cells are one component.
/// let halves = [Board::from_rows(&[[false, true]])?, Board::from_rows(&[[true, false]])?];
/// let chunk = |index: usize| {
///     let x = 2 * index as i64;
///     Chunk { input: Input::from(&halves[index]), corner: [x, 0], own: Extent::new(x, 0, 2, 1) }
/// };
/// let whole = Sweep::components().layout(&Input::from(Board::new(4, 1)?))?.in_chunks(false)?;
///
/// let borders = [whole.border(chunk(0))?, whole.border(chunk(1))?];
/// let (labels, stats) = whole.join(&borders)?;
/// let mut values = [9_u32; 2];
/// whole.fill(chunk(1), &labels[1], &mut values)?;
/// assert_eq!((values, stats.unwrap().largest), ([1, 0], 2));
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug)]
pub struct ChunkedComponents {
    job: ChunkJob,
    plan: Plan,
    options: RunOptions,
}

impl ChunkedComponents {
    pub(super) fn new(
        plan: Plan,
        layer: &LayerInfo,
        options: RunOptions,
        is_listed: bool,
    ) -> Result<Self> {
        let job = ChunkJob::new(&plan, layer, is_listed).ok_or(Error::options(
            "only components, or one step of one rule on components, are joined across chunks",
        ))?;
        Ok(Self { job, plan, options })
    }

    /// Labels a chunk by itself, and returns what [`Self::join`] needs of it.
    ///
    /// # Errors
    /// If the chunk cannot be read or computed, or its own cells lie outside it or the board.
    pub fn border(&self, chunk: Chunk<'_>) -> Result<Vec<u8>> {
        let Chunk { input, corner, own } = chunk;
        self.run(input, |context, raster| self.job.border(context, raster, corner, own))
    }

    /// Joins the borders of all chunks, given row by row. Returns the labels that each chunk needs
    /// next, and the totals unless the sweep is a filter.
    ///
    /// # Errors
    /// If the chunks do not cover the board, or the results would not fit `u32`.
    pub fn join(
        &self,
        borders: &[impl AsRef<[u8]>],
    ) -> Result<(Vec<Vec<u8>>, Option<ComponentStats>)> {
        let (labels, totals) = self.job.join(borders)?;
        Ok((labels, self.plan.labelling().map(|labelling| ComponentStats::new(&totals, labelling))))
    }

    /// Writes the values of a chunk's own cells, as [`Sweep::fill`](crate::Sweep::fill) would.
    ///
    /// # Errors
    /// As for [`Self::border`]; also if `values` has the wrong type or length.
    pub fn fill<T: Value>(&self, chunk: Chunk<'_>, labels: &[u8], values: &mut [T]) -> Result<()> {
        let cells = chunk.own.cells();
        let value_type = self.plan.value_type;
        if T::TYPE != value_type || values.len() as u128 != cells {
            return Err(Error::options(format_args!(
                "the chunk has {cells} values of type {value_type:?}"
            )));
        }
        self.finish(chunk, labels, ChunkResult::Values(T::bytes_mut(values)))
    }

    /// Returns the components whose first cells are in a chunk, in the order of their labels.
    ///
    /// # Errors
    /// As for [`Self::border`].
    pub fn list(&self, chunk: Chunk<'_>, labels: &[u8]) -> Result<Vec<Component>> {
        let mut list = Vec::new();
        self.finish(chunk, labels, ChunkResult::List(&mut list)).map(|()| list)
    }

    fn finish(&self, chunk: Chunk<'_>, labels: &[u8], result: ChunkResult<'_>) -> Result<()> {
        let Chunk { input, corner, own } = chunk;
        self.run(input, |context, raster| {
            self.job.finish(context, raster, corner, own, labels, result)
        })
    }

    fn run<T>(
        &self,
        Input(input): Input<'_>,
        work: impl FnOnce(Context<'_>, Raster<'_>) -> Result<T>,
    ) -> Result<T> {
        let raster = match input.cells {
            InputCells::Board(board) => Board::raster(board),
            InputCells::Raster(raster) if raster.rules.len() <= 1 => raster,
            _ => return Err(Error::options("a chunk must be one board or array")),
        };
        let engines = &Engines::new(&self.options, &input.info.notes);
        engines.start()?;
        let reporter = &Reporter::new(&input.info.notes, None, FLAGS);
        work(Context { engines, memory: None, reporter }, raster)
    }
}
