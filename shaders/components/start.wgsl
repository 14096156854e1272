@group(0) @binding(FOREGROUND) var<storage, read_write> foreground: array<u32>;
@group(0) @binding(PARENTS) var<storage, read_write> parents: array<u32>;
@group(0) @binding(SIZES) var<storage, read_write> sizes: array<u32>;

// Returns a word with the words to its left and right.
fn three_words(bitmap: u32, word: u32, row: u32) -> vec3<u32> {
    return vec3(word_at(bitmap, word - 1u, row), word_at(bitmap, word, row), word_at(bitmap, word + 1u, row));
}

// result[x] = cells[x − 1] | cells[x] | cells[x + 1], over three consecutive words.
fn widened(words: vec3<u32>) -> vec3<u32> {
    let carries = vec3(0u, words.x >> 31u, words.y >> 31u) | vec3(words.y << 31u, words.z << 31u, 0u);
    return words | (words << vec3(1u)) | (words >> vec3(1u)) | carries;
}

// Returns a word's blank cells, and its isolated ones.
fn blank_and_isolated(word: u32, row: u32) -> vec2<u32> {
    let above = three_words(SET_CELLS, word, row - 1u);
    let here = three_words(SET_CELLS, word, row);
    let below = three_words(SET_CELLS, word, row + 1u);
    let has_data = three_words(VALID_CELLS, word, row);
    let blank = has_data & ~widened(above | here | below);
    let blank_above = three_words(VALID_CELLS, word, row - 1u) & ~widened(three_words(SET_CELLS, word, row - 2u) | above | here);
    let blank_below = three_words(VALID_CELLS, word, row + 1u) & ~widened(here | below | three_words(SET_CELLS, word, row + 2u));
    return vec2(blank.y, has_data.y & ~here.y & ~widened(blank_above | blank | blank_below).y);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    clear_totals(local);
    let index = thread_number(group, local);
    if index < word_count() {
        let position = position_of(index, words_across());
        let word = position.x + 4u * tile.margin;
        let row = position.y + tile.top;
        let inside = low_bits(max(tile.width, 32u * position.x) - 32u * position.x);
        var bits = word_at(SET_CELLS, word, row) & inside;
        add_to_total(SET, countOneBits(bits));
        if FINDS_UNSET {
            bits = ~bits & inside;
        } else if FINDS_BLANK {
            let found = blank_and_isolated(word, row) & vec2(inside);
            bits = found.x;
            add_to_total(ISOLATED, countOneBits(found.y));
        }
        foreground[index] = bits;
        let end = 16u * index + countOneBits(run_starts(bits));
        for (var node = 16u * index; node < end; node++) {
            let run = first_run(bits);
            bits ^= run;
            parents[slot(node)] = node;
            sizes[slot(node)] = countOneBits(run);
        }
    }
    flush_totals(local);
}
