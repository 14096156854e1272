@group(0) @binding(SIZES) var<storage, read_write> sizes: array<atomic<u32>>;

// A thread takes `thread_rows` words of a column. It adds up consecutive nodes with the same root
// by itself, since all threads would otherwise contend for the root of a giant component.
@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let position = position_of(thread_number(group, local), words_across());
    let top = position.y * tile.thread_rows;
    var pending_root = 0u;
    var pending_cells = 0u;
    for (var y = top; y < min(top + tile.thread_rows, tile.height); y++) {
        let index = y * words_across() + position.x;
        var bits = foreground[index];
        let end = 16u * index + countOneBits(run_starts(bits));
        for (var node = 16u * index; node < end; node++) {
            let run = first_run(bits);
            bits ^= run;
            let root = find_root(node);
            if root == node {
                continue;
            }
            atomicMin(&parents[slot(node)], root);
            if root != pending_root && pending_cells > 0u {
                atomicAdd(&sizes[slot(pending_root)], pending_cells);
                pending_cells = 0u;
            }
            pending_root = root;
            pending_cells += countOneBits(run);
        }
    }
    if pending_cells > 0u {
        atomicAdd(&sizes[slot(pending_root)], pending_cells);
    }
}
