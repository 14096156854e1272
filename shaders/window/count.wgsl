// Turns a window's counts into the requested values, histogram and blocks, four cells at a
// time. Twin of src/engine/cpu/window/count.rs.

// Nearby cells have similar counts, so a workgroup keeps its own bins for the counts close to that
// of its first cell. Only other counts need a global atomic.
const NEAR_BINS = 1024u;
override GROUP_BINS = select(1u, select(NEAR_BINS, 101u, IS_PERCENT), OUTPUT_STATS);
override GROUP_CLASSES = select(1u, MAX_CLASSES, OUTPUT_STATS && IS_FRACTION);

@group(0) @binding(MASK) var<storage, read> mask: array<u32>;
@group(0) @binding(GRID) var<storage, read_write> grid: array<u32>;
var<workgroup> group_bins: array<atomic<u32>, GROUP_BINS>;
var<workgroup> group_classes: array<atomic<u32>, GROUP_CLASSES>;
var<workgroup> first_count: u32;

// The count that the workgroup's first bin stands for.
var<private> first_bin_count: u32;
var<private> set_cells: u32;

// The sums of a thread's four columns since they were last added to their blocks.
struct PendingColumns {
    sum: vec4<u32>,
    missing: vec4<u32>,
    maximum: vec4<u32>,
    // The row before which they must be added.
    end: u32,
}

var<private> pending: PendingColumns;

struct Fractions {
    // As the bits of an f32.
    bits: vec4<u32>,
    // In units of 2^−24, which is what blocks add up.
    fixed: vec4<u32>,
}

// Returns count / valid, rounded to the nearest f32. A GPU's float division may be inexact, so:
//
//   choose the exponent so that 1 <= (count << exponent) / valid < 2
//   find 25 bits of that quotient, by long division in 8-bit digits
//   round to 24 bits, and assemble the float
//
// Both numbers are below 2^22, so no quotient lies halfway between two floats.
fn divide(count: vec4<u32>, valid: vec4<u32>) -> Fractions {
    var exponent = countLeadingZeros(max(count, vec4(1u))) - countLeadingZeros(valid);
    exponent += vec4<u32>((count << exponent) < valid);
    var remainder = count << exponent;
    var quotient = vec4(0u);
    for (var digit = 0u; digit < 3u; digit++) {
        let next = (remainder << vec4(8u)) / valid;
        remainder = (remainder << vec4(8u)) - next * valid;
        quotient = (quotient << vec4(8u)) + next;
    }
    let significand = (quotient + 1u) >> vec4(1u);
    let bits = ((126u - exponent) << vec4(23u)) + significand;
    return Fractions(select(bits, vec4(0u), count == vec4(0u)), (2u * significand) >> exponent);
}

fn reset_pending(y: u32) {
    pending = PendingColumns(vec4(0u), vec4(0u), vec4(0u), min(end_of_block_row(block_row(y)), y + tile.max_pending_rows));
}

// Adjacent columns of the same block are merged first, to save atomics.
fn add_pending_to_blocks(cell: vec2<u32>) {
    let columns = min(4u, tile.width - cell.x);
    var block_sums = BlockSums();
    for (var index = 0u; index < columns; index++) {
        block_sums = merged(block_sums, BlockSums(pending.sum.x, pending.missing.x, pending.maximum.x));
        pending = PendingColumns(pending.sum.yzwx, pending.missing.yzwx, pending.maximum.yzwx, pending.end);
        let column = block_column(cell.x + index);
        if index + 1u == columns || block_column(cell.x + index + 1u) != column {
            add_to_block(column, block_row(cell.y), block_sums);
            block_sums = BlockSums();
        }
    }
}

fn add_to_bin(count: u32, is_counted: bool) {
    if is_counted {
        if IS_PERCENT || count - first_bin_count < NEAR_BINS {
            atomicAdd(&group_bins[count - first_bin_count], 1u);
        } else {
            atomicAdd(&totals[FIRST_BIN + count], 1u);
        }
    }
}

// The breaks are stored after the footprint. Non-negative floats compare as their bits do.
fn add_to_classes(fractions: vec4<u32>, has_value: vec4<bool>) {
    var classes = vec4(0u);
    for (var index = 0u; index < tile.breaks; index++) {
        classes += vec4<u32>(fractions >= vec4(u32(footprint[tile.spans + tile.pairs + index].x)));
    }
    for (var index = 0u; tile.breaks > 0u && index < 4u; index++) {
        atomicAdd(&group_classes[classes[index]], u32(has_value[index]));
    }
}

