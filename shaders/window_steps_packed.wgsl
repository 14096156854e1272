// One thread for 32 cells: those that enter each window from the row above, less those that
// leave. Twin of src/engine/cpu/window_steps.rs.

// Enough for the widest outline's steps, from −2,001 to 2,001.
const PLANES = 12u;

@group(0) @binding(2) var<storage, read_write> steps: array<vec4<u32>>;

// The low and the high bytes of the thread's steps, four to a word.
var<private> bytes: array<vec2<u32>, 8>;

// The 32 cells at (dx, dy) from those of a word. All threads shift alike, which costs them little.
fn word_at(word: u32, dx: i32, dy: i32) -> u32 {
    let index = word + u32(dy * i32(4u * tile.stride) + (dx >> 5u));
    let shift = u32(dx) & 31u;
    return (cells[index] >> shift) | ((cells[index + 1u] << 1u) << (31u - shift));
}

// The first cell's step comes from the ranks. Each later one differs from it only by the cells
// that the two rows of the box have gained and lost at their ends.
fn box_steps(word: u32, first: u32) {
    let near = i32(tile.radius);
    let far = near + 1;
    let gained = vec2(word_at(word, far, near), word_at(word, -near, -far));
    let lost = vec2(word_at(word, -near, near), word_at(word, far, -far));
    for (var four = 0u; four < 8u; four++) {
        let passed = (vec4(1u, 2u, 4u, 8u) << vec4(4u * four)) - 1u;
        let change = first
            + countOneBits(vec4(gained.x) & passed) + countOneBits(vec4(gained.y) & passed)
            - countOneBits(vec4(lost.x) & passed) - countOneBits(vec4(lost.y) & passed);
        bytes[four] = vec2(pack4xU8(change), pack4xU8(change >> vec4(8u)));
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

fn carry_into(first_plane: u32, carried: u32) {
    var carry = carried;
    for (var plane = first_plane; plane < PLANES; plane++) {
        carry = add_to(plane, carry, 0u);
    }
}

// entering − leaving is entering + NOT leaving − 1, so an unsigned adder serves.
fn add_column(word: u32, line: u32) -> u32 {
    let dx = i32(line - tile.radius);
    let reach = i32(reaches[line]);
    return add_to(0u, word_at(word, dx, reach), ~word_at(word, dx, -reach - 1));
}

// Four bits of a plane, each at the foot of a byte.
fn spread(plane: u32, four: u32) -> u32 {
    return (((sums[plane] >> (4u * four)) & 15u) * 0x00204081u) & 0x01010101u;
}

// A Harley–Seal counter: eight bits go through a tree of adders, and one carry moves on.
fn outline_steps(word: u32) {
    let lines = 2u * tile.radius + 1u;
    // Starting from −lines takes away each column's 1.
    for (var plane = 0u; plane < PLANES; plane++) {
        sums[plane] = 0u - (((0u - lines) >> plane) & 1u);
    }
    var line = 0u;
    for (; line + 4u <= lines; line += 4u) {
        let low = add_to(1u, add_column(word, line), add_column(word, line + 1u));
        let high = add_to(1u, add_column(word, line + 2u), add_column(word, line + 3u));
        carry_into(3u, add_to(2u, low, high));
    }
    for (; line < lines; line++) {
        carry_into(1u, add_column(word, line));
    }
    for (var four = 0u; four < 8u; four++) {
        for (var plane = 0u; plane < 8u; plane++) {
            bytes[four].x |= spread(plane, four) << plane;
        }
        if tile.step_bytes == 2u {
            // The last plane is the sign.
            bytes[four].y = spread(8u, four) + 2u * spread(9u, four) + 4u * spread(10u, four) + 0xF8u * spread(11u, four);
        }
    }
}

fn store_bytes(cell: vec2<u32>, byte: u32) {
    let index = step_byte(cell, byte) >> 4u;
    steps[index] = vec4(bytes[0][byte], bytes[1][byte], bytes[2][byte], bytes[3][byte]);
    steps[index + 1u] = vec4(bytes[4][byte], bytes[5][byte], bytes[6][byte], bytes[7][byte]);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = place_of(thread_number(thread), 4u * tile.quads) * vec2(32u, 1u);
    if cell.x >= tile.width || cell.y == 0u || cell.y >= tile.height {
        return;
    }
    let place = place_of_cell(cell);
    if has(IS_BOX) {
        box_steps(word_index(place.x, place.y), box_step(place));
    } else {
        outline_steps(word_index(place.x, place.y));
    }
    store_bytes(cell, 0u);
    if tile.step_bytes == 2u {
        store_bytes(cell, 1u);
    }
}
