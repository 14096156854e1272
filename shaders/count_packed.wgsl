// The 8 neighbours of 128 cells at once. Twin of src/engine/cpu/count.rs.
//
//   each row adds up to two bits:    ones + 2 × twos
//   the three ones add up to:        bit 0, and a fourth two
//   the four twos add up to:         bits 1, 2 and 3

var<private> bins: array<u32, 9>;

fn add_to_bins(count: array<vec4<u32>, 4>, inside: vec4<u32>) {
    let under_four = ~count[2] & ~count[3] & inside;
    let four_on = count[2] & inside;
    let low = array(~count[1] & ~count[0], ~count[1] & count[0], count[1] & ~count[0], count[1] & count[0]);
    for (var index = 0u; index < 4u; index++) {
        bins[index] += population(under_four & low[index]);
        bins[index + 4u] += population(four_on & low[index]);
    }
    bins[8] += population(count[3] & inside);
}

fn count_run(quad: u32, top: u32) {
    let first = load_row(quad, top);
    var above = full_add(first.west, first.cell, first.east);
    var here = load_row(quad, top + 1u);
    var set_cells = 0u;
    for (var y = top; y < min(top + RUN, tile.height); y++) {
        let next = load_row(quad, y + 2u);
        let below = full_add(next.west, next.cell, next.east);
        let ones = full_add(above.ones, below.ones, here.west ^ here.east);
        let twos = full_add(above.twos, below.twos, here.west & here.east);
        let four = twos.ones & ones.twos;
        let count = array(ones.ones, twos.ones ^ ones.twos, twos.twos ^ four, twos.twos & four);
        if has(WANT_PLANES) {
            store_planes(quad, y, count);
        }
        if has(WANT_STATS) {
            add_to_bins(count, inside(quad));
            set_cells += population(here.cell & inside(quad));
        }
        above = full_add(here.west, here.cell, here.east);
        here = next;
    }
    if has(WANT_STATS) {
        tally(SET, set_cells);
        for (var count = 0u; count < 9u; count++) {
            tally(FIRST_BIN + count, bins[count]);
        }
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let run = place_of(thread_number(thread), tile.quads);
    if RUN * run.y < tile.height {
        count_run(run.x, RUN * run.y);
    }
    if has(WANT_STATS) {
        flush_totals(thread.local);
    }
}
