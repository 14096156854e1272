// Block sums and maxima, so that only the reduced picture is downloaded. A thread accumulates its
// cells in registers, and adds them to a block when it leaves that block.
// Twin of src/engine/cpu/blocks/mod.rs.

// Sums over some cells of one block: few enough that `sum` fits 32 bits.
struct BlockSums {
    sum: u32,
    // The number of cells without a result. It is usually 0, which saves an atomic.
    missing: u32,
    maximum: u32,
}

struct Block {
    sum_low: atomic<u32>,
    sum_high: atomic<u32>,
    missing: atomic<u32>,
    maximum: atomic<u32>,
}

@group(0) @binding(BLOCKS) var<storage, read_write> blocks: array<Block>;

fn block_column(x: u32) -> u32 {
    return (x + tile.block_offset_x) / tile.block_width;
}

fn block_row(y: u32) -> u32 {
    return (y + tile.block_offset_y) / tile.block_height;
}

// Returns the first tile row below the given row of blocks.
fn end_of_block_row(row: u32) -> u32 {
    return (row + 1u) * tile.block_height - tile.block_offset_y;
}

fn merged(a: BlockSums, b: BlockSums) -> BlockSums {
    return BlockSums(a.sum + b.sum, a.missing + b.missing, max(a.maximum, b.maximum));
}

fn add_to_block(column: u32, row: u32, block_sums: BlockSums) {
    let index = row * tile.block_columns + column;
    if block_sums.sum != 0u {
        // old > ~x means that old + x overflowed, so carry into the high word.
        if atomicAdd(&blocks[index].sum_low, block_sums.sum) > ~block_sums.sum {
            atomicAdd(&blocks[index].sum_high, 1u);
        }
        // A load is faster than a contended atomic, and the maximum seldom rises.
        if block_sums.maximum > atomicLoad(&blocks[index].maximum) {
            atomicMax(&blocks[index].maximum, block_sums.maximum);
        }
    }
    if block_sums.missing != 0u {
        atomicAdd(&blocks[index].missing, block_sums.missing);
    }
}
