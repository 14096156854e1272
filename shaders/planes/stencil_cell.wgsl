// A count within 3×3 cells, for one cell.

fn compute_cell(cell: vec2<u32>) -> u32 {
    if bit_of(mask_quad(cell.x >> 7u, cell.y), cell.x) == 0u {
        // Four planes mark nodata by 15.
        return 15u;
    }
    var count = 0u;
    if COUNTS_SIDES {
        count += at(cell, 0, -1) + at(cell, -1, 0) + at(cell, 1, 0) + at(cell, 0, 1);
    }
    if COUNTS_CORNERS {
        count += at(cell, -1, -1) + at(cell, 1, -1) + at(cell, -1, 1) + at(cell, 1, 1);
    }
    if COUNTS_CENTER {
        count += at(cell, 0, 0);
    }
    if WANT_STATS {
        tally(SET, at(cell, 0, 0));
        tally(FIRST_BIN + count, 1u);
    }
    return count;
}

fn add_to_blocks(first_cell: vec2<u32>, counts: Planes) {
    add_row_to_blocks(first_cell.y, true, counts, mask_quad(first_cell.x >> 7u, first_cell.y));
}
