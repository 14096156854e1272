//! Many steps of a rule. Each thread takes a patch that fits its cache through several at once.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::aligned::Aligned;
use super::count::{Count, Counts, padded, with_count_type};
use super::slider::Slider;
use super::stencil_rule::StencilRule;
use super::{SimdLevel, out_of_line};
use crate::engine::pieces::PieceSize;
use crate::engine::steps::{self, Patch, Tiling};
use crate::engine::{Evolution, Step};
use crate::error::Result;
use crate::grid::{BitRows, BitView, Condition, Edge, Halo, RowsMut, StandIns};
use crate::workers::{self, lock};

/// Two copies of a patch this large, and the cells around it, fit a core's second-level cache.
const PATCH: PieceSize = PieceSize { columns: 8192, rows: 192 };
/// How far a round's steps reach at most. More would mean fewer copies, and more work on cells
/// that are thrown away.
const ROUND_REACH: usize = 16;

/// Kept from one band to the next, since fresh memory costs as much as a step.
#[derive(Debug, Default)]
pub struct Scratch {
    /// A board between two rounds of steps.
    boards: [BitRows; 2],
    /// Room for a patch, its next step and its valid bits, for each thread that wants it.
    idle: Mutex<Vec<[BitRows; 3]>>,
}

pub fn run(
    level: SimdLevel,
    threads: usize,
    evolution: &Evolution<'_>,
    result: RowsMut<'_>,
    Scratch { boards, idle }: &mut Scratch,
) -> Result<()> {
    let Evolution { steps, cells, ref kept, progress, .. } = *evolution;
    let (radii, width) = (steps.radii(), cells.width());
    let columns = PATCH.columns.max(8 * radii.columns.next_multiple_of(64));
    let columns = width.div_ceil(width.div_ceil(columns)).next_multiple_of(512);
    let rows = (PATCH.rows * PATCH.columns / columns).max(2 * radii.rows);
    let size = PieceSize { columns, rows }.shared([width, cells.height()], threads, 1 << 20);
    let is_whole = size.columns >= width && size.rows >= cells.height();
    // A patch that is the whole board throws nothing away, so its rounds only serve to report.
    let round = if is_whole { 1024 } else { ROUND_REACH } / radii.rows.max(radii.columns);
    let tiling = Tiling { columns: size.columns, rows: size.rows, steps: round as u64 };

    let rules: Vec<_> =
        steps.sequence.iter().map(|step| Some(StencilRule::new(step, step.stencil()?))).collect();
    steps::evolve(evolution, result, tiling, boards, |patches| {
        let row_steps = kept.len() as u64 * patches[0].steps.len();
        let outcomes = workers::map_on(threads, patches, |patch| {
            progress.check()?;
            let mut scratch = lock(idle).pop().unwrap_or_default();
            dispatch!(level.0, simd => run_patch(simd, &rules, patch, &mut scratch))?;
            lock(idle).push(scratch);
            Ok(())
        });
        progress.row_steps.fetch_add(row_steps, Ordering::Relaxed);
        outcomes.into_iter().collect()
    })
}

fn run_patch<S: Simd>(
    simd: S,
    rules: &[Option<StencilRule>],
    mut patch: Patch<'_>,
    [cells, next, valid]: &mut [BitRows; 3],
) -> Result<()> {
    let (steps, width, height) = (patch.steps, patch.width, patch.height);
    let halo = steps.radii();
    let border = Border {
        edge: steps.edge,
        halo,
        sides: StandIns::new(steps.edge, width, &(0..width), halo.columns),
    };
    let load = |target: &mut BitRows, plane: Option<BitView<'_>>| {
        target.reshape(width, height, halo)?;
        for (y, row) in target.inner_mut().into_rows().enumerate() {
            match plane {
                Some(plane) => patch.copy_row(plane, y, row),
                None => row.fill(!0),
            }
        }
        border.fill(target, 0..height);
        Ok(())
    };
    load(cells, Some(patch.cells))?;
    next.reshape(width, height, halo)?;
    let valid = if patch.needs_valid() {
        load(valid, patch.valid).map(|()| Some(valid.view()))?
    } else {
        None
    };
    let partial = |rule: &Option<StencilRule>| {
        Some(rule.as_ref()?.find_partial(simd, valid?, patch.valid.is_some()))
    };
    let partials: Vec<_> = rules.iter().map(partial).collect();

    for ((place, step), left) in steps.iter().zip((0..steps.len()).rev()) {
        let (rows, board) = (patch.live_rows(left), cells.view());
        match &rules[place] {
            Some(rule) => rule.step(simd, board, rows.clone(), next),
            None => {
                with_count_type!(step.footprint, T => slide_rule::<S, T>(simd, step, board, valid, rows.clone(), next))
            }
        }
        if let (Some(rule), Some(partial)) = (&rules[place], &partials[place]) {
            let [start, end] =
                [rows.start, rows.end].map(|row| partial.partition_point(|cells| cells.y < row));
            rule.redo(simd, board, &partial[start..end], next);
        }
        if let Some(valid) = valid.filter(|_| patch.valid.is_some()) {
            out_of_line!(simd, {
                for y in rows.clone() {
                    next.onward_mut(y)
                        .iter_mut()
                        .zip(valid.row(y))
                        .for_each(|(cells, valid)| *cells &= valid);
                }
            });
        }
        if left > 0 {
            border.fill(next, rows);
        }
        std::mem::swap(cells, next);
    }
    let kept = cells.view().part(&patch.kept[0], &patch.kept[1]);
    patch.result.iter_mut().enumerate().for_each(|(y, row)| row.copy_from_slice(kept.row(y)));
    Ok(())
}

