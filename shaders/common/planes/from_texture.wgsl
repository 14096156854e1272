// Reads a tile's cells from the occupancy texture, which has one quad per RGBA texel.

@group(0) @binding(TEXTURE) var occupancy: texture_2d<u32>;

// Takes buffer coordinates.
fn quad_at(quad: u32, row: u32) -> vec4<u32> {
    return textureLoad(occupancy, vec2(quad, row), 0);
}
