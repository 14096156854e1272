// One step of a rule, from a window's counts. Twin of `slide_rule` in src/engine/cpu/evolve.rs.

// For an empty cell and then a set one: a share's numerator and denominator, whether less, the
// same and more pass (bits 0 to 2), and where its ranges of counts start and end in this table.
@group(0) @binding(TABLE) var<storage, read> table: array<u32>;
@group(0) @binding(NEXT) var<storage, read_write> next_cells: array<u32>;
var<workgroup> group_outcomes: array<u32, COLUMNS / 4u>;

// The thread's four cells in each row of the batch, four bits a row.
var<private> outcomes: u32;

// 1 for each cell that meets the condition which starts at this word of the table.
fn passes(condition: u32, counts: Counts) -> vec4<u32> {
    if table[condition + 1u] != 0u {
        let left = product(counts.cells, vec4(table[condition + 1u]));
        let right = product(counts.valid, vec4(table[condition]));
        let is_close = left.high == right.high;
        let left_part = select(left.high, left.low, is_close);
        let right_part = select(right.high, right.low, is_close);
        let order = vec4<u32>(left_part >= right_part) + vec4<u32>(left_part > right_part);
        return (vec4(table[condition + 2u]) >> order) & min(counts.valid, vec4(1u));
    }
    var found = vec4(0u);
    for (var range = table[condition + 3u]; range < table[condition + 4u]; range += 2u) {
        found |= vec4<u32>(counts.cells >= vec4(table[range])) & vec4<u32>(counts.cells <= vec4(table[range + 1u]));
    }
    return found;
}

fn start_run(cell: vec2<u32>, local: u32, has_columns: bool, counts: Counts) {}

fn use_counts(cell: vec2<u32>, is_last: bool, own: vec4<u32>, counts: Counts, deltas: vec4<u32>) {
    let is_set = select(passes(0u, counts), passes(5u, counts), own != vec4(0u));
    outcomes |= sum_of(is_set << vec4(0u, 1u, 2u, 3u)) << (4u * (cell.y % BATCH_ROWS));
}

// Each eight threads hold 32 columns of 8 rows, and each of them stores one of those rows.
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
        let place = place_of_cell(cell);
        if HAS_NODATA {
            word &= word_at(VALID_CELLS, place.x >> 5u, place.y);
        }
        next_cells[word_index(place.x >> 5u, place.y)] = word;
    }
}

fn finish_run(local: u32) {}
