//! The footprint for each part of a grid. It varies on a map whose cells differ on the ground.

use std::ops::Range;
use std::sync::Arc;

use super::{Footprint, Halo, WindowShape, Zones};
use crate::workers;

/// A world map can have many thousands of different footprints, so only their shapes are stored,
/// and a footprint is built when a tile needs it.
#[derive(Debug, Clone, PartialEq)]
pub struct FootprintMap {
    widest: Footprint,
    /// `None` if every cell has `widest`. The cells of a zone without a shape get no result.
    zones: Option<Arc<Zones<Option<WindowShape>>>>,
    radii: Halo,
    max_cells: u32,
}

impl FootprintMap {
    /// The same footprint for every cell.
    pub fn uniform(footprint: Footprint) -> Self {
        Self {
            radii: footprint.radii(),
            max_cells: footprint.cells(),
            widest: footprint,
            zones: None,
        }
    }

    pub fn of_zones(zones: &Zones<Option<WindowShape>>) -> Self {
        let alike = |a: &Option<WindowShape>, b: &Option<WindowShape>| match (a, b) {
            (Some(a), Some(b)) => a.has_same_cells(b),
            _ => a.is_none() && b.is_none(),
        };
        let zones = zones.map(|&shape| shape, alike);
        if let [Some(shape)] = Vec::from_iter(zones.values().take(2))[..] {
            return Self::uniform(shape.footprint());
        }
        let shapes = Vec::from_iter(zones.values().flatten());
        let measure = |shape: &&WindowShape| {
            let footprint = shape.footprint();
            (footprint.radii(), footprint.cells())
        };
        let sizes =
            workers::map(shapes.chunks(1024), |shapes| Vec::from_iter(shapes.iter().map(measure)))
                .concat();
        let widest = shapes.iter().zip(&sizes).max_by_key(|(_, (radii, _))| radii.columns);
        Self {
            widest: Footprint::from_ranges(widest.iter().flat_map(|(shape, _)| shape.spans())),
            radii: sizes.iter().map(|size| size.0).fold(Halo::default(), Halo::max),
            max_cells: sizes.iter().map(|size| size.1).fold(0, u32::max),
            zones: Some(Arc::new(zones)),
        }
    }

    /// Returns the footprint if all cells have the same one.
    pub fn single(&self) -> Option<Footprint> {
        self.zones.is_none().then(|| self.widest())
    }

    pub fn widest(&self) -> Footprint {
        self.widest.clone()
    }

    /// Returns `None` for a cell that gets no result.
    pub fn at(&self, column: usize, row: u64) -> Option<Footprint> {
        let Some(zones) = &self.zones else { return self.single() };
        zones.at(column, row).map(|shape| shape.footprint())
    }

    /// Splits a grid's rows, and the columns of each range of them, where the footprint changes.
    pub fn split(&self, rows: Range<u64>, width: usize) -> Vec<(Range<u64>, Vec<Range<usize>>)> {
        let Some(zones) = &self.zones else { return vec![(rows, Vec::from_iter(Some(0..width)))] };
        let columns = |row| zones.in_row(row, 0..width).map(|(columns, _)| columns).collect();
        zones.split_rows(rows).map(|rows| (rows.clone(), columns(rows.start))).collect()
    }

    pub fn varies_by_column(&self) -> bool {
        self.zones.as_ref().is_some_and(|zones| zones.varies_by_column())
    }

    /// Whether some cells get no result.
    pub fn has_gaps(&self) -> bool {
        self.zones.as_ref().is_some_and(|zones| zones.values().any(Option::is_none))
    }

    /// Returns the largest radii of any footprint.
    pub fn radii(&self) -> Halo {
        self.radii
    }

    /// Returns the largest possible count.
    pub fn max_cells(&self) -> u32 {
        self.max_cells
    }

    fn changed(
        &self,
        of_footprint: impl Fn(&Footprint) -> Footprint,
        of_shape: impl Fn(WindowShape) -> WindowShape,
    ) -> Self {
        match &self.zones {
            None => Self::uniform(of_footprint(&self.widest)),
            Some(zones) => Self::of_zones(&zones.map(|shape| shape.map(&of_shape), |_, _| false)),
        }
    }

    pub fn with_center(&self) -> Self {
        self.changed(Footprint::with_center, |shape| WindowShape { center: true, ..shape })
    }

    /// Drops the rows of the footprints that can never overlap a board of this height.
    pub fn limited_to_height(self, height: u128) -> Self {
        let max_dy = height.clamp(2, 1 << 20) as usize;
        if self.radii.rows <= max_dy {
            return self;
        }
        self.changed(
            |footprint| footprint.limited_to(max_dy),
            |shape| WindowShape { max_dy, ..shape },
        )
    }

    /// Whether, on a board of this size, some cell's window may lie entirely outside the board.
    pub fn may_miss_board(&self, width: u128, height: u128) -> bool {
        let is_empty = |shape: WindowShape| shape.footprint().is_empty_on(width, height);
        let mut shapes = self.zones.iter().flat_map(|zones| zones.values().flatten());
        // The middle three rows are quick to build, and nearly always reach the board.
        self.widest.is_empty_on(width, height)
            || shapes.any(|&shape| is_empty(WindowShape { max_dy: 1, ..shape }) && is_empty(shape))
    }
}
