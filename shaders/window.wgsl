// What the stages of a wide window share. They slide it as src/engine/cpu/slider.rs does:
//
//   window_ranks    how many cells of each row are set before each word
//   window_firsts   counts the first of each run of rows outright
//   window_steps_*  how each cell's count differs from the one above it
//   window_sum      adds the steps down each run, when the device is to reduce the counts
//
// For a grid, the first rows and the steps go back, since they are half the size of the counts.
// A row of steps is their low bytes, and then their high bytes if `step_bytes` is 2.
//
// Here a place is (bit, row) in the rows with their halo.

@group(0) @binding(CELLS) var<storage, read> cells: array<vec4<u32>>;
@group(0) @binding(RANKS) var<storage, read> ranks: array<u32>;
// How far each of the window's rows reaches from its middle, and then each of its columns.
@group(0) @binding(LIST) var<storage, read> reaches: array<u32>;

fn column_reach(line: u32) -> u32 {
    return reaches[2u * tile.radius_y + 1u + line];
}

fn place_of_cell(cell: vec2<u32>) -> vec2<u32> {
    return cell + vec2(128u * tile.margin, tile.top);
}

fn word_index(bit: u32, row: u32) -> u32 {
    return row * 4u * tile.stride + (bit >> 5u);
}

fn word_at(index: u32) -> u32 {
    return cells[index >> 2u][index & 3u];
}

fn cell_at(bit: u32, row: u32) -> u32 {
    return (word_at(word_index(bit, row)) >> (bit & 31u)) & 1u;
}

fn set_before(bit: u32, row: u32) -> u32 {
    let index = word_index(bit, row);
    return ranks[index] + countOneBits(word_at(index) & low_bits(bit & 31u));
}

// The set cells of a row within `reach` of `bit`.
fn set_around(bit: u32, row: u32, reach: u32) -> u32 {
    return set_before(bit + reach + 1u, row) - set_before(bit - reach, row);
}

// A box gains one row and loses one, whatever its radius. Steps wrap round when negative.
fn box_step(place: vec2<u32>) -> u32 {
    return set_around(place.x, place.y + tile.radius_y, tile.radius_x)
        - set_around(place.x, place.y - tile.radius_y - 1u, tile.radius_x);
}

// Where a cell's step has its low byte (0) or its high byte (1).
fn step_byte(cell: vec2<u32>, byte: u32) -> u32 {
    return (cell.y * tile.step_bytes + byte) * 128u * tile.quads + cell.x;
}
