// Reduces a tile to a heatmap's blocks, so that only the small picture crosses the bus.
// A thread takes 32×32 cells, cuts them where blocks meet, and adds each part to its block.
// `reduce` comes from blocks_of_planes.wgsl or blocks_of_counts.wgsl.

struct Part {
    // At most 1,024 counts of about 4 million, which just fits.
    sum: u32,
    cells: u32,
    most: u32,
}

struct Block {
    sum_low: atomic<u32>,
    sum_high: atomic<u32>,
    cells: atomic<u32>,
    most: atomic<u32>,
}

@group(0) @binding(4) var<storage, read_write> blocks: array<Block>;

fn add_part(index: u32, part: Part) {
    if atomicAdd(&blocks[index].sum_low, part.sum) > ~part.sum {
        atomicAdd(&blocks[index].sum_high, 1u);
    }
    atomicAdd(&blocks[index].cells, part.cells);
    atomicMax(&blocks[index].most, part.most);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let first = 32u * place_of(thread_number(thread), 4u * tile.quads);
    let last = min(first + 32u, vec2(tile.width, tile.height));
    var start = first;
    while all(start < last) {
        let block = (start + tile.block_phase) / tile.block_size;
        let end = min((block + 1u) * tile.block_size - tile.block_phase, last);
        add_part(block.y * tile.block_columns + block.x, reduce(start, end));
        start = select(vec2(end.x, start.y), vec2(first.x, end.y), end.x == last.x);
    }
}
