//! Turns each row's bit planes into the values and blocks that are wanted.

use fearless_simd::prelude::*;

use super::plane_blocks::PlaneBlocks;
use super::planes::Plane;
use super::widen::widen_past;
use super::{NonTemporal, out_of_line};
use crate::engine::pieces::Piece;
use crate::engine::{Plan, Reductions};

pub struct PlaneProducts {
    blocks: Option<Box<PlaneBlocks>>,
    streaming: Option<NonTemporal>,
    pub reductions: Reductions,
}

impl PlaneProducts {
    pub fn new(plan: &Plan, piece: &Piece<'_>) -> Self {
        let blocks = plan.wants.blocks.map(|size| Box::new(PlaneBlocks::new(size, piece)));
        // With a mask, each row is gone over a second time.
        let streaming = NonTemporal::when(plan.wants.uncached && plan.mask.is_none());
        Self { blocks, streaming, reductions: piece.no_reductions(plan) }
    }

    /// `planes` hold the values of the piece's row `y`, least bit first, and 0 outside `mask`.
    #[inline(always)]
    pub fn add_row<S: Simd>(
        &mut self,
        simd: S,
        planes: &mut [Plane; 4],
        mask: Option<&Plane>,
        piece: &mut Piece<'_>,
        y: usize,
    ) {
        if self.blocks.is_some() || !piece.values.is_empty() {
            self.add_wanted_row(simd, planes, mask, piece.values.get_mut(y));
        }
    }

    #[inline(never)]
    fn add_wanted_row<S: Simd>(
        &mut self,
        simd: S,
        planes: &mut [Plane; 4],
        mask: Option<&Plane>,
        values: Option<&mut &mut [u8]>,
    ) {
        out_of_line!(simd, {
            if let (Some(sums), Some(blocks)) = (&mut self.blocks, &mut self.reductions.blocks) {
                sums.add_row(simd, planes, mask, blocks);
            }
            let Some(values) = values else { return };
            // No count is 15, so that stands for nodata until the values are bytes.
            for plane in planes.iter_mut() {
                let Some(mask) = mask else { break };
                for word in super::planes::vectors::<S>(values.len()) {
                    plane.store::<S>(word, plane.load(simd, word) | !mask.load(simd, word));
                }
            }
            let planes = [&planes[0].0[..], &planes[1].0, &planes[2].0, &planes[3].0];
            widen_past(simd, planes, values, self.streaming.as_ref());
            if mask.is_some() {
                super::widen::mark_nodata(values);
            }
        });
    }
}
