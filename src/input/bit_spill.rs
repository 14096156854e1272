//! Cells put aside in the order in which a file stores them, to be fetched in another.
//!
//! Rows lie end to end with no padding, so a cell takes one bit however narrow they are.

use super::memory;
use super::patch::{PerPlane, PlaneRect};
use super::store::Store;
use crate::error::Result;
use crate::grid::bits;
use crate::spill::{self, Spill};

const BLOCK_WORDS: usize = 1 << 13;

/// Fills one [`SpilledBits`] for each plane.
pub struct BitSpill {
    planes: PerPlane<PlaneWriter>,
}

struct PlaneWriter {
    spill: Spill,
    block: Vec<u64>,
    filled: usize,
}

impl PlaneWriter {
    fn push(&mut self, row: &[u64], width: usize) -> Result<()> {
        let mut x = 0;
        while x < width {
            let count = (width - x).min(BLOCK_WORDS * 64 - self.filled);
            bits::copy(row, x, &mut self.block, self.filled, count);
            (x, self.filled) = (x + count, self.filled + count);
            if self.filled == BLOCK_WORDS * 64 {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let words = bits::words_for(std::mem::take(&mut self.filled));
        self.spill.write(bytemuck::cast_slice(&self.block[..words]))
    }
}

impl BitSpill {
    pub fn new(planes: &PerPlane<()>) -> Self {
        let plane = |_: &()| PlaneWriter {
            spill: Spill::new(spill::INPUT_BYTES),
            block: vec![0; BLOCK_WORDS],
            filled: 0,
        };
        Self { planes: planes.map(plane) }
    }

    pub fn push(&mut self, patch: &PlaneRect) -> Result<()> {
        for (writer, plane) in self.planes.with(&patch.views()) {
            (0..plane.height()).try_for_each(|y| writer.push(plane.row(y), plane.width()))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<PerPlane<SpilledBits>> {
        let finish = |mut writer: PlaneWriter| {
            writer.flush()?;
            Ok(SpilledBits {
                store: Store::of_spill(writer.spill)?,
                window: Vec::new(),
                first_word: 0,
            })
        };
        self.planes.try_map(finish)
    }
}

/// One plane's cells. A clone shares them, and has a read-ahead window of its own.
#[derive(Clone)]
pub struct SpilledBits {
    store: Store,
    window: Vec<u64>,
    first_word: u64,
}

impl SpilledBits {
    /// Words that hold `count` cells from cell `first` on, and the bit at which those start.
    /// `gap` is how many cells away the next fetch will be: reading ahead pays only if it is near.
    pub fn fetch(&mut self, first: u64, count: usize, gap: u64) -> Result<(&[u64], usize)> {
        let (start, end) = (first / 64, (first + count as u64).div_ceil(64));
        if start < self.first_word || end > self.first_word + self.window.len() as u64 {
            let block = if gap < 1 << 14 { BLOCK_WORDS as u64 } else { 1 };
            self.first_word = start / block * block;
            let end = end.next_multiple_of(block).min(self.store.len() / 8);
            memory::resize(&mut self.window, (end - self.first_word) as usize)
                .map_err(spill::failed)?;
            let window = bytemuck::cast_slice_mut(&mut self.window);
            let read = self.store.read_at(self.first_word * 8, window);
            read.map_err(spill::failed)?;
        }
        Ok((&self.window, (first - self.first_word * 64) as usize))
    }
}
