//! Labels a tile's connected components, run by run. Twin of `shaders/components/`.
//!
//! ```text
//! for each row:
//!     give each run the label of a run above that it touches, or else a new label
//!     if it touches several, join their labels by union-find
//! number the sets of labels in the order of their least labels
//! ```

use std::cell::RefCell;

use fearless_simd::dispatch;

use super::SimdLevel;
use crate::engine::components::union_find::union;
use crate::engine::components::{LabelledTile, Labelling, find_runs};
use crate::engine::tiles::BandTile;
use crate::engine::{BandBits, Reductions};
use crate::grid::{BitView, Connectivity, Foreground, RowsMut, bits};

/// The label of a run that touches none above it. It is greater than every real label.
const NEW: u32 = u32::MAX;

#[derive(Default)]
struct Scratch {
    parents: Vec<u32>,
    /// The cells that have each label.
    sizes: Vec<u32>,
    ends: Vec<u32>,
    /// The labels that meet in the current row.
    pairs: Vec<[u32; 2]>,
}

thread_local! {
    // Fresh buffers of this size would be mapped and faulted in again for every tile.
    static SCRATCH: RefCell<Scratch> = RefCell::default();
    static LABELLED: RefCell<LabelledTile> = RefCell::default();
}

/// Reduces a tile to its border.
pub fn run(
    level: SimdLevel,
    labelling: Labelling,
    band: BandBits<'_>,
    tile: &BandTile<'_>,
) -> Reductions {
    LABELLED.with_borrow_mut(|labelled| {
        labelled.reset(tile.columns.clone(), tile.rows.clone());
        label(level, labelling, band, labelled);
        Reductions { borders: vec![labelled.border(tile.top).0], ..Reductions::default() }
    })
}

pub fn label(level: SimdLevel, labelling: Labelling, band: BandBits<'_>, tile: &mut LabelledTile) {
    let cells = band.boards[0].tile(&tile.columns, &tile.rows);
    let valid = band.valid.map(|valid| valid.tile(&tile.columns, &tile.rows));
    tile.clear();
    tile.set = cells.count();
    SCRATCH.with_borrow_mut(|scratch| {
        dispatch!(level.0, _ => {
            let foreground = tile.foreground.inner_mut();
            match labelling.foreground {
                Foreground::Set => copy(cells, 0, foreground),
                Foreground::Unset => copy(cells, !0, foreground),
                Foreground::Blank => {
                    let valid = valid.expect("the plan reads the valid cells");
                    tile.isolated = find_blank_cells(cells, valid, foreground);
                }
            }
            match labelling.connectivity {
                Connectivity::Eight => label_runs::<true>(tile, scratch),
                Connectivity::Four => label_runs::<false>(tile, scratch),
            }
            number_components(tile, scratch);
        });
    });
}

#[inline(always)]
fn copy(cells: BitView<'_>, inversion: u64, target: RowsMut<'_>) {
    for (y, row) in target.into_rows().enumerate() {
        row.iter_mut().zip(cells.row(y)).for_each(|(word, cells)| *word = cells ^ inversion);
        bits::clear_from(row, cells.width());
    }
}

/// Writes the blank cells to `target`, and returns the number of isolated cells.
#[inline(always)]
fn find_blank_cells(mines: BitView<'_>, valid: BitView<'_>, mut target: RowsMut<'_>) -> u64 {
    // Each buffer is a row with one word of halo on each side.
    let length = bits::words_for(mines.width()) + 2;
    let [mut any, mut near, mut above, mut here, mut below] = [(); 5].map(|()| vec![0; length]);
    let mut isolated = 0;
    for y in -1..=mines.height() as isize {
        let rows = [y - 1, y, y + 1].map(|y| padded_row(mines, y, length));
        dilate(rows, &mut any, &mut near);
        std::mem::swap(&mut above, &mut here);
        std::mem::swap(&mut here, &mut below);
        for ((blank, near_mine), valid) in
            below.iter_mut().zip(&near).zip(padded_row(valid, y, length))
        {
            *blank = valid & !near_mine;
        }
        // The row above `y` now has its blank cells, and those of both its neighbours.
        let Ok(y) = usize::try_from(y - 1) else { continue };
        dilate([&above, &here, &below], &mut any, &mut near);
        let unopened = &mut near[1..length - 1];
        for ((word, mines), valid) in unopened.iter_mut().zip(mines.row(y)).zip(valid.row(y)) {
            *word = valid & !mines & !*word;
        }
        isolated += bits::count(unopened, 0..mines.width());
        target.row(y).copy_from_slice(&here[1..length - 1]);
        bits::clear_from(target.row(y), mines.width());
    }
    isolated
}

#[inline(always)]
fn padded_row(plane: BitView<'_>, y: isize, length: usize) -> &[u64] {
    &plane.onward(y)[plane.margin() - 1..][..length]
}

/// Sets each cell of `near` that has a set cell in its 3×3. `any` is a buffer.
#[inline(always)]
fn dilate([above, here, below]: [&[u64]; 3], any: &mut [u64], near: &mut [u64]) {
    for (((any, above), here), below) in any.iter_mut().zip(above).zip(here).zip(below) {
        *any = above | here | below;
    }
    let spread = |before: u64, word: u64, after: u64| {
        word | word << 1 | before >> 63 | word >> 1 | after << 63
    };
    for (near, words) in near[1..].iter_mut().zip(any.windows(3)) {
        *near = spread(words[0], words[1], words[2]);
    }
    let last = any.len() - 1;
    near[0] = spread(0, any[0], any[1]);
    near[last] = spread(any[last - 1], any[last], 0);
}

