//! `squares`: the unit squares that four set cells form, and their corners.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::byte_cells::ByteCells;
use super::layer::{LayerCaptions, Quantity, Words};
use super::operation::{OperationSpec, Planned, Planning, Properties};
use super::summary::{LayerTotals, Summary, SummaryLine};
use crate::engine::{Plan, Stage};
use crate::error::Result;
use crate::grid::{ValueType, bits};
use crate::units::grouped;

/// For each cell, how many unit squares have a corner there.
const CORNERS: Quantity = Quantity {
    has_squares: true,
    is_nonzero_notable: true,
    ..Quantity::new(ValueType::U8, 4, WORDS)
};

const WORDS: Words = Words {
    values: "squares' corners",
    title: "Corners of unit squares",
    title_start: "Corners of unit squares of",
    set_cells: "set cells",
    legend: "squares with a corner here",
    block_legend: "corners per cell",
    no_data: "no data",
};

/// Count the unit squares that the set cells form, and mark their corners
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "cli",
    derive(clap::Args),
    command(after_help = "\
Examples:
  echo '[0,0], [0,1], [1,1], [1,0], [0,2], [1,2]' | bitsweep squares -
  bitsweep squares points.csv --list squares.csv --heatmap corners.png
  bitsweep squares mask.png --region 1000,2000,64,64 -o corners.pbm")
)]
pub struct Squares {}

/// The totals of a sweep of squares. Those of regions that tile a board add up to the board's.
///
/// ```
/// use bitsweep::{Board, Sweep};
///
/// let ring = Board::from_rows(&[[true; 3], [true, false, true], [true; 3]])?;
/// let stats = Sweep::squares().stats(true).run(&ring, [])?.square_stats.unwrap();
/// assert_eq!((stats.set, stats.perimeter, stats.euler8), (8, 16, 0));
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct SquareStats {
    /// How many cells are set.
    pub set: u64,
    /// How many cells are a corner of at least one square.
    pub corners: u64,
    /// How many cell sides lie between set and empty.
    pub perimeter: u64,
    /// Objects minus holes, with cells joined by their sides.
    pub euler4: i64,
    /// Objects minus holes, with cells joined by their sides or corners.
    pub euler8: i64,
}

impl OperationSpec for Squares {
    fn properties(&self) -> Properties<'_> {
        Properties {
            suits_points: true,
            headline_key: Some("squares"),
            list_help: Some("Write each square's least corner as CSV; - is standard output"),
            ..Properties::PLAIN
        }
    }

    fn plan(&self, _planning: &Planning<'_>) -> Result<Planned> {
        Ok(Planned {
            plan: Plan::of(Stage::Squares, CORNERS.value_type),
            layers: vec![(CORNERS, LayerCaptions::default())],
            // A cell without data is just an empty one.
            has_nodata: false,
            pictured: None,
        })
    }

    fn summarize(&self, layers: &[LayerTotals<'_>], summary: &mut Summary) {
        let totals = layers[0].totals;
        summary.squares = Some(totals.squares);
        summary.square_stats = summary.valid.map(|_| SquareStats {
            set: totals.set,
            corners: totals.corners,
            perimeter: totals.perimeter(),
            euler4: totals.euler4(),
            euler8: totals.euler8(),
        });
    }

    fn stats_lines(&self, summary: &Summary) -> Vec<SummaryLine> {
        let stats = summary.square_stats.expect("the run had stats");
        vec![
            summary.set_line(stats.set),
            ("squares", grouped(summary.squares.unwrap_or_default())),
            ("corners", grouped(stats.corners)),
            ("perimeter", grouped(stats.perimeter)),
            ("euler4", stats.euler4.to_string()),
            ("euler8", stats.euler8.to_string()),
        ]
    }

    fn stats_json(&self, summary: &Summary) -> Value {
        let Some(stats) = summary.square_stats else {
            return json!({ "squares": summary.squares });
        };
        json!({
            "set": stats.set,
            "squares": summary.squares,
            "corners": stats.corners,
            "perimeter": stats.perimeter,
            "euler4": stats.euler4,
            "euler8": stats.euler8,
        })
    }

    fn describe(&self) -> Vec<String> {
        vec!["squares".to_owned()]
    }
}

/// Returns the number of squares with a corner on each cell, row by row, and the totals of
/// [`squares_at`]. Marks each square's top left cell in `anchors`, unless that has no rows.
pub fn reference_corners(cells: &ByteCells, anchors: &mut [&mut [u64]]) -> (Vec<u32>, [u64; 6]) {
    let mut values = Vec::new();
    let mut totals = [0; 6];
    for y in 0..cells.height {
        let rows = [-1, 0, 1].map(|dy| cells.starting_at(-1, y as isize + dy));
        values.extend((0..cells.width).map(|x| {
            let (corners, amounts) =
                squares_at(|dx, dy| rows[(dy + 1) as usize][x + (dx + 1) as usize]);
            totals.iter_mut().zip(amounts).for_each(|(total, amount)| *total += u64::from(amount));
            if let Some(row) = anchors.get_mut(y) {
                bits::put(row, x, amounts[0] == 1);
            }
            u32::from(corners)
        }));
    }
    (values, totals)
}

/// Returns how many squares have a corner on a cell, and what the cell adds to each argument of
/// `Totals::of_squares`. `set` returns 1 for a set cell at (dx, dy) from it.
#[inline(always)]
pub fn squares_at(set: impl Fn(isize, isize) -> u8) -> (u8, [u8; 6]) {
    let own = set(0, 0);
    let square = |dx, dy| own & set(dx, 0) & set(0, dy) & set(dx, dy);
    let lone_diagonal = |dx| own & set(dx, 1) & !set(dx, 0) & !set(0, 1);
    let corners = square(1, 1) + square(-1, 1) + square(1, -1) + square(-1, -1);
    let pairs_ahead = own * (set(1, 0) + set(0, 1));
    let pairs_behind = own * (set(-1, 0) + set(0, -1));
    let diagonals = lone_diagonal(-1) + lone_diagonal(1);
    (corners, [square(1, 1), own, corners.min(1), pairs_ahead, pairs_behind, diagonals])
}
