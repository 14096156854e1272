// Reduces a tile to a heatmap's blocks, so that only the small picture crosses the bus.
// A thread takes a rectangle, cuts it where blocks or words meet, and adds each part to its block.
// `reduce` comes from blocks_of_planes.wgsl or blocks_of_counts.wgsl.

struct Part {
    // The host keeps a thread's rectangle so small that this fits.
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

@group(0) @binding(BLOCKS) var<storage, read_write> blocks: array<Block>;

fn add_part(index: u32, part: Part) {
    if atomicAdd(&blocks[index].sum_low, part.sum) > ~part.sum {
        atomicAdd(&blocks[index].sum_high, 1u);
    }
    atomicAdd(&blocks[index].cells, part.cells);
    atomicMax(&blocks[index].most, part.most);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let size = vec2(tile.thread_width, tile.thread_height);
    let block_size = vec2(tile.block_width, tile.block_height);
    let phase = vec2(tile.block_phase_x, tile.block_phase_y);
    let first = size * place_of(thread_number(thread), (tile.width + size.x - 1u) / size.x);
    let last = min(first + size, vec2(tile.width, tile.height));
    var start = first;
    var held = Part();
    while all(start < last) {
        let block = (start + phase) / block_size;
        let block_end = min((block + 1u) * block_size - phase, last);
        let end = vec2(min(block_end.x, (start.x | 31u) + 1u), block_end.y);
        let part = reduce(start, end);
        held = Part(held.sum + part.sum, held.cells + part.cells, max(held.most, part.most));
        if end.x == block_end.x {
            add_part(block.y * tile.block_columns + block.x, held);
            held = Part();
        }
        start = select(vec2(end.x, start.y), vec2(first.x, end.y), end.x == last.x);
    }
}
