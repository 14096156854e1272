// One step of a rule within 3×3 cells. Twin of src/engine/cpu/stencil_rule.rs, which explains the
// formula. A thread takes one quad in each of RULE_RUN rows.

// For each number of valid neighbours, the terms of its formula.
@group(0) @binding(TABLE) var<storage, read> formulas: array<u32>;
@group(0) @binding(NEXT) var<storage, read_write> next_cells: array<vec4<u32>>;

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

fn apply(terms: u32, own: vec4<u32>, count: array<vec4<u32>, 4>) -> vec4<u32> {
    if has(IS_LIFE) {
        return (count[0] | own) & count[1] & ~count[2];
    }
    return four_terms(terms, 0u, own, count[0], count[1])
        ^ (count[2] & four_terms(terms, 4u, own, count[0], count[1]))
        ^ (count[3] & term(terms, 8u, own));
}

fn valid_row(quad: u32, row: u32) -> Row {
    let index = quad_index(quad, row) - tile.stride;
    return row_of(mask[index - 1u].w, mask[index], mask[index + 1u].x);
}

// Mends the cells that have a neighbour without data, each by the formula for its own number.
fn mend(quad: u32, y: u32, own: vec4<u32>, count: array<vec4<u32>, 4>, usual: vec4<u32>) -> vec4<u32> {
    let valid = add_rows(outer_sum(valid_row(quad, y)), valid_row(quad, y + 1u), outer_sum(valid_row(quad, y + 2u)));
    var outcome = usual;
    if any(select(valid[2], valid[3], has(COUNTS_CORNERS)) != vec4(~0u)) {
        for (var number = 0u; number < tile.window_cells; number++) {
            let others = (valid[0] ^ spread_bit(number, 0u)) | (valid[1] ^ spread_bit(number, 1u)) | (valid[2] ^ spread_bit(number, 2u)) | valid[3];
            outcome ^= ~others & (outcome ^ apply(formulas[number], own, count));
        }
    }
    return outcome;
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let run = place_of(thread_number(thread), tile.quads) * vec2(1u, RULE_RUN);
    if run.y >= tile.height {
        return;
    }
    let terms = formulas[tile.window_cells];
    var above = outer_sum(load_row(run.x, run.y));
    var here = load_row(run.x, run.y + 1u);
    for (var y = run.y; y < min(run.y + RULE_RUN, tile.height); y++) {
        let next = load_row(run.x, y + 2u);
        let count = add_rows(above, here, outer_sum(next));
        var outcome = apply(terms, here.cell, count);
        if has(COUNTS_VALID) {
            outcome = mend(run.x, y, here.cell, count, outcome);
        }
        next_cells[quad_index(run.x, y)] = outcome & mask_quad(run.x, y);
        above = outer_sum(here);
        here = next;
    }
}
