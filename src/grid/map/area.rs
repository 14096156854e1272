//! Areas: of a component in a rule, and of a map's cells.

use std::ops::Range;
use std::sync::Arc;

use super::{CellShape, Ground};
use crate::grid::Zones;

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
    /// `None` if every cell has one unit.
    zones: Option<Arc<Zones<u64>>>,
}

/// The units in a map's largest cell, if its cells differ.
const UNITS_PER_CELL: f64 = (1 << 22) as f64;

impl CellAreas {
    /// Fails with the reason that the areas are unknown.
    pub fn new(ground: &Ground) -> Result<Self, String> {
        let areas = ground.area_zones()?.map(|cell| cell.map_or(0.0, CellShape::area), f64::eq);
        let largest = areas.values().copied().fold(0.0, f64::max);
        if largest == 0.0 {
            return Err("lies off the Earth".to_owned());
        }
        if areas.values().count() == 1 {
            return Ok(Self { square_metres_per_unit: largest, zones: None });
        }
        // A power of two, so that a cell's rounded area hardly depends on which cells are read.
        let unit = (largest / UNITS_PER_CELL).log2().ceil().exp2();
        let zones = areas.map(|area| (area / unit).round() as u64, u64::eq);
        Ok(Self { square_metres_per_unit: unit, zones: Some(Arc::new(zones)) })
    }

    pub fn are_equal(&self) -> bool {
        self.zones.is_none()
    }

    /// Splits some cells of a row into ranges of equal cells, each with the units in one cell.
    #[inline]
    pub fn in_row(
        &self,
        row: u64,
        columns: Range<usize>,
    ) -> impl Iterator<Item = (Range<usize>, u64)> {
        let whole = self.are_equal().then(|| (columns.clone(), 1));
        let zones = self.zones.iter().flat_map(move |zones| zones.in_row(row, columns.clone()));
        zones.map(|(columns, &units)| (columns, units)).chain(whole)
    }

    /// Returns the units in some cells of a row.
    #[inline]
    pub fn of_run(&self, row: u64, columns: Range<usize>) -> u64 {
        self.in_row(row, columns).map(|(columns, units)| units * columns.len() as u64).sum()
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
