//! The CPU and GPU engines, which compute identical results for a band.
//!
//! A band arrives with its halo filled in, so no kernel handles seams, regions or edge rules.

pub(crate) mod components;
pub(crate) mod cpu;
mod filtering;
pub(crate) mod generate;
pub(crate) mod gpu;
mod plan;
mod steps;
#[cfg(test)]
mod tests;
pub(crate) mod tiles;
mod totals;

pub(crate) use cpu::{Cpu, SimdLevel};
pub(crate) use filtering::{FilterTask, InitialBoard, RequestedSums};
pub(crate) use generate::GeneratedArea;
pub(crate) use plan::{
    ComponentFilter, FilterPass, FilterPasses, Plan, Repeats, ResultMask, Stage, Stencil,
};
pub(crate) use steps::{Progress, Step, StepTask, Steps};
pub(crate) use totals::{Histogram, Reductions, Totals};

use self::components::{LabelledTile, Labelling};
use crate::error::Result;
use crate::grid::{BitRows, BitView, RowsMut};

/// Returns the name of the instruction set that the CPU engine uses here, such as `AVX2`.
pub fn simd_level() -> &'static str {
    SimdLevel::best().name()
}

/// Consecutive whole rows of a grid. Never empty.
#[derive(Clone, Copy)]
pub struct Band<'a> {
    /// The index in the grid of its first row.
    pub top: u64,
    pub width: usize,
    pub height: usize,
    pub source: CellSource<'a>,
}

/// Where a band's cells come from.
#[derive(Clone, Copy)]
pub enum CellSource<'a> {
    BandBits(BandBits<'a>),
    /// The engine generates the cells.
    Generator(&'a GeneratedArea),
}

/// A band's cells in host memory, with the halo that the plan needs.
#[derive(Debug, Clone, Copy)]
pub struct BandBits<'a> {
    /// The plan's boards, followed by the bit planes of its [`Repeats`].
    pub boards: &'a [BitView<'a>],
    pub valid: Option<BitView<'a>>,
    /// The same set cells as a list, in row order, for an engine that rasterizes them itself.
    /// `[0, 0]` is the halo's first cell.
    pub points: Option<&'a [[u32; 2]]>,
}

impl<'a> Band<'a> {
    pub fn of_bits(top: u64, bits: BandBits<'a>) -> Self {
        let (width, height) = (bits.boards[0].width(), bits.boards[0].height());
        Self { top, width, height, source: CellSource::BandBits(bits) }
    }
}

impl<'a> BandBits<'a> {
    /// Returns the cells of a board that get a result, or `None` if all do.
    pub fn mask(&self, plan: &Plan, board: usize) -> Option<BitView<'a>> {
        match plan.mask? {
            ResultMask::Valid => self.valid,
            ResultMask::Set => Some(self.boards[board]),
        }
    }
}

/// The buffers into which an engine writes its results for each cell.
#[derive(Debug, Default)]
pub struct GridBuffers<'a> {
    /// A row-major buffer for each layer, aligned for its type. Empty if no values are requested.
    pub values: Vec<&'a mut [u8]>,
    /// The top left cell of each unit square.
    pub anchors: Option<RowsMut<'a>>,
    /// A copy of the cells that the engine generates.
    pub cells: Option<RowsMut<'a>>,
}

impl GridBuffers<'_> {
    pub fn reborrow(&mut self) -> GridBuffers<'_> {
        GridBuffers {
            values: self.values.iter_mut().map(|layer| &mut **layer).collect(),
            anchors: self.anchors.as_mut().map(RowsMut::reborrow),
            cells: self.cells.as_mut().map(RowsMut::reborrow),
        }
    }

    /// Removes and returns the first `rows` rows. A row of values is `row_bytes` long.
    pub fn split_off(&mut self, rows: usize, row_bytes: usize) -> Self {
        let values =
            self.values.iter_mut().flat_map(|layer| layer.split_off_mut(..rows * row_bytes));
        Self {
            values: values.collect(),
            anchors: self.anchors.as_mut().map(|anchors| anchors.split_off(rows)),
            cells: self.cells.as_mut().map(|cells| cells.split_off(rows)),
        }
    }
}

/// The bytes that a run copied to and from a GPU.
///
/// Transfers often limit a GPU's speed, so this helps to explain a slow run.
///
/// ```
/// use bitsweep::{Backend, Generator, Sweep};
///
/// let board = Generator::new(1024, 1024)?;
/// // With `Backend::Gpu`, these would be the bytes uploaded and read back.
/// let bytes = Sweep::squares().backend(Backend::Cpu).run(&board, [])?.bus_bytes;
/// assert_eq!((bytes.up, bytes.back), (0, 0));
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct BusBytes {
    /// From the host to the device.
    pub up: u64,
    /// From the device to the host.
    pub back: u64,
}

impl std::ops::AddAssign for BusBytes {
    fn add_assign(&mut self, other: Self) {
        self.up += other.up;
        self.back += other.back;
    }
}

/// Computes bands.
pub trait Engine: Send {
    /// Runs the plan's stages, and returns each layer's reductions.
    fn run(
        &mut self,
        plan: &Plan,
        band: &Band<'_>,
        grids: GridBuffers<'_>,
    ) -> Result<Vec<Reductions>>;

    /// Applies the steps to a board, and writes the output rows to `result`.
    fn evolve(&mut self, evolution: &StepTask<'_>, result: RowsMut<'_>) -> Result<()>;

    /// Runs a filter, and returns its reductions, or `None` if they are left to the caller.
    /// It may skip writing `result` if it returns them and the board is not requested.
    fn filter(
        &mut self,
        filtering: &FilterTask<'_>,
        result: &mut BitRows,
    ) -> Result<Option<Vec<Reductions>>> {
        filtering.on_host(self, result).map(|()| None)
    }

    /// Labels the components of some tiles of a band. By default the CPU does it.
    fn label(
        &mut self,
        labelling: Labelling,
        band: BandBits<'_>,
        tiles: &mut [LabelledTile],
    ) -> Result<()> {
        Cpu::best().label(labelling, band, tiles)
    }

    /// Returns the bytes transferred since the previous call.
    fn take_bus_bytes(&mut self) -> BusBytes {
        BusBytes::default()
    }
}
