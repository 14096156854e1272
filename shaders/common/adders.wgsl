// The count within 3×3 cells, for 128 cells at once. Twin of src/engine/cpu/planes.rs.
// Each operation works on all the bits of a quad, and a count is four such bit planes:
//
//   each row adds up to two bits:    ones + 2 × twos
//   the three ones add up to:        bit 0, and a fourth two
//   the four twos add up to:         bits 1, 2 and 3

// Plane n holds bit n of each cell's value.
alias Planes = array<vec4<u32>, 4>;

// Three bits in each position, added up.
struct Sum {
    ones: vec4<u32>,
    twos: vec4<u32>,
}

struct Row {
    // For each cell of a quad: its left neighbour, itself and its right neighbour.
    west: vec4<u32>,
    cell: vec4<u32>,
    east: vec4<u32>,
    // What the row adds to the counts in the rows above and below it.
    outer: Sum,
}

fn full_add(a: vec4<u32>, b: vec4<u32>, c: vec4<u32>) -> Sum {
    return Sum(a ^ b ^ c, (a & b) | ((a ^ b) & c));
}

fn row_from_neighbours(west: vec4<u32>, cell: vec4<u32>, east: vec4<u32>) -> Row {
    if COUNTS_CORNERS {
        return Row(west, cell, east, full_add(west, cell, east));
    }
    return Row(west, cell, east, Sum(cell, vec4(0u)));
}

// From a quad, and the words to its left and its right.
fn row_from_words(left: u32, here: vec4<u32>, right: u32) -> Row {
    let west = (here << vec4(1u)) | (vec4(left, here.xyz) >> vec4(31u));
    let east = (here >> vec4(1u)) | (vec4(here.yzw, right) << vec4(31u));
    return row_from_neighbours(west, here, east);
}

fn add_rows(above: Row, here: Row, below: Row) -> Planes {
    var own = Sum(here.west ^ here.east, here.west & here.east);
    if COUNTS_CENTER {
        own = full_add(here.west, here.cell, here.east);
    }
    let ones = full_add(above.outer.ones, below.outer.ones, own.ones);
    let twos = full_add(above.outer.twos, below.outer.twos, own.twos);
    let four = twos.ones & ones.twos;
    return Planes(ones.ones, twos.ones ^ ones.twos, twos.twos ^ four, twos.twos & four);
}
