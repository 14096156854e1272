// Counts in a 3×3 window, for one cell. The simple counterpart of packed.wgsl.

fn compute_cell(cell: vec2<u32>) -> u32 {
    if bit_of(mask_quad(cell.x >> 7u, cell.y), cell.x) == 0u {
        // In four planes, 15 means nodata.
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
    if OUTPUT_STATS {
        add_to_total(SET, at(cell, 0, 0));
        add_to_total(FIRST_BIN + count, 1u);
    }
    return count;
}

fn add_to_blocks(first_cell: vec2<u32>, counts: Planes) {
    add_row_to_blocks(first_cell.y, true, counts, mask_quad(first_cell.x >> 7u, first_cell.y));
}
