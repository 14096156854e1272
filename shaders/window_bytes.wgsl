// One thread for four percentages: packs them into bytes, which makes nodata 255.

@group(0) @binding(COUNTS) var<storage, read> counts: array<vec4<u32>>;
@group(0) @binding(GRID) var<storage, read_write> bytes: array<u32>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let number = thread_number(thread);
    if number < 32u * tile.quads * tile.height {
        bytes[number] = pack4xU8(counts[number]);
    }
}
