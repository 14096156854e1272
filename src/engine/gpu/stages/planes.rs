//! What the stencil and squares stages share: their results are four bit planes.

use super::{TileStage, UNPACK_CELLS, blocks, reductions};
use crate::engine::SimdLevel;
use crate::engine::cpu::{NonTemporal, widen_planes};
use crate::engine::gpu::Kernel;
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{
    BLOCKS, Buffer, Flags, GRID, OUTPUT_VALUES, Parameters, TOTALS, flags,
};
use crate::engine::gpu::tile::DeviceTile;
use crate::engine::tiles::BandTile;
use crate::workers;

/// Enough threads to keep a large GPU busy.
const TARGET_THREADS: usize = 1 << 18;
/// The approximate number of instructions per quad in the `packed` kernel.
pub const QUAD_OPERATIONS: u64 = 250;

/// Returns the rows per thread for the `packed` kernel. More rows mean fewer atomics.
pub fn thread_rows(tile: &DeviceTile) -> u32 {
    (tile.quads() * tile.height / TARGET_THREADS).clamp(4, 64) as u32
}

/// `shaders` are for the `cell` and the `packed` kernel, and `inputs` are the buffers they read.
pub fn record<'a>(
    work: &TileStage<'_>,
    shaders: [Shader; 2],
    counted: Flags,
    inputs: &[Buffer],
) -> Recording<'a> {
    let plan = work.task.plan;
    let tile = work.tile;
    let buffers = [inputs, &[GRID, TOTALS.nth(work.board), BLOCKS]].concat();
    let thread_rows = thread_rows(&tile);
    let (shader, threads, operations) = match work.task.kernel {
        Kernel::Cell => (shaders[0], tile.padded_cells(), 120),
        Kernel::Packed => {
            let threads = tile.quads() as u64 * tile.threads_down(thread_rows);
            (shaders[1], threads, QUAD_OPERATIONS * u64::from(thread_rows))
        }
    };
    let needs_grid = plan.requested.values || plan.requested.anchors;
    let variant = shader.with(counted | reductions(plan) | flags([(OUTPUT_VALUES, needs_grid)]));
    let grid_bytes = if needs_grid { tile.padded_cells() / 2 } else { 0 };

    let mut recording = Recording::default();
    recording.reserve(GRID, grid_bytes);
    let parameters = Parameters { thread_rows, ..tile.parameters() };
    let parameters = blocks::clear(&mut recording, plan, &tile, parameters);
    recording.dispatch(variant, &buffers, parameters, threads, operations);
    recording.download(BLOCKS, 0..blocks::bytes(plan, &tile));
    recording.download(GRID, 0..grid_bytes);
    recording
}

/// Widens the first `used` planes of each downloaded row to one byte a cell, and copies the
/// anchors if they are requested.
pub fn unpack(work: &TileStage<'_>, grid: &[u8], used: usize, mut output: BandTile<'_>) {
    let plan = work.task.plan;
    let row_bytes = work.tile.padded_width() / 2;
    let level = SimdLevel::best();
    let no_bits = vec![0; row_bytes / 32];
    let chunk_rows = UNPACK_CELLS.div_ceil(work.tile.width);
    let chunks = output.values.chunks_mut(chunk_rows).zip(grid.chunks(chunk_rows * row_bytes));
    workers::map(chunks, |(targets, chunk)| {
        let streaming = NonTemporal::when(plan.requested.uncached);
        for (values, mut planes) in targets.iter_mut().zip(rows(&work.tile, chunk)) {
            planes[used..].fill(&no_bits);
            widen_planes(level, planes, values, plan.mask.is_some(), streaming.as_ref());
        }
    });
    for (anchors, [.., plane]) in output.anchors.iter_mut().zip(rows(&work.tile, grid)) {
        anchors.copy_from_slice(&plane[..anchors.len()]);
    }
}

/// Returns the four planes of each downloaded row.
fn rows<'a>(tile: &DeviceTile, grid: &'a [u8]) -> impl Iterator<Item = [&'a [u64]; 4]> + use<'a> {
    let length = tile.padded_width() / 8;
    grid.chunks(4 * length).map(move |row| {
        std::array::from_fn(|plane| bytemuck::cast_slice(&row[plane * length..][..length]))
    })
}
