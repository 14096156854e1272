//! Gives each tile what it needs to label its cells as part of the whole board.
//!
//! ```text
//! down:  merge each row of tiles, and push what became of its open components
//! up:    pop those steps, so that each open component learns the sums of the whole one
//! down:  number the components in the order of their first cells
//! ```
//!
//! Only one row of tiles is in memory at a time. The rest waits in temporary files.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::sums::{ComponentSums, PlacedTile, Search};
use crate::engine::components::{ComponentTotals, Merged, Merger, TileBorder};
use crate::error::Result;
use crate::spill::SpillStack;

/// What the first pass keeps of a tile.
#[derive(Serialize, Deserialize)]
pub struct TileRecord {
    pub border: TileBorder,
    open_sums: Vec<ComponentSums>,
    firsts: TileFirsts,
}

/// Where a tile's components start.
#[derive(Serialize, Deserialize)]
struct TileFirsts {
    corner: [u64; 2],
    per_row: Vec<u32>,
    /// For each open component: its number in the tile, and its [`ComponentSums::first`] there.
    open: Vec<(u32, [u64; 2])>,
}

/// What the second pass needs for a tile.
#[derive(Default, Serialize, Deserialize)]
pub struct TileLabels {
    /// For each row, the label of the first component that starts in this tile.
    first_labels: Vec<u64>,
    open: Vec<OpenComponent>,
}

#[derive(Serialize, Deserialize)]
struct OpenComponent {
    number: u32,
    label: u64,
    sums: ComponentSums,
}

/// A component that crosses tiles.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct WholeComponent {
    sums: ComponentSums,
    /// The index of a row of tiles, below which it has no cell.
    last_step: u64,
}

#[derive(Serialize, Deserialize)]
struct MergeStep {
    /// As in [`Merged`].
    sets: Vec<u32>,
    closed: Vec<WholeComponent>,
    tiles: Vec<TileFirsts>,
}

impl Search {
    /// Reduces a tile in the first pass.
    pub fn record(&self, tile: PlacedTile<'_>) -> TileRecord {
        let PlacedTile { labelled, corner: corner @ [left, top], .. } = tile;
        let (mut border, open) = labelled.border(0);
        border.columns = left as usize..left as usize + labelled.columns.len();
        border.rows = top..top + labelled.rows.len() as u64;

        let sums = self.sums(tile);
        let per_row = labelled.firsts_per_row.clone();
        let mut y = 0;
        let mut earlier = 0;
        let open_sums = Vec::from_iter(open.iter().map(|&number| {
            while number >= earlier + per_row[y] {
                earlier += per_row[y];
                y += 1;
            }
            sums.of(number as usize, y, number - earlier)
        }));
        let open = open.into_iter().zip(open_sums.iter().map(|sums| sums.first)).collect();
        TileRecord { border, open_sums, firsts: TileFirsts { corner, per_row, open } }
    }

    /// In the second pass, calls `visit` for each of a tile's components in order: with its label,
    /// the sums of the whole component, and whether its first cell is in this tile.
    #[inline(always)]
    pub fn for_each_component(
        &self,
        tile: PlacedTile<'_>,
        labels: &TileLabels,
        mut visit: impl FnMut(u64, &ComponentSums, bool),
    ) {
        let sums = self.sums(tile);
        let mut open = labels.open.iter().peekable();
        let mut number = 0;
        let rows = tile.labelled.firsts_per_row.iter().zip(&labels.first_labels);
        for (y, (&firsts, &(mut next_label))) in rows.enumerate() {
            for rank in 0..firsts {
                let (label, sums) = match open.next_if(|open| open.number == number) {
                    Some(open) => (open.label, open.sums),
                    None => (next_label, sums.of(number as usize, y, rank)),
                };
                visit(label, &sums, label == next_label);
                next_label += u64::from(label == next_label);
                number += 1;
            }
        }
    }
}

/// Merges the records of the first pass.
pub struct Joiner {
    merger: Merger,
    open: Vec<ComponentSums>,
    steps: SpillStack<MergeStep>,
    step: u64,
}

