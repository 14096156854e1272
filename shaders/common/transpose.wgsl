// Turns bit planes into bytes, by transposing a matrix of bits.
//
// A bit's address is its word's number and its place in that word. `swap` exchanges one digit of
// the first with one digit of the second, and a few such exchanges move every bit to its cell's
// byte (Hacker's Delight, section 7-3).

// Words whose numbers differ in just one binary digit.
struct WordPairs {
    low: vec4<u32>,
    high: vec4<u32>,
}

// For each place p in `places`: exchanges bit p + distance of `low` with bit p of `high`.
fn swap(words: WordPairs, distance: u32, places: u32) -> WordPairs {
    let kept = vec4(places);
    return WordPairs(
        (words.low & kept) | ((words.high << vec4(distance)) & ~kept),
        ((words.low >> vec4(distance)) & kept) | (words.high & ~kept),
    );
}

// Moves digit 0 of the plane's number into the byte, and digit 3 of the cell's out to the word.
fn swap_first_digit(words: WordPairs) -> WordPairs {
    return swap(swap(words, 1u, 0x55555555u), 8u, 0x00FF00FFu);
}

// Likewise for digit 1 of the plane's number, and digit 4 of the cell's.
fn swap_second_digit(words: WordPairs) -> WordPairs {
    return swap(swap(words, 2u, 0x33333333u), 16u, 0x0000FFFFu);
}