/// What lies beyond a patch. Twin of `shaders/load/border.wgsl`.
struct Border {
    edge: Edge,
    halo: Halo,
    sides: StandIns,
}

impl Border {
    /// Fills in the halo beside these rows, and above and below the board.
    #[inline(never)]
    fn fill(&self, board: &mut BitRows, rows: Range<usize>) {
        let (height, stride, halo) =
            (board.view().height() as isize, board.view().stride(), self.halo.rows as isize);
        for row in board.padded_mut(rows.start as isize..rows.end as isize).chunks_exact_mut(stride)
        {
            self.sides.fill(row);
        }
        for y in (-halo..0).chain(height..height + halo) {
            match self.edge.row(y as i64, height as i64) {
                Some(from) => board.copy_row(from as isize, y),
                None => board.padded_mut(y..y + 1).fill(0),
            }
        }
    }
}

/// One step in a window of any size. Twin of `shaders/window/rule.wgsl`.
///
/// Each condition is some ranges of counts, and a range is one subtraction and one comparison.
#[inline(never)]
fn slide_rule<S: Simd, T: Count>(
    simd: S,
    step: &Step,
    cells: BitView<'_>,
    valid: Option<BitView<'_>>,
    rows: Range<usize>,
    next: &mut BitRows,
) {
    let (footprint, width) = (&step.footprint, padded(cells.width()));
    let (largest, own) = (footprint.cells(), u32::from(!footprint.center));
    let mut set = Slider::<T>::new(simd, footprint, cells, rows.start);
    let valid = valid.filter(|_| step.transition.needs_valid());
    let mut valid = valid.map(|valid| Slider::<T>::new(simd, footprint, valid, rows.start));
    let mut tests = [0, 1].map(|was_set| {
        // The slider counts a set cell itself, whether or not the window does.
        let extra = own * was_set as u32;
        let bound = |[first, length]: [u32; 2]| CountRange {
            first: Aligned::filled(T::wrap(first + extra), width),
            length: Aligned::filled(T::wrap(length), width),
        };
        match &step.transition.conditions[was_set] {
            Condition::Share(share) => vec![bound(share.passing(largest))],
            Condition::Counts(ranges) => {
                let possible = ranges.iter().filter(|range| *range.start() <= largest);
                possible
                    .map(|range| {
                        bound([*range.start(), largest.min(*range.end()) + 1 - range.start()])
                    })
                    .collect()
            }
        }
    });
    let (mut known, mut passed) =
        (vec![T::wrap(largest + own); width], [0, 1].map(|_| vec![0; width / 64]));

    // The test that keeps a set cell. Often it is the one that sets an empty cell.
    let [for_empty, for_set] = &step.transition.conditions;
    let kept = usize::from(own == 1 || for_empty != for_set);

    for y in rows.clone() {
        let is_first = y == rows.start;
        if !is_first {
            set.advance(simd);
        }
        if let Some(valid) =
            valid.as_mut().and_then(|valid| (is_first || valid.advance(simd)).then_some(valid))
        {
            let runs = valid.counts.chunks(64).zip(known.chunks_mut(64)).enumerate();
            for (run, (counts, known)) in runs.filter(|(_, (counts, known))| counts != known) {
                known.copy_from_slice(counts);
                for (was_set, bounds) in tests.iter_mut().enumerate() {
                    let Condition::Share(share) = step.transition.conditions[was_set] else {
                        continue;
                    };
                    let mut x = 64 * run;
                    for alike in counts.chunk_by(T::eq) {
                        let [first, length] = share.passing(alike[0].get().saturating_sub(own));
                        let first = T::wrap(first + own * was_set as u32);
                        bounds[0].first[x..][..alike.len()].fill(first);
                        bounds[0].length[x..][..alike.len()].fill(T::wrap(length));
                        x += alike.len();
                    }
                }
            }
        }
        out_of_line!(simd, {
            for (bounds, passed) in tests[..=kept].iter().zip(&mut passed) {
                passed.fill(0);
                for range in bounds {
                    range.mark(simd, &set.counts, passed);
                }
            }
            let words = next.onward_mut(y).iter_mut().zip(cells.row(y));
            for ((outcome, own), (born, stays)) in words.zip(passed[0].iter().zip(&passed[kept])) {
                *outcome = born & !own | stays & own;
            }
        });
    }
}

/// For each column, the counts that pass: so many from the first.
struct CountRange<T> {
    first: Aligned<T>,
    length: Aligned<T>,
}

impl<T: Count> CountRange<T> {
    #[inline(always)]
    fn mark<S: Simd>(&self, simd: S, counts: &[T], passed: &mut [u64]) {
        let lanes = Counts::<S, T>::LEN;
        let bounds = self.first.as_chunks::<64>().0.iter().zip(self.length.as_chunks::<64>().0);
        for ((word, counts), (first, length)) in
            passed.iter_mut().zip(counts.as_chunks::<64>().0).zip(bounds)
        {
            let mut bits = 0;
            for lane in (0..64 / lanes).map(|vector| vector * lanes) {
                let past = Counts::<S, T>::from_slice(simd, &counts[lane..][..lanes])
                    - Counts::<S, T>::from_slice(simd, &first[lane..][..lanes]);
                bits |= past
                    .simd_lt(Counts::<S, T>::from_slice(simd, &length[lane..][..lanes]))
                    .to_bitmask()
                    << lane;
            }
            *word |= bits;
        }
    }
}
