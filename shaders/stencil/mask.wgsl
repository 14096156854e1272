// The cells that get a result, in the same layout as the board.

@group(0) @binding(MASK) var<storage, read> mask: array<vec4<u32>>;

fn mask_quad(quad: u32, y: u32) -> vec4<u32> {
    if HAS_MASK {
        return mask[quad_index(quad, y)];
    }
    return vec4(~0u);
}
