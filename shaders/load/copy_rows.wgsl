// Copies a board between a caller's buffer and a tile, in either direction, one thread per quad.
// The bits past its width become 0.

@group(0) @binding(CELLS) var<storage, read> original: array<vec4<u32>>;
@group(0) @binding(GRID) var<storage, read_write> copy: array<vec4<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let position = position_of(thread_number(group, local), tile.quads);
    if position.y < tile.height {
        let quad = original[quad_index(position.x, position.y)] & columns_before(tile.width, 128u * position.x);
        copy[tile.grid_start + position.y * tile.grid_stride + position.x] = quad;
    }
}
