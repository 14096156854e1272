// Slides a window of any size down the board. Twin of src/engine/cpu/window/slider.rs.
//
// A workgroup takes COLUMNS columns and `tile.thread_rows` rows, and keeps its counts in registers:
//
//   count the first row in full
//   for each batch of 8 rows:
//       each thread finds the deltas of some cells     outline.wgsl, box.wgsl or cell.wgsl
//       each thread takes 4 columns down the batch:
//           counts += deltas
//           use the counts                             count.wgsl, save.wgsl or rule/window.wgsl
//
// A cell's delta is its count minus the count of the cell above, modulo 2^32. A window that divides
// by its valid cells counts those in the same way, unless all the cells in reach are valid.
//
// A very long outline takes several passes, each with some of its spans and some of its pairs.
// Points that share a cell take a pass for each binary digit of their number. Counts are sums, so
// the passes' results add up. All but the last pass use save.wgsl.

const BATCH_ROWS = 8u;
// The number of bit planes to count: the set cells, and perhaps the valid cells. An array's length
// must be the name of an `override`, since naga 31 can panic on an expression there.
override BITMAPS = 1u + u32(COUNTS_VALID);

// First `tile.spans` spans, as (first dx, end dx, dy). Then `tile.pairs` pairs, as (dx, dy of the
// cell that enters, dy of the cell that leaves).
@group(0) @binding(LIST) var<storage, read> footprint: array<vec4<i32>>;
@group(0) @binding(SAVED_COUNTS) var<storage, read_write> saved_counts: array<vec4<u32>>;

// The counts of set cells and of valid cells, for four adjacent cells.
struct Counts {
    cells: vec4<u32>,
    valid: vec4<u32>,
}

// Returns the index of four cells' saved counts. The counts of valid cells, if any, come next.
fn saved_index(cell: vec2<u32>) -> u32 {
    return BITMAPS * (cell.y * 32u * tile.quads + (cell.x >> 2u));
}

fn moved(position: vec2<u32>, dx: i32, dy: i32) -> vec2<u32> {
    return position + bitcast<vec2<u32>>(vec2(dx, dy));
}

// Returns the low four bits of a word, each as 0 or 1.
fn four_bits(word: u32) -> vec4<u32> {
    return (vec4(word) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u);
}

// Counts the set bits among `length` cells of a row, from `start`.
fn count_span(bitmap: u32, start: vec2<u32>, length: u32) -> u32 {
    var count = 0u;
    for (var offset = 0u; offset < length; offset += 128u) {
        let x = start.x + offset;
        let words = vec4(cells_from(bitmap, x, start.y), cells_from(bitmap, x + 32u, start.y), cells_from(bitmap, x + 64u, start.y), cells_from(bitmap, x + 96u, start.y));
        count += popcount(words & columns_before(length, offset));
    }
    return count;
}

// Returns the counts of a thread's four cells in the workgroup's first row, at `origin`.
//
//   count[0] = the sum of all the spans, which the threads divide among themselves
//   count[x + 1] = count[x] + cells that enter at the spans' right − cells that leave at their left
fn count_first_row(bitmap: u32, origin: vec2<u32>, local: u32) -> vec4<u32> {
    var subtotal = 0u;
    for (var span_index = local; span_index < tile.spans; span_index += THREADS) {
        let span = footprint[span_index];
        subtotal += count_span(bitmap, moved(origin, span.x, span.z), u32(span.y - span.x));
    }
    var changes = vec4(0u);
    for (var span_index = 0u; 4u * local < COLUMNS && span_index < tile.spans; span_index++) {
        let span = footprint[span_index];
        let left = moved(origin + vec2(4u * local, 0u), span.x, span.z);
        changes += four_bits(cells_from(bitmap, left.x + u32(span.y - span.x), left.y)) - four_bits(cells_from(bitmap, left.x, left.y));
    }
    workgroupBarrier();
    exchange[local] = vec4(subtotal, subtotal + sum_of(changes), 0u, 0u);
    workgroupBarrier();
    var first = 0u;
    for (var other = 0u; other < THREADS; other++) {
        first += select(exchange[other].x, exchange[other].y, other < local);
    }
    return first + vec4(0u, changes.x, changes.x + changes.y, changes.x + changes.y + changes.z);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let corner = position_of(group_number(group), (tile.width + COLUMNS - 1u) / COLUMNS) * vec2(COLUMNS, tile.thread_rows);
    if corner.y >= tile.height {
        return;
    }
    let rows = min(tile.thread_rows, tile.height - corner.y);
    let origin = buffer_position(corner);
    let radii = vec2(tile.radius_x, tile.radius_y);
    let slides_valid = COUNTS_VALID && !is_all_valid(origin - radii, origin + vec2(COLUMNS, rows) + radii);

    var counts = Counts(count_first_row(SET_CELLS, origin, local), vec4(tile.window_cells));
    if slides_valid {
        counts.valid = count_first_row(VALID_CELLS, origin, local);
    }
    let x = corner.x + 4u * local;
    let has_columns = 4u * local < COLUMNS && x < tile.width;
    start_group(vec2(x, corner.y), local, has_columns, counts);

    for (var offset = 0u; offset < rows; offset += BATCH_ROWS) {
        workgroupBarrier();
        find_deltas(SET_CELLS, origin + vec2(0u, offset), local);
        if slides_valid {
            find_deltas(VALID_CELLS, origin + vec2(0u, offset), local);
        }
        workgroupBarrier();
        for (var row = 0u; has_columns && row < min(BATCH_ROWS, rows - offset); row++) {
            var deltas = vec4(0u);
            if offset + row > 0u {
                deltas = deltas_of(SET_CELLS, row, local);
                counts.cells += deltas;
                if slides_valid {
                    counts.valid += deltas_of(VALID_CELLS, row, local);
                }
            }
            let position = origin + vec2(4u * local, offset + row);
            let own = four_bits(word_at(SET_CELLS, position.x >> 5u, position.y) >> (position.x & 31u));
            // The sliding counts include the centre cell, which is valid if it has a result.
            var around = Counts(counts.cells - own * tile.omits_center, counts.valid - tile.omits_center);
            let cell = vec2(x, corner.y + offset + row);
            if IS_WIDE {
                around.cells <<= vec4(tile.digit);
            }
            if IS_WIDE && tile.adds_saved != 0u {
                around.cells += saved_counts[saved_index(cell)];
                if COUNTS_VALID {
                    around.valid += saved_counts[saved_index(cell) + 1u];
                }
            }
            use_counts(cell, offset + row + 1u == rows, own, around, deltas);
        }
        finish_batch(corner + vec2(0u, offset), local);
    }
    finish_group(local);
}
