// One thread a row, of the halo too: how many of its cells are set before each word.

@group(0) @binding(CELLS) var<storage, read> cells: array<vec4<u32>>;
@group(0) @binding(RANKS) var<storage, read_write> ranks: array<vec4<u32>>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let row = thread_number(thread);
    if row >= tile.height + 2u * tile.top {
        return;
    }
    var before = 0u;
    for (var quad = row * tile.stride; quad < (row + 1u) * tile.stride; quad++) {
        let counts = countOneBits(cells[quad]);
        let rank = before + vec4(0u, counts.x, counts.x + counts.y, counts.x + counts.y + counts.z);
        ranks[quad] = rank;
        before = rank.w + counts.w;
    }
}
