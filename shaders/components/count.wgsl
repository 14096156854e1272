@group(0) @binding(FOREGROUND) var<storage, read> foreground: array<u32>;
@group(0) @binding(PARENTS) var<storage, read> parents: array<u32>;
@group(0) @binding(SIZES) var<storage, read> sizes: array<u32>;
// At index k, the closed components of 2^k to 2^(k+1) − 1 cells. Then the largest size.
@group(0) @binding(BLOCKS) var<storage, read_write> classes: array<atomic<u32>>;

var<workgroup> group_classes: array<atomic<u32>, SIZE_CLASSES + 1u>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    if local <= SIZE_CLASSES {
        atomicStore(&group_classes[local], 0u);
    }
    workgroupBarrier();
    let index = thread_number(group, local);
    if index < word_count() {
        let end = 16u * index + countOneBits(run_starts(foreground[index]));
        for (var node = 16u * index; node < end; node++) {
            let size = sizes[slot(node)];
            if parents[slot(node)] == node && size < IS_OPEN {
                atomicAdd(&group_classes[firstLeadingBit(size)], 1u);
                atomicMax(&group_classes[SIZE_CLASSES], size);
            }
        }
    }
    workgroupBarrier();
    if local <= SIZE_CLASSES {
        let amount = atomicLoad(&group_classes[local]);
        if local == SIZE_CLASSES {
            atomicMax(&classes[local], amount);
        } else if amount != 0u {
            atomicAdd(&classes[local], amount);
        }
    }
}
