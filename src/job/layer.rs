//! What the outputs are told about a layer. They read these fields, and never ask which operation
//! produced it.

use crate::grid::{CellAreas, Edge, Extent, GeoTags, Ground, Kind, Length, RleHeader, ValueType};
use crate::notes::Notes;

/// What a layer's values mean.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantity {
    /// The smallest type that holds them.
    pub value_type: ValueType,
    /// The largest value that a cell with data can have.
    pub largest: u32,
    /// The smallest value above 0, where a logarithmic scale starts.
    pub smallest_positive: f64,
    /// The length of their histogram.
    pub bins: usize,
    /// Whether they are the board's own cells: 0 or 1.
    pub is_board: bool,
    /// Whether they come with unit squares, which can be listed and drawn.
    pub has_squares: bool,
    /// Whether any nonzero value matters. A colour scale then sets 0 apart, and a PBM can hold them.
    pub is_nonzero_notable: bool,
    /// Whether neighbouring values are so alike that their differences compress better.
    pub is_smooth: bool,
    /// Whether they name components, so that a mean of them means nothing.
    pub is_label: bool,
    /// Whether they belong to components, with 0 between those. Such sizes span many decades.
    pub is_size: bool,
    /// For the openings of a minefield: its edge rule, on which the digits around them depend.
    pub minefield_edge: Option<Edge>,
    pub words: Words,
}

impl Quantity {
    /// Whole numbers with no histogram, and none of the special properties.
    pub const fn new(value_type: ValueType, largest: u32, words: Words) -> Self {
        Self {
            value_type,
            largest,
            smallest_positive: 1.0,
            bins: 0,
            is_board: false,
            has_squares: false,
            is_nonzero_notable: false,
            is_smooth: false,
            is_label: false,
            is_size: false,
            minefield_edge: None,
            words,
        }
    }
}

/// What figures and messages call a [`Quantity`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Words {
    /// The values, in a message: "counts".
    pub values: &'static str,
    /// The title for a plain board: "Neighbour counts".
    pub title: &'static str,
    /// The start of a title that goes on to name the set cells: "Number of".
    pub title_start: &'static str,
    /// What such a title calls the set cells, if no rule names them: "set cells".
    pub set_cells: &'static str,
    /// The legend's heading where a pixel shows one cell.
    pub legend: &'static str,
    /// The legend's heading where a pixel shows a block.
    pub block_legend: &'static str,
    /// The legend's label for cells without a result.
    pub no_data: &'static str,
}

/// The phrases that describe how a layer was computed.
#[derive(Debug, Clone, Default)]
pub struct LayerCaptions {
    /// The window's radius, for the layer's name.
    pub radius: Option<Length>,
    /// Such as "disc of radius 13 (390 m)".
    pub window: Option<String>,
    /// Whether the window is the 8 neighbours, which a plain figure need not mention.
    pub is_default_window: bool,
    /// Other options worth a mention, such as "centre included".
    pub options: Vec<String>,
    /// What was done to the board, such as "50 steps of B3/S23".
    pub history: Option<String>,
}

/// One layer of a job's results. All layers have the same extent and position.
#[derive(Debug, Clone)]
pub struct LayerInfo {
    /// What messages call the input.
    pub name: String,
    /// What tells this layer from the others, such as "41-43, radius 3". It may be empty.
    pub layer_name: String,
    pub quantity: Quantity,
    pub captions: LayerCaptions,
    /// The type that the values arrive in: the widest that any layer needs.
    pub value_type: ValueType,
    pub kind: Kind,
    /// In the input's coordinates. Either side may be 0. It passes `check_size` unless the results
    /// arrive point by point.
    pub extent: Extent,
    /// All of the input, of which `extent` may be a region.
    pub board: Extent,
    pub has_nodata: bool,
    /// The input's position, not shifted for a region.
    pub geo: Option<GeoTags>,
    /// The `--set` rule, if the user named one, and whether it is inverted.
    pub rule: Option<(String, bool)>,
    pub rle: RleHeader,
    pub notes: Notes,
    /// What figures, tiles and blocks show, if that is not this layer.
    pub pictured: Option<Box<LayerInfo>>,
}

impl LayerInfo {
    /// Whether one bit a cell holds it, so that an output needs the cells and no values.
    pub fn is_board(&self) -> bool {
        self.quantity.is_board && self.value_type == ValueType::U8 && !self.has_nodata
    }

    /// Returns the position of the grid itself, which may be a region of the input.
    pub fn own_geo(&self) -> Option<GeoTags> {
        let Extent { x, y, .. } = self.extent;
        // Points with whole coordinates lie on a grid of their own, whose cells have a side of 1.
        let unit_grid = (self.kind == Kind::Points && (x, y) != (0, 0))
            .then(|| GeoTags::from_transform([0.0, 1.0, 0.0, 0.0, 0.0, 1.0]));
        self.geo.clone().or(unit_grid).map(|geo| geo.cropped(x as f64, y as f64))
    }

    pub fn ground(&self) -> Option<Ground> {
        Ground::new(self.geo.as_ref()?, self.board, self.extent)
    }

    /// Returns `None` unless it is a map whose cells have known areas.
    pub fn cell_areas(&self) -> Option<CellAreas> {
        CellAreas::new(&self.ground()?).ok()
    }

    pub fn for_pictures(&self) -> Self {
        self.pictured.as_deref().unwrap_or(self).clone()
    }
}

#[cfg(test)]
impl LayerInfo {
    /// Returns the first layer of a sweep on a plain board.
    pub fn example(sweep: crate::Sweep, extent: Extent) -> Self {
        let input = crate::input::InputInfo::new("board", Kind::Board, extent);
        sweep.job.resolve(&input, extent, extent.height, None).unwrap().layers.swap_remove(0)
    }
}

#[cfg(test)]
impl Quantity {
    pub fn of(sweep: crate::Sweep) -> Self {
        LayerInfo::example(sweep, Extent::new(0, 0, 9, 9)).quantity
    }
}
