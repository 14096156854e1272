// A count within 3×3 cells, as planes and totals. Twin of src/engine/cpu/stencil.rs.

var<private> bins: array<u32, 10>;

fn add_to_bins(count: array<vec4<u32>, 4>, counted: vec4<u32>) {
    let under_four = ~count[2] & ~count[3] & counted;
    let four_on = count[2] & counted;
    let low = array(~count[1] & ~count[0], ~count[1] & count[0], count[1] & ~count[0], count[1] & count[0]);
    for (var index = 0u; index < 4u; index++) {
        bins[index] += population(under_four & low[index]);
        bins[index + 4u] += population(four_on & low[index]);
    }
    bins[8] += population(count[3] & ~count[0] & counted);
    if has(COUNTS_CENTER) {
        bins[9] += population(count[3] & count[0] & counted);
    }
}

fn count_run(quad: u32, top: u32) {
    var above = outer_sum(load_row(quad, top));
    var here = load_row(quad, top + 1u);
    var set_cells = 0u;
    for (var y = top; y < min(top + RUN, tile.height); y++) {
        let next = load_row(quad, y + 2u);
        var count = array(here.cell, vec4(0u), vec4(0u), vec4(0u));
        if has(COUNTS_SIDES) {
            count = add_rows(above, here, outer_sum(next));
        }
        let wanted = mask_quad(quad, y);
        if has(WANT_PLANES) {
            // Four planes mark nodata by 15.
            store_planes(quad, y, array(count[0] | ~wanted, count[1] | ~wanted, count[2] | ~wanted, count[3] | ~wanted));
        }
        if has(WANT_STATS) {
            add_to_bins(count, wanted & inside(quad));
            set_cells += population(here.cell & inside(quad));
        }
        above = outer_sum(here);
        here = next;
    }
    if has(WANT_STATS) {
        tally(SET, set_cells);
        for (var count = 0u; count < 10u; count++) {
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
        flush_totals(thread.index_in_group);
    }
}
