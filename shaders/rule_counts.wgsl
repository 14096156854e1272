// One step of a rule in any window. Twin of `slide_rule` in src/engine/cpu/evolve.rs.
//
// A thread walks down a run of rows in one column, and keeps 32 outcomes in a word. Each 32
// threads then turn their words, which are columns, into rows.

// For an empty cell and then a set one: a share's numerator and denominator, whether less, the
// same and more pass (bits 0 to 2), and where its ranges of counts start and end in this table.
@group(0) @binding(TABLE) var<storage, read> table: array<u32>;
@group(0) @binding(NEXT) var<storage, read_write> next_cells: array<u32>;
var<workgroup> columns: array<u32, GROUP>;

// `count` holds the set cells and the valid ones.
fn passes(own: u32, count: vec2<u32>) -> bool {
    let condition = 5u * own;
    if table[condition + 1u] != 0u {
        let sides = product(count.xyxy, vec4(table[condition + 1u], table[condition], 0u, 0u));
        let deciding = select(sides.high.xy, sides.low.xy, sides.high.x == sides.high.y);
        let order = u32(deciding.x >= deciding.y) + u32(deciding.x > deciding.y);
        return count.y != 0u && ((table[condition + 2u] >> order) & 1u) != 0u;
    }
    var found = false;
    for (var range = table[condition + 3u]; range < table[condition + 4u]; range += 2u) {
        found = found || (table[range] <= count.x && count.x <= table[range + 1u]);
    }
    return found;
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let first = place_of(thread_number(thread), 128u * tile.quads) * vec2(1u, tile.run_rows);
    let end = min(first.y + tile.run_rows, tile.height);
    var sums = vec2(0u);
    if first.x < tile.width && first.y < end {
        sums = counts_before(thread_number(thread), first);
    }
    // Every thread takes the same number of turns, as the barriers demand.
    for (var passed = 0u; passed < min(tile.run_rows, tile.height); passed += 32u) {
        let top = first.y + passed;
        var column = 0u;
        for (var y = top; first.x < tile.width && y < min(top + 32u, end); y++) {
            let cell = vec2(first.x, y);
            sums += step_at(cell);
            let place = place_of_cell(cell);
            let own = cell_at(place.x, place.y);
            column |= u32(has_result(cell) && passes(own, without_center(sums, own))) << (y - top);
        }
        columns[thread.index_in_group] = column;
        workgroupBarrier();
        let row = thread.index_in_group & 31u;
        var word = 0u;
        for (var bit = 0u; bit < 32u; bit++) {
            word |= ((columns[thread.index_in_group - row + bit] >> row) & 1u) << bit;
        }
        if top + row < end {
            next_cells[4u * quad_index(0u, top + row) + (first.x >> 5u)] = word;
        }
        workgroupBarrier();
    }
}
