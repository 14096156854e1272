// Slides a window of any size down the board. Twin of src/engine/cpu/slider.rs.
//
// A workgroup takes COLUMNS columns and a run of rows. Counts never leave its registers:
//
//   count the run's first row outright
//   for each batch of 8 rows:
//       each thread finds the deltas of some cells     outline.wgsl, box.wgsl or cell.wgsl
//       each thread takes 4 columns down the batch:
//           counts += deltas
//           use the counts                             count.wgsl or rule.wgsl
//
// A cell's delta is its count less that of the cell above it. Negative ones wrap round. A window
// that divides by its valid cells slides over those too, unless all in reach are valid.

const BATCH_ROWS = 8u;
// The bitmaps whose deltas workgroup memory must hold. An array's length is always one `override`
// by name, since naga 31 can panic on an expression there.
override BITMAPS = 1u + u32(COUNTS_VALID);

// For each of the window's rows: its first dx, the dx after its last, and its dy. Then, `tile.pairs`
// times: a dx, and the dy of the cell that enters there and of the cell that leaves.
@group(0) @binding(LIST) var<storage, read> footprint: array<vec4<i32>>;

// Of set cells and of valid cells, for four cells of a row.
struct Counts {
    cells: vec4<u32>,
    valid: vec4<u32>,
}

fn spans() -> u32 {
    return 2u * tile.radius_y + 1u;
}

fn moved(place: vec2<u32>, dx: i32, dy: i32) -> vec2<u32> {
    return place + bitcast<vec2<u32>>(vec2(dx, dy));
}

// The low four bits of a word, each as 0 or 1.
fn four_bits(word: u32) -> vec4<u32> {
    return (vec4(word) >> vec4(0u, 1u, 2u, 3u)) & vec4(1u);
}

// How many of so many cells from `start` on are in the bitmap.
fn count_span(bitmap: u32, start: vec2<u32>, length: u32) -> u32 {
    var count = 0u;
    for (var passed = 0u; passed < length; passed += 128u) {
        let x = start.x + passed;
        let words = vec4(cells_from(bitmap, x, start.y), cells_from(bitmap, x + 32u, start.y), cells_from(bitmap, x + 64u, start.y), cells_from(bitmap, x + 96u, start.y));
        count += population(words & columns_before(length, passed));
    }
    return count;
}

// The counts of a thread's four cells in the workgroup's first row, which starts at `origin`.
//
// The threads share the spans of that row's first window. Each later count is the one to its left,
// plus the cells that enter at the spans' right ends, less those that leave at their left ends.
fn count_first_row(bitmap: u32, origin: vec2<u32>, local: u32) -> vec4<u32> {
    var share = 0u;
    for (var line = local; line < spans(); line += THREADS) {
        let span = footprint[line];
        share += count_span(bitmap, moved(origin, span.x, span.z), u32(span.y - span.x));
    }
    var changes = vec4(0u);
    for (var line = 0u; 4u * local < COLUMNS && line < spans(); line++) {
        let span = footprint[line];
        let left = moved(origin + vec2(4u * local, 0u), span.x, span.z);
        changes += four_bits(cells_from(bitmap, left.x + u32(span.y - span.x), left.y)) - four_bits(cells_from(bitmap, left.x, left.y));
    }
    workgroupBarrier();
    exchange[local] = vec4(share, share + sum_of(changes), 0u, 0u);
    workgroupBarrier();
    var first = 0u;
    for (var other = 0u; other < THREADS; other++) {
        first += select(exchange[other].x, exchange[other].y, other < local);
    }
    return first + vec4(0u, changes.x, changes.x + changes.y, changes.x + changes.y + changes.z);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let corner = place_of(group_number(group), (tile.width + COLUMNS - 1u) / COLUMNS) * vec2(COLUMNS, tile.run_rows);
    if corner.y >= tile.height {
        return;
    }
    let rows = min(tile.run_rows, tile.height - corner.y);
    let origin = place_of_cell(corner);
    let radii = vec2(tile.radius_x, tile.radius_y);
    let slides_valid = COUNTS_VALID && !is_all_valid(origin - radii, origin + vec2(COLUMNS, rows) + radii);

    var counts = Counts(count_first_row(SET_CELLS, origin, local), vec4(tile.window_cells));
    if slides_valid {
        counts.valid = count_first_row(VALID_CELLS, origin, local);
    }
    let x = corner.x + 4u * local;
    let has_columns = 4u * local < COLUMNS && x < tile.width;
    start_run(vec2(x, corner.y), local, has_columns, counts);

    for (var passed = 0u; passed < rows; passed += BATCH_ROWS) {
        workgroupBarrier();
        find_deltas(SET_CELLS, origin + vec2(0u, passed), local);
        if slides_valid {
            find_deltas(VALID_CELLS, origin + vec2(0u, passed), local);
        }
        workgroupBarrier();
        for (var row = 0u; has_columns && row < min(BATCH_ROWS, rows - passed); row++) {
            var deltas = vec4(0u);
            if passed + row > 0u {
                deltas = deltas_of(SET_CELLS, row, local);
                counts.cells += deltas;
                if slides_valid {
                    counts.valid += deltas_of(VALID_CELLS, row, local);
                }
            }
            let place = origin + vec2(4u * local, passed + row);
            let own = four_bits(word_at(SET_CELLS, place.x >> 5u, place.y) >> (place.x & 31u));
            // Sliding counts each cell in its own window, and a cell with a result is valid.
            let around = Counts(counts.cells - own * tile.omits_center, counts.valid - tile.omits_center);
            use_counts(vec2(x, corner.y + passed + row), passed + row + 1u == rows, own, around, deltas);
        }
        finish_batch(corner + vec2(0u, passed), local);
    }
    finish_run(local);
}
