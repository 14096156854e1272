// One thread for the first cell of each run of rows: counts its window, a row at a time.

@group(0) @binding(FIRSTS) var<storage, read_write> firsts: array<u32>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let run = place_of(thread_number(thread), 128u * tile.quads);
    if run.x >= tile.width || run.y * tile.run_rows >= tile.height {
        return;
    }
    let place = place_of_cell(vec2(run.x, run.y * tile.run_rows));
    var count = 0u;
    for (var line = 0u; line <= 2u * tile.radius_y; line++) {
        count += set_around(place.x, place.y + line - tile.radius_y, reaches[line]);
    }
    firsts[thread_number(thread)] = count;
}
