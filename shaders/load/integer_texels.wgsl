@group(0) @binding(TEXTURE) var texels: texture_2d<u32>;

fn is_set(cell: vec2<u32>) -> bool {
    return textureLoad(texels, cell, 0).x != 0u;
}
