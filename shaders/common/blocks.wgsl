// A heatmap's blocks, so that only the small picture crosses the bus. A thread keeps the sums of
// its own cells in registers, and adds them to a block when it leaves that block.

// Some cells of one block. The host keeps them so few that their sum fits 32 bits.
struct BlockPart {
    sum: u32,
    // The cells without a result. Most blocks have none, which saves an atomic.
    missing: u32,
    most: u32,
}

struct Block {
    sum_low: atomic<u32>,
    sum_high: atomic<u32>,
    missing: atomic<u32>,
    most: atomic<u32>,
}

@group(0) @binding(BLOCKS) var<storage, read_write> blocks: array<Block>;

fn block_column(x: u32) -> u32 {
    return (x + tile.block_phase_x) / tile.block_width;
}

fn block_row(y: u32) -> u32 {
    return (y + tile.block_phase_y) / tile.block_height;
}

// The tile's first row after a row of blocks.
fn end_of_block_row(row: u32) -> u32 {
    return (row + 1u) * tile.block_height - tile.block_phase_y;
}

fn merged(a: BlockPart, b: BlockPart) -> BlockPart {
    return BlockPart(a.sum + b.sum, a.missing + b.missing, max(a.most, b.most));
}

fn add_to_block(column: u32, row: u32, part: BlockPart) {
    let index = row * tile.block_columns + column;
    if part.sum != 0u {
        if atomicAdd(&blocks[index].sum_low, part.sum) > ~part.sum {
            atomicAdd(&blocks[index].sum_high, 1u);
        }
        // Loads of one address are quicker than atomics on it, and the maximum seldom rises.
        if part.most > atomicLoad(&blocks[index].most) {
            atomicMax(&blocks[index].most, part.most);
        }
    }
    if part.missing != 0u {
        atomicAdd(&blocks[index].missing, part.missing);
    }
}
