// One thread a quad: for each of its 128 discs or diamonds, the cells that enter from the row
// above, less those that leave. Twin of src/engine/cpu/outline.rs.

// Enough for the widest outline's steps, from −2,001 to 2,001.
const PLANES = 12u;

@group(0) @binding(GRID) var<storage, read_write> steps: array<vec4<u32>>;

// The 128 cells at (dx, dy) from those of a quad. All threads branch and shift alike.
fn quad_from(quad: u32, dx: i32, dy: i32) -> vec4<u32> {
    let index = quad + u32(dy * i32(tile.stride) + (dx >> 7u));
    var words = cells[index];
    var next = cells[index + 1u];
    if (dx & 64) != 0 {
        words = vec4(words.zw, next.xy);
        next = next.zwzw;
    }
    if (dx & 32) != 0 {
        words = vec4(words.yzw, next.x);
        next = next.yyyy;
    }
    // The product is a left shift that may be by all 32.
    let shift = u32(dx) & 31u;
    return (words >> vec4(shift)) | (vec4(words.yzw, next.x) * (2u << (31u - shift)));
}

// Bit-sliced sums: plane n holds bit n of 128 counters.
var<private> sums: array<vec4<u32>, PLANES>;

// Adds two bits to a plane of each counter, and gives the carry.
fn add_to(plane: u32, a: vec4<u32>, b: vec4<u32>) -> vec4<u32> {
    let before = sums[plane];
    sums[plane] = before ^ a ^ b;
    return (a & b) | ((a ^ b) & before);
}

fn carry_into(first_plane: u32, carried: vec4<u32>) {
    var carry = carried;
    for (var plane = first_plane; plane < PLANES; plane++) {
        carry = add_to(plane, carry, vec4(0u));
    }
}

// entering − leaving is entering + NOT leaving − 1, so an unsigned adder serves.
fn add_column(quad: u32, line: u32) -> vec4<u32> {
    let dx = i32(line - tile.radius_x);
    let reach = i32(column_reach(line));
    return add_to(0u, quad_from(quad, dx, reach), ~quad_from(quad, dx, -reach - 1));
}

// 16 bits of a plane, each at the foot of a byte.
fn spread(plane: u32, sixteen: u32) -> vec4<u32> {
    let fours = vec4(sums[plane][sixteen >> 1u]) >> (16u * (sixteen & 1u) + vec4(0u, 4u, 8u, 12u));
    return ((fours & vec4(15u)) * 0x00204081u) & vec4(0x01010101u);
}

fn store_sums(cell: vec2<u32>, sixteen: u32) {
    var low = vec4(0u);
    for (var plane = 0u; plane < 8u; plane++) {
        low |= spread(plane, sixteen) << vec4(plane);
    }
    steps[(step_byte(cell, 0u) >> 4u) + sixteen] = low;
    if tile.step_bytes == 2u {
        // The last plane is the sign.
        let high = spread(8u, sixteen) + 2u * spread(9u, sixteen) + 4u * spread(10u, sixteen) + 0xF8u * spread(11u, sixteen);
        steps[(step_byte(cell, 1u) >> 4u) + sixteen] = high;
    }
}

// A Harley–Seal counter: eight bits go through a tree of adders, and one carry moves on.
fn outline_steps(cell: vec2<u32>, quad: u32) {
    let lines = 2u * tile.radius_x + 1u;
    // Starting from −lines takes away each column's 1.
    for (var plane = 0u; plane < PLANES; plane++) {
        sums[plane] = vec4(0u - (((0u - lines) >> plane) & 1u));
    }
    var line = 0u;
    for (; line + 4u <= lines; line += 4u) {
        let low = add_to(1u, add_column(quad, line), add_column(quad, line + 1u));
        let high = add_to(1u, add_column(quad, line + 2u), add_column(quad, line + 3u));
        carry_into(3u, add_to(2u, low, high));
    }
    for (; line < lines; line++) {
        carry_into(1u, add_column(quad, line));
    }
    // Written out, since a loop that a driver leaves rolled would move the sums out of registers.
    store_sums(cell, 0u);
    store_sums(cell, 1u);
    store_sums(cell, 2u);
    store_sums(cell, 3u);
    store_sums(cell, 4u);
    store_sums(cell, 5u);
    store_sums(cell, 6u);
    store_sums(cell, 7u);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = place_of(thread_number(thread), tile.quads) * vec2(128u, 1u);
    if cell.y == 0u || cell.y >= tile.height {
        return;
    }
    let place = place_of_cell(cell);
    outline_steps(cell, word_index(place.x, place.y) >> 2u);
}
