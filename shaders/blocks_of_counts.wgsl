// A part of a block, from a wide window's counts. Twin of src/engine/cpu/column_blocks.rs.

@group(0) @binding(COUNTS) var<storage, read> counts: array<u32>;

fn reduce(start: vec2<u32>, end: vec2<u32>) -> Part {
    var part = Part();
    for (var y = start.y; y < end.y; y++) {
        for (var x = start.x; x < end.x; x++) {
            let count = counts[y * 128u * tile.quads + x];
            if count != NODATA {
                part = Part(part.sum + count, part.cells + 1u, max(part.most, count));
            }
        }
    }
    return part;
}
