// The `packed` kernel's deltas for a box, which gains one row and loses one, whatever its radius.
// Twin of src/engine/cpu/box_steps.rs.
//
// A thread takes 32 cells of a row, and counts those two rows for the first. Each later delta
// differs from the first only by the cells that the two rows have gained and lost at their ends.

const COLUMNS = 4u * THREADS;
const WORDS_ACROSS = COLUMNS / 32u;

// For each bitmap, two entries from each thread: its four words of end cells, and its first delta.
override EXCHANGE_LENGTH = 2u * THREADS * BITMAPS;
var<workgroup> exchange: array<vec4<u32>, EXCHANGE_LENGTH>;

fn find_deltas(bitmap: u32, origin: vec2<u32>, local: u32) {
    let place = origin + vec2(32u * (local % WORDS_ACROSS), local / WORDS_ACROSS);
    let entering = place.y + tile.radius_y;
    let leaving = place.y - tile.radius_y - 1u;
    let behind = place.x - tile.radius_x;
    let ahead = place.x + tile.radius_x + 1u;
    let first = count_span(bitmap, vec2(behind, entering), ahead - behind) - count_span(bitmap, vec2(behind, leaving), ahead - behind);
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
    // The first product spreads three bits to a byte each. The second adds each byte to all later ones.
    let bits = (((ends >> vec4(column)) & vec4(7u)) * 0x00204081u) & vec4(0x01010101u);
    let changes = (0x020202u + bits.x + bits.y - bits.z - bits.w) * 0x01010100u;
    return first + unpack4xU8(changes) - vec4(0u, 2u, 4u, 6u);
}
