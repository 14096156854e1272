// Reads a tile's cells from a buffer.

@group(0) @binding(CELLS) var<storage, read> cells: array<vec4<u32>>;

// Takes buffer coordinates.
fn quad_at(quad: u32, row: u32) -> vec4<u32> {
    return cells[row * tile.stride + quad];
}
