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

fn emit_lanes(cells: Wide) {
    emit(vec4(cells.low.x, cells.high.x, cells.low.y, cells.high.y));
    emit(vec4(cells.low.z, cells.high.z, cells.low.w, cells.high.w));
}

fn draw_block(block: u32) {
    var first = Tosses(splat(0u, 0u), splat(~0u, ~0u));
    var second = first;
    var digits = vec2(tile.chance_low, tile.chance_high);
    while any(digits != vec2(0u)) && any((first.tossing.low | first.tossing.high | second.tossing.low | second.tossing.high) != vec4(0u)) {
        for (var turn = 0u; turn < 4u; turn++) {
            let coins = draw();
            let digit = 0u - (digits.y >> 31u);
            first = toss(first, coins[0], digit);
            second = toss(second, coins[1], digit);
            digits = vec2(digits.x << 1u, (digits.y << 1u) | (digits.x >> 31u));
        }
    }
    emit_lanes(first.won);
    emit_lanes(second.won);
}
