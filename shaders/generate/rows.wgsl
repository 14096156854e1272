// Generates a random board into a tile, one thread per row, in segments of 512 cells. Twin of
// src/generate/sampler.rs and src/generate/random.rs. `generate_segments` comes from uniform.wgsl
// or clustered.wgsl, and `store_quad` from to_buffer.wgsl or to_texture.wgsl.
//
// A row can only be generated from its start, so its state is saved between dispatches.

// Four of a row's eight xoshiro256++ generators.
struct Lanes {
    a: U64s,
    b: U64s,
    c: U64s,
    d: U64s,
}

struct State {
    first: Lanes,
    second: Lanes,
    // The index in `recipe` of the next flip, and the number of flippable cells so far.
    flip: u32,
    passed: u32,
    // The last quad generated.
    previous: vec4<u32>,
}

// ROW_WORDS for each row: the two halves of its seed, the index of the knots above it, its
// interpolation weight, and the start and end of its flips. The knots and the flips follow.
@group(0) @binding(RECIPE) var<storage, read> recipe: array<u32>;
@group(0) @binding(STATES) var<storage, read_write> states: array<State>;

var<private> row: u32;
// The index of the row's first word in `recipe`.
var<private> entry: u32;
var<private> state: State;
// 0 if the row lies beyond a `zero` edge, and all ones otherwise.
var<private> row_mask: u32;

// Returns the given outputs of the row's SplitMix64 stream, counting from 1.
fn seeds(numbers: vec4<u32>) -> U64s {
    var bits = add(splat(recipe[entry], recipe[entry + 1u]), multiply(U64s(numbers, vec4(0u)), splat(0x7F4A7C15u, 0x9E3779B9u)));
    bits = multiply(xor(bits, shift_right(bits, 30u)), splat(0x1CE4E5B9u, 0xBF58476Du));
    bits = multiply(xor(bits, shift_right(bits, 27u)), splat(0x133111EBu, 0x94D049BBu));
    return xor(bits, shift_right(bits, 31u));
}

fn seed_lanes(numbers: vec4<u32>) -> Lanes {
    return Lanes(seeds(numbers), seeds(numbers + 8u), seeds(numbers + 16u), seeds(numbers + 24u));
}

fn output_of(lanes: Lanes) -> U64s {
    return add(rotate_left(add(lanes.a, lanes.d), 23u), lanes.a);
}

fn advanced(lanes: Lanes) -> Lanes {
    let ac = xor(lanes.a, lanes.c);
    let bd = xor(lanes.b, lanes.d);
    return Lanes(xor(lanes.a, bd), xor(lanes.b, ac), xor(ac, shift_left(lanes.b, 17u)), rotate_left(U64s(bd.high, bd.low), 13u));
}

// Returns 64 random bits from each of the eight generators.
fn next_random() -> array<U64s, 2> {
    let bits = array(output_of(state.first), output_of(state.second));
    state.first = advanced(state.first);
    state.second = advanced(state.second);
    return bits;
}

// Flips cells so that the board has an exact number of set cells. For each of the row's flips n:
//
//   flip the row's n-th cell of the kind (set or empty) that there are too many of
//
// `x & (x − 1)` clears the lowest set bit of x, and `x & −x` keeps only that bit.
fn apply_flips(word: u32) -> u32 {
    let candidates = word ^ tile.flipped_kind_mask;
    let end = state.passed + countOneBits(candidates);
    var flipped = word;
    for (; state.flip < recipe[entry + 5u] && recipe[state.flip] < end; state.flip++) {
        var rest = candidates;
        for (var rank = state.passed; rank < recipe[state.flip]; rank++) {
            rest &= rest - 1u;
        }
        flipped ^= rest & (0u - rest);
    }
    state.passed = end;
    return flipped;
}

// Returns 128 consecutive bits of two quads, starting at bit `tile.shift` of the first.
fn shifted(first: vec4<u32>, second: vec4<u32>) -> vec4<u32> {
    var words = first;
    var next = second;
    if (tile.shift & 64u) != 0u {
        words = vec4(words.zw, next.xy);
        next = next.zwzw;
    }
    if (tile.shift & 32u) != 0u {
        words = vec4(words.yzw, next.x);
        next = next.yyyy;
    }
    // (low >> n) | (high << (32 − n)). It multiplies because WGSL cannot shift by 32.
    let distance = tile.shift & 31u;
    return (words >> vec4(distance)) | (vec4(words.yzw, next.x) * (2u << (31u - distance)));
}

// Finishes and stores the board's quad `number`. `rarer` marks its cells of the rarer kind.
fn emit(number: u32, rarer: vec4<u32>) {
    var quad = rarer ^ vec4(tile.inversion_mask);
    if HAS_FLIPS && state.flip < recipe[entry + 5u] {
        for (var word = 0u; word < 4u; word++) {
            quad = vec4(quad.yzw, apply_flips(quad.x));
        }
    }
    quad &= vec4(row_mask);
    if number >= tile.board_width >> 7u {
        quad &= columns_before(tile.board_width, 128u * number);
    }
    var stored = quad;
    if IS_SHIFTED {
        stored = shifted(state.previous, quad);
        state.previous = quad;
    }
    // The index of a quad left of the tile wraps around to a large number.
    let index = number + tile.quad_offset;
    if index < tile.quads + 2u * tile.margin {
        store_quad(index, row, stored);
    }
}

// Must be called after each segment, with the index of the next.
fn save_state_before(segment: u32) {
    if segment == tile.saved_segment {
        states[row] = state;
    }
}

// Clears the quads of the tile's row that lie beyond the board's sides.
fn clear_sides() {
    let quads = i32(tile.quads + 2u * tile.margin);
    let offset = bitcast<i32>(tile.quad_offset);
    for (var index = 0; tile.first_segment == 0u && index < min(offset, quads); index++) {
        store_quad(u32(index), row, vec4(0u));
    }
    let has_ended = 512u * tile.end_segment >= tile.board_width;
    for (var index = max(offset + 4 * i32(tile.end_segment), 0); has_ended && index < quads; index++) {
        store_quad(u32(index), row, vec4(0u));
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    row = thread_number(group, local);
    if row >= tile.height + 2u * tile.top {
        return;
    }
    entry = ROW_WORDS * row;
    // The start of the flips is 0 only for an empty row.
    row_mask = select(0u, ~0u, recipe[entry + 4u] != 0u);
    if tile.first_segment == 0u {
        state = State(seed_lanes(vec4(1u, 2u, 3u, 4u)), seed_lanes(vec4(5u, 6u, 7u, 8u)), recipe[entry + 4u], 0u, vec4(0u));
    } else {
        state = states[row];
    }
    generate_segments();
    clear_sides();
}
