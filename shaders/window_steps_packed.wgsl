// One thread for 32 cells: those that enter each window from the row above, less those that
// leave. Twin of src/engine/cpu/window_steps.rs.

// Enough for the 4,002 bits that the widest outline adds up.
const PLANES = 12u;

@group(0) @binding(5) var<storage, read_write> steps: array<vec4<u32>>;

// The first cell's step comes from the ranks. Each later one differs from it only by the cells
// that the two rows of the box have gained and lost at their ends.
fn box_steps(place: vec2<u32>, first_step: u32) {
    let entering = place.y + tile.radius;
    let leaving = place.y - tile.radius - 1u;
    let ahead = place.x + tile.radius + 1u;
    let behind = place.x - tile.radius;
    let ends = vec4(word_at(ahead, entering), word_at(behind, leaving), word_at(behind, entering), word_at(ahead, leaving));
    let first = box_step(place);
    for (var four = 0u; four < 8u; four++) {
        let passed = (vec4(1u, 2u, 4u, 8u) << vec4(4u * four)) - 1u;
        steps[first_step + four] = first
            + countOneBits(vec4(ends.x) & passed) + countOneBits(vec4(ends.y) & passed)
            - countOneBits(vec4(ends.z) & passed) - countOneBits(vec4(ends.w) & passed);
    }
}

// Bit-sliced sums: plane n holds bit n of 32 counters.
var<private> sums: array<u32, PLANES>;

// Adds two bits to a plane of each counter, and gives the carry.
fn add_to(plane: u32, a: u32, b: u32) -> u32 {
    let before = sums[plane];
    sums[plane] = before ^ a ^ b;
    return (a & b) | ((a ^ b) & before);
}

// entering − leaving is entering + NOT leaving − 1, so one unsigned counter serves.
fn add_column(place: vec2<u32>, line: u32) -> u32 {
    if line > 2u * tile.radius {
        return 0u;
    }
    let bit = place.x + line - tile.radius;
    let reach = reach_of(line);
    return add_to(0u, word_at(bit, place.y + reach), ~word_at(bit, place.y - reach - 1u));
}

// A Harley–Seal counter: eight bits go through a tree of adders, and one carry moves on.
fn outline_steps(place: vec2<u32>, first_step: u32) {
    for (var line = 0u; line <= 2u * tile.radius; line += 4u) {
        let low = add_to(1u, add_column(place, line), add_column(place, line + 1u));
        let high = add_to(1u, add_column(place, line + 2u), add_column(place, line + 3u));
        var carry = add_to(2u, low, high);
        for (var plane = 3u; plane < PLANES; plane++) {
            carry = add_to(plane, carry, 0u);
        }
    }
    for (var four = 0u; four < 8u; four++) {
        let bits = 4u * four + vec4(0u, 1u, 2u, 3u);
        var total = vec4(0u);
        for (var plane = 0u; plane < PLANES; plane++) {
            total |= ((vec4(sums[plane]) >> bits) & vec4(1u)) << vec4(plane);
        }
        steps[first_step + four] = total - (2u * tile.radius + 1u);
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let word = place_of(thread_number(thread), 4u * tile.quads);
    if 32u * word.x >= tile.width || word.y == 0u || word.y >= tile.height {
        return;
    }
    let place = place_of_cell(vec2(32u * word.x, word.y));
    if has(IS_BOX) {
        box_steps(place, 8u * thread_number(thread));
    } else {
        outline_steps(place, 8u * thread_number(thread));
    }
}
