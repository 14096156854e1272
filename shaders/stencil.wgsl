// The count within 3×3 cells, for 128 cells at once. Twin of src/engine/cpu/planes.rs.
//
//   each row adds up to two bits:    ones + 2 × twos
//   the three ones add up to:        bit 0, and a fourth two
//   the four twos add up to:         bits 1, 2 and 3

// What a row gives to the rows above and below it.
fn outer_sum(row: Row) -> Sum {
    if has(COUNTS_CORNERS) {
        return full_add(row.west, row.cell, row.east);
    }
    return Sum(row.cell, vec4(0u));
}

// Plane n holds bit n of each count.
fn add_rows(above: Sum, here: Row, below: Sum) -> array<vec4<u32>, 4> {
    var own = Sum(here.west ^ here.east, here.west & here.east);
    if has(COUNTS_CENTER) {
        own = full_add(here.west, here.cell, here.east);
    }
    let ones = full_add(above.ones, below.ones, own.ones);
    let twos = full_add(above.twos, below.twos, own.twos);
    let four = twos.ones & ones.twos;
    return array(ones.ones, twos.ones ^ ones.twos, twos.twos ^ four, twos.twos & four);
}
