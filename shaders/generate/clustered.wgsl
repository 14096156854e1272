// Cells whose chance follows a landscape. Twin of `fill_row` in src/generate/clustered.rs.

const SHARE_PLACES = 24u;

fn blend(start: vec4<u32>, end: vec4<u32>, share: u32) -> vec4<u32> {
    let sum = add(product(start, vec4((1u << SHARE_PLACES) - share)), product(end, vec4(share)));
    return shift_right(add(sum, splat(1u << (SHARE_PLACES - 1u), 0u)), SHARE_PLACES).low;
}

// The chance at column `x`, where a span or a block starts, and how it changes with each cell.
fn line_from(x: u32) -> vec2<u32> {
    // No column reaches 2^31, but a tall board's knots may be further apart than that.
    let places = min(tile.spacing, 31u);
    let upper = recipe[entry + 2u] + (x >> places);
    let lower = upper + tile.knot_columns;
    let ends = blend(vec2(recipe[upper], recipe[upper + 1u]).xyxy, vec2(recipe[lower], recipe[lower + 1u]).xyxy, recipe[entry + 3u]);
    let rise = select((max(ends.x, ends.y) - min(ends.x, ends.y)) >> places, 0u, tile.spacing > 31u);
    let share = ((x & low_bits(places)) << (SHARE_PLACES - min(places, SHARE_PLACES))) >> (max(tile.spacing, SHARE_PLACES) - SHARE_PLACES);
    return vec2(blend(ends.xxxx, ends.yyyy, share).x, select(0u - rise, rise, ends.y >= ends.x));
}

// A bit for each 16 bits of four draws, set where they are below the first 16 places of their chance.
fn below(random: Wide, start: u32, change: u32) -> u32 {
    let cells = vec4(0u, 4u, 8u, 12u);
    let chances = start + change * cells;
    let half = vec4(16u);
    let first = vec4<u32>((random.low & vec4(0xFFFFu)) < (chances >> half));
    let second = vec4<u32>((random.low >> half) < ((chances + change) >> half));
    let third = vec4<u32>((random.high & vec4(0xFFFFu)) < ((chances + 2u * change) >> half));
    let fourth = vec4<u32>((random.high >> half) < ((chances + 3u * change) >> half));
    let fours = (first + 2u * second + 4u * third + 8u * fourth) << cells;
    return fours.x | fours.y | fours.z | fours.w;
}

fn draw_block(block: u32) {
    let carry = seeds(vec4(33u + block)).high.x >> 16u;
    let span = 1u << min(tile.spacing, 9u);
    var chance = vec2(0u);
    var quad = vec4(0u);
    for (var left = 0u; left < 512u; left += 32u) {
        let random = draw();
        var word = 0u;
        // One turn, unless the board is so small that several spans share a word.
        for (var x = left; x < left + 32u; x += span) {
            if (x & (span - 1u)) == 0u {
                chance = line_from(512u * block + x);
            }
            let start = carry + chance.x + chance.y * (left - (x & (0u - span)));
            let cells = below(random[0], start, chance.y) | (below(random[1], start + 16u * chance.y, chance.y) << 16u);
            word |= cells & (low_bits(span) << (x - left));
        }
        quad = vec4(quad.yzw, word);
        if (left & 96u) == 96u {
            emit(4u * block + (left >> 7u), quad);
        }
    }
}

fn draw_blocks() {
    for (var block = tile.first_block; block < tile.end_block; block++) {
        draw_block(block);
        save_state_before(block + 1u);
    }
}
