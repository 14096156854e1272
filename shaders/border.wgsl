// One thread for each word of a board's halo: fills it in by the edge rule.
// Twin of `Border` in src/engine/cpu/evolve.rs.

// Atomic, since a row's last word holds both cells that are read and halo that is written.
@group(0) @binding(CELLS) var<storage, read_write> cells: array<atomic<u32>>;

fn source_word(row: u32, word: u32) -> u32 {
    if has(IS_FULL) {
        return ~0u;
    }
    return atomicLoad(&cells[4u * quad_index(0u, row) + word]);
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    // Whole rows above and below the board come first, and then the words beside its own rows.
    let words = 4u * tile.stride;
    let whole = 2u * tile.top * words;
    var place = place_of(thread_number(thread), words);
    if thread_number(thread) < whole {
        place.y += select(tile.height, 0u, place.y < tile.top);
    } else {
        let untouched = select(tile.width >> 5u, 0u, has(IS_FULL));
        place = place_of(thread_number(thread) - whole, words - untouched);
        if place.y >= tile.height {
            return;
        }
        place += vec2(select(untouched, 0u, place.x < 4u * tile.margin), tile.top);
    }
    let row = stand_in(i32(place.y) - i32(tile.top), i32(tile.height), tile.edge_y);
    var word = 0u;
    if row >= 0 {
        word = word_from(32 * i32(place.x) - 128 * i32(tile.margin), u32(row));
    }
    atomicStore(&cells[place.y * words + place.x], word);
}
