//! `components`: the largest groups of set cells that touch.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::byte_cells::ByteCells;
use super::layer::{LayerCaptions, Quantity, Words};
use super::operation::{OperationSpec, Planned, Planning, Properties};
use super::summary::{LayerTotals, Summary, SummaryLine};
use super::table;
use crate::engine::components::{ComponentTotals, Labelling};
use crate::engine::{Plan, Stage};
use crate::error::{Error, Result};
use crate::grid::{ComponentValue, Connectivity, Edge, Foreground, ValueType};
use crate::options::number_or_text;
use crate::units::grouped;

const SIZES: Words = Words {
    values: "sizes",
    title: "Sizes of connected components",
    title_start: "Sizes of the components of",
    set_cells: "set cells",
    legend: "cells in the component",
    block_legend: "cells in the component",
    no_data: "no data",
};

const OPENINGS: Words = Words {
    title: "Openings",
    title_start: "Openings between",
    set_cells: "set cells",
    legend: "cells in the opening",
    block_legend: "cells in the opening",
    ..SIZES
};

/// Find the groups of set cells that touch: count them, label them and measure them
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(clap::Args),
    command(
        next_help_heading = "Components",
        after_help = "\
Examples:
  bitsweep generate 30x16 --mines 99 | bitsweep components - --openings --stats --heatmap game.png
  bitsweep components mask.png --connectivity 4 -o labels.tif
  bitsweep components landcover.tif --set 41-43 --list patches.csv"
    )
)]
#[serde(default)]
pub struct Components {
    /// Cells touch by sides and corners, or by sides alone
    #[cfg_attr(feature = "cli", arg(long, value_name = "8|4", default_value_t))]
    #[serde(deserialize_with = "number_or_text")]
    pub connectivity: Connectivity,
    /// Whether components join across the board's edges: zero, wrap or wrap-x
    #[cfg_attr(
        feature = "cli",
        arg(long, value_name = "RULE", default_value_t, hide_possible_values = true)
    )]
    pub edge: Edge,
    /// Find the components of Minesweeper's blank cells: those with no mine in their 3×3
    #[cfg_attr(feature = "cli", arg(long))]
    pub openings: bool,
    /// What the grid holds; figures, tiles and blocks always show sizes
    #[cfg_attr(feature = "cli", arg(long, default_value_t, help_heading = "Results"))]
    pub value: ComponentValue,
}

/// The totals of a sweep of components.
///
/// ```
/// use bitsweep::{Board, Sweep};
///
/// // One mine: the blank cells to its right open with a click, and the cell to its left needs one.
/// let board = Board::from_rows(&[[false, true, false, false, false]])?;
/// let stats = Sweep::openings().stats(true).run(&board, [])?.component_stats.unwrap();
/// assert_eq!((stats.components, stats.largest, stats.three_bv), (1, 2, Some(2)));
/// assert_eq!(stats.sizes, [0, 1]);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ComponentStats {
    /// How many cells are set.
    pub set: u64,
    /// How many components there are.
    pub components: u64,
    /// The cells of the largest, or 0.
    pub largest: u64,
    /// At index k, the number of components of 2^k to 2^(k+1) − 1 cells, up to the largest.
    pub sizes: Vec<u64>,
    /// For openings that join by corners, as in the game: the fewest clicks that clear the board.
    pub three_bv: Option<u64>,
}

impl ComponentStats {
    pub(crate) fn new(totals: &ComponentTotals, labelling: Labelling) -> Self {
        let is_game = labelling.foreground == Foreground::Blank
            && labelling.connectivity == Connectivity::Eight;
        Self {
            set: totals.set,
            components: totals.count(),
            largest: totals.largest,
            sizes: totals.sizes.clone(),
            three_bv: is_game.then(|| totals.count() + totals.isolated),
        }
    }
}

impl Components {
    fn labelling(&self) -> Labelling {
        let foreground = if self.openings { Foreground::Blank } else { Foreground::Set };
        Labelling { foreground, connectivity: self.connectivity }
    }

    /// Returns phrases for the options that differ from the default.
    fn notable_options(&self) -> Vec<String> {
        let options = [
            (self.connectivity == Connectivity::Four).then(|| "joined by sides only".to_owned()),
            (self.edge != Edge::Zero).then(|| format!("edges: {}", self.edge)),
        ];
        options.into_iter().flatten().collect()
    }
}

impl OperationSpec for Components {
    fn check(&self) -> Result<()> {
        if self.edge == Edge::Zero || self.edge.wraps_columns() {
            return Ok(());
        }
        Err(Error::options(format_args!(
            "the edge of components is zero, wrap or wrap-x, not {}",
            self.edge
        )))
    }

