// One thread a row: draws blocks of 512 cells straight into a tile. Twin of src/generate/sampler.rs
// and random.rs. `draw_blocks` comes from uniform.wgsl or clustered.wgsl, and `store_quad` from
// to_buffer.wgsl or to_texture.wgsl.
//
// A row can only be drawn from its start, so its state is kept from one dispatch to the next.

// Four of a row's eight xoshiro256++ generators.
struct Lanes {
    a: Wide,
    b: Wide,
    c: Wide,
    d: Wide,
}

struct State {
    first: Lanes,
    second: Lanes,
    // Where the next flip lies in `recipe`, and how many cells of its kind have gone by.
    flip: u32,
    passed: u32,
    // The last quad drawn.
    previous: vec4<u32>,
}

// ROW_WORDS for each row: its seed's halves, where its upper knots lie, its share of the way to
// the lower ones, and where its flips start and end. The knots and the flips follow.
@group(0) @binding(RECIPE) var<storage, read> recipe: array<u32>;
@group(0) @binding(STATES) var<storage, read_write> states: array<State>;

var<private> row: u32;
// Where the row's words start in `recipe`.
var<private> entry: u32;
var<private> state: State;
// All ones, unless the row lies beyond a `zero` edge.
var<private> row_mask: u32;

// These numbers of the row's SplitMix64 stream, from 1.
fn seeds(numbers: vec4<u32>) -> Wide {
    var bits = add(splat(recipe[entry], recipe[entry + 1u]), multiply(Wide(numbers, vec4(0u)), splat(0x7F4A7C15u, 0x9E3779B9u)));
    bits = multiply(xor(bits, shift_right(bits, 30u)), splat(0x1CE4E5B9u, 0xBF58476Du));
    bits = multiply(xor(bits, shift_right(bits, 27u)), splat(0x133111EBu, 0x94D049BBu));
    return xor(bits, shift_right(bits, 31u));
}

fn seed_lanes(numbers: vec4<u32>) -> Lanes {
    return Lanes(seeds(numbers), seeds(numbers + 8u), seeds(numbers + 16u), seeds(numbers + 24u));
}

fn output_of(lanes: Lanes) -> Wide {
    return add(rotate_left(add(lanes.a, lanes.d), 23u), lanes.a);
}

fn advanced(lanes: Lanes) -> Lanes {
    let ac = xor(lanes.a, lanes.c);
    let bd = xor(lanes.b, lanes.d);
    return Lanes(xor(lanes.a, bd), xor(lanes.b, ac), xor(ac, shift_left(lanes.b, 17u)), rotate_left(Wide(bd.high, bd.low), 13u));
}

// 64 random bits from each of the eight.
fn draw() -> array<Wide, 2> {
    let bits = array(output_of(state.first), output_of(state.second));
    state.first = advanced(state.first);
    state.second = advanced(state.second);
    return bits;
}

// Twin of `mend` in src/generate/mending.rs.
fn mend(word: u32) -> u32 {
    let candidates = word ^ tile.flipped_kind_mask;
    let end = state.passed + countOneBits(candidates);
    var mended = word;
    for (; state.flip < recipe[entry + 5u] && recipe[state.flip] < end; state.flip++) {
        var rest = candidates;
        for (var rank = state.passed; rank < recipe[state.flip]; rank++) {
            rest &= rest - 1u;
        }
        mended ^= rest & (0u - rest);
    }
    state.passed = end;
    return mended;
}

// The 128 bits of two quads from bit `tile.shift` of the first on.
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
    // The product is a left shift that may be by all 32 places.
    let places = tile.shift & 31u;
    return (words >> vec4(places)) | (vec4(words.yzw, next.x) * (2u << (31u - places)));
}

// Takes the board's quad with this number, as its cells of the rarer kind.
fn emit(number: u32, rarer: vec4<u32>) {
    var quad = rarer ^ vec4(tile.inversion_mask);
    if IS_MENDED && state.flip < recipe[entry + 5u] {
        for (var word = 0u; word < 4u; word++) {
            quad = vec4(quad.yzw, mend(quad.x));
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
    // A quad to the left of the tile wraps round to a large number.
    let place = number + tile.quad_offset;
    if place < tile.quads + 2u * tile.margin {
        store_quad(place, row, stored);
    }
}

// To be called after each block, with the number of the next.
fn save_state_before(block: u32) {
    if block == tile.saved_block {
        states[row] = state;
    }
}

// Clears the quads of the tile's row that lie beyond the board's sides.
fn clear_sides() {
    let quads = i32(tile.quads + 2u * tile.margin);
    let offset = bitcast<i32>(tile.quad_offset);
    for (var place = 0; tile.first_block == 0u && place < min(offset, quads); place++) {
        store_quad(u32(place), row, vec4(0u));
    }
    let has_ended = 512u * tile.end_block >= tile.board_width;
    for (var place = max(offset + 4 * i32(tile.end_block), 0); has_ended && place < quads; place++) {
        store_quad(u32(place), row, vec4(0u));
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    row = thread_number(group, local);
    if row >= tile.height + 2u * tile.top {
        return;
    }
    entry = ROW_WORDS * row;
    // An empty row's words are all 0, and the flips of any other start after the rows' words.
    row_mask = select(0u, ~0u, recipe[entry + 4u] != 0u);
    if tile.first_block == 0u {
        state = State(seed_lanes(vec4(1u, 2u, 3u, 4u)), seed_lanes(vec4(5u, 6u, 7u, 8u)), recipe[entry + 4u], 0u, vec4(0u));
    } else {
        state = states[row];
    }
    draw_blocks();
    clear_sides();
}