/// Gives each run a provisional label, and counts the new labels of each row in `firsts_per_row`.
#[inline(always)]
fn label_runs<const HAS_CORNERS: bool>(tile: &mut LabelledTile, scratch: &mut Scratch) {
    let Scratch { parents, sizes, ends, pairs } = scratch;
    let foreground = tile.foreground.view();
    parents.clear();
    sizes.clear();
    pairs.resize(foreground.width() + 1, [0; 2]);
    let mut next_label = 0;
    let mut upper_start = 0;
    for y in 0..foreground.height() {
        let runs = find_runs(foreground.row(y), ends);
        let start = tile.runs.len();
        tile.runs.resize(start + runs.len(), NEW);
        let (upper, labels) = tile.runs[upper_start..].split_at_mut(start - upper_start);
        upper_start = start;
        if !upper.is_empty() && !labels.is_empty() {
            let rows = [foreground.row(y - 1), foreground.row(y)];
            let count = inherit_labels::<HAS_CORNERS>(rows, upper, labels, pairs);
            let parents = &mut parents[..];
            for &pair in &pairs[..count] {
                union(parents, pair);
            }
        }

        // Any run may need a new label, so make that many ready.
        let ready = parents.len().max(next_label as usize + runs.len());
        parents.extend(parents.len() as u32..ready as u32);
        sizes.resize(ready, 0);
        let (parents, sizes) = (&parents[..ready], &mut sizes[..ready]);
        let first_label = next_label;
        for (label, &[start, end]) in labels.iter_mut().zip(runs) {
            let own = (*label).min(next_label);
            next_label += u32::from(*label == NEW);
            *label = parents[own as usize];
            sizes[own as usize] += end - start;
        }
        tile.runs_per_row.push(runs.len() as u32);
        tile.firsts_per_row.push(next_label - first_label);
    }
}

/// Gives each run of the lower row the label of the last run above that it touches. Writes the
/// pairs of different labels that touch one run to `pairs`, and returns their number.
///
/// Two runs that touch are found once, at the column where the later of them starts:
///
/// ```text
/// contact[x] = a lower run starts at x, and the upper row has x or, with corners, x - 1
///           or an upper run starts at x, and the lower row has x or, with corners, x - 1
/// ```
///
/// On either row, that run's index is the number of runs that start at or before x, minus 1.
#[inline(always)]
fn inherit_labels<const HAS_CORNERS: bool>(
    [upper_row, lower_row]: [&[u64]; 2],
    upper_labels: &[u32],
    lower_labels: &mut [u32],
    pairs: &mut [[u32; 2]],
) -> usize {
    let mut count = 0;
    let [mut upper_runs, mut lower_runs] = [0_u32; 2];
    let [mut upper_carry, mut lower_carry] = [0; 2];
    for (&upper, &lower) in upper_row.iter().zip(lower_row) {
        let upper_shifted = upper << 1 | std::mem::replace(&mut upper_carry, upper >> 63);
        let lower_shifted = lower << 1 | std::mem::replace(&mut lower_carry, lower >> 63);
        let upper_starts = upper & !upper_shifted;
        let lower_starts = lower & !lower_shifted;
        let mut contacts = match HAS_CORNERS {
            true => lower_starts & (upper | upper_shifted) | upper_starts & lower_shifted,
            false => lower_starts & upper | upper_starts & lower,
        };
        while contacts != 0 {
            let up_to_contact = contacts ^ (contacts - 1);
            contacts &= contacts - 1;
            let upper_run = upper_runs + (upper_starts & up_to_contact).count_ones() - 1;
            let lower_run = lower_runs + (lower_starts & up_to_contact).count_ones() - 1;
            let label = upper_labels[upper_run as usize];
            let earlier = std::mem::replace(&mut lower_labels[lower_run as usize], label);
            // The pair is always written, and kept only if it counts. A branch would be mispredicted.
            pairs[count] = [earlier, label];
            count += usize::from((earlier != NEW) & (earlier != label));
        }
        upper_runs += upper_starts.count_ones();
        lower_runs += lower_starts.count_ones();
    }
    count
}

/// Replaces the provisional labels with the numbers of their components.
#[inline(always)]
fn number_components(tile: &mut LabelledTile, scratch: &mut Scratch) {
    let Scratch { parents, sizes, .. } = scratch;
    tile.sizes.resize(parents.len(), 0);
    let mut label = 0;
    let mut count = 0;
    for firsts in &mut tile.firsts_per_row {
        let earlier = count;
        for _ in 0..*firsts {
            // A parent precedes its child, so its entry already holds its component.
            let parent = parents[label] as usize;
            parents[label] = count;
            parents[label] = parents[parent];
            count += u32::from(parent == label);
            tile.sizes[parents[label] as usize] += sizes[label];
            label += 1;
        }
        *firsts = count - earlier;
    }
    tile.sizes.truncate(count as usize);
    for run in &mut tile.runs {
        *run = parents[*run as usize];
    }
}
