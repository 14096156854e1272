// Cells that all have the same chance. Twin of src/generate/uniform.rs, which explains the tosses.

struct Tosses {
    won: Wide,
    tossing: Wide,
}

fn toss(before: Tosses, coins: Wide, digit: u32) -> Tosses {
    let heads = Wide(coins.low & before.tossing.low, coins.high & before.tossing.high);
    let won = Wide(before.won.low | (heads.low & vec4(digit)), before.won.high | (heads.high & vec4(digit)));
    return Tosses(won, xor(before.tossing, heads));
}

fn emit_lanes(number: u32, cells: Wide) {
    emit(number, vec4(cells.low.x, cells.high.x, cells.low.y, cells.high.y));
    emit(number + 1u, vec4(cells.low.z, cells.high.z, cells.low.w, cells.high.w));
}

// Blocks take different numbers of tosses. With one loop for all of them, a thread starts its next
// block without waiting for the threads beside it to finish theirs.
fn draw_blocks() {
    let fresh = Tosses(splat(0u, 0u), splat(~0u, ~0u));
    let chance = vec2(tile.chance_low, tile.chance_high);
    var first = fresh;
    var second = fresh;
    var digits = chance;
    var block = tile.first_block;
    while block < tile.end_block {
        for (var turn = 0u; turn < 4u; turn++) {
            let coins = draw();
            let digit = 0u - (digits.y >> 31u);
            first = toss(first, coins[0], digit);
            second = toss(second, coins[1], digit);
            digits = vec2(digits.x << 1u, (digits.y << 1u) | (digits.x >> 31u));
        }
        let tossing = first.tossing.low | first.tossing.high | second.tossing.low | second.tossing.high;
        if (digits.x | digits.y) == 0u || (tossing.x | tossing.y | tossing.z | tossing.w) == 0u {
            emit_lanes(4u * block, first.won);
            emit_lanes(4u * block + 2u, second.won);
            block++;
            save_state_before(block);
            first = fresh;
            second = fresh;
            digits = chance;
        }
    }
}
