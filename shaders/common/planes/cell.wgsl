// The `cell` kernel for 3×3 windows. Each thread computes one cell. The workgroup then gathers its
// values into bit planes, which are stored and reduced as in the `packed` kernel.
// `compute_cell` and `add_to_blocks` come from stencil/cell.wgsl or squares/cell.wgsl.

// For each of the workgroup's quads, four planes of four words.
var<workgroup> group_planes: array<atomic<u32>, THREADS / 8u>;

// Returns 1 if the cell at offset (dx, dy) from `cell` is set.
fn at(cell: vec2<u32>, dx: i32, dy: i32) -> u32 {
    let position = vec2<u32>(vec2<i32>(cell + vec2(128u * tile.margin, tile.top)) + vec2(dx, dy));
    return bit_of(quad_at(position.x >> 7u, position.y), position.x);
}

// Returns bit x % 128 of a quad.
fn bit_of(quad: vec4<u32>, x: u32) -> u32 {
    return (quad[(x >> 5u) & 3u] >> (x & 31u)) & 1u;
}

fn gathered_plane(first: u32) -> vec4<u32> {
    return vec4(atomicLoad(&group_planes[first]), atomicLoad(&group_planes[first + 1u]), atomicLoad(&group_planes[first + 2u]), atomicLoad(&group_planes[first + 3u]));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    if local < THREADS / 8u {
        atomicStore(&group_planes[local], 0u);
    }
    clear_totals(local);
    let cell = position_of(thread_number(group, local), 128u * tile.quads);
    var value = 0u;
    if cell.x < tile.width && cell.y < tile.height {
        value = compute_cell(cell);
    }
    let first = 16u * (local >> 7u);
    for (var plane = 0u; (OUTPUT_VALUES || OUTPUT_BLOCKS) && plane < 4u; plane++) {
        if ((value >> plane) & 1u) != 0u {
            atomicOr(&group_planes[first + 4u * plane + ((local >> 5u) & 3u)], 1u << (local & 31u));
        }
    }
    flush_totals(local);

    // The barrier in `flush_totals` also completes the planes. Each quad's first thread stores them.
    if (local & 127u) == 0u && cell.y < tile.height {
        let values = Planes(gathered_plane(first), gathered_plane(first + 4u), gathered_plane(first + 8u), gathered_plane(first + 12u));
        if OUTPUT_VALUES {
            store_values(local, cell.x >> 7u, cell.y, values);
        }
        if OUTPUT_BLOCKS {
            start_blocks(cell.x >> 7u, cell.y);
            add_to_blocks(cell, values);
        }
    }
}
