//! Buffers cells in the order in which a file stores them, to be read in another order.
//!
//! Rows have no padding, so a cell takes one bit however narrow the board is.

use super::{Store, memory};
use crate::error::Result;
use crate::grid::{PerPlane, Targets, bits};
use crate::input::Reading;
use crate::spill::{self, Spill};

const BUFFER_WORDS: usize = 1 << 13;

pub struct BitSpill {
    planes: PerPlane<PlaneWriter>,
}

struct PlaneWriter {
    spill: Spill,
    buffer: Vec<u64>,
    filled: usize,
}

impl PlaneWriter {
    fn push(&mut self, row: &[u64], width: usize) -> Result<()> {
        let mut x = 0;
        while x < width {
            let count = (width - x).min(BUFFER_WORDS * 64 - self.filled);
            bits::copy(row, x, &mut self.buffer, self.filled, count);
            x += count;
            self.filled += count;
            if self.filled == BUFFER_WORDS * 64 {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        let words = bits::words_for(std::mem::take(&mut self.filled));
        self.spill.write(bytemuck::cast_slice(&self.buffer[..words]))
    }
}

impl BitSpill {
    pub fn new(planes: &PerPlane<()>) -> Self {
        let plane = |_: &()| PlaneWriter {
            spill: Spill::new(spill::INPUT_BYTES),
            buffer: vec![0; BUFFER_WORDS],
            filled: 0,
        };
        Self { planes: planes.map(plane) }
    }

    /// Appends the `width` × `height` cells that `fill` writes.
    pub fn push(
        &mut self,
        (width, height): (usize, usize),
        reading: &Reading,
        fill: impl FnOnce(Targets<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut rect = reading.check_io(memory::planes(width, height, &self.planes))?;
        fill(rect.rows_mut(0..height))?;
        for (writer, plane) in self.planes.zip(&rect.views()) {
            (0..height).try_for_each(|y| writer.push(plane.row(y), width))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<PerPlane<SpilledBits>> {
        let finish = |mut writer: PlaneWriter| {
            writer.flush()?;
            Ok(SpilledBits {
                store: Store::of_spill(writer.spill)?,
                buffer: Vec::new(),
                first_word: 0,
            })
        };
        self.planes.try_map(finish)
    }
}

/// One plane's cells. A clone shares them, but has its own read-ahead buffer.
#[derive(Clone)]
pub struct SpilledBits {
    store: Store,
    buffer: Vec<u64>,
    first_word: u64,
}

impl SpilledBits {
    /// Returns words that hold `count` cells from cell `first` on, and the bit at which they start.
    /// `gap` is the distance in cells to the next fetch. Reading ahead pays only if it is short.
    pub fn fetch(&mut self, first: u64, count: usize, gap: u64) -> Result<(&[u64], usize)> {
        let (start, end) = (first / 64, (first + count as u64).div_ceil(64));
        if start < self.first_word || end > self.first_word + self.buffer.len() as u64 {
            let unit = if gap < 1 << 14 { BUFFER_WORDS as u64 } else { 1 };
            self.first_word = start / unit * unit;
            let end = end.next_multiple_of(unit).min(self.store.len() / 8);
            memory::resize(&mut self.buffer, (end - self.first_word) as usize)
                .map_err(spill::failed)?;
            let buffer = bytemuck::cast_slice_mut(&mut self.buffer);
            self.store.read_at(self.first_word * 8, buffer).map_err(spill::failed)?;
        }
        Ok((&self.buffer, (first - self.first_word * 64) as usize))
    }
}
