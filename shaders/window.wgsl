// What the stages of a wide window share. They slide it as src/engine/cpu/window.rs does:
//
//   window_ranks    how many cells of each row are set before each word
//   window_steps_*  how each cell's count differs from the one above it
//   window_sum      counts the first of a run of rows outright, and adds the steps down the rest
//
// Here a place is (bit, row) in the uploaded rows, halo included.

@group(0) @binding(1) var<storage, read> cells: array<u32>;
@group(0) @binding(6) var<storage, read> ranks: array<u32>;
// How far the window reaches along one axis, at each distance from its centre on the other.
@group(0) @binding(7) var<storage, read> reaches: array<u32>;

fn place_of_cell(cell: vec2<u32>) -> vec2<u32> {
    return cell + vec2(128u * tile.margin, tile.halo);
}

fn word_index(bit: u32, row: u32) -> u32 {
    return row * 4u * tile.stride + (bit >> 5u);
}

fn cell_at(bit: u32, row: u32) -> u32 {
    return (cells[word_index(bit, row)] >> (bit & 31u)) & 1u;
}

// The 32 cells from `bit` on.
fn word_at(bit: u32, row: u32) -> u32 {
    let index = word_index(bit, row);
    let shift = bit & 31u;
    return (cells[index] >> shift) | ((cells[index + 1u] << 1u) << (31u - shift));
}

fn set_before(bit: u32, row: u32) -> u32 {
    let index = word_index(bit, row);
    return ranks[index] + countOneBits(cells[index] & low_bits(bit & 31u));
}

// The set cells of a row within `reach` of `bit`.
fn set_around(bit: u32, row: u32, reach: u32) -> u32 {
    return set_before(bit + reach + 1u, row) - set_before(bit - reach, row);
}

// The reach of one of the window's rows or columns, numbered from 0 to 2 × radius.
fn reach_of(line: u32) -> u32 {
    return reaches[max(line, tile.radius) - min(line, tile.radius)];
}

// A box gains one row and loses one, whatever its radius. Steps wrap round when negative.
fn box_step(place: vec2<u32>) -> u32 {
    return set_around(place.x, place.y + tile.radius, tile.radius)
        - set_around(place.x, place.y - tile.radius - 1u, tile.radius);
}
