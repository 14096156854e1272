//! The board itself, as values and sums.

use fearless_simd::prelude::*;

use super::Layer;
use super::plane_products::PlaneProducts;
use super::planes::{Plane, load, vectors};
use crate::engine::{Plan, Reductions};
use crate::grid::{Block, bits};

#[inline(always)]
pub fn run<S: Simd>(simd: S, plan: &Plan, layer: Layer<'_>) -> Reductions {
    let Layer { cells, mask, mut piece, .. } = layer;
    let has_wide_blocks = plan.wants.blocks.is_some_and(|size| size.width >= 512);
    let mut reductions = if has_wide_blocks && !plan.wants.values {
        count_blocks(plan, &Layer { piece, ..layer })
    } else {
        let (inside, mut planes) = (Plane::inside(piece.width()), [Plane::EMPTY; 4]);
        let (mut products, mut counted) = (PlaneProducts::new(plan, &piece), inside);
        for y in (0..piece.height()).filter(|_| plan.wants.values || plan.wants.blocks.is_some()) {
            if let Some(mask) = mask {
                counted.intersect(simd, &inside, mask, y);
                planes[1..].fill(Plane::EMPTY);
            }
            let row = &cells.onward(y as isize)[cells.margin()..];
            for word in vectors::<S>(piece.width()) {
                planes[0].store::<S>(word, load(simd, row, word) & counted.load(simd, word));
            }
            products.add_row(simd, &mut planes, mask.map(|_| &counted), &mut piece, y);
        }
        products.reductions
    };
    reductions.totals.set = if plan.stats { cells.count() } else { 0 };
    reductions
}

/// A wide block's sum is a population count of each of its rows.
#[inline(always)]
fn count_blocks(plan: &Plan, Layer { cells, mask, piece, .. }: &Layer<'_>) -> Reductions {
    let mut reductions = piece.no_reductions(plan);
    let (Some(size), Some(blocks)) = (plan.wants.blocks, &mut reductions.blocks) else {
        return reductions;
    };
    let (left, first) = (piece.columns.start, blocks.first_column);
    for (y, row) in piece.grid_rows().enumerate() {
        for (block, index) in blocks.row_mut(row / size.height).iter_mut().zip(first..) {
            let end = (index + 1).saturating_mul(size.width).min(piece.columns.end);
            let columns = (index * size.width).max(left) - left..end - left;
            let sum = bits::count(cells.row(y), columns.clone());
            let cells = match mask {
                Some(mask) => bits::count(mask.row(y), columns),
                None => columns.len() as u64,
            };
            block.merge(Block { sum, cells, max: u32::from(sum > 0) });
        }
    }
    reductions
}
