// Counts in a 3×3 window, for 128 cells at once. Twin of src/engine/cpu/common/planes.rs.
// Each bitwise operation acts on every cell of a quad, as in a hardware adder:
//
//   for each of the 3 rows:  ones + 2 × twos = west + cell + east
//   bit 0 + 2 × carry = the sum of the 3 ones
//   bits 1 to 3 = the sum of the 3 twos and the carry

// Plane n holds bit n of each cell's value.
alias Planes = array<vec4<u32>, 4>;

// The sum of three bits, for each cell: ones + 2 × twos.
struct Sum {
    ones: vec4<u32>,
    twos: vec4<u32>,
}

struct Row {
    // For each cell of a quad: its left neighbour, itself and its right neighbour.
    west: vec4<u32>,
    cell: vec4<u32>,
    east: vec4<u32>,
    // The row's contribution to the counts in the rows above and below it.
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

// Builds a row from a quad and the adjacent words: west[x] = here[x − 1], east[x] = here[x + 1].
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
