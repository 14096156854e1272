// Marks corners from the occupancy texture, 128 cells at once. Twin of src/engine/cpu/squares.rs.
// Planes 0 to 2 count the squares with a corner on a cell, and plane 3 marks each least corner.

fn mark_run(quad: u32, top: u32) {
    var above = load_row(quad, top);
    var here = load_row(quad, top + 1u);
    var sums = array<u32, 6>();
    for (var y = top; y < min(top + RUN, tile.height); y++) {
        let below = load_row(quad, y + 2u);
        let cell = here.cell & inside(quad);

        // A cell is a corner of each of the four squares around it that is whole.
        let up = cell & above.cell;
        let down = cell & below.cell;
        let anchor = down & here.east & below.east;
        let others = full_add(up & here.west & above.west, up & here.east & above.east, down & here.west & below.west);
        if has(WANT_PLANES) {
            let carry = others.ones & anchor;
            store_planes(quad, y, array(others.ones ^ anchor, others.twos ^ carry, others.twos & carry, anchor));
        }

        sums[SQUARES] += population(anchor);
        if has(WANT_STATS) {
            let open_below = cell & ~below.cell;
            sums[SET] += population(cell);
            sums[CORNERS] += population(others.ones | others.twos | anchor);
            sums[PAIRS_AHEAD] += population(cell & here.east) + population(down);
            sums[PAIRS_BEHIND] += population(cell & here.west) + population(up);
            sums[DIAGONALS] += population(open_below & below.west & ~here.west)
                + population(open_below & below.east & ~here.east);
        }
        above = here;
        here = below;
    }
    for (var total = 0u; total < 6u; total++) {
        tally(total, sums[total]);
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let run = place_of(thread_number(thread), tile.quads);
    if RUN * run.y < tile.height {
        mark_run(run.x, RUN * run.y);
    }
    flush_totals(thread.index_in_group);
}
