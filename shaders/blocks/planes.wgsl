// Adds a quad's values to the blocks that it overlaps, directly from their bit planes.
// Twin of src/engine/cpu/blocks/planes.rs.

// Only the first and last block of a quad are summed in registers. Blocks narrow enough to lie
// between those occur only on small boards.
struct QuadBlocks {
    quad: u32,
    first_column: u32,
    last_column: u32,
    first_cells: vec4<u32>,
    last_cells: vec4<u32>,
    first_sums: BlockSums,
    last_sums: BlockSums,
    row: u32,
}

var<private> quad_blocks: QuadBlocks;

// Returns a mask of the quad's cells that are inside both the tile and the given column of blocks.
fn cells_in_block(quad: u32, column: u32) -> vec4<u32> {
    let end = (column + 1u) * tile.block_width - tile.block_offset_x;
    let start = max(end, tile.block_width) - tile.block_width;
    return columns_before(min(end, tile.width), 128u * quad) & ~columns_before(start, 128u * quad);
}

fn start_blocks(quad: u32, y: u32) {
    let first = block_column(128u * quad);
    let last = block_column(min(128u * quad + 128u, tile.width) - 1u);
    quad_blocks = QuadBlocks(quad, first, last, cells_in_block(quad, first), cells_in_block(quad, last), BlockSums(), BlockSums(), block_row(y));
}

// Returns the sum and maximum of the values in a block, and the number of cells without a result.
//
//   candidates = the block's cells that have a result
//   for each plane, from the highest:
//       sum = 2 × sum + the number of those cells with the plane's bit
//       if any candidate has the bit: drop the other candidates, and set that bit of the maximum
fn reduce(values: Planes, in_block: vec4<u32>, has_result: vec4<u32>) -> BlockSums {
    var block_sums = BlockSums(0u, popcount(in_block & ~has_result), 0u);
    var candidates = in_block & has_result;
    for (var index = 0u; index < 4u; index++) {
        let plane = values[3u - index];
        block_sums.sum = 2u * block_sums.sum + popcount(plane & in_block & has_result);
        let with_bit = plane & candidates;
        let has_bit = (with_bit.x | with_bit.y | with_bit.z | with_bit.w) != 0u;
        candidates = select(candidates, with_bit, has_bit);
        block_sums.maximum = 2u * block_sums.maximum + u32(has_bit);
    }
    return block_sums;
}

// Must be called for consecutive rows. `is_last` marks the thread's last row.
fn add_row_to_blocks(y: u32, is_last: bool, values: Planes, has_result: vec4<u32>) {
    let first = quad_blocks.first_column;
    let last = quad_blocks.last_column;
    quad_blocks.first_sums = merged(quad_blocks.first_sums, reduce(values, quad_blocks.first_cells, has_result));
    if last != first {
        quad_blocks.last_sums = merged(quad_blocks.last_sums, reduce(values, quad_blocks.last_cells, has_result));
        for (var column = first + 1u; column < last; column++) {
            add_to_block(column, quad_blocks.row, reduce(values, cells_in_block(quad_blocks.quad, column), has_result));
        }
    }
    if is_last || y + 1u == end_of_block_row(quad_blocks.row) {
        add_to_block(first, quad_blocks.row, quad_blocks.first_sums);
        add_to_block(last, quad_blocks.row, quad_blocks.last_sums);
        quad_blocks.first_sums = BlockSums();
        quad_blocks.last_sums = BlockSums();
        quad_blocks.row++;
    }
}
