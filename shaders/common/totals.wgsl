// Totals, and the histogram of a 3×3 count. Each workgroup sums its own first, to save global
// atomics. Totals are 32-bit and cover one tile; the host adds up the tiles in 64 bits.

const SQUARES = 0u;
const SET = 1u;
const CORNERS = 2u;
const PAIRS_AHEAD = 3u;
const PAIRS_BEHIND = 4u;
const DIAGONALS = 5u;
const ISOLATED = 6u;

@group(0) @binding(TOTALS) var<storage, read_write> totals: array<atomic<u32>>;
var<workgroup> group_totals: array<atomic<u32>, GROUP_TOTALS>;

// Every thread of the workgroup must call it.
fn clear_totals(local: u32) {
    if local < GROUP_TOTALS {
        atomicStore(&group_totals[local], 0u);
    }
    workgroupBarrier();
}

fn add_to_total(total: u32, amount: u32) {
    if amount != 0u {
        atomicAdd(&group_totals[total], amount);
    }
}

// Every thread of the workgroup must call it.
fn flush_totals(local: u32) {
    workgroupBarrier();
    if local < GROUP_TOTALS {
        let amount = atomicLoad(&group_totals[local]);
        if amount != 0u {
            atomicAdd(&totals[local], amount);
        }
    }
}
