@group(0) @binding(FOREGROUND) var<storage, read> foreground: array<u32>;
@group(0) @binding(PARENTS) var<storage, read> parents: array<u32>;
@group(0) @binding(SIZES) var<storage, read_write> sizes: array<atomic<u32>>;
// For each cell of the top row, bottom row, left column and right column: its root, and the size
// of that. The size is 0 for a cell that is not in the foreground.
@group(0) @binding(GRID) var<storage, read_write> border: array<vec2<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, local);
    if number >= 2u * (tile.width + tile.height) {
        return;
    }
    var cell = position_of(number, tile.width) * vec2(1u, tile.height - 1u);
    if number >= 2u * tile.width {
        let along = position_of(number - 2u * tile.width, tile.height);
        cell = vec2(along.y * (tile.width - 1u), along.x);
    }
    let index = cell.y * words_across() + (cell.x >> 5u);
    let bits = foreground[index];
    var entry = vec2(0u);
    if ((bits >> (cell.x & 31u)) & 1u) != 0u {
        let root = parents[slot(node_at(index, bits, cell.x & 31u))];
        entry = vec2(root, atomicOr(&sizes[slot(root)], IS_OPEN) & ~IS_OPEN);
    }
    border[number] = entry;
}
