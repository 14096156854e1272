// Packs a caller's texture, which has one texel per cell, into a tile. Adjacent threads read
// adjacent texels, and the workgroup gathers their bits into words.
// `is_set` comes from integer_texels.wgsl or float_texels.wgsl.

@group(0) @binding(CELLS) var<storage, read_write> cells: array<u32>;
// For each thread, its column's cells in 32 rows.
var<workgroup> columns: array<u32, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let first = position_of(thread_number(group, local), 128u * tile.quads) * vec2(1u, 32u);
    var column = 0u;
    for (var y = first.y; first.x < tile.width && y < min(first.y + 32u, tile.height); y++) {
        column |= u32(is_set(vec2(first.x, y))) << (y - first.y);
    }
    columns[local] = column;
    workgroupBarrier();
    // Each 32 threads transpose their 32 columns into 32 rows.
    let row = local & 31u;
    var word = 0u;
    for (var bit = 0u; bit < 32u; bit++) {
        word |= ((columns[local - row + bit] >> row) & 1u) << bit;
    }
    if first.y + row < tile.height {
        cells[4u * quad_index(0u, first.y + row) + (first.x >> 5u)] = word;
    }
}
