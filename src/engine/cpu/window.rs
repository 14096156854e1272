//! Counts in any window, by sliding it. Twin of `shaders/window.wgsl`.
//!
//! ```text
//! the first cell:    counted outright, a row of the window at a time
//! the first row:     each count is the one to its left, plus a step
//! every later row:   each count is the one above it, plus a step
//! ```
//!
//! A step is the cells that enter the window less those that leave it, so its cost follows the
//! window's outline and not its area.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::SimdLevel;
use super::window_rows::{Counter, WindowRows};
use super::window_steps::Steps;
use crate::engine::pieces::Piece;
use crate::engine::{Band, Reductions, Task};
use crate::grid::{ValueType, Wants, Window, bits};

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

/// A row of steps, as their low bytes and any high bytes.
type StepBytes<'a> = (&'a [u8], Option<&'a [u8]>);

/// Fills in a piece's values from a first row and steps that a GPU has found.
pub fn add_steps<'a>(
    window: Window,
    task: &Task,
    band: &Band<'_>,
    piece: Piece<'_>,
    first_row: &[u32],
    steps_to: impl Fn(usize) -> StepBytes<'a>,
) {
    let task = &Task { stats: false, wants: Wants { blocks: None, ..task.wants }, ..*task };
    let (level, first_row) = (SimdLevel::best().0, first_row.iter().copied());
    if window.count_type() == ValueType::U32 {
        let rows = WindowRows::<u32>::new(window, task, band, &piece, first_row);
        dispatch!(level, simd => add_rows(simd, rows, piece, steps_to));
    } else {
        let rows = WindowRows::<u16>::new(window, task, band, &piece, first_row);
        dispatch!(level, simd => add_rows(simd, rows, piece, steps_to));
    }
}

#[inline(always)]
fn add_rows<'a, S: Simd, T: Counter>(
    simd: S,
    mut rows: WindowRows<'_, T>,
    mut piece: Piece<'_>,
    steps_to: impl Fn(usize) -> StepBytes<'a>,
) {
    let mut steps = vec![0_i16; piece.columns.len()];
    for y in piece.rows.clone() {
        match steps_to(y) {
            _ if y == piece.rows.start => {}
            (low, None) => {
                for (step, &low) in steps.iter_mut().zip(low) {
                    *step = low.cast_signed().into();
                }
            }
            (low, Some(high)) => {
                for ((step, &low), &high) in steps.iter_mut().zip(low).zip(high) {
                    *step = i16::from(high) << 8 | i16::from(low);
                }
            }
        }
        rows.add(simd, &steps, &mut piece, y);
    }
}
