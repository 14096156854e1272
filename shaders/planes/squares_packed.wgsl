// Marks the corners of unit squares, for 128 cells at once. Twin of src/engine/cpu/squares.rs.
// Planes 0 to 2 count the squares with a corner on a cell, and plane 3 marks each least corner.

var<private> sums: array<u32, 6>;

fn has_totals() -> bool {
    return WANT_SQUARES;
}

fn compute_row(quad: u32, y: u32, is_last: bool, inside: vec4<u32>, above: Row, here: Row, below: Row) -> Planes {
    // A cell is a corner of each of the four squares around it that is whole.
    let cell = here.cell & inside;
    let up = cell & above.cell;
    let down = cell & below.cell;
    let anchor = down & here.east & below.east;
    let others = full_add(up & here.west & above.west, up & here.east & above.east, down & here.west & below.west);
    let carry = others.ones & anchor;
    var corners = Planes(others.ones ^ anchor, others.twos ^ carry, others.twos & carry, vec4(0u));

    sums[SQUARES] += population(anchor);
    if WANT_STATS {
        let open_below = cell & ~below.cell;
        sums[SET] += population(cell);
        sums[CORNERS] += population(others.ones | others.twos | anchor);
        sums[PAIRS_AHEAD] += population(cell & here.east) + population(down);
        sums[PAIRS_BEHIND] += population(cell & here.west) + population(up);
        sums[DIAGONALS] += population(open_below & below.west & ~here.west)
            + population(open_below & below.east & ~here.east);
    }
    if WANT_BLOCKS {
        add_row_to_blocks(y, is_last, corners, vec4(~0u));
    }
    if WANT_SQUARES {
        corners[3] = anchor;
    }
    return corners;
}

fn add_totals() {
    for (var total = 0u; total < 6u; total++) {
        tally(total, sums[total]);
    }
}
