// Opens every shader: the current tile, and a thread's place in it. `Tile`, the bindings' numbers,
// the flags and the other capitals that no file declares come from src/engine/gpu/shared.rs.
//
// Column x of a row is bit x % 32 of word x / 32. A quad is four words: 128 cells, one 16-byte
// load. A tile's rows carry their halo, so a kernel needs no special case at an edge.
//
// Workgroup memory starts undefined, since Metal and DirectX would clear it on a single thread.

@group(0) @binding(PARAMETERS) var<uniform> tile: Tile;

const NODATA = 0xFFFFFFFFu;

// Workgroups form one line, folded into two dimensions to stay within the dispatch limit.
fn group_number(group: vec3<u32>) -> u32 {
    return group.y * tile.groups_across + group.x;
}

fn thread_number(group: vec3<u32>, local: u32) -> u32 {
    return group_number(group) * THREADS + local;
}

// (column, row) of a number, counted along rows of `columns`.
fn place_of(number: u32, columns: u32) -> vec2<u32> {
    let row = number / columns;
    return vec2(number - row * columns, row);
}

// Where a quad of the tile's row `y` lies in the rows with their halo.
fn quad_index(quad: u32, y: u32) -> u32 {
    return (tile.top + y) * tile.stride + tile.margin + quad;
}

// The low `count` bits, or all 32.
fn low_bits(count: u32) -> u32 {
    return select((1u << (count & 31u)) - 1u, 0xFFFFFFFFu, count >= 32u);
}

// Of the 128 cells from column `first` on, those that lie before column `end`.
fn columns_before(end: u32, first: u32) -> vec4<u32> {
    let starts = vec4(first) + vec4(0u, 32u, 64u, 96u);
    let cells = max(vec4(end), starts) - starts;
    return vec4(low_bits(cells.x), low_bits(cells.y), low_bits(cells.z), low_bits(cells.w));
}

fn sum_of(four: vec4<u32>) -> u32 {
    return four.x + four.y + four.z + four.w;
}

fn population(bits: vec4<u32>) -> u32 {
    return sum_of(countOneBits(bits));
}
