// A tile's cells, in the occupancy texture: 128 in each RGBA texel.

@group(0) @binding(TEXTURE) var occupancy: texture_2d<u32>;

// By its place in the rows with their halo.
fn quad_at(quad: u32, row: u32) -> vec4<u32> {
    return textureLoad(occupancy, vec2(quad, row), 0);
}
