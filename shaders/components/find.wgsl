@group(0) @binding(FOREGROUND) var<storage, read> foreground: array<u32>;
@group(0) @binding(PARENTS) var<storage, read_write> parents: array<atomic<u32>>;

// Every iteration moves to a lesser node, so the loop ends whatever other threads do.
fn find_root(start: u32) -> u32 {
    var node = start;
    var parent = atomicLoad(&parents[slot(node)]);
    while parent < node {
        let grandparent = atomicLoad(&parents[slot(parent)]);
        if grandparent < parent {
            // Shortens the path for later searches.
            atomicMin(&parents[slot(node)], grandparent);
        }
        node = parent;
        parent = grandparent;
    }
    return node;
}
