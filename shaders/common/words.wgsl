// Reads a tile's set cells and its valid cells, a word at a time. Here a place is (column, row) in
// the rows with their halo.

const SET_CELLS = 0u;
const VALID_CELLS = 1u;

@group(0) @binding(CELLS) var<storage, read> cells: array<u32>;
@group(0) @binding(VALID) var<storage, read> valid: array<u32>;

fn place_of_cell(cell: vec2<u32>) -> vec2<u32> {
    return cell + vec2(128u * tile.margin, tile.top);
}

fn word_index(word: u32, row: u32) -> u32 {
    return row * 4u * tile.stride + word;
}

// Without nodata, the valid cells are a rectangle: the board, and the halo that its edge rule fills.
fn valid_columns(word: u32) -> u32 {
    let x = 32u * word;
    return low_bits(max(tile.valid_right, x) - x) & ~low_bits(max(tile.valid_left, x) - x);
}

fn is_valid_row(row: u32) -> bool {
    return row >= tile.valid_top && row < tile.valid_bottom;
}

fn word_at(bitmap: u32, word: u32, row: u32) -> u32 {
    if bitmap == SET_CELLS {
        return cells[word_index(word, row)];
    }
    if HAS_NODATA {
        return valid[word_index(word, row)];
    }
    return select(0u, valid_columns(word), is_valid_row(row));
}

// The 32 cells from column `x` on.
fn cells_from(bitmap: u32, x: u32, row: u32) -> u32 {
    let shift = x & 31u;
    // The product is a left shift that may be by all 32 places.
    return (word_at(bitmap, x >> 5u, row) >> shift) + word_at(bitmap, (x >> 5u) + 1u, row) * (2u << (31u - shift));
}

// Whether a rectangle is known to be valid throughout. `end` lies just past its last cell.
fn is_all_valid(start: vec2<u32>, end: vec2<u32>) -> bool {
    return !HAS_NODATA && all(start >= vec2(tile.valid_left, tile.valid_top)) && all(end <= vec2(tile.valid_right, tile.valid_bottom));
}
