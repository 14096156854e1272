// Packs counts into bytes or halves of words, so that less crosses the bus. NODATA becomes the
// narrow type's largest value.

@group(0) @binding(2) var<storage, read_write> values: array<u32>;
@group(0) @binding(5) var<storage, read> counts: array<vec4<u32>>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let four = thread_number(thread);
    if four >= 32u * tile.quads * tile.height {
        return;
    }
    if tile.value_bytes == 1u {
        let bytes = (counts[four] & vec4(0xFFu)) << vec4(0u, 8u, 16u, 24u);
        values[four] = bytes.x | bytes.y | bytes.z | bytes.w;
    } else {
        let halves = (counts[four] & vec4(0xFFFFu)) << vec4(0u, 16u, 0u, 16u);
        values[2u * four] = halves.x | halves.y;
        values[2u * four + 1u] = halves.z | halves.w;
    }
}