fn store_values(cell: vec2<u32>, values: vec4<u32>) {
    let start = 4u * cell.y * tile.grid_stride + (cell.x >> 2u) * tile.value_bytes;
    if tile.value_bytes == 1u {
        grid[start] = pack4xU8(values);
    } else if tile.value_bytes == 2u {
        let pairs = (values.xz & vec2(0xFFFFu)) | (values.yw << vec2(16u));
        grid[start] = pairs.x;
        grid[start + 1u] = pairs.y;
    } else {
        grid[start] = values.x;
        grid[start + 1u] = values.y;
        grid[start + 2u] = values.z;
        grid[start + 3u] = values.w;
    }
}

// A row holds the low bytes of all its deltas, followed by the high bytes if deltas have two.
fn store_deltas(cell: vec2<u32>, deltas: vec4<u32>) {
    let start = 4u * cell.y * tile.grid_stride + (cell.x >> 2u);
    grid[start] = pack4xU8(deltas);
    if tile.value_bytes == 2u {
        grid[start + 2u * tile.grid_stride] = pack4xU8(deltas >> vec4(8u));
    }
}

fn start_group(cell: vec2<u32>, local: u32, has_columns: bool, counts: Counts) {
    if OUTPUT_DELTAS && has_columns {
        saved_counts[cell.y / tile.thread_rows * 32u * tile.quads + (cell.x >> 2u)] = counts.cells;
    }
    if OUTPUT_BLOCKS {
        reset_pending(cell.y);
    }
    if OUTPUT_STATS {
        for (var bin = local; bin < GROUP_BINS; bin += THREADS) {
            atomicStore(&group_bins[bin], 0u);
        }
        for (var index = local; index < GROUP_CLASSES; index += THREADS) {
            atomicStore(&group_classes[index], 0u);
        }
        if local == 0u {
            first_count = counts.cells.x;
        }
        clear_totals(local);
        if !IS_PERCENT {
            first_bin_count = max(first_count, NEAR_BINS / 2u) - NEAR_BINS / 2u;
        }
    }
}

// `own` is 1 for each of the four cells that is set.
fn use_counts(cell: vec2<u32>, is_last: bool, own: vec4<u32>, counts: Counts, deltas: vec4<u32>) {
    let is_inside = cell.x + vec4(0u, 1u, 2u, 3u) < vec4(tile.width);
    var has_result = is_inside;
    if HAS_MASK {
        let position = buffer_position(cell);
        has_result &= four_bits(mask[word_index(position.x >> 5u, position.y)] >> (position.x & 31u)) != vec4(0u);
    }
    var has_value = has_result;
    if COUNTS_VALID {
        has_value &= counts.valid != vec4(0u);
    }

    // The value to store, and the value to add to a block.
    var stored = counts.cells;
    var summed = counts.cells;
    if IS_PERCENT {
        stored = (200u * counts.cells + counts.valid) / (2u * counts.valid);
        summed = stored;
    } else if IS_FRACTION {
        let fractions = divide(counts.cells, counts.valid);
        stored = fractions.bits;
        summed = fractions.fixed;
    }

    if OUTPUT_VALUES {
        const NAN = 0x7FC00000u;
        store_values(cell, select(vec4(select(NODATA, NAN, IS_FRACTION)), stored, has_value));
    }
    if OUTPUT_DELTAS {
        store_deltas(cell, deltas);
    }
    if OUTPUT_STATS {
        set_cells += sum_of(select(vec4(0u), own, is_inside));
        // For fractions, the histogram is of the counts.
        let binned = select(counts.cells, stored, IS_PERCENT);
        let is_binned = select(has_result, has_value, IS_PERCENT);
        add_to_bin(binned.x, is_binned.x);
        add_to_bin(binned.y, is_binned.y);
        add_to_bin(binned.z, is_binned.z);
        add_to_bin(binned.w, is_binned.w);
        if IS_FRACTION {
            add_to_classes(stored, has_value);
        }
    }
    if OUTPUT_BLOCKS {
        let values = select(vec4(0u), summed, has_value);
        pending = PendingColumns(pending.sum + values, pending.missing + vec4<u32>(!has_value), max(pending.maximum, values), pending.end);
        if is_last || cell.y + 1u == pending.end {
            add_pending_to_blocks(cell);
            reset_pending(cell.y + 1u);
        }
    }
}

fn finish_batch(corner: vec2<u32>, local: u32) {}

fn finish_group(local: u32) {
    if OUTPUT_STATS {
        add_to_total(SET, set_cells);
        flush_totals(local);
        for (var bin = local; bin < GROUP_BINS; bin += THREADS) {
            let amount = atomicLoad(&group_bins[bin]);
            if amount != 0u {
                atomicAdd(&totals[FIRST_BIN + first_bin_count + bin], amount);
            }
        }
        // The classes follow the bins.
        for (var index = local; IS_FRACTION && tile.breaks > 0u && index <= tile.breaks; index += THREADS) {
            atomicAdd(&totals[FIRST_BIN + tile.bins + index], atomicLoad(&group_classes[index]));
        }
    }
}
