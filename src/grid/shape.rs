//! A box, disc or diamond, or a ring of one, on cells of any shape.

use std::ops::Range;

use super::{CellShape, Footprint, Halo, RowSpan, Shape};

/// A cell on a shape's boundary counts as inside, even if its size has a rounding error.
const TOLERANCE: f64 = 1.0 + 1e-9;

/// A shape with a radius, on cells that are measured in the same unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScaledShape {
    shape: Shape,
    radius: f64,
    cell: CellShape,
}

/// A window. It takes far less memory than its footprint.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WindowShape {
    pub outer: ScaledShape,
    /// The cells within it are left out.
    pub inner: Option<ScaledShape>,
    /// Whether the center counts, whatever the two shapes say.
    pub center: bool,
    /// The rows that are further from the center are left out.
    pub max_dy: usize,
}

impl ScaledShape {
    pub fn new(shape: Shape, radius: f64, cell: CellShape) -> Self {
        Self { shape, radius: radius * TOLERANCE, cell }
    }

    /// Returns upper bounds on how many columns and rows it reaches.
    pub fn reach(&self) -> Halo {
        let CellShape { width, height, shear } = self.cell;
        let slope = shear.abs() / height;
        let columns = match self.shape {
            Shape::Box => 1.0 + slope,
            Shape::Disc => 1_f64.hypot(slope),
            Shape::Diamond => slope.max(1.0),
        };
        Halo {
            columns: (columns * self.radius / width) as usize,
            rows: (self.radius / height) as usize,
        }
    }

    /// Returns the offsets in a row of the cells whose centers lie within it.
    fn columns(&self, dy: i16) -> Range<i16> {
        let distance = f64::from(dy).abs() * self.cell.height;
        if usize::from(dy.unsigned_abs()) > (self.radius / self.cell.height) as usize {
            return 0..0;
        }
        let half_chord = match self.shape {
            Shape::Box => self.radius,
            Shape::Disc => (self.radius * self.radius - distance * distance).max(0.0).sqrt(),
            Shape::Diamond => (self.radius - distance).max(0.0),
        };
        let shift = f64::from(dy) * self.cell.shear;
        let [start, last] =
            [-half_chord - shift, half_chord - shift].map(|along| along / self.cell.width);
        start.ceil() as i16..(last.floor() as i16).saturating_add(1)
    }
}

impl WindowShape {
    pub fn new(outer: ScaledShape, center: bool) -> Self {
        Self { outer, inner: None, center, max_dy: usize::MAX }
    }

    /// Returns its spans in order. They may touch, or be empty.
    pub fn spans(&self) -> impl Iterator<Item = RowSpan> {
        let rows = self.outer.reach().rows.min(self.max_dy) as i16;
        (-rows..=rows).flat_map(|dy| {
            let outer = self.outer.columns(dy);
            let center = if dy == 0 { 0..1 } else { 0..0 };
            let hole = self.inner.map_or(center.clone(), |inner| inner.columns(dy));
            let hole = if hole.is_empty() { outer.end..outer.end } else { hole };
            let ranges = [
                outer.start..hole.start.min(outer.end),
                if self.center { center } else { 0..0 },
                hole.end.max(outer.start)..outer.end,
            ];
            ranges.map(|Range { start, end }| RowSpan { dy, start, end })
        })
    }

    pub fn has_same_cells(&self, other: &Self) -> bool {
        self.spans().eq(other.spans())
    }

    pub fn footprint(&self) -> Footprint {
        Footprint::from_ranges(self.spans())
    }
}
