//! A figure's blocks, which each kernel adds to as it goes.

use std::sync::Mutex;

use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shared::{BLOCKS, Parameters};
use crate::engine::gpu::tile::Tile;
use crate::engine::{Plan, Reductions};
use crate::grid::{Block, BlockRows, BlockSize};
use crate::workers::lock;

/// How a tile lies among the blocks along one axis.
struct BlockSpan {
    count: u32,
    size: u32,
    phase: u32,
    length: u32,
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
            length: length as u32,
        }
    }

    fn both(tile: &Tile, size: BlockSize) -> [Self; 2] {
        [
            Self::new(tile.corner[0], tile.width, size.width as u64),
            Self::new(tile.corner[1], tile.height, size.height),
        ]
    }

    /// The tile's cells in each block.
    fn lengths(&self) -> impl Iterator<Item = u64> {
        let start = |block: u32| (block * self.size).saturating_sub(self.phase).min(self.length);
        (0..self.count).map(move |block| (start(block + 1) - start(block)).into())
    }
}

fn bytes(plan: &Plan, tile: &Tile) -> u64 {
    let spans = plan.wants.blocks.map(|size| BlockSpan::both(tile, size));
    spans.map_or(0, |[across, down]| 16 * u64::from(across.count) * u64::from(down.count))
}

/// Goes before the kernel, if blocks are wanted, and adds their layout to its parameters.
pub fn clear(
    recording: &mut Recording<'_>,
    plan: &Plan,
    tile: &Tile,
    parameters: Parameters,
) -> Parameters {
    let Some(size) = plan.wants.blocks else { return parameters };
    let [across, down] = BlockSpan::both(tile, size);
    recording.clear(BLOCKS, bytes(plan, tile));
    Parameters {
        block_columns: across.count,
        block_width: across.size,
        block_height: down.size,
        block_phase_x: across.phase,
        block_phase_y: down.phase,
        ..parameters
    }
}

/// The section is empty unless blocks are wanted.
pub fn download(recording: &mut Recording<'_>, plan: &Plan, tile: &Tile) {
    recording.download(BLOCKS, 0..bytes(plan, tile));
}

pub fn unpack(plan: &Plan, tile: &Tile, bytes: &[u8], sum: &Mutex<Reductions>) {
    let Some(size) = plan.wants.blocks else { return };
    let [x, y] = tile.corner;
    let mut part = BlockRows::covering_part(
        size,
        x as usize..x as usize + tile.width,
        y..y + tile.height as u64,
    );
    let [across, down] = BlockSpan::both(tile, size);
    let areas = down.lengths().flat_map(|height| across.lengths().map(move |width| width * height));
    let sums = bytemuck::cast_slice::<u8, [u32; 4]>(bytes);
    for ((block, &[low, high, missing, max]), area) in part.blocks.iter_mut().zip(sums).zip(areas) {
        let sum = u64::from(high) << 32 | u64::from(low);
        *block = Block { sum, cells: area - u64::from(missing), max };
    }
    lock(sum).merge(&Reductions { blocks: Some(part), ..Reductions::default() });
}
