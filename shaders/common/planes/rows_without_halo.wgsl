// Loads rows of a caller's board in place. The board has no halo, so the host specifies the column
// or row to read beyond each side, or NODATA for empty cells.

// Returns all ones if the cell is set, and 0 otherwise.
fn spread_cell(x: u32, y: u32) -> u32 {
    let column = select(x, 0u, x == NODATA);
    let word = cells[quad_index(column >> 7u, y)][(column >> 5u) & 3u];
    return 0u - ((word >> (column & 31u)) & u32(x != NODATA));
}

// Row 0 is the one above the board.
fn load_row(quad: u32, row: u32) -> Row {
    let y = select(select(row - 1u, tile.row_below, row > tile.height), tile.row_above, row == 0u);
    if y == NODATA {
        return Row();
    }
    let first = 128u * quad;
    let end = min(first + 128u, tile.width);
    let left = spread_cell(select(first - 1u, tile.column_before, quad == 0u), y);
    let right = spread_cell(select(end, tile.column_after, end == tile.width), y);
    // Fill the bits past the board's width with the cell beyond its right side.
    let inside = columns_before(tile.width, first);
    let here = (cells[quad_index(quad, y)] & inside) | (vec4(right) & ~inside);
    return row_from_words(left, here, right);
}
