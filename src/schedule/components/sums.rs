//! What is added up over the cells of each component, besides its size.

use serde::{Deserialize, Serialize};

use crate::engine::components::{LabelledTile, Labelling};
use crate::grid::{BitView, CellAreas, Component, Edge, Extent, Foreground, bits};

/// Sums over a component, or over its part in one tile. Those that the job does not need are 0.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct ComponentSums {
    pub cells: u64,
    /// In the units of [`CellAreas`].
    pub area: u64,
    /// The row of its first cell, and a number that orders the components which start in that row.
    /// Together they identify it.
    pub first: [u64; 2],
    /// Its least and greatest column and row.
    pub min: [u64; 2],
    pub max: [u64; 2],
    /// Whether it touches the board's edge, or includes a cell without data.
    pub is_outside: bool,
}

impl ComponentSums {
    pub fn merge(&mut self, other: &Self) {
        if self.cells == 0 {
            *self = *other;
            return;
        }
        self.cells += other.cells;
        self.area += other.area;
        self.first = self.first.min(other.first);
        self.min = [0, 1].map(|axis| self.min[axis].min(other.min[axis]));
        self.max = [0, 1].map(|axis| self.max[axis].max(other.max[axis]));
        self.is_outside |= other.is_outside;
    }
}

/// Which components to find on a board, and what to add up for each.
#[derive(Debug, Clone)]
pub struct Search {
    pub labelling: Labelling,
    pub edge: Edge,
    /// In the input's coordinates.
    pub board: Extent,
    pub needs_bounds: bool,
    pub areas: Option<CellAreas>,
}

/// A labelled tile, and where it lies.
#[derive(Clone, Copy)]
pub struct PlacedTile<'a> {
    pub labelled: &'a LabelledTile,
    /// The board's column and row of its first cell.
    pub corner: [u64; 2],
    /// Its cells that have data. `None` if all do.
    pub valid: Option<BitView<'a>>,
}

/// The sums of a tile's components. A list that the job does not need is empty.
pub struct TileSums<'a> {
    tile: PlacedTile<'a>,
    /// The least column and row, and the greatest, within the tile.
    bounds: Vec<[u32; 4]>,
    areas: Vec<u64>,
    is_outside: Vec<bool>,
}

impl Search {
    pub fn sums<'a>(&self, tile: PlacedTile<'a>) -> TileSums<'a> {
        let PlacedTile { labelled, corner: [left, top], .. } = tile;
        let count = labelled.sizes.len();
        let mut bounds = Vec::new();
        if self.needs_bounds {
            bounds.resize(count, [u32::MAX, u32::MAX, 0, 0]);
            labelled.for_each_run(|y, [start, end], component| {
                let [min_x, min_y, max_x, _] = bounds[component];
                bounds[component] = [min_x.min(start), min_y.min(y), max_x.max(end - 1), y];
            });
        }
        let mut areas = Vec::new();
        if let Some(cell_areas) = &self.areas {
            areas.resize(count, 0);
            labelled.for_each_run(|y, run, component| {
                let [start, end] = run.map(|x| left as usize + x as usize);
                areas[component] += cell_areas.of_run(top + u64::from(y), start..end);
            });
        }
        let finds_holes = self.labelling.foreground == Foreground::Unset;
        let is_outside = if finds_holes { self.outside(tile) } else { Vec::new() };
        TileSums { tile, bounds, areas, is_outside }
    }

    fn outside(
        &self,
        PlacedTile { labelled, corner: [left, top], valid }: PlacedTile<'_>,
    ) -> Vec<bool> {
        let [width, height] = [self.board.width, self.board.height].map(|side| side as u64);
        let has_sides = !self.edge.wraps_columns();
        let has_ends = self.edge != Edge::Wrap;
        let mut is_outside = vec![false; labelled.sizes.len()];
        labelled.for_each_run(|y, [start, end], component| {
            let row = top + u64::from(y);
            let lacks_data = |valid: BitView<'_>| {
                bits::count(valid.row(y as usize), start as usize..end as usize)
                    < u64::from(end - start)
            };
            is_outside[component] |= has_ends && (row == 0 || row == height - 1)
                || has_sides && (left + u64::from(start) == 0 || left + u64::from(end) == width)
                || valid.is_some_and(lacks_data);
        });
        is_outside
    }

    pub fn component(&self, label: u64, sums: &ComponentSums) -> Component {
        let Extent { x, y, .. } = self.board;
        let in_input = |[column, row]: [u64; 2]| {
            [x.wrapping_add_unsigned(column), y.wrapping_add_unsigned(row)]
        };
        let area = self.areas.as_ref().map(|areas| areas.square_metres(sums.area));
        Component {
            label,
            cells: sums.cells,
            min: in_input(sums.min),
            max: in_input(sums.max),
            area,
        }
    }
}

impl TileSums<'_> {
    /// Returns the sums of a component that is the `rank`-th to start in the tile's row `y`.
    #[inline(always)]
    pub fn of(&self, component: usize, y: usize, rank: u32) -> ComponentSums {
        let [left, top] = self.tile.corner;
        let on_board = |x: u32, y: u32| [left + u64::from(x), top + u64::from(y)];
        let [min_x, min_y, max_x, max_y] = self.bounds.get(component).copied().unwrap_or_default();
        ComponentSums {
            cells: self.tile.labelled.sizes[component].into(),
            area: self.areas.get(component).copied().unwrap_or(0),
            // A rank is less than the tile's width, so this stays left of the next tile.
            first: [top + y as u64, left + u64::from(rank)],
            min: on_board(min_x, min_y),
            max: on_board(max_x, max_y),
            is_outside: self.is_outside.get(component) == Some(&true),
        }
    }
}
