// One thread a row: draws some blocks of 512 cells. Twin of src/generate/sampler.rs and random.rs.
// `draw_block` comes from generate_uniform.wgsl or generate_clustered.wgsl.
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
}

// ROW_WORDS for each row: its seed's halves, where its upper knots lie, its share of the way to
// the lower ones, and where its flips start and end. The knots and the flips follow.
@group(0) @binding(RECIPE) var<storage, read> recipe: array<u32>;
@group(0) @binding(STATES) var<storage, read_write> states: array<State>;
@group(0) @binding(DRAWN) var<storage, read_write> drawn: array<vec4<u32>>;

var<private> entry: u32;
var<private> state: State;
var<private> next_quad: u32;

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
    let candidates = select(~word, word, has(FLIPS_SET));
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

// Takes the row's next 128 cells of the rarer kind.
fn emit(rarer: vec4<u32>) {
    var quad = select(rarer, ~rarer, has(IS_INVERTED));
    if state.flip < recipe[entry + 5u] {
        for (var word = 0u; word < 4u; word++) {
            quad = vec4(quad.yzw, mend(quad.x));
        }
    }
    if has(WANT_CELLS) {
        drawn[next_quad] = quad;
        next_quad++;
    }
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let row = thread_number(thread);
    if row >= tile.height {
        return;
    }
    entry = ROW_WORDS * row;
    next_quad = row * tile.source_stride + tile.source_left;
    if tile.first_block == 0u {
        state = State(seed_lanes(vec4(1u, 2u, 3u, 4u)), seed_lanes(vec4(5u, 6u, 7u, 8u)), recipe[entry + 4u], 0u);
    } else {
        state = states[row];
    }
    for (var block = tile.first_block; block < tile.end_block; block++) {
        draw_block(block);
    }
    if has(WANT_STATE) {
        states[row] = state;
    }
}
