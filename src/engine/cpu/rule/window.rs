//! One step of a rule in a window of any size. Twin of `shaders/rule/window.wgsl`.
//!
//! A condition is a list of ranges of counts, each tested by `count.wrapping_sub(first) < length`.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::engine::Step;
use crate::engine::cpu::common::aligned::Aligned;
use crate::engine::cpu::out_of_line;
use crate::engine::cpu::window::count_type::{CountType, CountVector, padded};
use crate::engine::cpu::window::slider::Slider;
use crate::grid::{BitRows, BitView, Condition};

#[inline(never)]
pub fn step<S: Simd, T: CountType>(
    simd: S,
    step: &Step,
    cells: BitView<'_>,
    valid: Option<BitView<'_>>,
    rows: Range<usize>,
    next: &mut BitRows,
) {
    let footprint = &step.footprint;
    let width = padded(cells.width());
    let max_count = footprint.cells();
    let own = u32::from(!footprint.has_center());
    let mut set = Slider::<T>::new(simd, footprint, cells, rows.start);
    let valid = valid.filter(|_| step.transition.needs_valid());
    let mut valid = valid.map(|valid| Slider::<T>::new(simd, footprint, valid, rows.start));
    let mut tests = [0, 1].map(|was_set| {
        // The slider always counts the center, even if the footprint omits it.
        let extra = own * was_set as u32;
        let bound = |[first, length]: [u32; 2]| CountRange {
            first: Aligned::filled(T::wrap(first + extra), width),
            length: Aligned::filled(T::wrap(length), width),
        };
        match &step.transition.conditions[was_set] {
            Condition::Share(share) => vec![bound(share.passing(max_count))],
            Condition::Counts(ranges) => {
                let possible = ranges.iter().filter(|range| *range.start() <= max_count);
                possible
                    .map(|range| {
                        bound([*range.start(), max_count.min(*range.end()) + 1 - range.start()])
                    })
                    .collect()
            }
        }
    });
    // The valid counts for which the ranges in `tests` were computed.
    let mut cached_valid = vec![T::wrap(max_count + own); width];
    let mut passed = [0, 1].map(|_| vec![0; width / 64]);

    // If set and empty cells have the same test, it is evaluated only once.
    let [for_empty, for_set] = &step.transition.conditions;
    let set_test = usize::from(own == 1 || for_empty != for_set);

    for y in rows.clone() {
        let is_first = y == rows.start;
        if !is_first {
            set.advance(simd);
        }
        if let Some(valid) =
            valid.as_mut().and_then(|valid| (is_first || valid.advance(simd)).then_some(valid))
        {
            // A share's range depends on the valid count, so update it wherever that changed.
            let chunks = valid.counts.chunks(64).zip(cached_valid.chunks_mut(64)).enumerate();
            for (chunk, (counts, cached_valid)) in
                chunks.filter(|(_, (counts, cached_valid))| counts != cached_valid)
            {
                cached_valid.copy_from_slice(counts);
                // Near the top and bottom edges all counts are equal, so skip the search for runs.
                let is_uniform = counts[1..] == counts[..counts.len() - 1];
                for (was_set, bounds) in tests[..=set_test].iter_mut().enumerate() {
                    let Condition::Share(share) = step.transition.conditions[was_set] else {
                        continue;
                    };
                    let mut x = 64 * chunk;
                    let mut update = |run: &[T]| {
                        let [first, length] = share.passing(run[0].get().saturating_sub(own));
                        let first = T::wrap(first + own * was_set as u32);
                        bounds[0].first[x..][..run.len()].fill(first);
                        bounds[0].length[x..][..run.len()].fill(T::wrap(length));
                        x += run.len();
                    };
                    if is_uniform {
                        update(counts);
                    } else {
                        counts.chunk_by(T::eq).for_each(update);
                    }
                }
            }
        }
        out_of_line!(simd, {
            for (bounds, passed) in tests[..=set_test].iter().zip(&mut passed) {
                passed.fill(0);
                for range in bounds {
                    range.mark(simd, &set.counts, passed);
                }
            }
            let words = next.onward_mut(y).iter_mut().zip(cells.row(y));
            for ((next_state, own), (born, stays)) in
                words.zip(passed[0].iter().zip(&passed[set_test]))
            {
                *next_state = born & !own | stays & own;
            }
        });
    }
}

/// For each column, the range of counts `first..first + length`.
struct CountRange<T> {
    first: Aligned<T>,
    length: Aligned<T>,
}

impl<T: CountType> CountRange<T> {
    /// Sets the bit in `passed` of each column whose count is in its range.
    #[inline(always)]
    fn mark<S: Simd>(&self, simd: S, counts: &[T], passed: &mut [u64]) {
        let lanes = CountVector::<S, T>::LEN;
        let bounds = self.first.as_chunks::<64>().0.iter().zip(self.length.as_chunks::<64>().0);
        for ((word, counts), (first, length)) in
            passed.iter_mut().zip(counts.as_chunks::<64>().0).zip(bounds)
        {
            let mut bits = 0;
            for lane in (0..64 / lanes).map(|vector| vector * lanes) {
                let offset = CountVector::<S, T>::from_slice(simd, &counts[lane..][..lanes])
                    - CountVector::<S, T>::from_slice(simd, &first[lane..][..lanes]);
                bits |= offset
                    .simd_lt(CountVector::<S, T>::from_slice(simd, &length[lane..][..lanes]))
                    .to_bitmask()
                    << lane;
            }
            *word |= bits;
        }
    }
}
