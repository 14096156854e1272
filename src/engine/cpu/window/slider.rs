//! Counts in any window, by sliding it. Twin of `shaders/window/slider.wgsl`.
//!
//! ```text
//! the first cell:    counted directly, a span at a time
//! the first row:     each count is the one to its left, plus a delta
//! every later row:   each count is the one above it, plus a delta
//! ```
//!
//! A delta is the set cells that enter the window minus those that leave it, so its cost grows at
//! most with the window's perimeter, and not with its area.

use fearless_simd::prelude::*;

use super::box_deltas::BoxDeltas;
use super::count_type::{CountType, padded};
use super::diagonals::{Diagonals, MIN_DIAGONAL_RADIUS};
use super::outline::PairSums;
use crate::engine::cpu::common::aligned::Aligned;
use crate::grid::{BitView, ColumnSpan, Footprint, Halo, OutlineKind, RowSpan, bits};
use crate::prefetch::prefetch;

/// Computes the counts one row at a time, from top to bottom. Counts include the center cell.
pub struct Slider<'a, T> {
    cells: BitView<'a>,
    radii: Halo,
    y: isize,
    pub counts: Aligned<T>,
    kernel: DeltaKernel,
    /// The number of consecutive rows, from the window's bottom up, that equal the row above them.
    repeats: usize,
}

enum DeltaKernel {
    Rectangle(BoxDeltas),
    Diamond(Box<Diagonals>),
    Outline(Box<PairSums>),
}

impl<'a, T: CountType> Slider<'a, T> {
    /// Starts with the counts of row `y`.
    #[inline(never)]
    pub fn new<S: Simd>(simd: S, footprint: &Footprint, cells: BitView<'a>, y: usize) -> Self {
        let radii = footprint.radii();
        let stride = cells.stride();
        let width = padded(cells.width());
        let y = y as isize;
        let outline = footprint.outline();
        let mut counts = Aligned::<T>::zeroed(width);
        let rightward =
            outline.rows.iter().map(|&RowSpan { dy, start, end }| [[end, dy], [start, dy]]);
        PairSums::new(rightward, stride, width).add_to(simd, cells.bytes_at(y), &mut counts);
        let bit = |dx: i16| (64 * cells.margin()).wrapping_add_signed(dx.into());
        let count_span = |span: &RowSpan| {
            bits::count(cells.onward(y + isize::from(span.dy)), bit(span.start)..bit(span.end))
        };
        let mut count = outline.rows.iter().map(count_span).sum::<u64>() as u32;
        // An exclusive prefix sum turns the deltas into counts.
        for slot in counts.iter_mut() {
            count = count.wrapping_add(std::mem::replace(slot, T::wrap(count)).get());
        }

        let kernel = match outline.kind {
            OutlineKind::Rectangle => DeltaKernel::Rectangle(BoxDeltas::new(&outline.rows, width)),
            OutlineKind::Diamond if radii.rows >= MIN_DIAGONAL_RADIUS => {
                DeltaKernel::Diamond(Box::new(Diagonals::new(radii.rows, stride, width)))
            }
            OutlineKind::Diamond | OutlineKind::General => {
                // The offsets are from the row that the window moves to.
                let pair = |&ColumnSpan { dx, start, end }| [[dx, end - 1], [dx, start - 1]];
                let downward = outline.columns.iter().map(pair);
                DeltaKernel::Outline(Box::new(PairSums::new(downward, stride, width)))
            }
        };
        let mut slider = Self { cells, radii, y, counts, kernel, repeats: 0 };
        let upward = (0..2 * radii.rows as isize).map(|up| y + radii.rows as isize - up);
        slider.repeats = upward.take_while(|&row| slider.equals_row_above(row)).count();
        slider
    }

    /// Moves down a row. Returns false if it is certain that no count changed.
    #[inline(never)]
    pub fn advance<S: Simd>(&mut self, simd: S) -> bool {
        self.y += 1;
        let next = self.cells.onward(self.y + self.radii.rows as isize);
        for word in (0..self.cells.width() / 64 + 2 * self.cells.margin() + 8).step_by(8) {
            prefetch(simd, next, 2 * self.cells.stride() + word);
        }
        let repeats = self.equals_row_above(self.y + self.radii.rows as isize);
        self.repeats = if repeats { self.repeats + 1 } else { 0 };
        // If all the window's rows are equal, as in a map's open sea, no count changes.
        let rows = 2 * self.radii.rows + 1;
        match &mut self.kernel {
            DeltaKernel::Rectangle(_) | DeltaKernel::Outline(_) if self.repeats >= rows => {
                return false;
            }
            DeltaKernel::Rectangle(deltas) => {
                deltas.add_to(simd, self.cells, self.y, &mut self.counts)
            }
            DeltaKernel::Outline(deltas) => {
                deltas.add_to(simd, self.cells.bytes_at(self.y), &mut self.counts)
            }
            DeltaKernel::Diamond(deltas) => {
                deltas.add_to(simd, self.cells, self.y, &mut self.counts)
            }
        }
        true
    }

    /// Whether a row equals the one above it, in every word that a count depends on.
    fn equals_row_above(&self, y: isize) -> bool {
        let margin = self.cells.margin();
        let reach = self.radii.columns;
        let words =
            margin - bits::words_for(reach)..margin + bits::words_for(self.cells.width() + reach);
        self.cells.onward(y)[words.clone()] == self.cells.onward(y - 1)[words]
    }
}
