// Opens every shader: the tile in hand, and a thread's place in it. `Tile`, the bindings' numbers,
// the flags and the other capitals that no file declares come from src/engine/gpu/shared.rs.
//
// Column x of a row is bit x % 32 of word x / 32. A quad is four words: 128 cells, one 16-byte
// load. Rows on the device carry their halo, so no kernel has an edge case.

@group(0) @binding(PARAMETERS) var<uniform> tile: Tile;

const NODATA = 0xFFFFFFFFu;

fn has(flag: u32) -> bool {
    return (tile.flags & flag) != 0u;
}

// It leaves out `num_workgroups`, which on DirectX is right only inside an entry point.
struct Thread {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(local_invocation_index) index_in_group: u32,
}

// Workgroups form one line, folded into two dimensions to stay within the dispatch limit.
fn thread_number(thread: Thread) -> u32 {
    return (thread.group.y * tile.groups_across + thread.group.x) * GROUP + thread.index_in_group;
}

// (column, row) of a number, counted along rows of `columns`.
fn place_of(number: u32, columns: u32) -> vec2<u32> {
    let row = number / columns;
    return vec2(number - row * columns, row);
}

// The low `count` bits, for 0 to 32.
fn low_bits(count: u32) -> u32 {
    return select((1u << (count & 31u)) - 1u, 0xFFFFFFFFu, count >= 32u);
}

// Where a quad of the tile's row `y` lies in the rows with their halo.
fn quad_index(quad: u32, y: u32) -> u32 {
    return (tile.top + y) * tile.stride + tile.margin + quad;
}
