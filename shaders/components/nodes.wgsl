// Connected components by union-find on a tile. Twin of src/engine/cpu/components.rs.
//
// Each thread takes one word of the foreground. A node is a run of cells within one word, of which
// a word has at most 16. The dispatches are, in order:
//
//     start     find the foreground, and make each node a set of its own
//     join      join the nodes that touch
//     flatten   point each node at its root, and add its cells to the root's
//     border    write the root and its size for each cell on the tile's border
//     count     add up the roots that the border did not reach
//
// Nodes are numbered in the order of their cells, and no parent is greater than its child.

// In a root's size, it marks a component that touches the border.
const IS_OPEN = 0x80000000u;

fn words_across() -> u32 {
    return 4u * tile.quads;
}

fn word_count() -> u32 {
    return words_across() * tile.height;
}

// Returns a node's index in the buffers. All words' first nodes come first, then their second
// nodes, and so on, so that neighbouring threads read neighbouring memory.
fn slot(node: u32) -> u32 {
    return (node & 15u) * word_count() + (node >> 4u);
}

fn run_starts(bits: u32) -> u32 {
    return bits & ~(bits << 1u);
}

// Returns the node of the last run in a word that starts at or before column `x`.
fn node_at(word: u32, bits: u32, x: u32) -> u32 {
    return 16u * word + countOneBits(run_starts(bits) & low_bits(x + 1u)) - 1u;
}

// Returns the cells of a word's first run. Adding its lowest bit carries through that run alone.
fn first_run(bits: u32) -> u32 {
    return bits & ~(bits + (bits & (0u - bits)));
}
