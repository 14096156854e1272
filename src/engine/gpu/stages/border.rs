//! Applies the edge rule to the cells of a tile's halo that lie outside the board.

use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    Buffer, CELLS, EDGE_MIRROR, EDGE_NEAREST, EDGE_REFLECT, EDGE_WRAP, Parameters,
};
use crate::engine::gpu::tile::{DeviceTile, QUAD, Rectangle};
use crate::grid::Edge;

/// Fills the halo of a tile that is a whole board.
pub fn fill_halo(recording: &mut Recording<'_>, buffer: Buffer, tile: &DeviceTile, edge: Edge) {
    fill(recording, buffer, tile, edge, &Rectangle::of_size(tile.width, tile.height));
}

/// `board` is in grid coordinates. Its rows must be the tile's, with or without the halo.
pub fn fill(
    recording: &mut Recording<'_>,
    buffer: Buffer,
    tile: &DeviceTile,
    edge: Edge,
    board: &Rectangle,
) {
    let edge_x = match edge {
        Edge::Zero => 0,
        Edge::Nearest => EDGE_NEAREST,
        Edge::Reflect => EDGE_REFLECT,
        Edge::Mirror => EDGE_MIRROR,
        Edge::Wrap | Edge::WrapX => EDGE_WRAP,
    };
    let within = tile.parameters_within(board);
    let parameters = Parameters {
        edge_x,
        edge_y: if edge.ends_rows() { 0 } else { edge_x },
        radius_x: tile.halo.columns as u32,
        valid_right: within.valid_right.min(QUAD as u32 * within.stride),
        ..within
    };
    let whole_words = (parameters.valid_right / 32).saturating_sub(within.valid_left.div_ceil(32));
    let untouched = u64::from(whole_words) * u64::from(within.valid_bottom - within.valid_top);
    recording.reserve(buffer, tile.bytes());
    let threads = tile.bytes() / 4 - untouched;
    recording.dispatch(Shader::Border.with(0), &[buffer.bound_as(CELLS)], parameters, threads, 100);
}
