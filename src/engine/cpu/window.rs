//! Counts in any window, by sliding it. Twin of `shaders/window_sum.wgsl`.
//!
//! ```text
//! the first cell:    counted outright, a row of the window at a time
//! the first row:     each count is the one to its left, plus a step
//! every later row:   each count is the one above it, plus a step
//! ```
//!
//! A step is the cells that enter the window less those that leave it, so its cost follows the
//! window's outline and not its area.

use fearless_simd::prelude::*;

use super::window_rows::{Counter, WindowRows};
use super::window_steps::Steps;
use crate::engine::pieces::Piece;
use crate::engine::{Band, Reductions, Task};
use crate::grid::{Window, bits};

#[inline(always)]
pub fn run<S: Simd, T: Counter>(
    simd: S,
    window: Window,
    task: &Task,
    band: &Band<'_>,
    mut piece: Piece<'_>,
) -> Reductions {
    let (cells, width) = (band.cells, piece.columns.len());
    let (radius, top) = (window.radius as isize, piece.rows.start as isize);
    let left = 64 * cells.margin() + piece.columns.start;
    // Byte by byte from the first row that the window around a row reaches.
    let from_above = |y: isize| bytemuck::cast_slice::<u64, u8>(cells.onward(y - radius));
    let mut steps = vec![0_i16; width];

    let mut count = 0;
    for dy in -radius..=radius {
        let reach = window.reach(dy);
        count += bits::count(cells.onward(top + dy), left - reach..left + reach + 1) as u32;
    }
    Steps::rightward(window, cells.stride(), left, width).compute(
        simd,
        from_above(top),
        &mut steps,
    );
    let first_row = steps.iter().scan(count, |count, &step| {
        Some(std::mem::replace(count, count.wrapping_add_signed(step.into())))
    });
    let mut rows = WindowRows::<T>::new(window, task, band, &piece, first_row);
    steps.fill(0);

    let mut downward = Steps::downward(window, cells.stride(), left, width);
    for y in piece.rows.clone() {
        if y > piece.rows.start {
            downward.compute(simd, from_above(y as isize - 1), &mut steps);
        }
        rows.add(simd, &steps, &mut piece, y);
    }
    rows.finish()
}
