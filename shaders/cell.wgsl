// What the two `cell` kernels share. A thread takes one cell, and a workgroup gathers its 256
// values into bit planes, so both kernels hand back the same four bits a cell.

// For each row, four planes one after the other: plane n holds bit n of each cell's value.
@group(0) @binding(GRID) var<storage, read_write> planes: array<u32>;
var<workgroup> group_planes: array<atomic<u32>, 4u * GROUP / 32u>;

fn cell_of(thread: Thread) -> vec2<u32> {
    return place_of(thread_number(thread), 128u * tile.quads);
}

// 1 if the cell at (dx, dy) from `cell` is set.
fn at(cell: vec2<u32>, dx: i32, dy: i32) -> u32 {
    let place = vec2<u32>(vec2<i32>(cell + vec2(128u * tile.margin, tile.top)) + vec2(dx, dy));
    return (quad_at(place.x >> 7u, place.y)[(place.x >> 5u) & 3u] >> (place.x & 31u)) & 1u;
}

// Every thread of the workgroup must call it.
fn store_value(thread: Thread, value: u32) {
    let first = 4u * (thread.index_in_group >> 5u);
    for (var plane = 0u; plane < 4u; plane++) {
        if ((value >> plane) & 1u) != 0u {
            atomicOr(&group_planes[first + plane], 1u << (thread.index_in_group & 31u));
        }
    }
    workgroupBarrier();
    // The first four threads of each word write its planes.
    let plane = thread.index_in_group & 31u;
    let cell = cell_of(thread);
    if plane < 4u && cell.y < tile.height {
        planes[(4u * cell.y + plane) * 4u * tile.quads + (cell.x >> 5u)] = atomicLoad(&group_planes[first + plane]);
    }
}
