// What lies beyond a board. Twin of `Edge` in src/grid/window.rs.
// `source_word` comes from border.wgsl or crop.wgsl.

// The column or row that stands in for `x`, or −1 for an empty cell. A remainder is taken only of
// numbers that are not negative, since the drivers disagree about the rest.
fn stand_in(x: i32, length: i32, edge: u32) -> i32 {
    if x >= 0 && x < length {
        return x;
    }
    let reflected = select(x, -1 - x, x < 0);
    switch edge {
        case EDGE_NEAREST: {
            return clamp(x, 0, length - 1);
        }
        case EDGE_REFLECT: {
            let phase = reflected % (2 * length);
            return min(phase, 2 * length - 1 - phase);
        }
        case EDGE_MIRROR: {
            let period = max(2 * length - 2, 1);
            let phase = abs(x) % period;
            return min(phase, period - phase);
        }
        case EDGE_WRAP: {
            return select(reflected % length, length - 1 - reflected % length, x < 0);
        }
        default: {
            return -1;
        }
    }
}

// The 32 cells from column `x` on of a row of the source. Those out of any window's reach are empty.
fn word_from(x: i32, row: u32) -> u32 {
    let width = i32(tile.source_width);
    if x >= 0 && x + 32 <= width {
        let shift = u32(x) & 31u;
        return (source_word(row, u32(x) >> 5u) >> shift) | ((source_word(row, u32(x + 31) >> 5u) << 1u) << (31u - shift));
    }
    var word = 0u;
    for (var wanted = max(x, -i32(tile.radius_x)); wanted < min(x + 32, width + i32(tile.radius_x)); wanted++) {
        let column = stand_in(wanted, width, tile.edge_x);
        if column >= 0 {
            word |= ((source_word(row, u32(column) >> 5u) >> (u32(column) & 31u)) & 1u) << u32(wanted - x);
        }
    }
    return word;
}
