//! Which cells lie in a window, with no word of edges or of what is made of their count.

use super::{Halo, Shape, ValueType};

/// A cell on the outline counts as inside, also when its size is off in the last places.
const TOLERANCE: f64 = 1.0 + 1e-9;

/// The cells whose centres lie within a shape. It is the same left and right, and up and down.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Footprint {
    pub shape: Shape,
    pub radius: f64,
    /// A cell's width and height, in the radius's unit.
    pub cell: [f64; 2],
    /// Whether the middle cell is in it.
    pub center: bool,
    /// How many rows above and below can hold a cell at all.
    pub most_rows: usize,
}

impl Footprint {
    /// With a radius in cells.
    pub fn new(shape: Shape, radius: usize, center: bool) -> Self {
        Self::on_cells(shape, radius as f64, [1.0; 2], center)
    }

    pub fn on_cells(shape: Shape, radius: f64, cell: [f64; 2], center: bool) -> Self {
        Self { shape, radius: radius * TOLERANCE, cell, center, most_rows: usize::MAX }
    }

    /// How far it reaches to each side, and up and down.
    pub fn radii(&self) -> Halo {
        let [columns, rows] = self.cell.map(|side| (self.radius / side) as usize);
        Halo { columns, rows: rows.min(self.most_rows) }
    }

    /// Whether it covers no cell of a board of this size, wherever it stands.
    pub fn is_empty_on(&self, width: u128, height: u128) -> bool {
        let Halo { columns, rows } = self.radii();
        !self.center && (columns == 0 || width == 1) && (rows == 0 || height == 1)
    }

    /// How far the row `dy` from the middle reaches to each side.
    pub fn reach_across(&self, dy: isize) -> usize {
        (self.half_chord(dy.unsigned_abs() as f64 * self.cell[1]) / self.cell[0]) as usize
    }

    /// How far the column `dx` from the middle reaches up and down.
    pub fn reach_down(&self, dx: isize) -> usize {
        // Found from the rows, so that the two can never disagree about a cell.
        let (mut inside, mut outside) = (0, self.radii().rows + 1);
        while outside - inside > 1 {
            let middle = inside.midpoint(outside);
            if self.reach_across(middle as isize) >= dx.unsigned_abs() {
                inside = middle;
            } else {
                outside = middle;
            }
        }
        inside
    }

    /// [`Self::reach_across`] for each row, top first.
    pub fn row_reaches(&self) -> impl Iterator<Item = usize> {
        let rows = self.radii().rows as isize;
        (-rows..=rows).map(|dy| self.reach_across(dy))
    }

    /// [`Self::reach_down`] for each column, left first.
    pub fn column_reaches(&self) -> impl Iterator<Item = usize> {
        let columns = self.radii().columns as isize;
        (-columns..=columns).map(|dx| self.reach_down(dx))
    }

    fn half_chord(&self, offset: f64) -> f64 {
        match self.shape {
            Shape::Box => self.radius,
            Shape::Disc => (self.radius * self.radius - offset * offset).max(0.0).sqrt(),
            Shape::Diamond => self.radius - offset,
        }
    }

    /// How many cells it holds, which is the largest count.
    pub fn cells(&self) -> u32 {
        self.row_reaches().map(|reach| 2 * reach as u32 + 1).sum::<u32>() - u32::from(!self.center)
    }

    /// The smallest type that holds every count, and keeps its largest value for nodata.
    pub fn count_type(&self) -> ValueType {
        ValueType::for_counts(self.cells())
    }

    pub fn is_rectangle(&self) -> bool {
        let Halo { columns, rows } = self.radii();
        self.reach_across(rows as isize) == columns
    }

    /// Whether its sides run along the diagonals.
    pub fn is_diamond(&self) -> bool {
        let Halo { columns, rows } = self.radii();
        columns == rows && (0..=rows).all(|dy| self.reach_across(dy as isize) == rows - dy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_radius_in_cells_follows_whole_number_arithmetic() {
        for radius in 0..=1000_usize {
            let [disc, diamond] =
                [Shape::Disc, Shape::Diamond].map(|shape| Footprint::new(shape, radius, true));
            assert_eq!(disc.radii(), radius.into());
            for offset in 0..=radius {
                let reach = (radius * radius - offset * offset).isqrt();
                assert_eq!(disc.reach_across(offset as isize), reach);
                assert_eq!(disc.reach_down(-(offset as isize)), reach);
                assert_eq!(diamond.reach_across(offset as isize), radius - offset);
            }
        }
    }

    #[test]
    fn oblong_cells_make_an_ellipse_that_keeps_its_outline() {
        let disc = Footprint::on_cells(Shape::Disc, 90.0, [15.0, 30.000_000_000_001], true);
        assert_eq!(disc.row_reaches().collect::<Vec<_>>(), [0, 4, 5, 6, 5, 4, 0]);
        let down = [0, 1, 2, 2, 2, 2, 3, 2, 2, 2, 2, 1, 0];
        assert_eq!(disc.column_reaches().collect::<Vec<_>>(), down);
    }
}
