//! Counts in any window, by sliding it. Twin of `shaders/window/slide.wgsl`.
//!
//! ```text
//! the first cell:    counted outright, a row of the window at a time
//! the first row:     each count is the one to its left, plus a step
//! every later row:   each count is the one above it, plus a step
//! ```
//!
//! A step is the cells that enter the window less those that leave it, so its cost follows the
//! window's outline at most, and never its area.

use fearless_simd::prelude::*;

use super::aligned::Aligned;
use super::box_steps::BoxSteps;
use super::count::{Count, padded};
use super::diagonals::{Diagonals, LEAST_DIAGONAL_RADIUS};
use super::outline::Outline;
use crate::grid::{BitView, Footprint, Halo, bits};
use crate::prefetch::prefetch;

/// One row of counts after another. Each cell is in its own count.
pub struct Slider<'a, T> {
    cells: BitView<'a>,
    radii: Halo,
    y: isize,
    pub counts: Aligned<T>,
    steps: Method,
    /// How many rows, up from the window's last, equal the row above them.
    repeats: usize,
}

enum Method {
    Rectangle(BoxSteps),
    Diamond(Box<Diagonals>),
    Outline(Box<Outline>),
}

impl<'a, T: Count> Slider<'a, T> {
    /// At row `y` of `cells`.
    #[inline(never)]
    pub fn new<S: Simd>(simd: S, footprint: &Footprint, cells: BitView<'a>, y: usize) -> Self {
        let (radii, stride, width, y) =
            (footprint.radii(), cells.stride(), padded(cells.width()), y as isize);
        let rows = || (-(radii.rows as isize)..).zip(footprint.row_reaches());
        let mut counts = Aligned::<T>::zeroed(width);
        let rightward =
            rows().map(|(dy, reach)| [[reach as isize + 1, dy], [-(reach as isize), dy]]);
        Outline::new(rightward, stride, width).add_to(simd, cells.bytes_at(y), &mut counts);
        let middle = 64 * cells.margin();
        let line =
            |(dy, reach)| bits::count(cells.onward(y + dy), middle - reach..middle + reach + 1);
        let mut count = rows().map(line).sum::<u64>() as u32;
        for slot in counts.iter_mut() {
            count = count.wrapping_add(std::mem::replace(slot, T::wrap(count)).get());
        }

        let steps = if footprint.is_rectangle() {
            Method::Rectangle(BoxSteps::new(radii, width))
        } else if radii.rows >= LEAST_DIAGONAL_RADIUS && footprint.is_diamond() {
            Method::Diamond(Box::new(Diagonals::new(radii.rows, stride, width)))
        } else {
            let columns = (-(radii.columns as isize)..).zip(footprint.column_reaches());
            let downward =
                columns.map(|(dx, reach)| [[dx, reach as isize], [dx, -(reach as isize) - 1]]);
            Method::Outline(Box::new(Outline::new(downward, stride, width)))
        };
        let mut slider = Self { cells, radii, y, counts, steps, repeats: 0 };
        let upward = (0..2 * radii.rows as isize).map(|up| y + radii.rows as isize - up);
        slider.repeats = upward.take_while(|&row| slider.repeats_above(row)).count();
        slider
    }

    /// Moves down a row, and says whether any count may have changed.
    #[inline(never)]
    pub fn advance<S: Simd>(&mut self, simd: S) -> bool {
        self.y += 1;
        let next = self.cells.onward(self.y + self.radii.rows as isize);
        for word in (0..self.cells.width() / 64 + 2 * self.cells.margin() + 8).step_by(8) {
            prefetch(simd, next, 2 * self.cells.stride() + word);
        }
        let repeats = self.repeats_above(self.y + self.radii.rows as isize);
        self.repeats = if repeats { self.repeats + 1 } else { 0 };
        // Where all the rows in reach are alike, as in a sea or among valid bits, nothing changes.
        let rows = 2 * self.radii.rows + 1;
        match &mut self.steps {
            Method::Rectangle(_) | Method::Outline(_) if self.repeats >= rows => return false,
            Method::Rectangle(steps) => steps.add_to(simd, self.cells, self.y, &mut self.counts),
            Method::Outline(steps) => {
                steps.add_to(simd, self.cells.bytes_at(self.y), &mut self.counts)
            }
            Method::Diamond(steps) => steps.add_to(simd, self.cells, self.y, &mut self.counts),
        }
        true
    }

    /// Whether a row equals the one above it, in every word that a count depends on.
    fn repeats_above(&self, y: isize) -> bool {
        let (margin, reach) = (self.cells.margin(), self.radii.columns);
        let words =
            margin - bits::words_for(reach)..margin + bits::words_for(self.cells.width() + reach);
        self.cells.onward(y)[words.clone()] == self.cells.onward(y - 1)[words]
    }
}
