// The 8 neighbours, one thread a cell. Twin of `count` in src/engine/reference.rs.

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = cell_of(thread);
    var count = 0u;
    if cell.x < tile.width && cell.y < tile.height {
        count = at(cell, -1, -1) + at(cell, 0, -1) + at(cell, 1, -1)
            + at(cell, -1, 0) + at(cell, 1, 0)
            + at(cell, -1, 1) + at(cell, 0, 1) + at(cell, 1, 1);
        if has(WANT_STATS) {
            tally(SET, at(cell, 0, 0));
            tally(FIRST_BIN + count, 1u);
        }
    }
    if has(WANT_PLANES) {
        store_value(thread, count);
    }
    if has(WANT_STATS) {
        flush_totals(thread.local);
    }
}
