//! Converts a radius on the ground to footprints, which vary by row if the size of a cell does.

use std::ops::Range;
use std::sync::Arc;

use super::{Extent, Footprint, Ground, Halo, Length, ScaledShape, Window};
use crate::units::grouped;

/// The footprint for each row of a grid.
///
/// A world map can have tens of thousands of different footprints, so only their shapes are
/// stored, and a footprint is built when a tile needs it.
#[derive(Debug, Clone, PartialEq)]
pub struct RowFootprints {
    widest: Footprint,
    /// Each shape, with the first row that has it. Empty if every row has `widest`.
    shapes: Arc<[(u64, ScaledShape)]>,
    radii: Halo,
    max_cells: u32,
}

impl RowFootprints {
    /// The same footprint on every row.
    pub fn uniform(footprint: Footprint) -> Self {
        let radii = footprint.radii();
        Self { radii, max_cells: footprint.cells(), widest: footprint, shapes: Arc::default() }
    }

    /// Takes each shape with the first row that has it, in order and starting at row 0.
    pub fn from_shapes(shapes: Vec<(u64, ScaledShape)>) -> Self {
        let all = || shapes.iter().map(|(_, shape)| shape);
        let widest = all().max_by_key(|shape| shape.radii().columns).expect("row 0 has a shape");
        if shapes.len() == 1 {
            return Self::uniform(widest.footprint());
        }
        Self {
            widest: widest.footprint(),
            radii: all().map(ScaledShape::radii).fold(Halo::default(), Halo::max),
            max_cells: all().map(ScaledShape::cells).fold(0, u32::max),
            shapes: shapes.into(),
        }
    }

    /// Returns the footprint if all rows have the same one.
    pub fn single(&self) -> Option<Footprint> {
        self.shapes.is_empty().then(|| self.widest())
    }

    pub fn widest(&self) -> Footprint {
        self.widest.clone()
    }

    pub fn at(&self, row: u64) -> Footprint {
        let started = &self.shapes[..self.shapes.partition_point(|&(first, _)| first <= row)];
        started.last().map_or_else(|| self.widest(), |(_, shape)| shape.footprint())
    }

    /// Returns the rows, after the first of `rows`, at which the footprint changes.
    pub fn changes(&self, rows: Range<u64>) -> impl Iterator<Item = u64> {
        let later = &self.shapes[self.shapes.partition_point(|&(first, _)| first <= rows.start)..];
        later.iter().map(|&(first, _)| first).take_while(move |&first| first < rows.end)
    }

    /// Returns the largest radii of any footprint.
    pub fn radii(&self) -> Halo {
        self.radii
    }

    /// Returns the largest possible count.
    pub fn max_cells(&self) -> u32 {
        self.max_cells
    }

    /// Drops the rows of the footprints that can never overlap a board of this height.
    pub fn limited_to_height(self, height: u128) -> Self {
        let max_dy = height.clamp(2, 1 << 20) as usize;
        if self.radii.rows <= max_dy {
            self
        } else if self.shapes.is_empty() {
            Self::uniform(self.widest.limited_to(max_dy))
        } else {
            let limited = self.shapes.iter().map(|&(row, shape)| (row, shape.limited_to(max_dy)));
            Self::from_shapes(limited.collect())
        }
    }

    /// Whether, on a board of this size, some cell's window may lie entirely outside the board.
    pub fn may_miss_board(&self, width: u128, height: u128) -> bool {
        let is_empty = |shape: ScaledShape| shape.footprint().is_empty_on(width, height);
        // The middle three rows are quick to build, and nearly always reach the board.
        self.widest.is_empty_on(width, height)
            || self
                .shapes
                .iter()
                .any(|&(_, shape)| is_empty(shape.limited_to(1)) && is_empty(shape))
    }
}

/// Returns the footprint for each row of a map's `area`, for a radius on the ground.
pub fn on_ground(
    window: Window,
    radius: Length,
    ground: Option<&Ground>,
    area: Extent,
) -> Result<RowFootprints, String> {
    let ground = ground.ok_or(format!(
        "has no position on the Earth, so a radius of {radius} means nothing; give it in cells"
    ))?;
    let mut shapes = Vec::<(u64, ScaledShape)>::new();
    for row in 0..if ground.varies_by_row() { (area.height as u64).max(1) } else { 1 } {
        let cell = ground.cell_metres(row as f64 + 0.5).map_err(|cause| {
            format!("{cause}, so a radius of {radius} cannot be laid on it; give it in cells")
        })?;
        let shape = ScaledShape::new(window.shape, radius.in_metres(), cell, window.include_center);
        let reach = shape.radii().columns.max(shape.radii().rows);
        if reach > Window::MAX_RADIUS as usize {
            let place = if ground.varies_by_row() {
                format!(" in row {}", grouped(area.y + row as i64))
            } else {
                String::new()
            };
            return Err(format!(
                "a radius of {radius} is {} cells{place}, and the limit is {}",
                grouped(reach),
                Window::MAX_RADIUS
            ));
        }
        if shapes.last().is_none_or(|(_, last)| !last.half_widths().eq(shape.half_widths())) {
            shapes.push((row, shape));
        }
    }
    Ok(RowFootprints::from_shapes(shapes))
}
