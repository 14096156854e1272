// Stores values as four bit planes, which are half the size of a byte per cell.

// For each row, four planes one after the other.
@group(0) @binding(GRID) var<storage, read_write> grid: array<vec4<u32>>;

fn store_values(local: u32, quad: u32, y: u32, values: Planes) {
    if y < tile.height {
        let start = 4u * y * tile.quads + quad;
        grid[start] = values[0];
        grid[start + tile.quads] = values[1];
        grid[start + 2u * tile.quads] = values[2];
        grid[start + 3u * tile.quads] = values[3];
    }
}
