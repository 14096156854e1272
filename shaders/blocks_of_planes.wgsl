// A part of a block, from bit planes. Twin of src/engine/cpu/plane_blocks.rs.

@group(0) @binding(2) var<storage, read> planes: array<u32>;

// The rectangle lies within one word of each row.
fn reduce(start: vec2<u32>, end: vec2<u32>) -> Part {
    let columns = low_bits(end.x - start.x) << (start.x & 31u);
    // The fourth plane of `squares` is no part of the value.
    let bits = select(4u, 3u, has(IS_SQUARES));
    var part = Part(0u, (end.x - start.x) * (end.y - start.y), 0u);
    for (var y = start.y; y < end.y; y++) {
        // From the top bit down, keep the columns that are still the greatest.
        var greatest = columns;
        var most = 0u;
        for (var bit = bits; bit > 0u; bit--) {
            let plane = planes[(4u * y + bit - 1u) * 4u * tile.quads + (start.x >> 5u)];
            part.sum += countOneBits(plane & columns) << (bit - 1u);
            let ahead = plane & greatest;
            greatest = select(ahead, greatest, ahead == 0u);
            most = 2u * most + min(ahead, 1u);
        }
        part.most = max(part.most, most);
    }
    return part;
}
