// Copies 16 bytes per thread, to measure the device's memory bandwidth.

@group(0) @binding(CELLS) var<storage, read> original: array<vec4<u32>>;
@group(0) @binding(GRID) var<storage, read_write> copy: array<vec4<u32>>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let number = thread_number(group, local);
    if number < arrayLength(&copy) {
        copy[number] = original[number];
    }
}
