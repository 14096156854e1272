// One thread for a run of rows in a column: turns its steps into counts, in place.
// Twin of src/engine/cpu/window.rs.

@group(0) @binding(5) var<storage, read_write> counts: array<u32>;

fn sum_run(x: u32, top: u32) {
    let first = place_of_cell(vec2(x, top));
    var count = 0u;
    for (var line = 0u; line <= 2u * tile.radius; line++) {
        count += set_around(first.x, first.y + line - tile.radius, reach_of(line));
    }
    var set_cells = 0u;
    for (var y = top; y < min(top + tile.run_rows, tile.height); y++) {
        let index = y * 128u * tile.quads + x;
        if y > top {
            count += counts[index];
        }
        let row = y + tile.halo;
        let own = cell_at(first.x, row);
        set_cells += own;
        var value = count - select(own, 0u, has(INCLUDE_CENTER));
        if has(HAS_NODATA) && ((cells[tile.valid_start + word_index(first.x, row)] >> (x & 31u)) & 1u) == 0u {
            value = NODATA;
        }
        counts[index] = value;
    }
    tally(SET, set_cells);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let run = place_of(thread_number(thread), 128u * tile.quads);
    if run.x < tile.width && run.y * tile.run_rows < tile.height {
        sum_run(run.x, run.y * tile.run_rows);
    }
    if has(WANT_STATS) {
        flush_totals(thread.local);
    }
}
