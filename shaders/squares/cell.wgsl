// Marks the corners of unit squares, for one cell.
// Twin of `squares_at` in src/job/squares.rs.
// Bits 0 to 2 of a value count the squares with a corner on the cell. Bit 3 is set if the cell is a
// square's top left corner, or anchor.

// Returns 1 if a set cell and its diagonal neighbour at (dx, dy) are corners of a square.
fn square(cell: vec2<u32>, dx: i32, dy: i32) -> u32 {
    return at(cell, dx, 0) & at(cell, 0, dy) & at(cell, dx, dy);
}

fn lone_diagonal(cell: vec2<u32>, dx: i32) -> u32 {
    return at(cell, dx, 1) & ~at(cell, dx, 0) & ~at(cell, 0, 1);
}

fn compute_cell(cell: vec2<u32>) -> u32 {
    if at(cell, 0, 0) == 0u {
        return 0u;
    }
    let anchor = square(cell, 1, 1);
    let corners = anchor + square(cell, -1, 1) + square(cell, 1, -1) + square(cell, -1, -1);
    add_to_total(SQUARES, anchor);
    if OUTPUT_STATS {
        add_to_total(SET, 1u);
        add_to_total(CORNERS, min(corners, 1u));
        add_to_total(PAIRS_AHEAD, at(cell, 1, 0) + at(cell, 0, 1));
        add_to_total(PAIRS_BEHIND, at(cell, -1, 0) + at(cell, 0, -1));
        add_to_total(DIAGONALS, lone_diagonal(cell, -1) + lone_diagonal(cell, 1));
    }
    return corners | (anchor << 3u);
}

fn add_to_blocks(first_cell: vec2<u32>, values: Planes) {
    add_row_to_blocks(first_cell.y, true, Planes(values[0], values[1], values[2], vec4(0u)), vec4(~0u));
}
