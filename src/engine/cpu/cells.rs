//! The stage whose values are the board's own cells.

use fearless_simd::prelude::*;

use super::LayerTile;
use super::common::plane_writer::RowPlaneWriter;
use super::common::planes::{RowPlane, load, vectors};
use crate::engine::{Plan, Reductions};
use crate::grid::{Block, bits};

#[inline(always)]
pub fn run<S: Simd>(simd: S, plan: &Plan, layer: LayerTile<'_>) -> Reductions {
    let LayerTile { cells, mask, mut tile, .. } = layer;
    let has_wide_blocks = plan.requested.blocks.is_some_and(|size| size.width >= 512);
    let mut reductions = if has_wide_blocks && !plan.requested.values {
        count_blocks(plan, &LayerTile { tile, ..layer })
    } else {
        let inside = RowPlane::inside(tile.width());
        let mut counted = inside;
        let mut planes = [RowPlane::EMPTY; 4];
        let mut writer = RowPlaneWriter::new(plan, &tile);
        for y in
            (0..tile.height()).filter(|_| plan.requested.values || plan.requested.blocks.is_some())
        {
            if let Some(mask) = mask {
                counted.intersect(simd, &inside, mask, y);
                planes[1..].fill(RowPlane::EMPTY);
            }
            let row = &cells.onward(y as isize)[cells.margin()..];
            for word in vectors::<S>(tile.width()) {
                planes[0].store::<S>(word, load(simd, row, word) & counted.load(simd, word));
            }
            writer.add_row(simd, &mut planes, mask.map(|_| &counted), &mut tile, y);
        }
        writer.reductions
    };
    reductions.totals.set = if plan.stats { cells.count() } else { 0 };
    reductions
}

/// Sums blocks by a population count of each of their rows, which is faster for wide blocks.
#[inline(always)]
fn count_blocks(plan: &Plan, LayerTile { cells, mask, tile, .. }: &LayerTile<'_>) -> Reductions {
    let mut reductions = tile.empty_reductions(plan);
    let (Some(size), Some(blocks)) = (plan.requested.blocks, &mut reductions.blocks) else {
        return reductions;
    };
    let left = tile.columns.start;
    let first = blocks.first_column;
    for (y, row) in tile.grid_rows().enumerate() {
        for (block, index) in blocks.row_mut(row / size.height).iter_mut().zip(first..) {
            let end = (index + 1).saturating_mul(size.width).min(tile.columns.end);
            let columns = (index * size.width).max(left) - left..end - left;
            let sum = bits::count(cells.row(y), columns.clone());
            let cells = match mask {
                Some(mask) => bits::count(mask.row(y), columns),
                None => columns.len() as u64,
            };
            block.merge(Block { sum, cells, max: u64::from(sum > 0) });
        }
    }
    reductions
}
