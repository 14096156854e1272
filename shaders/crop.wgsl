// One thread a word: cuts a tile and its halo out of the rows that were drawn.

@group(0) @binding(RECIPE) var<storage, read> recipe: array<u32>;
@group(0) @binding(DRAWN) var<storage, read> drawn: array<u32>;
@group(0) @binding(CELLS) var<storage, read_write> cells: array<u32>;

fn source_word(row: u32, word: u32) -> u32 {
    return select(drawn[4u * row * tile.source_stride + word], ~0u, has(IS_FULL));
}

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let place = place_of(thread_number(thread), 4u * tile.stride);
    if place.y >= tile.height + 2u * tile.top {
        return;
    }
    var word = 0u;
    // A row beyond a `zero` edge has no place for its flips.
    if recipe[ROW_WORDS * place.y + 4u] != 0u {
        word = word_from(i32(tile.source_left + 32u * place.x) - 128 * i32(tile.margin), place.y);
    }
    cells[thread_number(thread)] = word;
}
