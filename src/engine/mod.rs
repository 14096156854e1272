//! The three engines, which give the same bytes for a band of rows.
//!
//! A band of bits comes with its halo filled in, so no kernel knows of seams, regions or edges.

pub(crate) mod cpu;
mod filtering;
mod generated;
pub(crate) mod gpu;
mod pieces;
mod plan;
mod reference;
mod steps;
#[cfg(test)]
mod tests;
mod totals;

pub(crate) use cpu::{Cpu, SimdLevel};
pub(crate) use filtering::{Filtering, Start, WantedSums};
pub(crate) use generated::Generated;
pub(crate) use plan::{Mask, Plan, Stage, Stencil};
pub(crate) use reference::{Reference, squares_at};
pub(crate) use steps::{Evolution, Progress, Step, Steps};
pub(crate) use totals::{Histogram, Reductions, Totals};

use crate::error::Result;
use crate::grid::{BitRows, BitView, RowsMut};

/// Some whole rows of a grid, at least one cell.
#[derive(Clone, Copy)]
pub struct Band<'a> {
    /// The number of its first row in the grid.
    pub top: u64,
    pub width: usize,
    pub height: usize,
    pub source: Source<'a>,
}

/// Where a band's cells come from.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Bits(Bits<'a>),
    /// The engine draws them itself.
    Generator(&'a Generated),
}

/// Cells in the host's memory, with a halo as deep as the plan needs.
#[derive(Debug, Clone, Copy)]
pub struct Bits<'a> {
    pub boards: &'a [BitView<'a>],
    pub valid: Option<BitView<'a>>,
    /// The same set cells as a list, in row order, for an engine that rasterizes them itself.
    /// `[0, 0]` is the halo's first cell.
    pub points: Option<&'a [[u32; 2]]>,
}

impl<'a> Band<'a> {
    pub fn of_bits(top: u64, bits: Bits<'a>) -> Self {
        let (width, height) = (bits.boards[0].width(), bits.boards[0].height());
        Self { top, width, height, source: Source::Bits(bits) }
    }
}

impl<'a> Bits<'a> {
    /// The cells of a board that get a result, unless all do.
    fn mask(&self, plan: &Plan, board: usize) -> Option<BitView<'a>> {
        match plan.mask? {
            Mask::Valid => self.valid,
            Mask::Set => Some(self.boards[board]),
        }
    }
}

/// Where an engine puts what it makes for each cell.
#[derive(Debug, Default)]
pub struct Grids<'a> {
    /// For each layer: row by row, aligned for the plan's type. Empty unless wanted.
    pub values: Vec<&'a mut [u8]>,
    pub anchors: Option<RowsMut<'a>>,
    /// For the cells that the engine draws.
    pub cells: Option<RowsMut<'a>>,
}

impl Grids<'_> {
    /// The same grids, lent for a while.
    pub fn reborrow(&mut self) -> Grids<'_> {
        Grids {
            values: self.values.iter_mut().map(|layer| &mut **layer).collect(),
            anchors: self.anchors.as_mut().map(RowsMut::reborrow),
            cells: self.cells.as_mut().map(RowsMut::reborrow),
        }
    }

    /// Gives up its first rows, each with so many bytes of values.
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

/// The bytes that went to a GPU, and came from it.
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
        (self.up, self.back) = (self.up + other.up, self.back + other.back);
    }
}

/// Computes bands.
pub trait Engine: Send {
    /// Runs the plan's stages, and gives each layer's reductions.
    fn run(&mut self, plan: &Plan, band: &Band<'_>, grids: Grids<'_>) -> Result<Vec<Reductions>>;

    /// Takes a board through its steps, and writes the rows that are kept.
    fn evolve(&mut self, evolution: &Evolution<'_>, result: RowsMut<'_>) -> Result<()>;

    /// Does a rule's whole job. It returns the sums if it has made them, and fills `result` unless
    /// those are all that is wanted.
    fn filter(
        &mut self,
        filtering: &Filtering<'_>,
        result: &mut BitRows,
    ) -> Result<Option<Vec<Reductions>>> {
        filtering.on_host(result, |evolution, rows| self.evolve(evolution, rows)).map(|()| None)
    }

    /// What has crossed the bus since this was last asked.
    fn take_bus_bytes(&mut self) -> BusBytes {
        BusBytes::default()
    }
}
