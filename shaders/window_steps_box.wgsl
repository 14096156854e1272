// The `packed` kernel's steps for a box: one thread for 32 cells.
//
// The first cell's step comes from the ranks. Each later one differs from it only by the cells
// that the two rows of the box have gained and lost at their ends.

@group(0) @binding(GRID) var<storage, read_write> steps: array<vec4<u32>>;

// The 32 cells from `bit` on.
fn cells_from(bit: u32, row: u32) -> u32 {
    let index = word_index(bit, row);
    let shift = bit & 31u;
    return (word_at(index) >> shift) | ((word_at(index + 1u) << 1u) << (31u - shift));
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = place_of(thread_number(thread), 4u * tile.quads) * vec2(32u, 1u);
    if cell.x >= tile.width || cell.y == 0u || cell.y >= tile.height {
        return;
    }
    let place = place_of_cell(cell);
    let entering = place.y + tile.radius_y;
    let leaving = place.y - tile.radius_y - 1u;
    let ahead = place.x + tile.radius_x + 1u;
    let behind = place.x - tile.radius_x;
    let gained = vec2(cells_from(ahead, entering), cells_from(behind, leaving));
    let lost = vec2(cells_from(behind, entering), cells_from(ahead, leaving));
    let first = box_step(place);
    for (var sixteen = 0u; sixteen < 2u; sixteen++) {
        var low = vec4(0u);
        var high = vec4(0u);
        for (var four = 0u; four < 4u; four++) {
            let passed = (vec4(1u, 2u, 4u, 8u) << vec4(16u * sixteen + 4u * four)) - 1u;
            let change = first
                + countOneBits(vec4(gained.x) & passed) + countOneBits(vec4(gained.y) & passed)
                - countOneBits(vec4(lost.x) & passed) - countOneBits(vec4(lost.y) & passed);
            // Shifted in, since DirectX's older compiler cannot store to a vector by an index.
            low = vec4(low.yzw, pack4xU8(change));
            high = vec4(high.yzw, pack4xU8(change >> vec4(8u)));
        }
        steps[(step_byte(cell, 0u) >> 4u) + sixteen] = low;
        if tile.step_bytes == 2u {
            steps[(step_byte(cell, 1u) >> 4u) + sixteen] = high;
        }
    }
}
