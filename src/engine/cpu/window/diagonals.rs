//! How a diamond's count changes as it moves down a row, at a cost independent of its size.
//!
//! ```text
//! delta         = falling + rising: the changes along its two \ sides and its two / sides
//! falling[x, y] = falling[x − 1, y − 1], corrected by one cell at each end of each side
//! rising[x, y]  = rising[x + 1, y − 1], corrected in the same way
//! ```

use fearless_simd::prelude::*;

use super::count_type::CountType;
use super::outline::{Offset, PairSums};
use crate::engine::cpu::out_of_line;
use crate::grid::BitView;

/// Below this radius, summing the whole outline is faster.
pub const MIN_DIAGONAL_RADIUS: usize = 16;

/// The number of extra columns of sums beside a row. Each row uses one up, since its sums come from
/// the next column out, so the sums are recomputed from scratch after this many rows.
/// The extra columns may cover arbitrary bits, since each bit that enters a sum also leaves it.
const EXTRA: usize = 512;

pub struct Diagonals {
    falling: Sides,
    rising: Sides,
    /// The number of rows since the sums were computed from scratch.
    age: usize,
}

struct Sides {
    whole: PairSums,
    ends: PairSums,
    /// The slice in use moves by one for each row, which shifts the sums without a copy.
    sums: Vec<u16>,
}

impl Diagonals {
    /// For rows of `width` counts, on a board whose rows are `stride` words apart.
    pub fn new(radius: usize, stride: usize, width: usize) -> Self {
        let r = radius as i16;
        let sides = |whole: &mut dyn Iterator<Item = [Offset; 2]>, ends: [[Offset; 2]; 2]| Sides {
            whole: PairSums::new(whole, stride, width + EXTRA),
            ends: PairSums::new(ends.into_iter(), stride, width + EXTRA),
            sums: vec![0; width + 2 * EXTRA],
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
            age: EXTRA,
        }
    }

    /// Updates `counts` from row `y − 1` to row `y`.
    #[inline(never)]
    pub fn add_to<S: Simd, T: CountType>(
        &mut self,
        simd: S,
        cells: BitView<'_>,
        y: isize,
        counts: &mut [T],
    ) {
        self.age = if self.age == EXTRA { 0 } else { self.age + 1 };
        let age = self.age;
        let (bytes, origin) = cells.bytes_at(y);
        let falling = self.falling.advance(simd, (bytes, origin - EXTRA / 8), EXTRA - age, age);
        let rising = self.rising.advance(simd, (bytes, origin), age, age);
        out_of_line!(simd, {
            for ((count, falling), rising) in counts.iter_mut().zip(&falling[EXTRA..]).zip(rising) {
                *count = count.plus(T::delta(falling.wrapping_add(*rising).cast_signed()));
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
        let length = self.sums.len() - EXTRA;
        let sums = &mut self.sums[start..][..length];
        if age == 0 {
            sums.fill(0);
        }
        let pairs = if age == 0 { &mut self.whole } else { &mut self.ends };
        pairs.add_to(simd, row, sums);
        sums
    }
}
