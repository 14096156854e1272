// Stores one byte per cell, for a caller whose results stay on the device.
//
//   transpose the thread's 4 planes into 8 packets of 16 cells, at 4 bits per cell
//   exchange packets within the workgroup, so that adjacent threads write adjacent addresses
//   widen each packet to 16 bytes, and store it

@group(0) @binding(GRID) var<storage, read_write> grid: array<vec4<u32>>;
// Each word holds 8 cells: the first four in the low halves of its bytes, and the rest in the high.
var<workgroup> packets: array<vec2<u32>, 8u * THREADS>;
// For each thread: the grid index of its first packet, and how many packets are on the board.
var<workgroup> destinations: array<vec2<u32>, THREADS>;

// Every thread of the workgroup must call it.
fn store_values(local: u32, quad: u32, y: u32, values: Planes) {
    let low = swap_first_digit(WordPairs(values[0], values[1]));
    let high = swap_first_digit(WordPairs(values[2], values[3]));
    let even = swap_second_digit(WordPairs(low.low, high.low));
    let odd = swap_second_digit(WordPairs(low.high, high.high));
    workgroupBarrier();
    for (var word = 0u; word < 4u; word++) {
        packets[8u * local + 2u * word] = vec2(even.low[word], odd.low[word]);
        packets[8u * local + 2u * word + 1u] = vec2(even.high[word], odd.high[word]);
    }
    let on_board = select(0u, (tile.width - 128u * quad + 15u) >> 4u, y < tile.height);
    destinations[local] = vec2(y * tile.grid_stride + 8u * quad, on_board);
    workgroupBarrier();
    for (var iteration = 0u; iteration < 8u; iteration++) {
        let packet = iteration * THREADS + local;
        let destination = destinations[packet >> 3u];
        var bytes = (packets[packet].xxyy >> vec4(0u, 4u, 0u, 4u)) & vec4(0x0F0F0F0Fu);
        if HAS_MASK {
            // For each byte: if byte == 15 (nodata), byte = 255. No count has both bits 2 and 3.
            bytes += ((bytes >> vec4(2u)) & (bytes >> vec4(3u)) & vec4(0x01010101u)) * 0xF0u;
        }
        if (packet & 7u) < destination.y {
            grid[destination.x + (packet & 7u)] = bytes;
        }
    }
}
