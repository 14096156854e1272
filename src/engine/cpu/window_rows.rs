//! Turns each row of a window's counts into the values, histogram and blocks that are wanted.

use fearless_simd::prelude::*;

use super::widen::widen;
use crate::engine::pieces::Piece;
use crate::engine::{Band, Histogram, Reductions, Task};
use crate::grid::{Block, ValueType, Window, bits};

/// A cell without data. Cut to any narrower type, it is that type's largest value.
pub const NODATA: u32 = u32::MAX;

const TURNS: usize = 4;

pub struct WindowRows<'a> {
    value_type: ValueType,
    window: Window,
    task: &'a Task,
    band: &'a Band<'a>,
    no_bits: Vec<u64>,
    /// For each cell: bit 0 if it must be taken from its own count, and bit 1 if it has data.
    flags: Vec<u8>,
    values: Vec<u32>,
    bins: Option<Bins>,
    reductions: Reductions,
}

impl<'a> WindowRows<'a> {
    pub fn new(window: Window, task: &'a Task, band: &'a Band<'a>, piece: &Piece<'_>) -> Self {
        let width = piece.columns.len();
        Self {
            value_type: window.value_type(),
            window,
            task,
            band,
            no_bits: vec![0; bits::words_for(width)],
            flags: vec![0; width],
            values: vec![0; width],
            bins: task.stats.then(|| Bins::new(window.cells())),
            reductions: piece.no_reductions(task, band),
        }
    }

    /// Moves `counts`, in which each cell counts itself, down to the band's row `y`.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        counts: &mut [u32],
        steps: &[i16],
        piece: &mut Piece<'_>,
        y: usize,
    ) {
        let (word, none) = (piece.columns.start / 64, &self.no_bits[..]);
        let cells = &self.band.cells.row(y)[word..];
        let valid = self.band.valid.filter(|_| self.task.has_nodata);
        let own = if self.window.include_center { none } else { cells };
        widen(
            simd,
            [own, valid.map_or(none, |valid| &valid.row(y)[word..]), none, none],
            &mut self.flags,
        );

        advance(counts, steps, &self.flags, if valid.is_some() { 2 } else { 0 }, &mut self.values);

        if let Some(row) = piece.values.get_mut(y - piece.rows.start) {
            narrow(&self.values, self.value_type, row);
        }
        if let Some(bins) = &mut self.bins {
            bins.add(&self.values);
            self.reductions.totals.set += bits::count(cells, 0..counts.len());
        }
        if let (Some(size), Some(blocks)) = (self.task.wants.blocks, &mut self.reductions.blocks) {
            let row = blocks.row_mut((self.band.top + y as u64) / size.height);
            add_to_blocks(&self.values, piece.columns.start, size.width, row);
        }
    }

    pub fn finish(mut self) -> Reductions {
        self.reductions.totals.histogram = self.bins.map(Bins::finish).unwrap_or_default();
        self.reductions
    }
}

#[inline(always)]
fn advance(counts: &mut [u32], steps: &[i16], flags: &[u8], data_flag: u32, values: &mut [u32]) {
    for (((count, value), &step), &flags) in counts.iter_mut().zip(values).zip(steps).zip(flags) {
        let flags = u32::from(flags);
        *count = count.wrapping_add_signed(step.into());
        *value = if flags >= data_flag { count.wrapping_sub(flags & 1) } else { NODATA };
    }
}

#[inline(always)]
fn narrow(values: &[u32], value_type: ValueType, row: &mut [u8]) {
    match value_type {
        ValueType::U8 => {
            for (byte, &value) in row.iter_mut().zip(values) {
                *byte = value as u8;
            }
        }
        ValueType::U16 => {
            for (bytes, &value) in row.as_chunks_mut().0.iter_mut().zip(values) {
                *bytes = (value as u16).to_ne_bytes();
            }
        }
        ValueType::U32 | ValueType::F32 => row.copy_from_slice(bytemuck::cast_slice(values)),
    }
}

/// Adds a run of values, the first of them in column `left`, to their row of blocks.
#[inline(always)]
pub fn add_to_blocks(values: &[u32], left: usize, block_width: usize, row: &mut [Block]) {
    let (first, rest) = values.split_at((block_width - left % block_width).min(values.len()));
    let runs = std::iter::once(first).chain(rest.chunks(block_width));
    for (block, run) in row[left / block_width..].iter_mut().zip(runs) {
        let (mut sum, mut cells, mut max) = (0, 0, 0);
        for &value in run {
            let data = if value == NODATA { 0 } else { value };
            sum += u64::from(data);
            cells += u32::from(value != NODATA);
            max = max.max(data);
        }
        block.merge(Block { sum, cells: cells.into(), max });
    }
}

/// A histogram in the making. The bins' pages stay untouched outside the span that occurs.
struct Bins {
    /// Neighbours tend to be equal, so each count has several bins that take turns, which saves
    /// waiting for the last addition. The bins after the largest count's are for nodata.
    bins: Vec<u32>,
    turns: usize,
    largest: u32,
    least_seen: u32,
    most_seen: u32,
}

impl Bins {
    fn new(largest: u32) -> Self {
        let turns = if largest < 1 << 16 { TURNS } else { 1 };
        Self {
            bins: vec![0; (largest as usize + 2) * turns],
            turns,
            largest,
            least_seen: largest,
            most_seen: 0,
        }
    }

    #[inline(always)]
    fn add(&mut self, values: &[u32]) {
        let (mut least, mut most_next) = (self.least_seen, self.most_seen + 1);
        for &value in values {
            // Nodata wraps round to 0.
            (least, most_next) = (least.min(value), most_next.max(value.wrapping_add(1)));
        }
        (self.least_seen, self.most_seen) = (least, most_next - 1);
        let (bins, last) = (&mut self.bins[..], self.largest + 1);
        if self.turns == 1 {
            values.iter().for_each(|&value| bins[value.min(last) as usize] += 1);
            return;
        }
        let bins = &mut bins.as_chunks_mut::<TURNS>().0[..=last as usize];
        for run in values.chunks(TURNS) {
            match <&[u32; TURNS]>::try_from(run) {
                Ok(run) => {
                    (0..TURNS).for_each(|turn| bins[run[turn].min(last) as usize][turn] += 1)
                }
                Err(_) => run.iter().for_each(|&value| bins[value.min(last) as usize][0] += 1),
            }
        }
    }

    fn finish(self) -> Histogram {
        let seen = self.least_seen as usize..=self.most_seen as usize;
        let sum = |count: usize| self.bins[count * self.turns..][..self.turns].iter().sum();
        Histogram::new::<u32>(*seen.start(), &seen.map(sum).collect::<Vec<_>>())
    }
}
