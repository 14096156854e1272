// Stores values as a byte a cell, for a caller whose results stay on the device.
//
// A thread's 128 bytes would make a poor store, since neighbouring threads should write
// neighbouring addresses. So the workgroup trades them in pieces of 16 cells.

@group(0) @binding(GRID) var<storage, read_write> grid: array<vec4<u32>>;
// Each word holds 8 cells: the first four in its bytes' low halves, and the rest in their high ones.
var<workgroup> pieces: array<vec2<u32>, 8u * THREADS>;
// For each thread: where its pieces go in the grid, and how many of them lie on the board.
var<workgroup> destinations: array<vec2<u32>, THREADS>;

// Every thread of the workgroup must call it.
fn store_values(local: u32, quad: u32, y: u32, values: Planes) {
    let low = swap_first_digit(WordPairs(values[0], values[1]));
    let high = swap_first_digit(WordPairs(values[2], values[3]));
    let even = swap_second_digit(WordPairs(low.low, high.low));
    let odd = swap_second_digit(WordPairs(low.high, high.high));
    workgroupBarrier();
    for (var word = 0u; word < 4u; word++) {
        pieces[8u * local + 2u * word] = vec2(even.low[word], odd.low[word]);
        pieces[8u * local + 2u * word + 1u] = vec2(even.high[word], odd.high[word]);
    }
    let on_board = select(0u, (tile.width - 128u * quad + 15u) >> 4u, y < tile.height);
    destinations[local] = vec2(y * tile.grid_stride + 8u * quad, on_board);
    workgroupBarrier();
    for (var turn = 0u; turn < 8u; turn++) {
        let piece = turn * THREADS + local;
        let destination = destinations[piece >> 3u];
        var bytes = (pieces[piece].xxyy >> vec4(0u, 4u, 0u, 4u)) & vec4(0x0F0F0F0Fu);
        if HAS_MASK {
            // Nodata goes from 15 to 255. No count has both bit 2 and bit 3.
            bytes += ((bytes >> vec4(2u)) & (bytes >> vec4(3u)) & vec4(0x01010101u)) * 0xF0u;
        }
        if (piece & 7u) < destination.y {
            grid[destination.x + (piece & 7u)] = bytes;
        }
    }
}
