// Generates cells whose probability varies smoothly. Twin of src/generate/clustered.rs.
//
//   for each cell:
//       chance = interpolate the four surrounding knots of a coarse lattice
//       set the cell if 16 random bits < the top 16 bits of (chance + carry)
//
// The carry is random for each segment, so that the low bits of the chance count on average.

const WEIGHT_BITS = 24u;

// Returns start + (end − start) × weight / 2^24, rounded.
fn blend(start: vec4<u32>, end: vec4<u32>, weight: u32) -> vec4<u32> {
    let sum = add(product(start, vec4((1u << WEIGHT_BITS) - weight)), product(end, vec4(weight)));
    return shift_right(add(sum, splat(1u << (WEIGHT_BITS - 1u), 0u)), WEIGHT_BITS).low;
}

// Returns the chance at column `x`, and its change per column until the next knot.
fn line_from(x: u32) -> vec2<u32> {
    // No column reaches 2^31, but a tall board's knots may be further apart than that.
    let spacing_bits = min(tile.spacing, 31u);
    let upper = recipe[entry + 2u] + (x >> spacing_bits);
    let lower = upper + tile.knot_columns;
    let ends = blend(vec2(recipe[upper], recipe[upper + 1u]).xyxy, vec2(recipe[lower], recipe[lower + 1u]).xyxy, recipe[entry + 3u]);
    let rise = select((max(ends.x, ends.y) - min(ends.x, ends.y)) >> spacing_bits, 0u, tile.spacing > 31u);
    let weight = ((x & low_bits(spacing_bits)) << (WEIGHT_BITS - min(spacing_bits, WEIGHT_BITS))) >> (max(tile.spacing, WEIGHT_BITS) - WEIGHT_BITS);
    return vec2(blend(ends.xxxx, ends.yyyy, weight).x, select(0u - rise, rise, ends.y >= ends.x));
}

// Returns 16 bits. Bit i is set if the i-th 16 random bits < (start + i × change) >> 16.
fn below(random: U64s, start: u32, change: u32) -> u32 {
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

fn generate_segment(segment: u32) {
    let carry = seeds(vec4(33u + segment)).high.x >> 16u;
    let interval = 1u << min(tile.spacing, 9u);
    var chance = vec2(0u);
    var quad = vec4(0u);
    for (var left = 0u; left < 512u; left += 32u) {
        let random = next_random();
        var word = 0u;
        // One iteration, unless the knots are less than a word apart.
        for (var x = left; x < left + 32u; x += interval) {
            if (x & (interval - 1u)) == 0u {
                chance = line_from(512u * segment + x);
            }
            let start = carry + chance.x + chance.y * (left - (x & (0u - interval)));
            let cells = below(random[0], start, chance.y) | (below(random[1], start + 16u * chance.y, chance.y) << 16u);
            word |= cells & (low_bits(interval) << (x - left));
        }
        quad = vec4(quad.yzw, word);
        if (left & 96u) == 96u {
            emit(4u * segment + (left >> 7u), quad);
        }
    }
}

fn generate_segments() {
    for (var segment = tile.first_segment; segment < tile.end_segment; segment++) {
        generate_segment(segment);
        save_state_before(segment + 1u);
    }
}
