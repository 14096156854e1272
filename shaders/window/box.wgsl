// The `packed` kernel's deltas for a box, which gains one row and loses one as it moves down.
// Twin of src/engine/cpu/window/box_deltas.rs. Each thread takes 32 cells of a row:
//
//   delta[0] = count(entering row) − count(leaving row)
//   delta[x + 1] = delta[x] + entering[x + width] − entering[x] − leaving[x + width] + leaving[x]

const COLUMNS = 4u * THREADS;
const WORDS_ACROSS = COLUMNS / 32u;

// For each bit plane, two entries per thread: the four words of the terms above, and delta[0].
override EXCHANGE_LENGTH = 2u * THREADS * BITMAPS;
var<workgroup> exchange: array<vec4<u32>, EXCHANGE_LENGTH>;

fn find_deltas(bitmap: u32, origin: vec2<u32>, local: u32) {
    let position = origin + vec2(32u * (local % WORDS_ACROSS), local / WORDS_ACROSS);
    let leaving = position.y + tile.box_top - 1u;
    let entering = leaving + tile.spans;
    let behind = position.x + tile.box_left;
    let ahead = behind + tile.box_width;
    let first = count_span(bitmap, vec2(behind, entering), tile.box_width) - count_span(bitmap, vec2(behind, leaving), tile.box_width);
    let start = 2u * (bitmap * THREADS + local);
    // The first two words raise later deltas, and the other two lower them.
    exchange[start] = vec4(cells_from(bitmap, ahead, entering), cells_from(bitmap, behind, leaving), cells_from(bitmap, behind, entering), cells_from(bitmap, ahead, leaving));
    exchange[start + 1u] = vec4(first);
}

fn deltas_of(bitmap: u32, row: u32, local: u32) -> vec4<u32> {
    let start = 2u * (bitmap * THREADS + row * WORDS_ACROSS + (local >> 3u));
    let ends = exchange[start];
    let column = 4u * (local & 7u);
    let passed = countOneBits(ends & vec4(low_bits(column)));
    let first = exchange[start + 1u].x + passed.x + passed.y - passed.z - passed.w;
    // For i in 0 to 3: byte i of `changes` = the sum of the first i changes, each biased by 2.
    // The first product spreads three bits to a byte each, and the second makes the prefix sums.
    let bits = (((ends >> vec4(column)) & vec4(7u)) * 0x00204081u) & vec4(0x01010101u);
    let changes = (0x020202u + bits.x + bits.y - bits.z - bits.w) * 0x01010100u;
    return first + unpack4xU8(changes) - vec4(0u, 2u, 4u, 6u);
}
