// One step of a rule, from a window's counts. Twin of src/engine/cpu/rule/window.rs.

// Five words for an empty cell, then five for a set one: a threshold's numerator and denominator,
// whether <, = and > pass (bits 0 to 2), and the start and end indices of its ranges of counts.
@group(0) @binding(TABLE) var<storage, read> table: array<u32>;
@group(0) @binding(NEXT) var<storage, read_write> next_cells: array<u32>;
var<workgroup> group_outcomes: array<u32, COLUMNS / 4u>;

// The thread's four cells in each row of the batch, four bits a row.
var<private> outcomes: u32;

// Returns 1 for each cell that meets the condition at the given index of the table.
fn passes(condition: u32, counts: Counts) -> vec4<u32> {
    if table[condition + 1u] != 0u {
        // Compare cells × denominator with valid × numerator. `order` is 0, 1 or 2 for <, = or >.
        let left = product(counts.cells, vec4(table[condition + 1u]));
        let right = product(counts.valid, vec4(table[condition]));
        let is_close = left.high == right.high;
        let left_word = select(left.high, left.low, is_close);
        let right_word = select(right.high, right.low, is_close);
        let order = vec4<u32>(left_word >= right_word) + vec4<u32>(left_word > right_word);
        return (vec4(table[condition + 2u]) >> order) & min(counts.valid, vec4(1u));
    }
    var found = vec4(0u);
    for (var range = table[condition + 3u]; range < table[condition + 4u]; range += 2u) {
        found |= vec4<u32>(counts.cells >= vec4(table[range])) & vec4<u32>(counts.cells <= vec4(table[range + 1u]));
    }
    return found;
}

fn start_group(cell: vec2<u32>, local: u32, has_columns: bool, counts: Counts) {}

fn use_counts(cell: vec2<u32>, is_last: bool, own: vec4<u32>, counts: Counts, deltas: vec4<u32>) {
    let is_set = select(passes(0u, counts), passes(5u, counts), own != vec4(0u));
    outcomes |= sum_of(is_set << vec4(0u, 1u, 2u, 3u)) << (4u * (cell.y % BATCH_ROWS));
}

// Each eight threads hold 4 columns of 8 rows apiece. They transpose those, and store one row each.
fn finish_batch(corner: vec2<u32>, local: u32) {
    let has_columns = 4u * local < COLUMNS;
    if has_columns {
        group_outcomes[local] = outcomes;
    }
    outcomes = 0u;
    workgroupBarrier();
    let row = local & 7u;
    let cell = corner + vec2(4u * (local - row), row);
    if has_columns && cell.x < tile.width && cell.y < tile.height {
        var word = 0u;
        for (var other = 0u; other < 8u; other++) {
            word |= ((group_outcomes[local - row + other] >> (4u * row)) & 15u) << (4u * other);
        }
        let position = buffer_position(cell);
        if HAS_NODATA {
            word &= word_at(VALID_CELLS, position.x >> 5u, position.y);
        }
        next_cells[word_index(position.x >> 5u, position.y)] = word;
    }
}

fn finish_group(local: u32) {}
