// Loads rows of a tile whose halo holds every neighbour.

// Row 0 is the one above the tile.
fn load_row(quad: u32, row: u32) -> Row {
    let x = tile.margin + quad;
    let y = tile.top + row - 1u;
    return row_from_words(quad_at(x - 1u, y).w, quad_at(x, y), quad_at(x + 1u, y).x);
}
