//! Reduces a part to blocks, so that only the small picture crosses the bus.

use std::sync::Mutex;

use super::TileStage;
use crate::engine::Reductions;
use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shaders::Shader;
use crate::engine::gpu::shared::{BLOCKS, COUNTS, GRID, Parameters};
use crate::engine::pieces::Piece;
use crate::grid::Block;
use crate::workers::lock;

/// How a tile lies among the blocks along one axis.
struct BlockSpan {
    count: u32,
    size: u32,
    phase: u32,
}

impl BlockSpan {
    fn new(start: u64, length: usize, block: u64) -> Self {
        // A block longer than any tile acts alike at any length, so the shader gets 32 bits.
        let size = block.min(1 << 30);
        let phase = size - (block - start % block).min(size);
        Self {
            count: (phase + length as u64).div_ceil(size) as u32,
            size: size as u32,
            phase: phase as u32,
        }
    }
}

/// Reduces with this shader, if there is one and blocks are wanted. Either way it adds a download.
pub fn record(
    recording: &mut Recording<'_>,
    part: &TileStage<'_>,
    shader: Option<Shader>,
    parameters: Parameters,
) {
    let (Some(size), Some(shader)) = (part.task.plan.wants.blocks, shader) else {
        return recording.download(BLOCKS, 0..0);
    };
    let tile = part.tile;
    let across = BlockSpan::new(tile.corner[0], tile.width, size.width as u64);
    let down = BlockSpan::new(tile.corner[1], tile.height, size.height);
    // The more cells of one block a thread takes, the fewer atomics. Their sum must fit 32 bits.
    let (source, [thread_width, thread_height], operations) = match shader {
        Shader::BlocksOfCounts => (COUNTS, [32, 32], 8),
        _ if down.size == 1 && across.size > 32 => (GRID, [1024, 1], 3),
        _ => (GRID, [32, down.size.clamp(32, 128)], 2),
    };
    let parameters = Parameters {
        block_columns: across.count,
        block_width: across.size,
        block_height: down.size,
        block_phase_x: across.phase,
        block_phase_y: down.phase,
        thread_width,
        thread_height,
        ..parameters
    };
    let bytes = 16 * u64::from(across.count) * u64::from(down.count);
    let threads = (tile.width as u64).div_ceil(thread_width.into()) * tile.runs(thread_height);
    recording.clear(BLOCKS, bytes);
    recording.dispatch(
        shader,
        &[source, BLOCKS],
        parameters,
        threads,
        u64::from(operations * thread_width * thread_height),
    );
    recording.download(BLOCKS, 0..bytes);
}

pub fn unpack(part: &TileStage<'_>, bytes: &[u8], piece: &Piece<'_>, sum: &Mutex<Reductions>) {
    if bytes.is_empty() {
        return;
    }
    let mut reductions = piece.no_reductions(part.task.plan);
    let blocks = reductions.blocks.iter_mut().flat_map(|rows| &mut rows.blocks);
    for (block, &[low, high, cells, max]) in blocks.zip(bytemuck::cast_slice::<u8, [u32; 4]>(bytes))
    {
        *block = Block { sum: u64::from(high) << 32 | u64::from(low), cells: cells.into(), max };
    }
    lock(sum).merge(&reductions);
}
