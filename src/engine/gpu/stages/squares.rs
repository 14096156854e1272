//! Unit squares. Three bit planes count the squares at each cell, and the fourth marks the anchors.

use super::{TileStage, planes};
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{OUTPUT_SQUARES, TEXTURE};

pub fn record<'a>(work: &TileStage<'_>) -> Recording<'a> {
    planes::record(work, [Shader::SquaresCell, Shader::SquaresPacked], OUTPUT_SQUARES, &[TEXTURE])
}
