// The histogram of a wide window's counts. A thread takes HISTOGRAM_RUN cells of a column.
//
// Counts that lie close together are alike, so each workgroup keeps its own bins for those near
// its first cell's. Only the rest go straight to memory.

const GROUP_BINS = 2048u;

@group(0) @binding(COUNTS) var<storage, read> counts: array<u32>;
var<workgroup> group_bins: array<atomic<u32>, GROUP_BINS>;

@compute @workgroup_size(GROUP)
fn main(thread: Thread) {
    let columns = 128u * tile.quads;
    let lead = place_of(thread_number(thread) - thread.index_in_group, columns);
    let typical = counts[min(HISTOGRAM_RUN * lead.y, tile.height - 1u) * columns + lead.x];
    let least = min(max(typical, GROUP_BINS / 2u) - GROUP_BINS / 2u, max(tile.bins, GROUP_BINS) - GROUP_BINS);

    let run = place_of(thread_number(thread), columns);
    for (var y = HISTOGRAM_RUN * run.y; run.x < tile.width && y < min(HISTOGRAM_RUN * (run.y + 1u), tile.height); y++) {
        let count = counts[y * columns + run.x];
        if count == NODATA {
            continue;
        }
        if count - least < GROUP_BINS {
            atomicAdd(&group_bins[count - least], 1u);
        } else {
            atomicAdd(&totals[FIRST_BIN + count], 1u);
        }
    }
    workgroupBarrier();
    for (var bin = thread.index_in_group; bin < GROUP_BINS; bin += GROUP) {
        let amount = atomicLoad(&group_bins[bin]);
        if amount != 0u {
            atomicAdd(&totals[FIRST_BIN + least + bin], amount);
        }
    }
}
