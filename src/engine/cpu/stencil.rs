//! A count within 3×3 cells, for a whole vector of cells at once. Twin of
//! `shaders/stencil/packed.wgsl`.

use fearless_simd::prelude::*;

use super::LayerTile;
use super::common::plane_writer::RowPlaneWriter;
use super::common::planes::{RowPlane, StencilSums, add_carries, full_add, load};
use crate::engine::{Histogram, Plan, Reductions, Stencil};
use crate::grid::bits;

#[inline(always)]
pub fn run<S: Simd>(simd: S, plan: &Plan, stencil: Stencil, layer: LayerTile<'_>) -> Reductions {
    let LayerTile { cells, mask, mut tile, .. } = layer;
    let width = tile.width();
    let inside = RowPlane::inside(width);
    let mut counted = inside;
    let mut planes = [RowPlane::EMPTY; 4];
    let mut writer = RowPlaneWriter::new(plan, &tile);
    let mut tally = Populations::default();
    let mut sums = StencilSums::EMPTY;
    sums.start(simd, stencil, cells, 0);
    for y in 0..tile.height() {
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
            tally.with_bits[0] +=
                if mask.is_some() { bits::count(&counted.0, 0..width) } else { width as u64 };
        }
        writer.add_row(simd, &mut planes, mask.map(|_| &counted), &mut tile, y);
    }
    let mut reductions = writer.reductions;
    reductions.totals.set = tally.set;
    reductions.totals.histogram = tally.histogram();
    reductions
}

/// Population counts of the bit planes, from which the histogram is derived.
#[derive(Default)]
struct Populations {
    /// `with_bits[n]` is the number of cells with `count & n == n`, which is cheaper to test than
    /// `count == n`.
    with_bits: [u64; 10],
    set: u64,
}

impl Populations {
    #[inline(always)]
    fn add_row<S: Simd>(
        &mut self,
        simd: S,
        stencil: Stencil,
        planes: &[RowPlane; 4],
        cells: &[u64],
        counted: &RowPlane,
        width: usize,
    ) {
        let [one, two, four, eight] = [&planes[0].0[..], &planes[1].0, &planes[2].0, &planes[3].0];
        self.with_bits[1] += population(simd, [one], width);
        self.with_bits[2] += population(simd, [two], width);
        self.with_bits[3] += population(simd, [two, one], width);
        self.with_bits[4] += population(simd, [four], width);
        if stencil.cells() >= 5 {
            self.with_bits[5] += population(simd, [four, one], width);
        }
        if stencil.corners {
            self.with_bits[6] += population(simd, [four, two], width);
            self.with_bits[7] += population(simd, [four, two, one], width);
            self.with_bits[8] += population(simd, [eight], width);
        }
        if stencil.cells() == 9 {
            self.with_bits[9] += population(simd, [eight, one], width);
        }
        self.set += population(simd, [&counted.0, cells], width);
    }

    /// `bins[n] = with_bits[n] − the sum of bins[m], for each m > n with m & n == n`
    fn histogram(&self) -> Histogram {
        let mut bins = self.with_bits;
        for count in (0..10).rev() {
            bins[count] -= (count + 1..10)
                .filter(|more| more & count == count)
                .map(|more| bins[more])
                .sum::<u64>();
        }
        Histogram::new(0, &bins)
    }
}

/// Returns `popcount(rows[0] & rows[1] & …)`, over `width` columns rounded up to whole vectors.
///
/// Without AVX-512 a population count costs more than an adder, so a Harley–Seal counter first
/// reduces each eight vectors to one. See [`add_carries`].
#[inline(always)]
fn population<S: Simd, const N: usize>(simd: S, rows: [&[u64]; N], width: usize) -> u64 {
    let lanes = S::u64s::LEN;
    let zero = S::u64s::splat(simd, 0);
    let words = width.div_ceil(64 * lanes) * lanes;
    let mut sum = zero;
    let mut start = 0;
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
                    and_rows(simd, group, 2 * pair * lanes),
                    and_rows(simd, group, (2 * pair + 1) * lanes),
                );
            }
            sum += add_carries(&mut twos, &mut fours, carries).count_ones();
            start += 8 * lanes;
        }
        sum = (sum << 3) + (fours.count_ones() << 2) + (twos.count_ones() << 1) + ones.count_ones();
    }
    while start < words {
        sum += and_rows(simd, rows, start).count_ones();
        start += lanes;
    }
    sum.reduce_sum()
}

#[inline(always)]
fn and_rows<S: Simd, const N: usize>(simd: S, rows: [&[u64]; N], word: usize) -> S::u64s {
    let mut all = load(simd, rows[0], word);
    for row in &rows[1..] {
        all &= load(simd, row, word);
    }
    all
}
