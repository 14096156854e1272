// Up to 16 steps of a 3×3 rule, in registers. Twin of src/engine/cpu/rule/stencil.rs.
//
//   load 8 rows of 96 columns, with 16 more columns on each side
//   for each step:
//       exchange the top and bottom rows with the threads above and below
//       for each row:  row = rule(row, the count of its neighbours)
//   store the 96 columns
//
// A row's fourth word holds the 16 columns to its right and then the 16 to its left. The row is
// thus a ring, and needs nothing from the threads beside it.
//
// Errors spread by one cell per step, from the ring's seam and from the workgroup's top and bottom.
// The affected cells are never stored: workgroups overlap by that many rows.
//
// The halo takes the same steps as the board. That keeps a wrapped or reflected halo correct,
// because the rules are symmetric. Beyond a `zero` edge, cells are invalid and so stay empty.

const THREADS_ACROSS = RULE_GROUP_COLUMNS / 96u;
const ROWS = 8u;

// One formula for each step of the sequence and each number of valid neighbours from 0 to 8.
@group(0) @binding(TABLE) var<storage, read> formulas: array<u32>;
@group(0) @binding(NEXT) var<storage, read_write> next_cells: array<u32>;
var<workgroup> top_rows: array<vec4<u32>, THREADS>;
var<workgroup> bottom_rows: array<vec4<u32>, THREADS>;

var<private> rows: array<vec4<u32>, ROWS>;
// The thread's first word and first row, in buffer coordinates.
var<private> origin: vec2<u32>;
// Whether any of the thread's cells, or of their neighbours, is invalid.
var<private> has_invalid: bool;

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

// Returns all ones if the given bit is set, and 0 otherwise.
fn spread_bit(bits: u32, position: u32) -> vec4<u32> {
    return vec4(0u - ((bits >> position) & 1u));
}

// A formula is an XOR of ANDs of the cell's own bit and the bits of its neighbour count:
//
//   result = 0
//   for n in 0 to 8:
//       product = the AND of the count's planes whose bits are set in n
//       result ^= product & (bit n of terms ^ (own & bit 16 + n of terms))
//
// `term` returns the last bracket for n = `count`.
fn term(terms: u32, count: u32, own: vec4<u32>) -> vec4<u32> {
    return (own & spread_bit(terms, 16u + count)) ^ spread_bit(terms, count);
}

// Returns the terms from n = `count` to `count` + 3, without the factors for planes 2 and 3.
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

// Recomputes each cell that has an invalid neighbour:
//
//   for each n below the full number of neighbours:
//       where valid neighbours == n:  outcome = the formula for n
fn fix_near_invalid(row: u32, first_formula: u32, own: vec4<u32>, count: Planes, usual: vec4<u32>) -> vec4<u32> {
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

// The row being stepped and the row above it, as they were before the step.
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

// Loops over the rows are unrolled by hand, here and below, since dynamic indexing would move the
// rows out of registers.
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

// Eight copies of `fix_near_invalid` would compile slowly, so this loop rotates the rows.
fn take_step_near_invalid(ring_below: vec4<u32>, first_formula: u32, terms: u32) {
    for (var row = 0u; row < ROWS; row++) {
        let below = row_from_ring(select(rows[1], ring_below, row == ROWS - 1u));
        let count = add_rows(above, here, below);
        let outcome = fix_near_invalid(row, first_formula, here.cell, count, apply(terms, here.cell, count));
        rows = array(rows[1], rows[2], rows[3], rows[4], rows[5], rows[6], rows[7], outcome);
        above = here;
        here = below;
    }
}

// Clears invalid cells. A rectangle is tested by column and row, which saves a register per row.
fn clear_invalid_in(row: u32) {
    if HAS_NODATA {
        rows[row] &= load_ring(VALID_CELLS, row);
    } else {
        let beside = join_sides(valid_columns(origin.x - 1u), valid_columns(origin.x + 3u));
        let columns = vec4(valid_columns(origin.x), valid_columns(origin.x + 1u), valid_columns(origin.x + 2u), beside);
        rows[row] = select(vec4(0u), rows[row] & columns, is_valid_row(origin.y + row));
    }
}

fn clear_invalid() {
    clear_invalid_in(0u);
    clear_invalid_in(1u);
    clear_invalid_in(2u);
    clear_invalid_in(3u);
    clear_invalid_in(4u);
    clear_invalid_in(5u);
    clear_invalid_in(6u);
    clear_invalid_in(7u);
}

fn find_invalid() -> bool {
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

// `kept` is the range of rows that the workgroup stores, with an exclusive end.
fn store_row(row: u32, kept: vec2<u32>) {
    let y = origin.y + row;
    // A word past the board's last lies in the margin, which is refilled before it is read.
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
    let corner = buffer_position(position_of(group_number(group), groups_across) * vec2(RULE_GROUP_COLUMNS, kept_rows));
    origin = vec2((corner.x >> 5u) + 3u * (local % THREADS_ACROSS), corner.y - tile.steps + ROWS * (local / THREADS_ACROSS));
    has_invalid = find_invalid();
    rows = array(load_ring(SET_CELLS, 0u), load_ring(SET_CELLS, 1u), load_ring(SET_CELLS, 2u), load_ring(SET_CELLS, 3u), load_ring(SET_CELLS, 4u), load_ring(SET_CELLS, 5u), load_ring(SET_CELLS, 6u), load_ring(SET_CELLS, 7u));

    for (var step = 0u; step <= tile.steps; step++) {
        if has_invalid {
            clear_invalid();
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
            if COUNTS_VALID && has_invalid {
                take_step_near_invalid(ring_below, first_formula, terms);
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
