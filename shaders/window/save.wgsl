// Saves a pass's counts for the next pass.

fn start_group(cell: vec2<u32>, local: u32, has_columns: bool, counts: Counts) {}

fn use_counts(cell: vec2<u32>, is_last: bool, own: vec4<u32>, counts: Counts, deltas: vec4<u32>) {
    saved_counts[saved_index(cell)] = counts.cells;
    if COUNTS_VALID {
        saved_counts[saved_index(cell) + 1u] = counts.valid;
    }
}

fn finish_batch(corner: vec2<u32>, local: u32) {}

fn finish_group(local: u32) {}
