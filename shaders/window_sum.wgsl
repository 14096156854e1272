// One thread for a run of rows in a column: its counts or percentages, for the device to reduce.
// Twin of src/engine/cpu/slide_products.rs.

@group(0) @binding(COUNTS) var<storage, read_write> counts: array<u32>;

fn sum_run(run: u32, x: u32, top: u32) {
    var sums = counts_before(run, vec2(x, top));
    var set_cells = 0u;
    for (var y = top; y < min(top + tile.run_rows, tile.height); y++) {
        sums += step_at(vec2(x, y));
        let place = place_of_cell(vec2(x, y));
        let own = cell_at(place.x, place.y);
        set_cells += own;
        let count = without_center(sums, own);
        var value = count.x;
        if has(IS_PERCENT) {
            value = select((200u * count.x + count.y) / (2u * count.y), NODATA, count.y == 0u);
        }
        counts[y * 128u * tile.quads + x] = select(NODATA, value, has_result(vec2(x, y)));
    }
    tally(SET, set_cells);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let run = place_of(thread_number(thread), 128u * tile.quads);
    if run.x < tile.width && run.y * tile.run_rows < tile.height {
        sum_run(thread_number(thread), run.x, run.y * tile.run_rows);
    }
    if has(WANT_STATS) {
        flush_totals(thread.index_in_group);
    }
}
