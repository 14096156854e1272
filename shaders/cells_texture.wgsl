// The occupancy texture: 128 cells in each RGBA texel. Twin of cells_buffer.wgsl.

@group(0) @binding(TEXTURE) var occupancy: texture_2d<u32>;

// By its place in the rows with their halo.
fn quad_at(quad: u32, row: u32) -> vec4<u32> {
    return textureLoad(occupancy, vec2(quad, row), 0);
}