    fn properties(&self) -> Properties<'_> {
        Properties {
            // A region is a board of its own.
            reach: 0,
            edge: self.edge,
            headline_key: Some("components"),
            list_help: Some("Write each component's size and bounds as CSV; - is standard output"),
            ..Properties::PLAIN
        }
    }

    fn value_type(&self) -> ValueType {
        ValueType::U32
    }

    fn plan(&self, planning: &Planning<'_>) -> Result<Planned> {
        let largest = planning.area.cells().clamp(1, u128::from(u32::MAX) - 1) as u32;
        let words = if self.openings { OPENINGS } else { SIZES };
        let sizes = Quantity {
            is_size: true,
            minefield_edge: self.openings.then_some(self.edge),
            ..Quantity::new(ValueType::U32, largest, words)
        };
        let quantity = match self.value {
            ComponentValue::Size => sizes,
            ComponentValue::Label => {
                Quantity { is_label: true, words: Words { values: "labels", ..words }, ..sizes }
            }
        };
        let stage = Stage::Components { labelling: self.labelling(), value: self.value };
        let captions = LayerCaptions { options: self.notable_options(), ..Default::default() };
        Ok(Planned {
            plan: Plan::of(stage, ValueType::U32),
            layers: vec![(quantity, captions)],
            // In the grid, a cell without data is just one that is in no component.
            has_nodata: false,
            pictured: Some(sizes),
        })
    }

    fn summarize(&self, layers: &[LayerTotals<'_>], summary: &mut Summary) {
        let stats = ComponentStats::new(&layers[0].totals.components, self.labelling());
        summary.components = Some(stats.components);
        summary.component_stats = summary.valid.map(|_| stats);
    }

    fn stats_lines(&self, summary: &Summary) -> Vec<SummaryLine> {
        let stats = summary.component_stats.as_ref().expect("the run had stats");
        let mut lines = vec![
            summary.set_line(stats.set),
            (if self.openings { "openings" } else { "components" }, grouped(stats.components)),
            ("largest", grouped(stats.largest)),
        ];
        lines.extend(stats.three_bv.map(|clicks| ("3bv", grouped(clicks))));
        lines.extend(table::powers_of_two("cells", &stats.sizes));
        lines
    }

    fn stats_json(&self, summary: &Summary) -> Value {
        let Some(stats) = &summary.component_stats else {
            return json!({ "components": summary.components });
        };
        let mut object = json!({
            "set": stats.set,
            "components": stats.components,
            "largest": stats.largest,
            "sizes": stats.sizes,
        });
        if let Some(clicks) = stats.three_bv {
            object["3bv"] = json!(clicks);
        }
        object
    }

    fn describe(&self) -> Vec<String> {
        let name = if self.openings { "openings" } else { "components" };
        [vec![name.to_owned()], self.notable_options()].concat()
    }
}

/// Returns whether each cell is in the foreground, row by row, and the number of isolated cells.
/// Only blank cells need `valid`.
pub fn reference_foreground(
    foreground: Foreground,
    cells: &ByteCells,
    valid: Option<&ByteCells>,
) -> (Vec<bool>, u64) {
    let is_set = |x, y| cells.starting_at(x, y)[0] == 1;
    let has_data = |x, y| valid.is_some_and(|valid| valid.starting_at(x, y)[0] == 1);
    let around = |x: isize, y: isize| (0..9).map(move |n| (x + n % 3 - 1, y + n / 3 - 1));
    let is_blank = |x, y| has_data(x, y) && !around(x, y).any(|(x, y)| is_set(x, y));
    let all =
        || (0..cells.height as isize).flat_map(|y| (0..cells.width as isize).map(move |x| (x, y)));
    let is_isolated = |&(x, y): &(isize, isize)| {
        has_data(x, y) && !is_set(x, y) && !around(x, y).any(|(x, y)| is_blank(x, y))
    };
    match foreground {
        Foreground::Set => (all().map(|(x, y)| is_set(x, y)).collect(), 0),
        Foreground::Unset => (all().map(|(x, y)| !is_set(x, y)).collect(), 0),
        Foreground::Blank => {
            (all().map(|(x, y)| is_blank(x, y)).collect(), all().filter(is_isolated).count() as u64)
        }
    }
}

/// Returns, for each foreground cell, the index of the first cell of its component, by flood fill.
pub fn reference_first_cells(
    foreground: &[bool],
    width: usize,
    connectivity: Connectivity,
) -> Vec<usize> {
    const UNSEEN: usize = usize::MAX;
    let height = foreground.len() / width;
    let mut first_cells = vec![UNSEEN; foreground.len()];
    let mut stack = Vec::new();
    for first in 0..foreground.len() {
        stack.push(first);
        while let Some(cell) = stack.pop() {
            if !foreground[cell] || first_cells[cell] != UNSEEN {
                continue;
            }
            first_cells[cell] = first;
            let (column, row) = (cell % width, cell / width);
            for y in row.saturating_sub(1)..height.min(row + 2) {
                let columns = column.saturating_sub(1)..width.min(column + 2);
                let touches =
                    |&x: &usize| connectivity == Connectivity::Eight || x == column || y == row;
                stack.extend(columns.filter(touches).map(|x| y * width + x));
            }
        }
    }
    first_cells
}
