// A part of a block, from a wide window's counts. Twin of `add_to_blocks` in
// src/engine/cpu/window_rows.rs.

@group(0) @binding(5) var<storage, read> counts: array<u32>;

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
