@group(0) @binding(CELLS) var<storage, read_write> cells: array<vec4<u32>>;

// Takes buffer coordinates.
fn store_quad(x: u32, y: u32, quad: vec4<u32>) {
    cells[y * tile.stride + x] = quad;
}
