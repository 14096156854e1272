//! The 8 neighbours of a whole vector of cells at once. Twin of `shaders/count_packed.wgsl`.

use fearless_simd::prelude::*;

use super::planes::{Plane, PlaneProducts, Row, full_add, vectors};
use crate::engine::pieces::Piece;
use crate::engine::{Band, Histogram, Reductions, Task};

#[inline(always)]
pub fn run<S: Simd>(simd: S, task: &Task, band: &Band<'_>, mut piece: Piece<'_>) -> Reductions {
    let inside = Plane::inside(&piece);
    let mut planes = [Plane::EMPTY; 4];
    let mut products = PlaneProducts::new(task, band, &piece);
    let mut tally = Tally::new(simd);
    for y in piece.rows.clone() {
        let [above, here, below] = Row::around(band, &piece, y);
        for word in vectors::<S>(piece.columns.len()) {
            let here = here.load(simd, word);
            let counts = add_neighbours::<S>(above.load(simd, word), here, below.load(simd, word));
            for (plane, bits) in planes.iter_mut().zip(counts) {
                plane.store::<S>(word, bits);
            }
            if task.stats {
                tally.add(counts, here[1], inside.load(simd, word));
            }
        }
        products.add_row(simd, &planes, &mut piece, y);
    }
    let mut reductions = products.reductions;
    if task.stats {
        reductions.totals.set = tally.set.reduce_sum();
        reductions.totals.histogram =
            tally.histogram((piece.columns.len() * piece.rows.len()) as u64);
    }
    reductions
}

/// ```text
/// each row adds up to two bits:       ones + 2 × twos
/// the three ones add up to:           bit 0, and a fourth two
/// the four twos add up to:            bits 1, 2 and 3
/// ```
#[inline(always)]
fn add_neighbours<S: Simd>(
    above: [S::u64s; 3],
    here: [S::u64s; 3],
    below: [S::u64s; 3],
) -> [S::u64s; 4] {
    let (above_ones, above_twos) = full_add::<S>(above[0], above[1], above[2]);
    let (below_ones, below_twos) = full_add::<S>(below[0], below[1], below[2]);
    let (side_ones, side_twos) = (here[0] ^ here[2], here[0] & here[2]);
    let (ones, carry) = full_add::<S>(above_ones, below_ones, side_ones);
    let (twos, fours) = full_add::<S>(above_twos, below_twos, side_twos);
    [ones, twos ^ carry, fours ^ (twos & carry), fours & twos & carry]
}

/// Population counts from which the histogram follows.
struct Tally<S: Simd> {
    /// `having[n]` counts the cells whose count has at least the bits of `n`. That takes fewer
    /// operations than a test for each exact count.
    having: [S::u64s; 9],
    set: S::u64s,
}

impl<S: Simd> Tally<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        let zero = S::u64s::splat(simd, 0);
        Self { having: [zero; 9], set: zero }
    }

    #[inline(always)]
    fn add(&mut self, counts: [S::u64s; 4], cells: S::u64s, inside: S::u64s) {
        let (one, two, four) = (counts[0] & inside, counts[1] & inside, counts[2] & inside);
        let masks = [
            one,
            two,
            one & two,
            four,
            four & one,
            four & two,
            four & two & one,
            counts[3] & inside,
        ];
        for (sum, mask) in self.having[1..].iter_mut().zip(masks) {
            *sum += mask.count_ones();
        }
        self.set += (cells & inside).count_ones();
    }

    /// From "at least these bits" to "exactly these": take away each count with more of them.
    #[inline(always)]
    fn histogram(&self, cells: u64) -> Histogram {
        let mut bins = [cells; 9];
        for count in (0..9).rev() {
            if count > 0 {
                bins[count] = self.having[count].reduce_sum();
            }
            bins[count] -= (count + 1..9)
                .filter(|more| more & count == count)
                .map(|more| bins[more])
                .sum::<u64>();
        }
        Histogram::new(0, &bins)
    }
}
