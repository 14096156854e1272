// One thread for a run of rows in a column: adds its steps to its first count.
// Twin of `add` in src/engine/cpu/window_rows.rs.

@group(0) @binding(2) var<storage, read> steps: array<i32>;
@group(0) @binding(5) var<storage, read_write> counts: array<u32>;
@group(0) @binding(8) var<storage, read> firsts: array<u32>;

fn signed_byte(index: u32) -> i32 {
    return (steps[index >> 2u] << (24u - 8u * (index & 3u))) >> 24u;
}

fn step_at(cell: vec2<u32>) -> u32 {
    let low = signed_byte(step_byte(cell, 0u));
    if tile.step_bytes == 1u {
        return u32(low);
    }
    return u32((signed_byte(step_byte(cell, 1u)) << 8u) | (low & 0xFF));
}

fn sum_run(x: u32, top: u32, first: u32) {
    var count = first - step_at(vec2(x, top));
    var set_cells = 0u;
    for (var y = top; y < min(top + tile.run_rows, tile.height); y++) {
        count += step_at(vec2(x, y));
        let place = place_of_cell(vec2(x, y));
        let own = cell_at(place.x, place.y);
        set_cells += own;
        var value = count - select(own, 0u, has(INCLUDE_CENTER));
        if has(HAS_NODATA) && ((word_at(tile.valid_start + word_index(place.x, place.y)) >> (x & 31u)) & 1u) == 0u {
            value = NODATA;
        }
        counts[y * 128u * tile.quads + x] = value;
    }
    tally(SET, set_cells);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let run = place_of(thread_number(thread), 128u * tile.quads);
    if run.x < tile.width && run.y * tile.run_rows < tile.height {
        sum_run(run.x, run.y * tile.run_rows, firsts[thread_number(thread)]);
    }
    if has(WANT_STATS) {
        flush_totals(thread.local);
    }
}
