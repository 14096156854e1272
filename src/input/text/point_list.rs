//! Gathers points in chunks.

use crate::error::Result;
use crate::grid::Points;
use crate::input::{Contents, Reading, doubts, memory};

/// A vector that doubled as it grew would waste up to half of its memory.
const CHUNK_POINTS: usize = 1 << 16;

pub struct PointList<'a> {
    reading: &'a Reading,
    full: Vec<Vec<[i64; 2]>>,
    open: Vec<[i64; 2]>,
}

impl<'a> PointList<'a> {
    pub fn new(reading: &'a Reading) -> Self {
        Self { reading, full: Vec::new(), open: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, point: [i64; 2]) -> Result<()> {
        if self.open.len() == CHUNK_POINTS {
            self.check_memory()?;
            self.full.push(std::mem::replace(&mut self.open, Vec::with_capacity(CHUNK_POINTS)));
        }
        self.open.push(point);
        Ok(())
    }

    pub fn add_chunk(&mut self, mut chunk: Vec<[i64; 2]>) {
        chunk.shrink_to_fit();
        self.full.push(chunk);
    }

    /// Fails while there is still memory to say so. Call it before every few megabytes of text.
    pub fn check_memory(&self) -> Result<()> {
        const SPARE_BYTES: u64 = 80 << 20;
        let held = self.count() * size_of::<[i64; 2]>() as u64;
        memory::check(SPARE_BYTES.min(2 * held))
            .map_err(|_| self.reading.failed(&memory::lacking(held + SPARE_BYTES)))
    }

    pub fn count(&self) -> u64 {
        self.full.iter().chain([&self.open]).map(|chunk| chunk.len() as u64).sum()
    }

    /// `could_be_a_board` says that nothing but the options made these points.
    pub fn finish(mut self, could_be_a_board: bool) -> Result<Contents<'static>> {
        self.full.push(self.open);
        let points = Points::from_chunks(self.full);
        if could_be_a_board {
            let only_zero_and_one = points.iter().flatten().all(|value| matches!(value, 0 | 1));
            doubts::two_columns(self.reading, only_zero_and_one)?;
        }
        Ok(Contents::Points(points))
    }
}
