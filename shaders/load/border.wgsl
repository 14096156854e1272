// Applies the edge rule to the cells of a tile's halo that lie outside the board, one thread per
// word. Twin of `Edge` in src/grid/window.rs. The valid rectangle marks the board within the tile.

// Atomic, since a word at the board's side holds both cells that are read and halo that is written.
@group(0) @binding(CELLS) var<storage, read_write> cells: array<atomic<u32>>;

// Returns the column or row to read in place of `x`, or −1 for an empty cell. It never applies `%`
// to a negative number, since drivers disagree about the result.
fn source_index(x: i32, length: i32, edge: u32) -> i32 {
    if x >= 0 && x < length {
        return x;
    }
    let reflected = select(x, -1 - x, x < 0);
    switch edge {
        case EDGE_NEAREST: {
            return clamp(x, 0, length - 1);
        }
        case EDGE_REFLECT: {
            let phase = reflected % (2 * length);
            return min(phase, 2 * length - 1 - phase);
        }
        case EDGE_MIRROR: {
            let period = max(2 * length - 2, 1);
            let phase = abs(x) % period;
            return min(phase, period - phase);
        }
        case EDGE_WRAP: {
            return select(reflected % length, length - 1 - reflected % length, x < 0);
        }
        default: {
            return -1;
        }
    }
}

fn load_word(word: u32, row: u32) -> u32 {
    return atomicLoad(&cells[row * 4u * tile.stride + word]);
}

// Returns a word of a board row, with the edge rule applied up to `radius_x` beyond each side.
fn extended_word(word: u32, row: u32) -> u32 {
    let x = 32u * word;
    let inside = low_bits(max(tile.valid_right, x) - x) & ~low_bits(max(tile.valid_left, x) - x);
    var bits = load_word(word, row) & inside;
    let first = max(x + tile.radius_x, tile.valid_left) - tile.radius_x;
    let end = min(x + 32u, tile.valid_right + tile.radius_x);
    for (var halo_x = first; inside != ~0u && halo_x < end; halo_x++) {
        let column = source_index(i32(halo_x) - i32(tile.valid_left), i32(tile.valid_right - tile.valid_left), tile.edge_x);
        if column >= 0 {
            let position = tile.valid_left + u32(column);
            bits |= ((load_word(position >> 5u, row) >> (position & 31u)) & 1u) << (halo_x - x);
        }
    }
    return bits;
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    // The first threads take the rows above and below the board. The rest take the words beside it.
    let number = thread_number(group, local);
    let words = 4u * tile.stride;
    let board_rows = tile.valid_bottom - tile.valid_top;
    let in_whole_rows = 2u * tile.valid_top * words;
    var position = position_of(number, words);
    if number < in_whole_rows {
        position.y += select(board_rows, 0u, position.y < tile.valid_top);
    } else {
        let left_words = (tile.valid_left + 31u) >> 5u;
        let skipped = max(tile.valid_right >> 5u, left_words) - left_words;
        position = position_of(number - in_whole_rows, words - skipped);
        if position.y >= board_rows {
            return;
        }
        position += vec2(select(skipped, 0u, position.x < left_words), tile.valid_top);
    }
    let row = source_index(i32(position.y) - i32(tile.valid_top), i32(board_rows), tile.edge_y);
    var word = 0u;
    if row >= 0 {
        word = extended_word(position.x, tile.valid_top + u32(row));
    }
    atomicStore(&cells[position.y * words + position.x], word);
}
