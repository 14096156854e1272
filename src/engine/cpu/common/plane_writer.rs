//! Turns each row's bit planes into the requested values and blocks.

use fearless_simd::prelude::*;

use super::planes::RowPlane;
use super::widen::widen_uncached;
use crate::engine::cpu::blocks::planes::PlaneBlocks;
use crate::engine::cpu::{NonTemporal, out_of_line};
use crate::engine::tiles::BandTile;
use crate::engine::{Plan, Reductions};

pub struct RowPlaneWriter {
    blocks: Option<Box<PlaneBlocks>>,
    non_temporal: Option<NonTemporal>,
    pub reductions: Reductions,
}

impl RowPlaneWriter {
    pub fn new(plan: &Plan, tile: &BandTile<'_>) -> Self {
        let blocks = plan.requested.blocks.map(|size| Box::new(PlaneBlocks::new(size, tile)));
        // With a mask, a second pass marks nodata, so the row should stay in the cache.
        let non_temporal = NonTemporal::when(plan.requested.uncached && plan.mask.is_none());
        Self { blocks, non_temporal, reductions: tile.empty_reductions(plan) }
    }

    /// `planes[n]` holds bit `n` of the values of the tile's row `y`. Values outside `mask` are 0.
    #[inline(always)]
    pub fn add_row<S: Simd>(
        &mut self,
        simd: S,
        planes: &mut [RowPlane; 4],
        mask: Option<&RowPlane>,
        tile: &mut BandTile<'_>,
        y: usize,
    ) {
        if self.blocks.is_some() || !tile.values.is_empty() {
            self.write_row(simd, planes, mask, tile.values.get_mut(y));
        }
    }

    #[inline(never)]
    fn write_row<S: Simd>(
        &mut self,
        simd: S,
        planes: &mut [RowPlane; 4],
        mask: Option<&RowPlane>,
        values: Option<&mut &mut [u8]>,
    ) {
        out_of_line!(simd, {
            if let (Some(sums), Some(blocks)) = (&mut self.blocks, &mut self.reductions.blocks) {
                sums.add_row(simd, planes, mask, blocks);
            }
            let Some(values) = values else { return };
            // No count reaches 15, so 15 stands for nodata until the values are widened to bytes.
            for plane in planes.iter_mut() {
                let Some(mask) = mask else { break };
                for word in super::planes::vectors::<S>(values.len()) {
                    plane.store::<S>(word, plane.load(simd, word) | !mask.load(simd, word));
                }
            }
            let planes = [&planes[0].0[..], &planes[1].0, &planes[2].0, &planes[3].0];
            widen_uncached(simd, planes, values, self.non_temporal.as_ref());
            if mask.is_some() {
                super::widen::mark_nodata(values);
            }
        });
    }
}
