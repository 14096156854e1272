//! Joins the components of tiles. The CPU's tiles, a GPU's and Dask's chunks all come here.
//!
//! ```text
//! for each row of tiles, from the top:
//!     nodes = the components that are still open, and the tiles' open components
//!     join the nodes whose runs touch across a seam
//!     keep the sets that reach the bottom row; add the others to the totals
//! ```
//!
//! So its memory depends on the board's width, and not on its height.

use super::union_find::{flatten, union};
use super::{ComponentTotals, Run, TileBorder};
use crate::grid::{Connectivity, Edge};

const NONE: u32 = u32::MAX;

/// Two mergers that have seen the same cells are equal, however those were cut into tiles.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Merger {
    width: u32,
    connectivity: Connectivity,
    edge: Edge,
    /// The board's first row, if the last one will touch it.
    top: Vec<Run>,
    /// The last row so far. `None` before the first tiles.
    bottom: Option<Vec<Run>>,
    open_sizes: Vec<u64>,
    pub totals: ComponentTotals,
}

/// What became of the nodes in one step of the merge.
#[derive(Debug, Default)]
pub struct Merged {
    /// Each node's set. The nodes are the components that were open before, and then each tile's.
    pub sets: Vec<u32>,
    /// The sets below this index are the components that are open now.
    pub open: usize,
    pub set_count: usize,
}

impl Merger {
    pub fn new(width: usize, connectivity: Connectivity, edge: Edge) -> Self {
        let (top, bottom, open_sizes, totals) = Default::default();
        Self { width: width as u32, connectivity, edge, top, bottom, open_sizes, totals }
    }

    /// Adds the tiles of a band, which may be in any order.
    pub fn add_band(&mut self, tiles: &[TileBorder]) {
        let mut tiles = Vec::from_iter(tiles);
        tiles.sort_by_key(|tile| (tile.rows.start, tile.columns.start));
        for row in tiles.chunk_by(|first, second| first.rows == second.rows) {
            self.add_row(row);
        }
    }

    /// Adds the next row of tiles, from left to right.
    pub fn add_row(&mut self, tiles: &[&TileBorder]) -> Merged {
        let mut sizes = std::mem::take(&mut self.open_sizes);
        let mut sides = Vec::new();
        let [mut top, mut bottom] = [Vec::new(), Vec::new()];
        for tile in tiles {
            let first_node = sizes.len() as u32;
            sizes.extend(&tile.open_sizes);
            self.totals.merge(&tile.closed);
            let [above, below, left, right] = &tile.sides;
            let x = tile.columns.start as u32;
            append(&mut top, above, x, first_node);
            append(&mut bottom, below, x, first_node);
            sides.push([left, right].map(|side| {
                let mut runs = Vec::new();
                append(&mut runs, side, 0, first_node);
                runs
            }));
        }

        let mut parents = Vec::from_iter(0..sizes.len() as u32);
        let seams = sides.len() - usize::from(!self.edge.wraps_columns());
        for index in 0..seams {
            let next = (index + 1) % sides.len();
            self.join_seam(&mut parents, &sides[index][1], &sides[next][0]);
        }
        match &self.bottom {
            Some(previous) => self.join_rows(&mut parents, previous, &top),
            None if self.edge == Edge::Wrap => self.top = top,
            None => {}
        }
        self.bottom = Some(bottom);
        self.close(parents, &sizes)
    }

    /// Closes every component. Call it after the last row of tiles.
    pub fn finish(&mut self) -> Merged {
        let sizes = std::mem::take(&mut self.open_sizes);
        let mut parents = Vec::from_iter(0..sizes.len() as u32);
        let top = std::mem::take(&mut self.top);
        let bottom = self.bottom.take().unwrap_or_default();
        self.join_rows(&mut parents, &bottom, &top);
        self.close(parents, &sizes)
    }

    fn join_rows(&self, parents: &mut [u32], upper: &[Run], lower: &[Run]) {
        self.join_seam(parents, upper, lower);
        if self.edge.wraps_columns() && self.connectivity == Connectivity::Eight {
            // One row's first cell touches the other's last cell by a corner.
            for (one, other) in [(upper, lower), (lower, upper)] {
                if let (Some(first), Some(last)) = (one.first(), other.last())
                    && (first.start, last.end) == (0, self.width)
                {
                    union(parents, [first.component, last.component]);
                }
            }
        }
    }

    /// Joins the runs that touch, of two lines of cells that lie side by side.
    fn join_seam(&self, parents: &mut [u32], first: &[Run], second: &[Run]) {
        let corner = u32::from(self.connectivity == Connectivity::Eight);
        let [mut i, mut j] = [0, 0];
        while let (Some(one), Some(other)) = (first.get(i), second.get(j)) {
            if one.start < other.end + corner && other.start < one.end + corner {
                union(parents, [one.component, other.component]);
            }
            let ends_first = one.end < other.end;
            i += usize::from(ends_first);
            j += usize::from(!ends_first);
        }
    }

    /// Keeps open the sets that reach the top or the bottom row, and adds the others to the totals.
    fn close(&mut self, mut parents: Vec<u32>, sizes: &[u64]) -> Merged {
        flatten(&mut parents);
        let mut numbers = vec![NONE; parents.len()];
        let mut set_count = 0;
        let mut number_of = |node: u32, set_count: &mut u32| {
            let number = &mut numbers[parents[node as usize] as usize];
            let is_new = *number == NONE;
            *number = (*number).min(*set_count);
            *set_count += u32::from(is_new);
            *number
        };
        for run in self.top.iter_mut().chain(self.bottom.iter_mut().flatten()) {
            run.component = number_of(run.component, &mut set_count);
        }
        let open = set_count as usize;
        let sets =
            Vec::from_iter((0..sizes.len() as u32).map(|node| number_of(node, &mut set_count)));

        self.open_sizes = vec![0; set_count as usize];
        sets.iter().zip(sizes).for_each(|(&set, size)| self.open_sizes[set as usize] += size);
        self.open_sizes.drain(open..).for_each(|cells| self.totals.add_component(cells));
        Merged { sets, open, set_count: set_count as usize }
    }
}

/// Appends a tile's side to a line of runs. A run that crosses the seam becomes one; the seam
/// itself joins the nodes of its two parts.
fn append(line: &mut Vec<Run>, side: &[Run], offset: u32, first_node: u32) {
    let mut moved = side.iter().map(|run| Run {
        start: run.start + offset,
        end: run.end + offset,
        component: run.component + first_node,
    });
    if let (Some(last), Some(first)) = (line.last_mut(), moved.clone().next())
        && last.end == first.start
    {
        last.end = first.end;
        moved.next();
    }
    line.extend(moved);
}
