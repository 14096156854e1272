// Marks the corners of unit squares, for 128 cells at once. Twin of src/engine/cpu/squares.rs.
//
//   for each of a cell's four diagonal neighbours (dx, dy):
//       square = cell & at(dx, 0) & at(0, dy) & at(dx, dy)
//   planes 0 to 2 = the sum of the four squares
//   plane 3 = the square at (1, 1), which marks top left corners, or anchors

var<private> sums: array<u32, 6>;

fn has_totals() -> bool {
    return OUTPUT_SQUARES;
}

fn compute_row(quad: u32, y: u32, is_last: bool, inside: vec4<u32>, above: Row, here: Row, below: Row) -> Planes {
    let cell = here.cell & inside;
    let up = cell & above.cell;
    let down = cell & below.cell;
    let anchor = down & here.east & below.east;
    let others = full_add(up & here.west & above.west, up & here.east & above.east, down & here.west & below.west);
    let carry = others.ones & anchor;
    var corners = Planes(others.ones ^ anchor, others.twos ^ carry, others.twos & carry, vec4(0u));

    sums[SQUARES] += popcount(anchor);
    if OUTPUT_STATS {
        let open_below = cell & ~below.cell;
        sums[SET] += popcount(cell);
        sums[CORNERS] += popcount(others.ones | others.twos | anchor);
        sums[PAIRS_AHEAD] += popcount(cell & here.east) + popcount(down);
        sums[PAIRS_BEHIND] += popcount(cell & here.west) + popcount(up);
        sums[DIAGONALS] += popcount(open_below & below.west & ~here.west)
            + popcount(open_below & below.east & ~here.east);
    }
    if OUTPUT_BLOCKS {
        add_row_to_blocks(y, is_last, corners, vec4(~0u));
    }
    if OUTPUT_SQUARES {
        corners[3] = anchor;
    }
    return corners;
}

fn add_totals() {
    for (var total = 0u; total < 6u; total++) {
        add_to_total(total, sums[total]);
    }
}
