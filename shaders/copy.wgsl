// One thread for 16 bytes: the yardstick for the device's memory.

@group(0) @binding(CELLS) var<storage, read> original: array<vec4<u32>>;
@group(0) @binding(GRID) var<storage, read_write> copy: array<vec4<u32>>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let number = thread_number(thread);
    if number < arrayLength(&copy) {
        copy[number] = original[number];
    }
}
