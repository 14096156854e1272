//! What the pipeline hands to each output.

use super::Finished;
use crate::error::{Error, Result};
use crate::grid::{
    BitView, BlockRows, Extent, GeoTags, Ground, Kind, ValueType, Values, Wants, Window,
};
use crate::notes::Notes;

/// What a grid's values mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Quantity {
    /// Set cells in a window, as a count or a fraction.
    Counts(Window),
    /// How many unit squares have a corner on the cell: 0 to 4.
    Corners,
    /// The board itself: 0 or 1.
    Cells,
}

impl Quantity {
    pub fn value_type(self) -> ValueType {
        match self {
            Self::Counts(window) => window.value_type(),
            Self::Corners | Self::Cells => ValueType::U8,
        }
    }

    /// The largest value that a cell with data can have.
    pub fn largest(self) -> u32 {
        match self {
            Self::Counts(window) if window.percent => 100,
            Self::Counts(window) if !window.fraction => window.cells(),
            Self::Corners => 4,
            Self::Counts(_) | Self::Cells => 1,
        }
    }
}

/// A layer of the grid that a sink is about to get. All layers have one extent and position.
#[derive(Debug, Clone)]
pub struct Subject {
    /// What messages call the input.
    pub name: String,
    pub quantity: Quantity,
    /// The type that the values arrive in: the widest that any layer needs.
    pub value_type: ValueType,
    /// What tells this layer from the others, such as "41-43, radius 3". It may be empty.
    pub layer_name: String,
    pub kind: Kind,
    /// In the input's coordinates: for a board, `x` and `y` are a region's first column and row.
    /// Either side may be 0. It passes `check_size` unless the results come scattered.
    pub extent: Extent,
    pub has_nodata: bool,
    /// As the input gave them, not shifted for a region.
    pub geo: Option<GeoTags>,
    /// The rule that says which cells are set, if the user named one, and whether it is inverted.
    pub rule: Option<(String, bool)>,
    /// What has been done to the board, such as "50 steps of B3/S23".
    pub filter: Option<String>,
    pub notes: Notes,
}

impl Subject {
    /// Whether one bit a cell holds it, so that the slabs' cells are all that it needs.
    pub fn is_board(&self) -> bool {
        self.quantity == Quantity::Cells && self.value_type == ValueType::U8 && !self.has_nodata
    }

    /// The position of the grid itself, which is a part of the input's.
    pub fn own_geo(&self) -> Option<GeoTags> {
        let Extent { x, y, .. } = self.extent;
        // Points with whole coordinates lie on a grid of their own, whose cells have a side of 1.
        let unit_grid = (self.kind == Kind::Points && (x, y) != (0, 0))
            .then(|| GeoTags::from_transform([0.0, 1.0, 0.0, 0.0, 0.0, 1.0]));
        self.geo.clone().or(unit_grid).map(|geo| geo.cropped(x as f64, y as f64))
    }

    pub fn ground(&self) -> Option<Ground> {
        Ground::new(self.geo.as_ref()?, self.extent)
    }
}

/// One layer's results for some whole rows. It has at least the parts that the sink wants.
#[derive(Debug, Clone, Copy)]
pub struct Slab<'a> {
    /// The number of its first row, from the top of the extent.
    pub top: u64,
    /// The same rows come for each layer in turn, from 0.
    pub layer: usize,
    /// The board's cells, which also give the slab's size. A sink that wants blocks alone may get
    /// just the size.
    pub cells: BitView<'a>,
    /// Empty unless wanted.
    pub values: Values<'a>,
    pub anchors: Option<BitView<'a>>,
    pub blocks: Option<&'a BlockRows>,
}

/// The result of `squares` for one set cell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scattered {
    /// In the input's coordinates.
    pub point: [i64; 2],
    /// How many unit squares have a corner here.
    pub corners: u8,
    /// Whether it is the least corner of one.
    pub is_anchor: bool,
}

/// An output in the making. It gets either slabs or scattered cells, in row order, and then
/// `finish`. Dropping it instead leaves nothing behind.
pub trait Sink: Send {
    fn wants(&self) -> Wants;

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()>;

    /// Takes set cells of a thinly spread list of points; all other cells are 0. Only a sink that
    /// needs no value for each cell can take them, and any other fails the run.
    fn accept_scattered(&mut self, _cells: &[Scattered]) -> Result<()> {
        Err(Error::options("an output needs every cell, but the points are too thinly spread"))
    }

    /// Writes the rest. Nothing is visible under the output's name until the result is committed.
    fn finish(self: Box<Self>) -> Result<Finished>;
}
