//! A count within 3×3 cells, for a whole vector of cells at once. Twin of
//! `shaders/planes/stencil_packed.wgsl`.

use fearless_simd::prelude::*;

use super::Layer;
use super::plane_products::PlaneProducts;
use super::planes::{Plane, StencilSums, add_carries, full_add, load};
use crate::engine::{Histogram, Plan, Reductions, Stencil};
use crate::grid::bits;

#[inline(always)]
pub fn run<S: Simd>(simd: S, plan: &Plan, stencil: Stencil, layer: Layer<'_>) -> Reductions {
    let Layer { cells, mask, mut piece, .. } = layer;
    let (width, inside) = (piece.width(), Plane::inside(piece.width()));
    let (mut planes, mut counted) = ([Plane::EMPTY; 4], inside);
    let (mut products, mut tally) = (PlaneProducts::new(plan, &piece), Populations::default());
    let mut sums = StencilSums::EMPTY;
    sums.start(simd, stencil, cells, 0);
    for y in 0..piece.height() {
        if let Some(mask) = mask {
            counted.intersect(simd, &inside, mask, y);
        }
        // Each arm is compiled for its own stencil.
        macro_rules! count_row {
            ($corners:literal, $center:literal) => {
                sums.count_row(
                    simd,
                    Stencil { corners: $corners, center: $center },
                    cells,
                    y,
                    #[inline(always)]
                    |word, counts| {
                        for (plane, bits) in planes.iter_mut().zip(counts) {
                            plane.store::<S>(word, bits & counted.load(simd, word));
                        }
                    },
                )
            };
        }
        match (stencil.corners, stencil.center) {
            (true, false) => count_row!(true, false),
            (true, true) => count_row!(true, true),
            (false, false) => count_row!(false, false),
            (false, true) => count_row!(false, true),
        }
        if plan.stats {
            let row = &cells.onward(y as isize)[cells.margin()..];
            tally.add_row(simd, stencil, &planes, row, &counted, width);
            tally.having[0] +=
                if mask.is_some() { bits::count(&counted.0, 0..width) } else { width as u64 };
        }
        products.add_row(simd, &mut planes, mask.map(|_| &counted), &mut piece, y);
    }
    let mut reductions = products.reductions;
    (reductions.totals.set, reductions.totals.histogram) = (tally.set, tally.histogram());
    reductions
}

/// Population counts from which the histogram follows.
#[derive(Default)]
struct Populations {
    /// `having[n]` counts the cells whose count has at least the bits of `n`. That takes fewer
    /// operations than a test for each exact count.
    having: [u64; 10],
    set: u64,
}

impl Populations {
    #[inline(always)]
    fn add_row<S: Simd>(
        &mut self,
        simd: S,
        stencil: Stencil,
        planes: &[Plane; 4],
        cells: &[u64],
        counted: &Plane,
        width: usize,
    ) {
        let [one, two, four, eight] = [&planes[0].0[..], &planes[1].0, &planes[2].0, &planes[3].0];
        self.having[1] += population(simd, [one], width);
        self.having[2] += population(simd, [two], width);
        self.having[3] += population(simd, [two, one], width);
        self.having[4] += population(simd, [four], width);
        if stencil.cells() >= 5 {
            self.having[5] += population(simd, [four, one], width);
        }
        if stencil.corners {
            self.having[6] += population(simd, [four, two], width);
            self.having[7] += population(simd, [four, two, one], width);
            self.having[8] += population(simd, [eight], width);
        }
        if stencil.cells() == 9 {
            self.having[9] += population(simd, [eight, one], width);
        }
        self.set += population(simd, [&counted.0, cells], width);
    }

    /// From "at least these bits" to "exactly these": take away each count with more of them.
    fn histogram(&self) -> Histogram {
        let mut bins = self.having;
        for count in (0..10).rev() {
            bins[count] -= (count + 1..10)
                .filter(|more| more & count == count)
                .map(|more| bins[more])
                .sum::<u64>();
        }
        Histogram::new(0, &bins)
    }
}

/// How many bits are set in all of `rows` at once, up to the end of the vector that holds column
/// `width − 1`. Adders first reduce eight vectors to one carry, as in Harley and Seal's count,
/// since before AVX-512 a population count costs more than an adder.
#[inline(always)]
fn population<S: Simd, const N: usize>(simd: S, rows: [&[u64]; N], width: usize) -> u64 {
    let (lanes, zero) = (S::u64s::LEN, S::u64s::splat(simd, 0));
    let words = width.div_ceil(64 * lanes) * lanes;
    let (mut sum, mut start) = (zero, 0);
    if lanes < 8 && words >= 8 * lanes {
        let (mut ones, mut twos, mut fours) = (zero, zero, zero);
        while start + 8 * lanes <= words {
            let mut carries = [zero; 4];
            let mut group = rows;
            for row in &mut group {
                *row = &row[start..start + 8 * lanes];
            }
            for (pair, carry) in carries.iter_mut().enumerate() {
                (ones, *carry) = full_add(
                    ones,
                    all_of(simd, group, 2 * pair * lanes),
                    all_of(simd, group, (2 * pair + 1) * lanes),
                );
            }
            sum += add_carries(&mut twos, &mut fours, carries).count_ones();
            start += 8 * lanes;
        }
        sum = (sum << 3) + (fours.count_ones() << 2) + (twos.count_ones() << 1) + ones.count_ones();
    }
    while start < words {
        sum += all_of(simd, rows, start).count_ones();
        start += lanes;
    }
    sum.reduce_sum()
}

#[inline(always)]
fn all_of<S: Simd, const N: usize>(simd: S, rows: [&[u64]; N], word: usize) -> S::u64s {
    let mut all = load(simd, rows[0], word);
    for row in &rows[1..] {
        all &= load(simd, row, word);
    }
    all
}
