// Turns bit planes into bytes by transposing a bit matrix (Hacker's Delight, section 7-3):
//
//   for each cell and plane:  bit `plane` of bytes[cell] = bit `cell` of planes[plane]
//
// Write a bit's address in binary, as (word index, position in the word). `swap` exchanges a digit
// of the index with a digit of the position, so a few swaps move every bit to its cell's byte.

// Four pairs of words. The indices of each pair differ in one binary digit.
struct WordPairs {
    low: vec4<u32>,
    high: vec4<u32>,
}

// For each bit p set in `kept_bits`: exchanges bit p + distance of `low` with bit p of `high`.
fn swap(words: WordPairs, distance: u32, kept_bits: u32) -> WordPairs {
    let kept = vec4(kept_bits);
    return WordPairs(
        (words.low & kept) | ((words.high << vec4(distance)) & ~kept),
        ((words.low >> vec4(distance)) & kept) | (words.high & ~kept),
    );
}

// Moves digit 0 of the plane's index into the bit position, and digit 3 of the cell's index into
// the word index.
fn swap_first_digit(words: WordPairs) -> WordPairs {
    return swap(swap(words, 1u, 0x55555555u), 8u, 0x00FF00FFu);
}

// Does the same for digit 1 of the plane's index and digit 4 of the cell's.
fn swap_second_digit(words: WordPairs) -> WordPairs {
    return swap(swap(words, 2u, 0x33333333u), 16u, 0x0000FFFFu);
}
