// The `cell` kernel's deltas, one thread per cell: the number of cells that enter the window as it
// moves down one row, minus the number that leave.

const COLUMNS = THREADS / BATCH_ROWS;

// For each thread, the deltas of the set cells (x) and of the valid cells (y).
var<workgroup> exchange: array<vec4<u32>, THREADS>;

fn cell_at(bitmap: u32, position: vec2<u32>) -> u32 {
    return (word_at(bitmap, position.x >> 5u, position.y) >> (position.x & 31u)) & 1u;
}

fn find_deltas(bitmap: u32, origin: vec2<u32>, local: u32) {
    let position = origin + vec2(local % COLUMNS, local / COLUMNS);
    var delta = 0u;
    for (var number = 0u; number < tile.pairs; number++) {
        let pair = footprint[tile.spans + number];
        delta += cell_at(bitmap, moved(position, pair.x, pair.y)) - cell_at(bitmap, moved(position, pair.x, pair.z));
    }
    if bitmap == SET_CELLS {
        exchange[local].x = delta;
    } else {
        exchange[local].y = delta;
    }
}

fn deltas_of(bitmap: u32, row: u32, local: u32) -> vec4<u32> {
    let first = row * COLUMNS + 4u * local;
    return vec4(exchange[first][bitmap], exchange[first + 1u][bitmap], exchange[first + 2u][bitmap], exchange[first + 3u][bitmap]);
}
