// A part of a block, from bit planes. Twin of src/engine/cpu/plane_blocks.rs.

@group(0) @binding(GRID) var<storage, read> planes: array<u32>;

fn plane_word(bit: u32, x: u32, y: u32) -> u32 {
    return planes[(4u * y + bit) * 4u * tile.quads + (x >> 5u)];
}

// The rectangle lies within one word of each row.
fn reduce(start: vec2<u32>, end: vec2<u32>) -> Part {
    // The fourth plane of `squares` is no part of the value.
    let bits = select(4u, 3u, has(IS_SQUARES));
    var part = Part();
    for (var y = start.y; y < end.y; y++) {
        var columns = low_bits(end.x - start.x) << (start.x & 31u);
        if has(HAS_MASK) {
            // Nodata is 15, and no count has both of the top bits.
            columns &= ~(plane_word(3u, start.x, y) & plane_word(2u, start.x, y));
        }
        part.cells += countOneBits(columns);
        // From the top bit down, keep the columns that are still the greatest.
        var greatest = columns;
        var most = 0u;
        for (var bit = bits; bit > 0u; bit--) {
            let plane = plane_word(bit - 1u, start.x, y);
            part.sum += countOneBits(plane & columns) << (bit - 1u);
            let ahead = plane & greatest;
            greatest = select(ahead, greatest, ahead == 0u);
            most = 2u * most + min(ahead, 1u);
        }
        part.most = max(part.most, most);
    }
    return part;
}
