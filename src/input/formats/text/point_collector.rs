//! Collects points in a list of buffers.

use crate::error::Result;
use crate::grid::Points;
use crate::input::io::memory;
use crate::input::{Contents, Reading, ambiguity};

/// The capacity of a buffer. A single vector that doubled could waste half of its memory.
const BUFFER_POINTS: usize = 1 << 16;

pub struct PointCollector<'a> {
    reading: &'a Reading,
    full: Vec<Vec<[i64; 2]>>,
    current: Vec<[i64; 2]>,
}

impl<'a> PointCollector<'a> {
    pub fn new(reading: &'a Reading) -> Self {
        Self { reading, full: Vec::new(), current: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, point: [i64; 2]) -> Result<()> {
        if self.current.len() == BUFFER_POINTS {
            self.check_memory()?;
            self.full.push(std::mem::replace(&mut self.current, Vec::with_capacity(BUFFER_POINTS)));
        }
        self.current.push(point);
        Ok(())
    }

    pub fn add_buffer(&mut self, mut buffer: Vec<[i64; 2]>) {
        buffer.shrink_to_fit();
        self.full.push(buffer);
    }

    /// Fails if memory is about to run out. Call it before every few megabytes of text.
    pub fn check_memory(&self) -> Result<()> {
        const SPARE_BYTES: u64 = 80 << 20;
        let used = self.count() * size_of::<[i64; 2]>() as u64;
        memory::check(SPARE_BYTES.min(2 * used))
            .map_err(|_| self.reading.failed(&memory::out_of_memory(used + SPARE_BYTES)))
    }

    pub fn count(&self) -> u64 {
        self.full.iter().chain([&self.current]).map(|buffer| buffer.len() as u64).sum()
    }

    /// `could_be_a_board` is true if only the options decided that the text is points.
    pub fn finish(mut self, could_be_a_board: bool) -> Result<Contents<'static>> {
        self.full.push(self.current);
        let points = Points::from_chunks(self.full);
        if could_be_a_board {
            let only_zero_and_one = points.iter().flatten().all(|value| matches!(value, 0 | 1));
            ambiguity::two_columns(self.reading, only_zero_and_one)?;
        }
        Ok(Contents::Points(points))
    }
}
