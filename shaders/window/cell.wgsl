// The `cell` kernel's deltas, one thread a cell: the cells that enter its window from the row
// above, less those that leave.

const COLUMNS = THREADS / BATCH_ROWS;

// For each thread, the delta of each bitmap.
var<workgroup> exchange: array<vec4<u32>, THREADS>;

fn cell_at(bitmap: u32, place: vec2<u32>) -> u32 {
    return (word_at(bitmap, place.x >> 5u, place.y) >> (place.x & 31u)) & 1u;
}

fn find_deltas(bitmap: u32, origin: vec2<u32>, local: u32) {
    let place = origin + vec2(local % COLUMNS, local / COLUMNS);
    var delta = 0u;
    for (var number = 0u; number < tile.pairs; number++) {
        let pair = footprint[spans() + number];
        delta += cell_at(bitmap, moved(place, pair.x, pair.y)) - cell_at(bitmap, moved(place, pair.x, pair.z));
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
