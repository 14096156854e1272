@group(0) @binding(TEXTURE) var occupancy: texture_storage_2d<rgba32uint, write>;

// Takes buffer coordinates.
fn store_quad(x: u32, y: u32, quad: vec4<u32>) {
    textureStore(occupancy, vec2(x, y), quad);
}
