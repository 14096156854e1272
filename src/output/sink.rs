//! The interface between the scheduler and the outputs.

use super::Finished;
use crate::error::{Error, Result};
use crate::grid::{BitView, BlockRows, Board, Component, Requested, Values};

/// One layer's results for a band. It holds at least what the sink requested.
#[derive(Debug, Clone, Copy)]
pub struct ResultBand<'a> {
    /// The index of the first row, from the top of the extent.
    pub top: u64,
    /// Each band arrives once for each layer, starting with layer 0.
    pub layer: usize,
    /// The board's cells. If only blocks were requested, this may hold just the band's size.
    pub cells: BitView<'a>,
    /// May be empty if not requested.
    pub values: Values<'a>,
    pub anchors: Option<BitView<'a>>,
    pub blocks: Option<&'a BlockRows>,
}

/// The result of `squares` for one set cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PointResult {
    /// In the input's coordinates.
    pub point: [i64; 2],
    /// How many unit squares have a corner here.
    pub corners: u8,
    /// Whether this is a unit square's corner with the minimum x and y.
    pub is_anchor: bool,
}

/// An output being written. It receives either bands or sparse points, in row order, and then
/// `finish`. Dropping it unfinished leaves no file behind.
pub trait Sink: Send {
    fn requested(&self) -> Requested {
        Requested { values: true, ..Requested::default() }
    }

    /// Whether it shows [`LayerInfo::pictured`](crate::job::LayerInfo::pictured) values.
    fn is_picture(&self) -> bool {
        self.requested().blocks.is_some()
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()>;

    /// Receives the next connected components, if any sink has requested them.
    fn accept_components(&mut self, _components: &[Component]) -> Result<()> {
        Ok(())
    }

    /// Receives the set cells of a sparse input; all other cells are 0. The default, for sinks that
    /// need every cell's value, fails.
    fn accept_points(&mut self, _cells: &[PointResult]) -> Result<()> {
        Err(needs_every_cell())
    }

    /// Writes any remaining data. Nothing appears under the output's name until the commit.
    fn finish(self: Box<Self>) -> Result<Finished> {
        Ok(Finished::empty())
    }
}

pub fn needs_every_cell() -> Error {
    Error::options("an output needs every cell, but the points are too thinly spread")
}

/// Passes each band to a function.
pub struct CallbackSink<F>(pub Requested, pub F);

impl<F: FnMut(&ResultBand<'_>) + Send> Sink for CallbackSink<F> {
    fn requested(&self) -> Requested {
        self.0
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        (self.1)(band);
        Ok(())
    }
}

/// Copies the cells into a board in memory.
pub struct BoardSink<'a>(pub &'a mut Board);

impl Sink for BoardSink<'_> {
    fn requested(&self) -> Requested {
        Requested { cells: true, ..Requested::default() }
    }

    fn accept(&mut self, band: &ResultBand<'_>) -> Result<()> {
        self.0.put_rows(band.top as usize, band.cells);
        Ok(())
    }
}
