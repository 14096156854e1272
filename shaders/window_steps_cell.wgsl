// One thread a cell: the cells that enter its window from the row above, less those that leave.

@group(0) @binding(5) var<storage, read_write> steps: array<u32>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let cell = place_of(thread_number(thread), 128u * tile.quads);
    if cell.x >= tile.width || cell.y == 0u || cell.y >= tile.height {
        return;
    }
    let place = place_of_cell(cell);
    var change = 0u;
    if has(IS_BOX) {
        change = box_step(place);
    } else {
        for (var line = 0u; line <= 2u * tile.radius; line++) {
            let bit = place.x + line - tile.radius;
            let reach = reach_of(line);
            change += cell_at(bit, place.y + reach) - cell_at(bit, place.y - reach - 1u);
        }
    }
    steps[thread_number(thread)] = change;
}
