// Sets one bit per point, one thread each, in the buffer that is copied to the occupancy texture.

@group(0) @binding(CELLS) var<storage, read_write> cells: array<atomic<u32>>;
// Each point's bit index in `cells`.
@group(0) @binding(LIST) var<storage, read> points: array<u32>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, local);
    if number < tile.points {
        let bit = points[number];
        atomicOr(&cells[bit >> 5u], 1u << (bit & 31u));
    }
}
