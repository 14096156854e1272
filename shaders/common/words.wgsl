// Reads a tile's set cells and valid cells, a word at a time, in buffer coordinates.

const SET_CELLS = 0u;
const VALID_CELLS = 1u;

@group(0) @binding(CELLS) var<storage, read> cells: array<u32>;
@group(0) @binding(VALID) var<storage, read> valid: array<u32>;

fn buffer_position(cell: vec2<u32>) -> vec2<u32> {
    return cell + vec2(128u * tile.margin, tile.top);
}

fn word_index(word: u32, row: u32) -> u32 {
    return row * 4u * tile.stride + word;
}

// Without nodata, the valid cells are a rectangle. Returns a mask of its columns in the given word.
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

// Returns the 32 cells that start at column `x`.
fn cells_from(bitmap: u32, x: u32, row: u32) -> u32 {
    let shift = x & 31u;
    // (low >> shift) | (high << (32 − shift)). It multiplies because WGSL cannot shift by 32.
    return (word_at(bitmap, x >> 5u, row) >> shift) + word_at(bitmap, (x >> 5u) + 1u, row) * (2u << (31u - shift));
}

// Whether every cell of a rectangle is known to be valid. `end` is exclusive.
fn is_all_valid(start: vec2<u32>, end: vec2<u32>) -> bool {
    return !HAS_NODATA && all(start >= vec2(tile.valid_left, tile.valid_top)) && all(end <= vec2(tile.valid_right, tile.valid_bottom));
}
