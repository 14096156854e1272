// Up to 16 steps of a rule within 3×3 cells, in registers. Twin of src/engine/cpu/stencil_rule.rs,
// which explains the formulas.
//
// A thread holds 96 columns of 8 rows. Its fourth word holds the 16 columns to its right and then
// the 16 to its left, so that a row is a ring and needs nothing from the threads beside it. Between
// steps, threads pass their top and bottom rows to those above and below.
//
// Wrong cells creep in by one cell a step, from where the ring is joined and from the workgroup's
// top and bottom. Those are never stored, and workgroups overlap by as many rows.
//
// The halo takes the same steps as the board. That keeps it right where it wraps or reflects,
// because the rules are symmetric. Beyond a `zero` edge, cells count as not valid and so stay empty.

const THREADS_ACROSS = RULE_GROUP_COLUMNS / 96u;
const ROWS = 8u;

// For each step of the sequence, and each number of valid neighbours from 0 to 8: a formula.
@group(0) @binding(TABLE) var<storage, read> formulas: array<u32>;
@group(0) @binding(NEXT) var<storage, read_write> next_cells: array<u32>;
var<workgroup> top_rows: array<vec4<u32>, THREADS>;
var<workgroup> bottom_rows: array<vec4<u32>, THREADS>;

var<private> rows: array<vec4<u32>, ROWS>;
// The thread's first word and first row, in the rows with their halo.
var<private> origin: vec2<u32>;
// Whether any of its cells, or of their neighbours, is not valid.
var<private> has_gaps: bool;

fn join_sides(left: u32, right: u32) -> u32 {
    return (left & 0xFFFF0000u) | (right & 0xFFFFu);
}

fn load_ring(bitmap: u32, row: u32) -> vec4<u32> {
    let y = origin.y + row;
    let beside = join_sides(word_at(bitmap, origin.x - 1u, y), word_at(bitmap, origin.x + 3u, y));
    return vec4(word_at(bitmap, origin.x, y), word_at(bitmap, origin.x + 1u, y), word_at(bitmap, origin.x + 2u, y), beside);
}

fn row_from_ring(ring: vec4<u32>) -> Row {
    return row_from_words(ring.w, ring, ring.x);
}

// All ones if a bit is set.
fn spread_bit(bits: u32, place: u32) -> vec4<u32> {
    return vec4(0u - ((bits >> place) & 1u));
}

// The terms that have just these bits of the count, with and without the cell's own.
fn term(terms: u32, count: u32, own: vec4<u32>) -> vec4<u32> {
    return (own & spread_bit(terms, 16u + count)) ^ spread_bit(terms, count);
}

// The terms that have these bits of the count, and any of its lowest two.
fn four_terms(terms: u32, count: u32, own: vec4<u32>, one: vec4<u32>, two: vec4<u32>) -> vec4<u32> {
    let low = term(terms, count, own) ^ (one & term(terms, count + 1u, own));
    return low ^ (two & (term(terms, count + 2u, own) ^ (one & term(terms, count + 3u, own))));
}

fn apply(terms: u32, own: vec4<u32>, count: Planes) -> vec4<u32> {
    return four_terms(terms, 0u, own, count[0], count[1])
        ^ (count[2] & four_terms(terms, 4u, own, count[0], count[1]))
        ^ (count[3] & term(terms, 8u, own));
}

// Conway's Life, in seven functions of three inputs, each one instruction on most GPUs.
//
//   total = all nine cells = odd + 2 × (a + b) + 4 × four
//   alive = total is 3, or the cell is set and total is 4
fn life(above: Row, here: Row, below: Row) -> vec4<u32> {
    let ones = full_add(above.outer.ones, here.outer.ones, below.outer.ones);
    let twos = full_add(above.outer.twos, here.outer.twos, below.outer.twos);
    let odd = ones.ones;
    // For an odd total below 4: whether it is 3. For an even total above 0: whether it is not 4.
    let middle = (ones.twos ^ twos.ones) | (ones.twos & twos.twos);
    let may_live = (odd & ~twos.twos) | (~odd & here.cell);
    return may_live & ~(odd ^ middle);
}

// Redoes the cells that have a neighbour which is not valid, each by the formula for its own number.
fn mend(row: u32, first_formula: u32, own: vec4<u32>, count: Planes, usual: vec4<u32>) -> vec4<u32> {
    let valid = add_rows(row_from_ring(load_ring(VALID_CELLS, row - 1u)), row_from_ring(load_ring(VALID_CELLS, row)), row_from_ring(load_ring(VALID_CELLS, row + 1u)));
    var outcome = usual;
    for (var number = 0u; number < tile.window_cells; number++) {
        let others = (valid[0] ^ spread_bit(number, 0u)) | (valid[1] ^ spread_bit(number, 1u)) | (valid[2] ^ spread_bit(number, 2u)) | valid[3];
        if any(others != vec4(~0u)) {
            outcome ^= ~others & (outcome ^ apply(formulas[first_formula + number], own, count));
        }
    }
    return outcome;
}

// Two rows as they were before the step: the one above the next to be stepped, and that one.
var<private> above: Row;
var<private> here: Row;

fn step_row(ring_below: vec4<u32>, terms: u32) -> vec4<u32> {
    let below = row_from_ring(ring_below);
    var outcome = life(above, here, below);
    if !IS_LIFE {
        outcome = apply(terms, here.cell, add_rows(above, here, below));
    }
    above = here;
    here = below;
    return outcome;
}

