//! A set of sample values, in the form that is quickest to test.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::Sample;
use super::key_table::KeyTable;
use super::keys::SortKey;
use crate::grid::bits;
use crate::input::cells::Number;

/// With more ranges than this, a table is faster than one vector pass for each range.
const MAX_PASSES: usize = 8;
/// A hash table takes the keys of the shortest ranges, up to this many.
const MAX_HASHED_KEYS: u64 = 1 << 18;

#[derive(Debug, Clone, Default)]
pub struct KeySet {
    /// The keys that are in neither table.
    ranges: Vec<RangeInclusive<u64>>,
    /// Whether each key is in the set, for narrow samples with many ranges.
    table: Option<Vec<bool>>,
    /// For wide samples with many ranges.
    hashed: Option<KeyTable>,
}

impl KeySet {
    /// The values that pass `test`, whose result may change only at `bounds`.
    pub fn of_values(sample: Sample, bounds: &[Number], test: impl Fn(Number) -> bool) -> Self {
        let (min, max) = sample.ordered_keys();
        let mut starts = vec![0, min];
        starts.extend((max < sample.last_key()).then(|| max + 1));
        for &bound in bounds {
            starts.extend(sample.first_key(|value| value >= bound));
            starts.extend(sample.first_key(|value| value > bound));
        }
        starts.sort_unstable();
        starts.dedup();
        Self::of_intervals(sample, &starts, |key| test(sample.value(key)))
    }

    /// The keys that pass `test`, whose result may change only at `starts`.
    pub fn of_intervals(sample: Sample, starts: &[u64], test: impl Fn(u64) -> bool) -> Self {
        let mut ranges: Vec<RangeInclusive<u64>> = Vec::new();
        for (index, &start) in starts.iter().enumerate().filter(|(_, start)| test(**start)) {
            let end = starts.get(index + 1).map_or(sample.last_key(), |next| next - 1);
            match ranges.last_mut() {
                Some(last) if last.end() + 1 == start => *last = *last.start()..=end,
                _ => ranges.push(start..=end),
            }
        }
        if ranges.len() <= MAX_PASSES {
            return Self { ranges, ..Self::default() };
        }
        if sample.bits <= 16 {
            let mut table = vec![false; 1 << sample.bits];
            ranges.into_iter().flatten().for_each(|key| table[key as usize] = true);
            return Self { table: Some(table), ..Self::default() };
        }
        ranges.sort_by_key(|range| range.end() - range.start());
        let mut keys = Vec::new();
        ranges.retain(|range| {
            let fits = range.end() - range.start() < MAX_HASHED_KEYS - keys.len() as u64;
            keys.extend(fits.then(|| range.clone()).into_iter().flatten());
            !fits
        });
        Self { ranges, table: None, hashed: (!keys.is_empty()).then(|| KeyTable::new(&keys)) }
    }

    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty() && self.table.is_none() && self.hashed.is_none()
    }

    /// Sets the bit of each key that is in the set, and leaves the others.
    pub fn mark<K: SortKey>(&self, keys: &[[K; 64]], words: &mut [u64]) {
        if let Some(table) = &self.table {
            let listed = |key: K| table[key.into() as usize];
            return dispatch!(Level::new(), simd => mark_where(simd, keys, words, listed));
        }
        if let Some(table) = &self.hashed {
            let listed = |key: K| table.contains(key.into());
            dispatch!(Level::new(), simd => mark_where(simd, keys, words, listed));
        }
        for range in &self.ranges {
            mark_range(range, keys, words);
        }
    }
}

/// Like [`KeySet::mark`], for one range.
pub fn mark_range<K: SortKey>(range: &RangeInclusive<u64>, keys: &[[K; 64]], words: &mut [u64]) {
    let start = K::narrow(*range.start());
    let length = K::narrow(range.end() - range.start());
    // start <= key <= end, in one comparison: a key below the start wraps around.
    let inside = move |key: K| key.wrapping_sub(start) <= length;
    dispatch!(Level::new(), simd => mark_where(simd, keys, words, inside));
}

#[inline(always)]
fn mark_where<S: Simd, K: SortKey>(
    simd: S,
    keys: &[[K; 64]],
    words: &mut [u64],
    test: impl Fn(K) -> bool,
) {
    for (word, keys) in words.iter_mut().zip(keys) {
        *word |= bits::word_where(simd, keys, &test);
    }
}