impl Joiner {
    pub fn new(search: &Search) -> Self {
        let merger =
            Merger::new(search.board.width as usize, search.labelling.connectivity, search.edge);
        Self { merger, open: Vec::new(), steps: SpillStack::new(), step: 0 }
    }

    /// Adds the next row of tiles, from left to right.
    pub fn add_row(&mut self, records: Vec<TileRecord>) -> Result<()> {
        let merged = self.merger.add_row(&Vec::from_iter(records.iter().map(|tile| &tile.border)));
        self.push_step(merged, records)
    }

    fn push_step(&mut self, merged: Merged, records: Vec<TileRecord>) -> Result<()> {
        let mut set_sums = vec![ComponentSums::default(); merged.set_count];
        let nodes = self.open.iter().chain(records.iter().flat_map(|tile| &tile.open_sums));
        nodes.zip(&merged.sets).for_each(|(sums, &set)| set_sums[set as usize].merge(sums));
        let closed = set_sums.drain(merged.open..);
        let closed = closed.map(|sums| WholeComponent { sums, last_step: self.step }).collect();
        self.open = set_sums;
        self.step += 1;
        let tiles = records.into_iter().map(|tile| tile.firsts).collect();
        self.steps.push(&MergeStep { sets: merged.sets, closed, tiles })
    }

    pub fn finish(mut self) -> Result<(ComponentTotals, Numbering)> {
        let merged = self.merger.finish();
        self.push_step(merged, Vec::new())?;
        let mut rows = SpillStack::new();
        // What each component that was open after the current step became.
        let mut wholes = Vec::new();
        while let Some(MergeStep { sets, closed, tiles }) = self.steps.pop()? {
            wholes.extend(closed);
            wholes = sets.iter().map(|&set| wholes[set as usize]).collect();
            let in_tiles: usize = tiles.iter().map(|tile| tile.open.len()).sum();
            if !tiles.is_empty() {
                rows.push(&(tiles, wholes.split_off(wholes.len() - in_tiles)))?;
            }
        }
        let numbering = Numbering { rows, next_label: 1, live: HashMap::new(), step: 0 };
        Ok((self.merger.totals, numbering))
    }
}

pub struct Numbering {
    /// For each row of tiles: the tiles, and what all their open components are part of.
    rows: SpillStack<(Vec<TileFirsts>, Vec<WholeComponent>)>,
    next_label: u64,
    /// The label and the last step of each component that may go on, by its first cell.
    live: HashMap<[u64; 2], (u64, u64)>,
    step: u64,
}

impl Numbering {
    /// Returns the labels for the next row of tiles, or none after the last.
    pub fn next_row(&mut self) -> Result<Vec<TileLabels>> {
        let Some((tiles, wholes)) = self.rows.pop()? else { return Ok(Vec::new()) };
        let mut wholes = &wholes[..];
        let mut pending = Vec::from_iter(tiles.iter().map(|tile| {
            tile.open.iter().zip(wholes.split_off(..tile.open.len()).unwrap_or_default()).peekable()
        }));
        let mut labels = Vec::from_iter(tiles.iter().map(|_| TileLabels::default()));
        for y in 0..tiles[0].per_row.len() {
            for ((tile, open), labels) in tiles.iter().zip(&mut pending).zip(&mut labels) {
                let [left, top] = tile.corner;
                labels.first_labels.push(self.next_label);
                // The components that start here within the tile, but earlier on the board.
                let mut continued = 0;
                while let Some((&(number, first), whole)) =
                    open.next_if(|((_, first), _)| first[0] == top + y as u64)
                {
                    if whole.sums.first == first {
                        let label = self.next_label + (first[1] - left) - continued;
                        self.live.insert(first, (label, whole.last_step));
                    } else {
                        continued += 1;
                    }
                    let (label, _) = self.live[&whole.sums.first];
                    labels.open.push(OpenComponent { number, label, sums: whole.sums });
                }
                self.next_label += u64::from(tile.per_row[y]) - continued;
            }
        }
        self.live.retain(|_, &mut (_, last_step)| last_step > self.step);
        self.step += 1;
        Ok(labels)
    }
}
