//! The three engines, which give the same bytes for a band of rows.
//!
//! A band comes with its halo filled in, so no engine knows of seams, regions or edge rules.

mod cpu;
mod fraction;
pub(crate) mod gpu;
mod pieces;
mod reference;
#[cfg(test)]
mod tests;
mod totals;

pub(crate) use cpu::{Cpu, SimdLevel};
pub(crate) use fraction::Fractions;
pub(crate) use reference::{Reference, squares_at};
pub(crate) use totals::{Histogram, Reductions, Totals};

use crate::error::Result;
use crate::grid::{BitRows, BitView, Edge, RowsMut, ValueType, Wants, Window};

/// What is computed for each cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Job {
    Count(Window),
    Squares,
}

impl Job {
    /// How far a cell's result depends on other cells. Never 0, so that every band has a halo.
    pub fn halo(self) -> usize {
        match self {
            Self::Count(window) => window.radius.max(1),
            Self::Squares => 1,
        }
    }

    pub fn value_type(self) -> ValueType {
        match self {
            Self::Count(window) => window.value_type(),
            Self::Squares => ValueType::U8,
        }
    }

    pub fn edge(self) -> Edge {
        match self {
            Self::Count(window) => window.edge,
            Self::Squares => Edge::Zero,
        }
    }

    pub fn is_fraction(self) -> bool {
        matches!(self, Self::Count(window) if window.fraction)
    }
}

/// A job, and which of its products to make.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Task {
    pub job: Job,
    pub wants: Wants,
    /// Whether to make all the [`Totals`]. Without it, only `squares` is counted.
    pub stats: bool,
    /// Whether the band's `valid` bits mark cells without data.
    pub has_nodata: bool,
}

impl Task {
    /// The window, unless the job is one of the two whose results fit four bit planes.
    pub fn wide_window(&self) -> Option<Window> {
        match self.job {
            Job::Count(window) if !window.is_eight_neighbours() || self.has_nodata => Some(window),
            _ => None,
        }
    }

    /// The same for the CPU, whose 3×3 kernel also knows about nodata.
    pub fn cpu_wide_window(&self) -> Option<Window> {
        Self { has_nodata: false, ..*self }.wide_window()
    }

    /// Whether a band needs `valid` bits.
    pub fn needs_valid(&self) -> bool {
        self.has_nodata || self.job.is_fraction()
    }
}

/// Some whole rows of a board, at least one cell, with a halo as deep as the job needs.
#[derive(Debug, Clone, Copy)]
pub struct Band<'a> {
    /// The number of its first row, which places it among the blocks.
    pub top: u64,
    pub cells: BitView<'a>,
    pub valid: Option<BitView<'a>>,
    /// The same set cells as a list, in row order, for an engine that rasterizes them itself.
    /// `[0, 0]` is the halo's first cell.
    pub points: Option<&'a [[u32; 2]]>,
}

/// Where an engine puts what it makes for each cell.
#[derive(Debug, Default)]
pub struct Grids<'a> {
    /// Row by row, aligned for the job's type. Empty unless wanted.
    pub values: &'a mut [u8],
    pub anchors: Option<RowsMut<'a>>,
}

impl<'a> Grids<'a> {
    /// Gives `anchors` the band's size, if the task wants them.
    pub fn of(
        task: &Task,
        band: &Band<'_>,
        values: &'a mut [u8],
        anchors: &'a mut BitRows,
    ) -> Self {
        let anchors = task.wants.anchors.then(|| {
            anchors.reshape(band.cells.width(), band.cells.height(), 0);
            anchors.inner_mut()
        });
        Self { values, anchors }
    }
}

/// Computes bands. Engines only count: [`Fractions`] turns two counts into a fraction.
pub trait Engine: Send {
    fn run(&mut self, task: &Task, band: &Band<'_>, grids: Grids<'_>) -> Result<Reductions>;
}
