// The `packed` kernel's deltas for any outline. Twin of src/engine/cpu/window/outline.rs.
//
// Each thread takes 32 cells of a row:
//
//   for each column of the footprint:
//       deltas += the 32 cells that enter at its bottom − the 32 that leave at its top
//
// The sums are bit-sliced: plane n holds bit n of all 32. They are transposed to bytes at the end.

const COLUMNS = 4u * THREADS;
const WORDS_ACROSS = COLUMNS / 32u;
// Eight planes make a byte a cell. A wide outline has four more, for sums of up to 2 × 2,004.
const PLANES = 12u;
override BYTES = 1u + u32(IS_WIDE);

// For each of the set and valid cells, and each byte of the sums: 32 bytes per thread.
override EXCHANGE_LENGTH = 2u * THREADS * BYTES * BITMAPS;
var<workgroup> exchange: array<vec4<u32>, EXCHANGE_LENGTH>;
var<private> sums: array<u32, PLANES>;

// A full adder: adds `a` and `b` to one plane of the sums, and returns the carry.
fn add_to(plane: u32, a: u32, b: u32) -> u32 {
    let before = sums[plane];
    sums[plane] = before ^ a ^ b;
    return (a & b) | ((a ^ b) & before);
}

// Adds entering + NOT leaving, which is entering − leaving + 1. `deltas_of` subtracts the ones.
fn add_pair(bitmap: u32, position: vec2<u32>, number: u32) -> u32 {
    let pair = footprint[tile.spans + number];
    let entering = moved(position, pair.x, pair.y);
    let leaving = moved(position, pair.x, pair.z);
    return add_to(0u, cells_from(bitmap, entering.x, entering.y), ~cells_from(bitmap, leaving.x, leaving.y));
}

// Transposes eight planes, the even ones in `low` and the odd ones in `high`, and stores 32 bytes.
fn store_bytes(start: u32, planes: WordPairs) {
    let first = swap_first_digit(planes);
    let second = swap_second_digit(WordPairs(vec4(first.low.x, first.high.x, first.low.z, first.high.z), vec4(first.low.y, first.high.y, first.low.w, first.high.w)));
    let third = swap(WordPairs(vec4(second.low.xy, second.high.xy), vec4(second.low.zw, second.high.zw)), 4u, 0x0F0F0F0Fu);
    exchange[start] = vec4(third.low.x, third.high.x, third.low.y, third.high.y);
    exchange[start + 1u] = vec4(third.low.z, third.high.z, third.low.w, third.high.w);
}

fn find_deltas(bitmap: u32, origin: vec2<u32>, local: u32) {
    let position = origin + vec2(32u * (local % WORDS_ACROSS), local / WORDS_ACROSS);
    sums = array<u32, PLANES>();
    // A Harley–Seal counter: a tree of adders takes eight inputs, so only one carry ripples upwards.
    for (var number = 0u; number < tile.pairs; number += 4u) {
        let low = add_to(1u, add_pair(bitmap, position, number), add_pair(bitmap, position, number + 1u));
        let high = add_to(1u, add_pair(bitmap, position, number + 2u), add_pair(bitmap, position, number + 3u));
        var carry = add_to(2u, low, high);
        // Unrolled by hand, since dynamic indexing would move the sums out of registers.
        carry = add_to(7u, add_to(6u, add_to(5u, add_to(4u, add_to(3u, carry, 0u), 0u), 0u), 0u), 0u);
        if IS_WIDE {
            carry = add_to(11u, add_to(10u, add_to(9u, add_to(8u, carry, 0u), 0u), 0u), 0u);
        }
    }
    let start = 2u * (bitmap * BYTES * THREADS + local);
    store_bytes(start, WordPairs(vec4(sums[0], sums[2], sums[4], sums[6]), vec4(sums[1], sums[3], sums[5], sums[7])));
    if IS_WIDE {
        store_bytes(start + 2u * THREADS, WordPairs(vec4(sums[8], sums[10], 0u, 0u), vec4(sums[9], sums[11], 0u, 0u)));
    }
}

fn four_bytes(word: u32) -> vec4<u32> {
    return unpack4xU8(exchange[word >> 2u][word & 3u]);
}

fn deltas_of(bitmap: u32, row: u32, local: u32) -> vec4<u32> {
    let word = (bitmap * BYTES * BATCH_ROWS + row) * THREADS + local;
    var deltas = four_bytes(word) - tile.pairs;
    if IS_WIDE {
        deltas += 256u * four_bytes(word + BATCH_ROWS * THREADS);
    }
    return deltas;
}
