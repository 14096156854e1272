//! Areas: of a component in a rule, and of a map's cells.

use std::ops::Range;
use std::sync::Arc;

use super::Ground;

/// A number of cells, or an area on the ground.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Area {
    Cells(u64),
    SquareMillimetres(u128),
}

impl Area {
    /// Parses `50`, `500m2`, `50ha` or `2km2`. The text must be in lower case.
    pub fn parse(text: &str) -> Option<Self> {
        let in_unit = |(unit, square_metres): (&str, f64)| {
            let number: f64 = text.strip_suffix(unit)?.parse().ok()?;
            let area = Self::SquareMillimetres((number * square_metres * 1e6).round() as u128);
            (0.0..1e20).contains(&number).then_some(area)
        };
        let units = [("km2", 1e6), ("km²", 1e6), ("ha", 1e4), ("m2", 1.0), ("m²", 1.0)];
        text.parse().ok().map(Self::Cells).or_else(|| units.into_iter().find_map(in_unit))
    }
}

/// The area on the ground of each cell of a map. Areas are whole numbers of a small unit, so that
/// their sum does not depend on the order of its terms.
#[derive(Debug, Clone, PartialEq)]
pub struct CellAreas {
    square_metres_per_unit: f64,
    /// For each row. Empty if every cell has one unit.
    rows: Arc<[u32]>,
}

/// The units in a map's largest cell, if its cells differ.
const UNITS_PER_CELL: f64 = (1 << 22) as f64;

impl CellAreas {
    /// Fails with the reason that the areas are unknown.
    pub fn new(ground: &Ground, height: u64) -> Result<Self, &'static str> {
        let area = |row: u64| ground.cell_metres(row as f64 + 0.5).map(|cell| cell[0] * cell[1]);
        if !ground.varies_by_row() {
            return Ok(Self { square_metres_per_unit: area(0)?, rows: Arc::default() });
        }
        let areas: Vec<f64> = (0..height).map(area).collect::<Result<_, _>>()?;
        let unit = areas.iter().copied().fold(0.0, f64::max) / UNITS_PER_CELL;
        let rows = areas.iter().map(|area| (area / unit).round() as u32).collect();
        Ok(Self { square_metres_per_unit: unit, rows })
    }

    /// Returns the units in some cells of a row.
    #[inline]
    pub fn of_run(&self, row: u64, columns: Range<usize>) -> u64 {
        u64::from(*self.rows.get(row as usize).unwrap_or(&1)) * columns.len() as u64
    }

    pub fn square_metres(&self, units: u64) -> f64 {
        units as f64 * self.square_metres_per_unit
    }

    /// Returns the fewest units that cover an area. A cell size with a rounding error still counts
    /// as exact.
    pub fn units_covering(&self, square_metres: f64) -> u64 {
        (square_metres / self.square_metres_per_unit * (1.0 - 1e-9)).ceil() as u64
    }
}
