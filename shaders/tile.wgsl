// Opens every shader: the tile in hand, and a thread's place in it.
//
// Column x of a row is bit x % 32 of word x / 32. A quad is four words: 128 cells, one 16-byte
// load. Uploaded rows carry their halo, so no kernel has an edge case.

// Twin of `Parameters` in src/engine/gpu/tile.rs.
struct Tile {
    width: u32,
    height: u32,
    // Quads in a row of results.
    quads: u32,
    // Quads in an uploaded row, and before its column 0.
    stride: u32,
    margin: u32,
    // Uploaded rows before row 0.
    halo: u32,
    flags: u32,
    radius: u32,
    // The word of `cells` at which the rows of valid bits start.
    valid_start: u32,
    points: u32,
    // The rows of a window's counts that follow from one counted outright.
    run_rows: u32,
    step_bytes: u32,
    bins: u32,
    block_columns: u32,
    block_size: vec2<u32>,
    // How far into its block the tile's first cell lies.
    block_phase: vec2<u32>,
}

@group(0) @binding(0) var<uniform> tile: Tile;

const WANT_PLANES = 1u;
const WANT_STATS = 2u;
const HAS_NODATA = 4u;
const INCLUDE_CENTER = 8u;
const IS_BOX = 16u;
const IS_SQUARES = 32u;

const NODATA = 0xFFFFFFFFu;
const GROUP = 256u;

fn has(flag: u32) -> bool {
    return (tile.flags & flag) != 0u;
}

struct Thread {
    @builtin(workgroup_id) group: vec3<u32>,
    @builtin(num_workgroups) groups: vec3<u32>,
    @builtin(local_invocation_index) local: u32,
}

// Workgroups form one line, folded into two dimensions to stay within the dispatch limit.
fn thread_number(thread: Thread) -> u32 {
    return (thread.group.y * thread.groups.x + thread.group.x) * GROUP + thread.local;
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
