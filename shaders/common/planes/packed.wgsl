// The `packed` kernel for 3×3 windows. Each thread computes one quad in several consecutive rows.
// Adjacent threads take adjacent quads, so every load and store is coalesced. It calls:
//
//   load_row                   rows_with_halo.wgsl or rows_without_halo.wgsl
//   compute_row, add_totals    stencil/packed.wgsl or squares/packed.wgsl
//   store_values               to_planes.wgsl or to_bytes.wgsl

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    if has_totals() {
        clear_totals(local);
    }
    let position = position_of(thread_number(group, local), tile.quads);
    let quad = position.x;
    let top = position.y * tile.thread_rows;
    let end = min(top + tile.thread_rows, tile.height);
    let inside = columns_before(tile.width, 128u * quad);
    if OUTPUT_BLOCKS {
        start_blocks(quad, top);
    }
    var above = load_row(quad, min(top, tile.height));
    var here = load_row(quad, min(top, tile.height) + 1u);
    // Every thread runs the same number of iterations, since `store_values` may contain a barrier.
    for (var iteration = 0u; iteration < tile.thread_rows; iteration++) {
        let y = top + iteration;
        var values = Planes();
        if y < end {
            let below = load_row(quad, y + 2u);
            values = compute_row(quad, y, y + 1u == end, inside, above, here, below);
            above = here;
            here = below;
        }
        if OUTPUT_VALUES {
            store_values(local, quad, y, values);
        }
    }
    if has_totals() {
        add_totals();
        flush_totals(local);
    }
}
