// The cells that get a result, laid out as the board is.

@group(0) @binding(MASK) var<storage, read> mask: array<vec4<u32>>;

fn mask_quad(quad: u32, y: u32) -> vec4<u32> {
    if has(HAS_MASK) {
        return mask[quad_index(quad, y)];
    }
    return vec4(~0u);
}

fn has_result(cell: vec2<u32>) -> bool {
    return !has(HAS_MASK) || ((mask[quad_index(cell.x >> 7u, cell.y)][(cell.x >> 5u) & 3u] >> (cell.x & 31u)) & 1u) != 0u;
}
