// One thread a cell: the cells that enter its window from the row above, less those that leave.

@group(0) @binding(GRID) var<storage, read_write> steps: array<u32>;
var<workgroup> group_steps: array<u32, GROUP>;

fn step_of(place: vec2<u32>) -> u32 {
    if has(IS_BOX) {
        return box_step(place);
    }
    var change = 0u;
    for (var line = 0u; line <= 2u * tile.radius_x; line++) {
        let bit = place.x + line - tile.radius_x;
        change += cell_at(bit, place.y + column_reach(line)) - cell_at(bit, place.y - column_reach(line) - 1u);
    }
    return change;
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = place_of(thread_number(thread), 128u * tile.quads);
    if cell.x < tile.width && cell.y > 0u && cell.y < tile.height {
        group_steps[thread.index_in_group] = step_of(place_of_cell(cell));
    }
    workgroupBarrier();
    // Of each four threads, the first writes their low bytes and the second their high bytes.
    let byte = thread.index_in_group & 3u;
    if byte < tile.step_bytes && cell.y < tile.height {
        let first = thread.index_in_group - byte;
        let four = vec4(group_steps[first], group_steps[first + 1u], group_steps[first + 2u], group_steps[first + 3u]);
        steps[step_byte(cell, byte) >> 2u] = pack4xU8(four >> vec4(8u * byte));
    }
}
