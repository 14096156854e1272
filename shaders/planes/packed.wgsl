// The `packed` kernel for 3×3 cells. A thread takes one quad in each of a run of rows, and
// neighbouring threads take neighbouring quads, so every load and store is coalesced.
//
//   load_row                   rows_with_halo.wgsl or rows_without_halo.wgsl
//   compute_row, add_totals    stencil_packed.wgsl or squares_packed.wgsl
//   store_values               to_planes.wgsl or to_bytes.wgsl

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    if has_totals() {
        clear_totals(local);
    }
    let run = place_of(thread_number(group, local), tile.quads);
    let quad = run.x;
    let top = run.y * tile.run_rows;
    let end = min(top + tile.run_rows, tile.height);
    let inside = columns_before(tile.width, 128u * quad);
    if WANT_BLOCKS {
        start_blocks(quad, top);
    }
    var above = load_row(quad, min(top, tile.height));
    var here = load_row(quad, min(top, tile.height) + 1u);
    // Every thread takes the same number of turns, since `store_values` may hold a barrier.
    for (var turn = 0u; turn < tile.run_rows; turn++) {
        let y = top + turn;
        var values = Planes();
        if y < end {
            let below = load_row(quad, y + 2u);
            values = compute_row(quad, y, y + 1u == end, inside, above, here, below);
            above = here;
            here = below;
        }
        if WANT_VALUES {
            store_values(local, quad, y, values);
        }
    }
    if has_totals() {
        add_totals();
        flush_totals(local);
    }
}
