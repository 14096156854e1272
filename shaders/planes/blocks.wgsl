// Adds a quad's values to its blocks, straight from their planes.
// Twin of src/engine/cpu/plane_blocks.rs.

// Only the blocks at a quad's two ends are summed in registers. Where blocks are narrow enough for
// more to lie between, the board is small.
struct QuadBlocks {
    quad: u32,
    first_column: u32,
    last_column: u32,
    first_cells: vec4<u32>,
    last_cells: vec4<u32>,
    first_part: BlockPart,
    last_part: BlockPart,
    row: u32,
}

var<private> quad_blocks: QuadBlocks;

// The cells of a quad that lie in a column of blocks, and in the tile.
fn cells_in_block(quad: u32, column: u32) -> vec4<u32> {
    let end = (column + 1u) * tile.block_width - tile.block_phase_x;
    let start = max(end, tile.block_width) - tile.block_width;
    return columns_before(min(end, tile.width), 128u * quad) & ~columns_before(start, 128u * quad);
}

fn start_blocks(quad: u32, y: u32) {
    let first = block_column(128u * quad);
    let last = block_column(min(128u * quad + 128u, tile.width) - 1u);
    quad_blocks = QuadBlocks(quad, first, last, cells_in_block(quad, first), cells_in_block(quad, last), BlockPart(), BlockPart(), block_row(y));
}

// The maximum is found from the top bit down: keep only the cells that have the bit, if any does.
fn reduce(values: Planes, in_block: vec4<u32>, has_result: vec4<u32>) -> BlockPart {
    var part = BlockPart(0u, population(in_block & ~has_result), 0u);
    var greatest = in_block & has_result;
    for (var index = 0u; index < 4u; index++) {
        let plane = values[3u - index];
        part.sum = 2u * part.sum + population(plane & in_block & has_result);
        let ahead = plane & greatest;
        let has_bit = (ahead.x | ahead.y | ahead.z | ahead.w) != 0u;
        greatest = select(greatest, ahead, has_bit);
        part.most = 2u * part.most + u32(has_bit);
    }
    return part;
}

// Rows come in order. `is_last` says that the thread has no more.
fn add_row_to_blocks(y: u32, is_last: bool, values: Planes, has_result: vec4<u32>) {
    let first = quad_blocks.first_column;
    let last = quad_blocks.last_column;
    quad_blocks.first_part = merged(quad_blocks.first_part, reduce(values, quad_blocks.first_cells, has_result));
    if last != first {
        quad_blocks.last_part = merged(quad_blocks.last_part, reduce(values, quad_blocks.last_cells, has_result));
        for (var column = first + 1u; column < last; column++) {
            add_to_block(column, quad_blocks.row, reduce(values, cells_in_block(quad_blocks.quad, column), has_result));
        }
    }
    if is_last || y + 1u == end_of_block_row(quad_blocks.row) {
        add_to_block(first, quad_blocks.row, quad_blocks.first_part);
        add_to_block(last, quad_blocks.row, quad_blocks.last_part);
        quad_blocks.first_part = BlockPart();
        quad_blocks.last_part = BlockPart();
        quad_blocks.row++;
    }
}
