// One thread a point: sets its bit in the rows that become the occupancy texture.

@group(0) @binding(CELLS) var<storage, read_write> cells: array<atomic<u32>>;
// Each point as the number of its bit.
@group(0) @binding(LIST) var<storage, read> points: array<u32>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let number = thread_number(thread);
    if number < tile.points {
        let bit = points[number];
        atomicOr(&cells[bit >> 5u], 1u << (bit & 31u));
    }
}
