// Marks corners from the occupancy texture, one thread a cell. Twin of `squares` in
// src/engine/reference.rs. Bits 0 to 2 of a value count the squares with a corner on the cell,
// and bit 3 says that it is the least corner of one.

// 1 if the square between a set cell and its neighbour at (dx, dy) is whole.
fn square(cell: vec2<u32>, dx: i32, dy: i32) -> u32 {
    return at(cell, dx, 0) & at(cell, 0, dy) & at(cell, dx, dy);
}

fn lone_diagonal(cell: vec2<u32>, dx: i32) -> u32 {
    return at(cell, dx, 1) & ~at(cell, dx, 0) & ~at(cell, 0, 1);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = cell_of(thread);
    var value = 0u;
    if cell.x < tile.width && cell.y < tile.height && at(cell, 0, 0) == 1u {
        let anchor = square(cell, 1, 1);
        let corners = anchor + square(cell, -1, 1) + square(cell, 1, -1) + square(cell, -1, -1);
        value = corners | (anchor << 3u);
        tally(SQUARES, anchor);
        if has(WANT_STATS) {
            tally(SET, 1u);
            tally(CORNERS, min(corners, 1u));
            tally(PAIRS_AHEAD, at(cell, 1, 0) + at(cell, 0, 1));
            tally(PAIRS_BEHIND, at(cell, -1, 0) + at(cell, 0, -1));
            tally(DIAGONALS, lone_diagonal(cell, -1) + lone_diagonal(cell, 1));
        }
    }
    if has(WANT_PLANES) {
        store_value(thread, value);
    }
    flush_totals(thread.index_in_group);
}
