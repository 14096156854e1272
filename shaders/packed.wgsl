// What the `packed` kernels for 3×3 cells share. A thread takes one quad in each of RUN rows, and
// neighbouring threads take neighbouring quads, so every load and store is coalesced.

// For each row, four planes one after the other: plane n holds bit n of each cell's value.
@group(0) @binding(GRID) var<storage, read_write> planes: array<vec4<u32>>;

// For each cell of a quad: its left neighbour, itself and its right neighbour.
struct Row {
    west: vec4<u32>,
    cell: vec4<u32>,
    east: vec4<u32>,
}

// From a quad, and the words to its left and its right.
fn row_of(left: u32, here: vec4<u32>, right: u32) -> Row {
    let before = vec4(left, here.xyz);
    let after = vec4(here.yzw, right);
    return Row((here << vec4(1u)) | (before >> vec4(31u)), here, (here >> vec4(1u)) | (after << vec4(31u)));
}

// Row 0 is the one above the tile.
fn load_row(quad: u32, row: u32) -> Row {
    let x = tile.margin + quad;
    let y = tile.top + row - 1u;
    return row_of(quad_at(x - 1u, y).w, quad_at(x, y), quad_at(x + 1u, y).x);
}

fn store_planes(quad: u32, y: u32, value: array<vec4<u32>, 4>) {
    let start = 4u * y * tile.quads + quad;
    planes[start] = value[0];
    planes[start + tile.quads] = value[1];
    planes[start + 2u * tile.quads] = value[2];
    planes[start + 3u * tile.quads] = value[3];
}

// The cells of a quad that belong to the tile, and not to its halo.
fn inside(quad: u32) -> vec4<u32> {
    let starts = vec4(128u * quad) + vec4(0u, 32u, 64u, 96u);
    let cells = max(vec4(tile.width), starts) - starts;
    return vec4(low_bits(cells.x), low_bits(cells.y), low_bits(cells.z), low_bits(cells.w));
}

// Three bits in each position, added up.
struct Sum {
    ones: vec4<u32>,
    twos: vec4<u32>,
}

fn full_add(a: vec4<u32>, b: vec4<u32>, c: vec4<u32>) -> Sum {
    return Sum(a ^ b ^ c, (a & b) | ((a ^ b) & c));
}

fn population(bits: vec4<u32>) -> u32 {
    let counts = countOneBits(bits);
    return counts.x + counts.y + counts.z + counts.w;
}
