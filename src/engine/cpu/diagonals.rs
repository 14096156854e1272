//! How a diamond's count changes as it moves down a row, at a cost that does not depend on its size.
//!
//! ```text
//! step          = falling + rising: what its two \ sides give, and what its two / sides give
//! falling[x, y] = falling[x − 1, y − 1], but for one cell at each end of each side
//! rising[x, y]  = rising[x + 1, y − 1], likewise
//! ```

use fearless_simd::prelude::*;

use super::count::Count;
use super::out_of_line;
use super::outline::{Offset, Outline};
use crate::grid::BitView;

/// A smaller diamond is quicker by its whole outline.
pub const LEAST_DIAGONAL_RADIUS: usize = 16;

/// Each row's sums come from one column further out than the last's. So they are kept for this
/// many columns past the row's end, and found outright again after as many rows. Those columns
/// may hold any bits, since what enters a sum also leaves it.
const SPARE: usize = 512;

pub struct Diagonals {
    falling: Sides,
    rising: Sides,
    /// The rows since the sums were found outright.
    age: usize,
}

struct Sides {
    whole: Outline,
    ends: Outline,
    /// A row's sums start at a place that moves by one for each row, which moves them for free.
    sums: Vec<u16>,
}

impl Diagonals {
    /// For rows of `width` counts, on a board whose rows are `stride` words apart.
    pub fn new(radius: usize, stride: usize, width: usize) -> Self {
        let r = radius as isize;
        let sides = |whole: &mut dyn Iterator<Item = [Offset; 2]>, ends: [[Offset; 2]; 2]| Sides {
            whole: Outline::new(whole, stride, width + SPARE),
            ends: Outline::new(ends.into_iter(), stride, width + SPARE),
            sums: vec![0; width + 2 * SPARE],
        };
        Self {
            falling: sides(
                &mut (0..=r).map(|k| [[k - r, k], [k, k - r - 1]]),
                [[[0, r], [-r - 1, -1]], [[-1, -r - 2], [r, -1]]],
            ),
            rising: sides(
                &mut (1..=r).map(|k| [[k, r - k], [-k, k - r - 1]]),
                [[[1, r - 1], [r + 1, -1]], [[0, -r - 1], [-r, -1]]],
            ),
            age: SPARE,
        }
    }

    /// Moves the counts from the row above `y` to that row.
    #[inline(never)]
    pub fn add_to<S: Simd, T: Count>(
        &mut self,
        simd: S,
        cells: BitView<'_>,
        y: isize,
        counts: &mut [T],
    ) {
        self.age = if self.age == SPARE { 0 } else { self.age + 1 };
        let ((bytes, origin), age) = (cells.bytes_at(y), self.age);
        let falling = self.falling.advance(simd, (bytes, origin - SPARE / 8), SPARE - age, age);
        let rising = self.rising.advance(simd, (bytes, origin), age, age);
        out_of_line!(simd, {
            for ((count, falling), rising) in counts.iter_mut().zip(&falling[SPARE..]).zip(rising) {
                *count = count.plus(T::step(falling.wrapping_add(*rising).cast_signed()));
            }
        });
    }
}

impl Sides {
    fn advance<S: Simd>(
        &mut self,
        simd: S,
        row: (&[u8], usize),
        start: usize,
        age: usize,
    ) -> &[u16] {
        let length = self.sums.len() - SPARE;
        let sums = &mut self.sums[start..][..length];
        if age == 0 {
            sums.fill(0);
        }
        if age == 0 { &mut self.whole } else { &mut self.ends }.add_to(simd, row, sums);
        sums
    }
}
