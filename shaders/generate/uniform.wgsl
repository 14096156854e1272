// Generates cells that all have the same probability. Twin of src/generate/uniform.rs.
//
//   for each cell:
//       toss a coin until it shows heads, at toss n
//       cell = the n-th binary digit of the probability
//
// The first head is toss n with probability 2^−n, so the digits add up to the probability. Each
// random bit is one toss, for 512 cells at once.

struct Tosses {
    set_cells: U64s,
    undecided: U64s,
}

fn toss(before: Tosses, coins: U64s, digit: u32) -> Tosses {
    let heads = U64s(coins.low & before.undecided.low, coins.high & before.undecided.high);
    let set_cells = U64s(before.set_cells.low | (heads.low & vec4(digit)), before.set_cells.high | (heads.high & vec4(digit)));
    return Tosses(set_cells, xor(before.undecided, heads));
}

fn emit_lanes(number: u32, cells: U64s) {
    emit(number, vec4(cells.low.x, cells.high.x, cells.low.y, cells.high.y));
    emit(number + 1u, vec4(cells.low.z, cells.high.z, cells.low.w, cells.high.w));
}

// Segments need different numbers of tosses. With a single loop for all of them, a thread starts
// its next segment without waiting for the adjacent threads.
fn generate_segments() {
    let fresh = Tosses(splat(0u, 0u), splat(~0u, ~0u));
    let chance = vec2(tile.chance_low, tile.chance_high);
    var first = fresh;
    var second = fresh;
    var digits = chance;
    var segment = tile.first_segment;
    while segment < tile.end_segment {
        for (var iteration = 0u; iteration < 4u; iteration++) {
            let coins = next_random();
            let digit = 0u - (digits.y >> 31u);
            first = toss(first, coins[0], digit);
            second = toss(second, coins[1], digit);
            digits = vec2(digits.x << 1u, (digits.y << 1u) | (digits.x >> 31u));
        }
        let undecided = first.undecided.low | first.undecided.high | second.undecided.low | second.undecided.high;
        if (digits.x | digits.y) == 0u || (undecided.x | undecided.y | undecided.z | undecided.w) == 0u {
            emit_lanes(4u * segment, first.set_cells);
            emit_lanes(4u * segment + 2u, second.set_cells);
            segment++;
            save_state_before(segment);
            first = fresh;
            second = fresh;
            digits = chance;
        }
    }
}
