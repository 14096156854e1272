//! Unit squares and their corners, a vector at a time. Twin of `shaders/planes/squares_packed.wgsl`.

use fearless_simd::prelude::*;

use super::Layer;
use super::plane_products::PlaneProducts;
use super::planes::{Plane, Row, full_add, vectors};
use crate::engine::{Plan, Reductions, Totals};
use crate::grid::BitView;

const STREAMS: usize = 4;

#[inline(always)]
pub fn run<S: Simd>(simd: S, plan: &Plan, layer: Layer<'_>) -> Reductions {
    let Layer { cells, mut piece, .. } = layer;
    if !(plan.wants.values || plan.wants.anchors || plan.wants.blocks.is_some() || plan.stats) {
        let totals = Totals { squares: count_only(simd, cells), ..Totals::default() };
        return Reductions { totals, blocks: None };
    }
    let inside = Plane::inside(piece.width());
    let (mut planes, mut anchors) = ([Plane::EMPTY; 4], Plane::EMPTY);
    let mut products = PlaneProducts::new(plan, &piece);
    let mut sums = [S::u64s::splat(simd, 0); 6];
    for y in 0..piece.height() {
        let [above, here, below] = Row::around(cells, y);
        for word in vectors::<S>(cells.width()) {
            below.prefetch_below(simd, word);
            let [north_west, north, north_east] = above.load(simd, word);
            let [west, cell, east] = here.load(simd, word);
            let [south_west, south, south_east] = below.load(simd, word);
            let cell = cell & inside.load(simd, word);

            // A cell is a corner of each of the four squares around it that is whole.
            let (up, down) = (cell & north, cell & south);
            let anchor = down & east & south_east;
            let (ones, twos) =
                full_add(up & west & north_west, up & east & north_east, down & west & south_west);
            planes[0].store::<S>(word, ones ^ anchor);
            planes[1].store::<S>(word, twos ^ (ones & anchor));
            planes[2].store::<S>(word, twos & ones & anchor);
            anchors.store::<S>(word, anchor);

            sums[0] += anchor.count_ones();
            if plan.stats {
                let open_below = cell & !south;
                sums[1] += cell.count_ones();
                sums[2] += (ones | twos | anchor).count_ones();
                sums[3] += (cell & east).count_ones() + down.count_ones();
                sums[4] += (cell & west).count_ones() + up.count_ones();
                sums[5] += (open_below & south_west & !west).count_ones()
                    + (open_below & south_east & !east).count_ones();
            }
        }
        products.add_row(simd, &mut planes, None, &mut piece, y);
        if let Some(row) = piece.anchors.get_mut(y) {
            row.copy_from_slice(&anchors.0[..row.len()]);
        }
    }
    let mut totals = [0; 6];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    Reductions { totals: Totals::of_squares(totals, plan.stats), ..products.reductions }
}

/// ```text
/// pairs   = row AND the row below
/// squares = pairs AND pairs moved one column left
/// ```
#[inline(always)]
fn count_only<S: Simd>(simd: S, cells: BitView<'_>) -> u64 {
    let inside = Plane::inside(cells.width());
    let mut squares = S::u64s::splat(simd, 0);
    // Several runs of rows at once: one alone keeps too few loads in flight to use the memory's bandwidth.
    let run = cells.height() / STREAMS;
    for y in 0..run {
        let rows: [_; STREAMS] = std::array::from_fn(|stream| y + stream * run);
        squares += count_rows(simd, cells, &inside, rows);
    }
    for y in STREAMS * run..cells.height() {
        squares += count_rows(simd, cells, &inside, [y]);
    }
    squares.reduce_sum()
}

#[inline(always)]
fn count_rows<S: Simd, const N: usize>(
    simd: S,
    cells: BitView<'_>,
    inside: &Plane,
    rows: [usize; N],
) -> S::u64s {
    let rows = rows.map(|y| Row::around(cells, y));
    let mut squares = S::u64s::splat(simd, 0);
    for word in vectors::<S>(cells.width()) {
        for [_, here, below] in &rows {
            below.prefetch_below(simd, word);
            let ([_, cell, east], [_, south, south_east]) =
                (here.load(simd, word), below.load(simd, word));
            squares += (cell & south & east & south_east & inside.load(simd, word)).count_ones();
        }
    }
    squares
}
