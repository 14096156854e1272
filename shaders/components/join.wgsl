// Every iteration lowers the greater of the two nodes, so the loop ends, and waits for no thread.
fn join(first: u32, second: u32) {
    var one = find_root(first);
    var other = find_root(second);
    while one != other {
        let greater = max(one, other);
        let lesser = min(one, other);
        let previous = atomicMin(&parents[slot(greater)], lesser);
        if previous == greater {
            break;
        }
        // Another thread gave it a parent first, so that parent's set must be joined instead.
        one = find_root(previous);
        other = lesser;
    }
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) local: u32) {
    let index = thread_number(group, local);
    if index >= word_count() {
        return;
    }
    let position = position_of(index, words_across());
    let lower = foreground[index];
    var lower_left = 0u;
    if position.x > 0u {
        lower_left = foreground[index - 1u];
    }
    if (lower & (lower_left >> 31u)) != 0u {
        join(16u * index, node_at(index - 1u, lower_left, 31u));
    }
    if position.y == 0u {
        return;
    }

    let above = index - words_across();
    let upper = foreground[above];
    // Two runs that touch are found once, at the column where the later of them starts.
    var contacts = (run_starts(lower) & upper) | (run_starts(upper) & lower);
    if COUNTS_CORNERS {
        contacts |= (run_starts(lower) & (upper << 1u)) | (run_starts(upper) & (lower << 1u));
    }
    for (var left = countOneBits(contacts); left > 0u; left--) {
        let x = firstTrailingBit(contacts);
        contacts &= contacts - 1u;
        join(node_at(index, lower, x), node_at(above, upper, x));
    }
    if COUNTS_CORNERS && position.x > 0u {
        // Cells that touch by a corner across the boundary between words.
        let upper_left = foreground[above - 1u];
        if (lower & (upper_left >> 31u) & ~upper) != 0u {
            join(16u * index, node_at(above - 1u, upper_left, 31u));
        }
        if (upper & (lower_left >> 31u) & ~lower) != 0u {
            join(16u * above, node_at(index - 1u, lower_left, 31u));
        }
    }
}
