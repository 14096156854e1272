//! Block sums and maxima, which each kernel accumulates while it computes the values.

use std::sync::Mutex;

use crate::engine::gpu::recording::Recording;
use crate::engine::gpu::shared::{BLOCKS, Parameters};
use crate::engine::gpu::tile::DeviceTile;
use crate::engine::{Plan, Reductions};
use crate::grid::{Block, BlockRows, BlockSize};
use crate::workers::lock;

/// The blocks that a tile overlaps along one axis.
struct BlockAxis {
    count: u32,
    size: u32,
    offset: u32,
    length: u32,
}

impl BlockAxis {
    fn new(start: u64, length: usize, block: u64) -> Self {
        // All sizes larger than a tile behave alike, so clamp the size to fit 32 bits.
        let size = block.min(1 << 30);
        let offset = size - (block - start % block).min(size);
        Self {
            count: (offset + length as u64).div_ceil(size) as u32,
            size: size as u32,
            offset: offset as u32,
            length: length as u32,
        }
    }

    fn both(tile: &DeviceTile, size: BlockSize) -> [Self; 2] {
        [
            Self::new(tile.corner[0], tile.width, size.width as u64),
            Self::new(tile.corner[1], tile.height, size.height),
        ]
    }

    /// Returns the length of the tile's overlap with each block.
    fn lengths(&self) -> impl Iterator<Item = u64> {
        let start = |block: u32| (block * self.size).saturating_sub(self.offset).min(self.length);
        (0..self.count).map(move |block| (start(block + 1) - start(block)).into())
    }
}

/// Returns 0 if blocks are not requested.
pub fn bytes(plan: &Plan, tile: &DeviceTile) -> u64 {
    let axes = plan.requested.blocks.map(|size| BlockAxis::both(tile, size));
    axes.map_or(0, |[across, down]| 16 * u64::from(across.count) * u64::from(down.count))
}

/// If blocks are requested, clears them and adds their layout to the kernel's parameters.
pub fn clear(
    recording: &mut Recording<'_>,
    plan: &Plan,
    tile: &DeviceTile,
    parameters: Parameters,
) -> Parameters {
    let Some(size) = plan.requested.blocks else { return parameters };
    let [across, down] = BlockAxis::both(tile, size);
    recording.clear(BLOCKS, bytes(plan, tile));
    Parameters {
        block_columns: across.count,
        block_width: across.size,
        block_height: down.size,
        block_offset_x: across.offset,
        block_offset_y: down.offset,
        ..parameters
    }
}

pub fn unpack(plan: &Plan, tile: &DeviceTile, bytes: &[u8], sum: &Mutex<Reductions>) {
    let Some(size) = plan.requested.blocks else { return };
    let [x, y] = tile.corner;
    let columns = x as usize..x as usize + tile.width;
    let mut rows = BlockRows::covering_tile(size, columns, y..y + tile.height as u64);
    let [across, down] = BlockAxis::both(tile, size);
    let areas = down.lengths().flat_map(|height| across.lengths().map(move |width| width * height));
    let sums = bytemuck::cast_slice::<u8, [u32; 4]>(bytes);
    for ((block, &[low, high, missing, max]), area) in rows.blocks.iter_mut().zip(sums).zip(areas) {
        let sum = u64::from(high) << 32 | u64::from(low);
        *block = Block { sum, cells: area - u64::from(missing), max: max.into() };
    }
    lock(sum).merge(&Reductions { blocks: Some(rows), ..Reductions::default() });
}
