@group(0) @binding(TEXTURE) var texels: texture_2d<f32>;

// Tests the bits other than the sign, since a driver may flush a subnormal number to 0.
fn is_set(cell: vec2<u32>) -> bool {
    return (bitcast<u32>(textureLoad(texels, cell, 0).x) << 1u) != 0u;
}
