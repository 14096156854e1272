//! Turns a window's steps into each row's counts, and those into the values, histogram and blocks
//! that are wanted.

use fearless_simd::prelude::*;

use super::Bypass;
use super::widen::widen;
use crate::engine::pieces::Piece;
use crate::engine::{Band, Histogram, Reductions, Task};
use crate::grid::{Block, Window, bits};

/// The bins that one count has in turn.
const TURNS: usize = 4;

/// The type in which counts are kept. The narrower it is, the more a vector and a cache hold.
pub trait Counter: bytemuck::Pod + Ord + Into<u32> {
    /// Cut to a byte, it is still the largest value.
    const NODATA: Self;

    fn wrapped(count: u32) -> Self;
}

impl Counter for u16 {
    const NODATA: Self = Self::MAX;

    #[inline(always)]
    fn wrapped(count: u32) -> Self {
        count as Self
    }
}

impl Counter for u32 {
    const NODATA: Self = Self::MAX;

    #[inline(always)]
    fn wrapped(count: u32) -> Self {
        count
    }
}

pub struct WindowRows<'a, T> {
    include_center: bool,
    task: &'a Task,
    band: &'a Band<'a>,
    no_bits: Vec<u64>,
    /// For each cell: bit 0 if it must be taken from its own count, and bit 1 if it has data.
    flags: Vec<u8>,
    /// With each cell itself counted.
    counts: Vec<T>,
    values: Vec<T>,
    bypass: Option<Bypass>,
    bins: Option<Bins>,
    reductions: Reductions,
}

impl<'a, T: Counter> WindowRows<'a, T> {
    /// `counts` are those of the piece's first row.
    pub fn new(
        window: Window,
        task: &'a Task,
        band: &'a Band<'a>,
        piece: &Piece<'_>,
        counts: impl Iterator<Item = u32>,
    ) -> Self {
        let width = piece.columns.len();
        Self {
            include_center: window.include_center,
            task,
            band,
            no_bits: vec![0; bits::words_for(width)],
            flags: vec![0; width],
            counts: counts.map(T::wrapped).collect(),
            values: vec![T::NODATA; width],
            bypass: Bypass::when(task.wants.uncached),
            bins: task.stats.then(|| Bins::new(window.cells())),
            reductions: piece.no_reductions(task, band),
        }
    }

    /// Moves the counts down to the band's row `y`.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, steps: &[i16], piece: &mut Piece<'_>, y: usize) {
        let (word, none) = (piece.columns.start / 64, &self.no_bits[..]);
        let cells = &self.band.cells.row(y)[word..];
        let valid = self.band.valid.filter(|_| self.task.has_nodata);
        if valid.is_some() || !self.include_center {
            let own = if self.include_center { none } else { cells };
            widen(
                simd,
                [own, valid.map_or(none, |valid| &valid.row(y)[word..]), none, none],
                &mut self.flags,
            );
        }

        // The counts go straight into the grid, unless that holds bytes or lies past the caches.
        let (values, bytes) = match piece.values.get_mut(y - piece.rows.start) {
            Some(row) if row.len() > steps.len() && self.bypass.is_none() => {
                (bytemuck::cast_slice_mut(row), None)
            }
            row => (&mut self.values[..], row),
        };
        advance(&mut self.counts, steps, &self.flags, if valid.is_some() { 2 } else { 0 }, values);
        match (bytes, &self.bypass) {
            (Some(row), Some(bypass)) if row.len() > steps.len() => {
                bypass.copy(simd, bytemuck::cast_slice(values), row);
            }
            (Some(bytes), _) => {
                for (byte, &value) in bytes.iter_mut().zip(&*values) {
                    *byte = value.into() as u8;
                }
            }
            (None, _) => {}
        }
        if let Some(bins) = &mut self.bins {
            bins.add(values);
            self.reductions.totals.set += bits::count(cells, 0..steps.len());
        }
        if let (Some(size), Some(blocks)) = (self.task.wants.blocks, &mut self.reductions.blocks) {
            let row = blocks.row_mut((self.band.top + y as u64) / size.height);
            add_to_blocks(values, piece.columns.start, size.width, row);
        }
    }

    pub fn finish(mut self) -> Reductions {
        self.reductions.totals.histogram = self.bins.map(Bins::finish).unwrap_or_default();
        self.reductions
    }
}

#[inline(always)]
fn advance<T: Counter>(
    counts: &mut [T],
    steps: &[i16],
    flags: &[u8],
    data_flag: u8,
    values: &mut [T],
) {
    for (((count, value), &step), &flags) in counts.iter_mut().zip(values).zip(steps).zip(flags) {
        let moved = (*count).into().wrapping_add_signed(step.into());
        *count = T::wrapped(moved);
        *value = if flags >= data_flag {
            T::wrapped(moved.wrapping_sub(u32::from(flags & 1)))
        } else {
            T::NODATA
        };
    }
}

/// Adds a run of values, the first of them in column `left`, to their row of blocks.
#[inline(always)]
pub fn add_to_blocks<T: Counter>(values: &[T], left: usize, block_width: usize, row: &mut [Block]) {
    let (first, rest) = values.split_at((block_width - left % block_width).min(values.len()));
    let runs = std::iter::once(first).chain(rest.chunks(block_width));
    for (block, run) in row[left / block_width..].iter_mut().zip(runs) {
        let (mut sum, mut cells, mut max) = (0, 0, 0);
        for &value in run {
            let data = if value == T::NODATA { 0 } else { value.into() };
            sum += u64::from(data);
            cells += u32::from(value != T::NODATA);
            max = max.max(data);
        }
        block.merge(Block { sum, cells: cells.into(), max });
    }
}

/// A histogram in the making. The bins' pages stay untouched outside the span that occurs.
struct Bins {
    /// Neighbours tend to be equal, so each count has several bins that take turns, which saves
    /// waiting for the last addition. The bins after the largest count's are for nodata.
    bins: Vec<[u32; TURNS]>,
    least_seen: u32,
    /// One more than the most seen.
    end_seen: u32,
}

impl Bins {
    fn new(largest: u32) -> Self {
        Self { bins: vec![[0; TURNS]; largest as usize + 2], least_seen: largest, end_seen: 0 }
    }

    #[inline(always)]
    fn add<T: Counter>(&mut self, values: &[T]) {
        let (mut least, mut end) = (T::NODATA, T::wrapped(0));
        for &value in values {
            // One more than nodata wraps round to 0.
            (least, end) = (least.min(value), end.max(T::wrapped(value.into().wrapping_add(1))));
        }
        (self.least_seen, self.end_seen) =
            (self.least_seen.min(least.into()), self.end_seen.max(end.into()));

        let bins = &mut self.bins[..];
        let nodata = bins.len() - 1;
        let (runs, rest) = values.as_chunks::<TURNS>();
        for run in runs {
            for (turn, &value) in run.iter().enumerate() {
                bins[nodata.min(value.into() as usize)][turn] += 1;
            }
        }
        rest.iter().for_each(|&value| bins[nodata.min(value.into() as usize)][0] += 1);
    }

    fn finish(self) -> Histogram {
        let seen =
            self.bins.get(self.least_seen as usize..self.end_seen as usize).unwrap_or_default();
        let sums: Vec<u32> = seen.iter().map(|turns| turns.iter().sum()).collect();
        Histogram::new(self.least_seen as usize, &sums)
    }
}