// The rows are written out here and below, since a loop that a driver leaves rolled would move
// them out of registers.
fn take_step(ring_below: vec4<u32>, terms: u32) {
    rows[0] = step_row(rows[1], terms);
    rows[1] = step_row(rows[2], terms);
    rows[2] = step_row(rows[3], terms);
    rows[3] = step_row(rows[4], terms);
    rows[4] = step_row(rows[5], terms);
    rows[5] = step_row(rows[6], terms);
    rows[6] = step_row(rows[7], terms);
    rows[7] = step_row(ring_below, terms);
}

// Eight copies of `mend` would take long to compile, so this loop rotates the rows past one.
fn take_step_beside_gaps(ring_below: vec4<u32>, first_formula: u32, terms: u32) {
    for (var row = 0u; row < ROWS; row++) {
        let below = row_from_ring(select(rows[1], ring_below, row == ROWS - 1u));
        let count = add_rows(above, here, below);
        let outcome = mend(row, first_formula, here.cell, count, apply(terms, here.cell, count));
        rows = array(rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7], outcome);
        above = here;
        here = below;
    }
}

// A rectangle is applied by columns and by rows, so that no mask for each row takes up registers.
fn clear_gaps_in(row: u32) {
    if HAS_NODATA {
        rows[row] &= load_ring(VALID_CELLS, row);
    } else {
        let beside = join_sides(valid_columns(origin.x - 1u), valid_columns(origin.x + 3u));
        let columns = vec4(valid_columns(origin.x), valid_columns(origin.x + 1u), valid_columns(origin.x + 2u), beside);
        rows[row] = select(vec4(0u), rows[row] & columns, is_valid_row(origin.y + row));
    }
}

fn clear_gaps() {
    clear_gaps_in(0u);
    clear_gaps_in(1u);
    clear_gaps_in(2u);
    clear_gaps_in(3u);
    clear_gaps_in(4u);
    clear_gaps_in(5u);
    clear_gaps_in(6u);
    clear_gaps_in(7u);
}

fn find_gaps() -> bool {
    if !HAS_NODATA {
        let start = vec2(32u * origin.x - 16u, max(origin.y, 1u) - 1u);
        return !is_all_valid(start, vec2(start.x + 128u, origin.y + ROWS + 1u));
    }
    var all_valid = vec4(~0u);
    for (var row = 0u; row < ROWS + 2u; row++) {
        all_valid &= load_ring(VALID_CELLS, row - 1u);
    }
    return any(all_valid != vec4(~0u));
}

// `kept` is the first row that the workgroup stores, and the one after its last.
fn store_row(row: u32, kept: vec2<u32>) {
    let y = origin.y + row;
    // A word past the board's last lies in the margin, which is filled in again before it is read.
    if y >= kept.x && y < kept.y && 32u * origin.x < 128u * tile.margin + tile.width {
        next_cells[word_index(origin.x, y)] = rows[row].x;
        next_cells[word_index(origin.x + 1u, y)] = rows[row].y;
        next_cells[word_index(origin.x + 2u, y)] = rows[row].z;
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let kept_rows = RULE_GROUP_ROWS - 2u * tile.steps;
    let groups_across = (tile.width + RULE_GROUP_COLUMNS - 1u) / RULE_GROUP_COLUMNS;
    let corner = place_of_cell(place_of(group_number(group), groups_across) * vec2(RULE_GROUP_COLUMNS, kept_rows));
    origin = vec2((corner.x >> 5u) + 3u * (local % THREADS_ACROSS), corner.y - tile.steps + ROWS * (local / THREADS_ACROSS));
    has_gaps = find_gaps();
    rows = array(load_ring(SET_CELLS, 0u), load_ring(SET_CELLS, 1u), load_ring(SET_CELLS, 2u), load_ring(SET_CELLS, 3u), load_ring(SET_CELLS, 4u), load_ring(SET_CELLS, 5u), load_ring(SET_CELLS, 6u), load_ring(SET_CELLS, 7u));

    for (var step = 0u; step <= tile.steps; step++) {
        if has_gaps {
            clear_gaps();
        }
        if step < tile.steps {
            workgroupBarrier();
            top_rows[local] = rows[0];
            bottom_rows[local] = rows[ROWS - 1u];
            workgroupBarrier();
            above = row_from_ring(bottom_rows[(local + THREADS - THREADS_ACROSS) % THREADS]);
            here = row_from_ring(rows[0]);
            let ring_below = top_rows[(local + THREADS_ACROSS) % THREADS];
            let first_formula = 9u * ((tile.first_step + step) % tile.sequence_steps);
            let terms = formulas[first_formula + tile.window_cells];
            if COUNTS_VALID && has_gaps {
                take_step_beside_gaps(ring_below, first_formula, terms);
            } else {
                take_step(ring_below, terms);
            }
        }
    }

    let kept = vec2(corner.y, min(corner.y + kept_rows, tile.top + tile.height));
    store_row(0u, kept);
    store_row(1u, kept);
    store_row(2u, kept);
    store_row(3u, kept);
    store_row(4u, kept);
    store_row(5u, kept);
    store_row(6u, kept);
    store_row(7u, kept);
}
