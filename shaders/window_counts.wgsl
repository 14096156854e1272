// Walks down a run of rows in one column, adding its steps to its first counts.

@group(0) @binding(GRID) var<storage, read> steps: array<u32>;
@group(0) @binding(FIRSTS) var<storage, read> firsts: array<u32>;
@group(0) @binding(VALID_GRID) var<storage, read> valid_steps: array<u32>;
@group(0) @binding(VALID_FIRSTS) var<storage, read> valid_firsts: array<u32>;

// For the set cells and the valid ones.
fn signed_bytes(index: u32) -> vec2<i32> {
    var words = vec2(steps[index >> 2u], 0u);
    if has(COUNTS_VALID) {
        words.y = valid_steps[index >> 2u];
    }
    return bitcast<vec2<i32>>(words << vec2(24u - 8u * (index & 3u))) >> vec2(24u);
}

fn step_at(cell: vec2<u32>) -> vec2<u32> {
    let low = signed_bytes(step_byte(cell, 0u));
    if tile.step_bytes == 1u {
        return bitcast<vec2<u32>>(low);
    }
    return bitcast<vec2<u32>>((signed_bytes(step_byte(cell, 1u)) << vec2(8u)) | (low & vec2(0xFF)));
}

// The counts of set and of valid cells that the step at a run's first cell is to be added to.
fn counts_before(run: u32, first_cell: vec2<u32>) -> vec2<u32> {
    var first = vec2(firsts[run], tile.window_cells + u32(!has(COUNTS_CENTER)));
    if has(COUNTS_VALID) {
        first.y = valid_firsts[run];
    }
    return first - step_at(first_cell);
}

// Sliding counts each cell in its own window, and a cell with a result is valid.
fn without_center(counts: vec2<u32>, own: u32) -> vec2<u32> {
    return counts - select(vec2(own, 1u), vec2(0u), has(COUNTS_CENTER));
}
