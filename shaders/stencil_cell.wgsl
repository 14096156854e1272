// A count within 3×3 cells, one thread a cell.

fn count_around(cell: vec2<u32>) -> u32 {
    var count = 0u;
    if has(COUNTS_SIDES) {
        count += at(cell, 0, -1) + at(cell, -1, 0) + at(cell, 1, 0) + at(cell, 0, 1);
    }
    if has(COUNTS_CORNERS) {
        count += at(cell, -1, -1) + at(cell, 1, -1) + at(cell, -1, 1) + at(cell, 1, 1);
    }
    if has(COUNTS_CENTER) {
        count += at(cell, 0, 0);
    }
    return count;
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = cell_of(thread);
    // Four planes mark nodata by 15.
    var value = 15u;
    if cell.x < tile.width && cell.y < tile.height && has_result(cell) {
        value = count_around(cell);
        if has(WANT_STATS) {
            tally(SET, at(cell, 0, 0));
            tally(FIRST_BIN + value, 1u);
        }
    }
    if has(WANT_PLANES) {
        store_value(thread, value);
    }
    if has(WANT_STATS) {
        flush_totals(thread.index_in_group);
    }
}
