// Counts in a 3×3 window, for 128 cells at once. Twin of src/engine/cpu/stencil.rs.

var<private> bins: array<u32, 10>;
var<private> set_cells: u32;

fn has_totals() -> bool {
    return OUTPUT_STATS;
}

// For each n: bins[n] += the number of counted cells whose four planes spell n.
fn add_to_bins(count: Planes, counted: vec4<u32>) {
    let under_four = ~count[2] & ~count[3] & counted;
    let four_on = count[2] & counted;
    let low = Planes(~count[1] & ~count[0], ~count[1] & count[0], count[1] & ~count[0], count[1] & count[0]);
    for (var index = 0u; index < 4u; index++) {
        bins[index] += popcount(under_four & low[index]);
        bins[index + 4u] += popcount(four_on & low[index]);
    }
    bins[8] += popcount(count[3] & ~count[0] & counted);
    if COUNTS_CENTER {
        bins[9] += popcount(count[3] & count[0] & counted);
    }
}

fn compute_row(quad: u32, y: u32, is_last: bool, inside: vec4<u32>, above: Row, here: Row, below: Row) -> Planes {
    var count = Planes(here.cell, vec4(0u), vec4(0u), vec4(0u));
    if COUNTS_SIDES {
        count = add_rows(above, here, below);
    }
    let has_result = mask_quad(quad, y);
    if OUTPUT_STATS {
        set_cells += popcount(here.cell & inside);
        if COUNTS_SIDES {
            add_to_bins(count, has_result & inside);
        }
    }
    if OUTPUT_BLOCKS {
        add_row_to_blocks(y, is_last, count, has_result);
    }
    // In four planes, 15 means nodata.
    return Planes(count[0] | ~has_result, count[1] | ~has_result, count[2] | ~has_result, count[3] | ~has_result);
}

fn add_totals() {
    add_to_total(SET, set_cells);
    for (var count = 0u; count < 10u; count++) {
        add_to_total(FIRST_BIN + count, bins[count]);
    }
}
