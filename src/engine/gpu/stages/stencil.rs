//! Counts in a 3×3 box or cross. Without a stencil, the same shaders return the board itself.

use super::{TileStage, planes};
use crate::engine::Stencil;
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    CELLS, COUNTS_CENTER, COUNTS_CORNERS, COUNTS_SIDES, Flags, HAS_MASK, MASK, flags,
};

/// Returns the flags for the cells to count. Without a stencil, that is only the cell itself.
pub fn stencil_flags(stencil: Option<Stencil>) -> Flags {
    stencil.map_or(COUNTS_CENTER, |Stencil { corners, center }| {
        COUNTS_SIDES | flags([(COUNTS_CORNERS, corners), (COUNTS_CENTER, center)])
    })
}

pub fn record<'a>(work: &TileStage<'_>, stencil: Option<Stencil>) -> Recording<'a> {
    let mask = work.mask();
    let counted = stencil_flags(stencil) | flags([(HAS_MASK, mask.is_some())]);
    let inputs = [CELLS.nth(work.board), mask.unwrap_or(MASK)];
    planes::record(work, [Shader::StencilCell, Shader::StencilPacked], counted, &inputs)
}
