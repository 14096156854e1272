//! Unit squares and their corners, a vector at a time. Twin of `shaders/squares/packed.wgsl`.

use fearless_simd::prelude::*;

use super::LayerTile;
use super::common::plane_writer::RowPlaneWriter;
use super::common::planes::{PaddedRow, RowPlane, full_add, vectors};
use crate::engine::{Plan, Reductions, Totals};
use crate::grid::BitView;

/// The number of distant rows read at once. One row alone cannot use the memory's full bandwidth.
const STREAMS: usize = 4;

#[inline(always)]
pub fn run<S: Simd>(simd: S, plan: &Plan, layer: LayerTile<'_>) -> Reductions {
    let LayerTile { cells, mut tile, .. } = layer;
    if !(plan.requested.values
        || plan.requested.anchors
        || plan.requested.blocks.is_some()
        || plan.stats)
    {
        let totals = Totals { squares: count_only(simd, cells), ..Totals::default() };
        return Reductions { totals, ..Reductions::default() };
    }
    let inside = RowPlane::inside(tile.width());
    let mut planes = [RowPlane::EMPTY; 4];
    let mut anchors = RowPlane::EMPTY;
    let mut writer = RowPlaneWriter::new(plan, &tile);
    let mut sums = [S::u64s::splat(simd, 0); 6];
    for y in 0..tile.height() {
        let [above, here, below] = PaddedRow::around(cells, y);
        for word in vectors::<S>(cells.width()) {
            below.prefetch_below(simd, word);
            let [north_west, north, north_east] = above.load(simd, word);
            let [west, cell, east] = here.load(simd, word);
            let [south_west, south, south_east] = below.load(simd, word);
            let cell = cell & inside.load(simd, word);

            // value = how many of the four 2×2 squares around the cell are all set
            // anchor = whether the square to the cell's lower right is all set
            let (up, down) = (cell & north, cell & south);
            let anchor = down & east & south_east;
            let (ones, twos) =
                full_add(up & west & north_west, up & east & north_east, down & west & south_west);
            planes[0].store::<S>(word, ones ^ anchor);
            planes[1].store::<S>(word, twos ^ (ones & anchor));
            planes[2].store::<S>(word, twos & ones & anchor);
            anchors.store::<S>(word, anchor);

            sums[0] += anchor.count_ones();
            // The order is that of `Totals::of_squares`.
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
        writer.add_row(simd, &mut planes, None, &mut tile, y);
        if let Some(row) = tile.anchors.get_mut(y) {
            row.copy_from_slice(&anchors.0[..row.len()]);
        }
    }
    let mut totals = [0; 6];
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total = sum.reduce_sum();
    }
    Reductions { totals: Totals::of_squares(totals, plan.stats), ..writer.reductions }
}

/// Counts the cells where `cell & east & south & south_east` is set.
#[inline(always)]
fn count_only<S: Simd>(simd: S, cells: BitView<'_>) -> u64 {
    let inside = RowPlane::inside(cells.width());
    let mut squares = S::u64s::splat(simd, 0);
    let stride = cells.height() / STREAMS;
    for y in 0..stride {
        let rows: [_; STREAMS] = std::array::from_fn(|stream| y + stream * stride);
        squares += count_rows(simd, cells, &inside, rows);
    }
    for y in STREAMS * stride..cells.height() {
        squares += count_rows(simd, cells, &inside, [y]);
    }
    squares.reduce_sum()
}

#[inline(always)]
fn count_rows<S: Simd, const N: usize>(
    simd: S,
    cells: BitView<'_>,
    inside: &RowPlane,
    rows: [usize; N],
) -> S::u64s {
    let rows = rows.map(|y| PaddedRow::around(cells, y));
    let mut squares = S::u64s::splat(simd, 0);
    for word in vectors::<S>(cells.width()) {
        for [_, here, below] in &rows {
            below.prefetch_below(simd, word);
            let [_, cell, east] = here.load(simd, word);
            let [_, south, south_east] = below.load(simd, word);
            squares += (cell & south & east & south_east & inside.load(simd, word)).count_ones();
        }
    }
    squares
}
