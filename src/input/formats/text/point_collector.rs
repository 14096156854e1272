//! Collects points in one list, in the order of the text.

use crate::error::Result;
use crate::input::io::memory;
use crate::input::{Contents, Reading, ambiguity};

pub struct PointCollector<'a> {
    reading: &'a Reading,
    /// One list, since sorting several would copy them. Its spare capacity is never touched.
    list: Vec<[i64; 2]>,
    /// Points that follow those of the list.
    buffers: Vec<Vec<[i64; 2]>>,
}

impl<'a> PointCollector<'a> {
    pub fn new(reading: &'a Reading) -> Self {
        Self { reading, list: Vec::new(), buffers: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, point: [i64; 2]) -> Result<()> {
        match self.buffers.last_mut() {
            Some(buffer) => buffer.push(point),
            None => {
                self.reserve(1)?;
                self.list.push(point);
            }
        }
        Ok(())
    }

    /// Keeps the buffer until [`Self::flush`], which can then overlap with more parsing.
    pub fn add_buffer(&mut self, buffer: Vec<[i64; 2]>) {
        self.buffers.push(buffer);
    }

    pub fn flush(&mut self) -> Result<()> {
        self.reserve(self.buffers.iter().map(Vec::len).sum())?;
        self.buffers.drain(..).for_each(|buffer| self.list.extend_from_slice(&buffer));
        Ok(())
    }

    /// Also fails if too little memory would be left for parsing.
    fn reserve(&mut self, more: usize) -> Result<()> {
        const MAX_SPARE_BYTES: u64 = 80 << 20;
        let length = self.list.len() + more;
        if length <= self.list.capacity() {
            return Ok(());
        }
        let capacity = length + length / 4 + 64;
        let bytes = (capacity * size_of::<[i64; 2]>()) as u64;
        memory::reserve(&mut self.list, capacity)
            .and_then(|()| memory::check(MAX_SPARE_BYTES.min(4 * bytes)))
            .map_err(|_| self.reading.failed(&memory::out_of_memory(bytes + MAX_SPARE_BYTES)))
    }

    pub fn count(&self) -> u64 {
        self.buffers.iter().chain([&self.list]).map(|buffer| buffer.len() as u64).sum()
    }

    /// `could_be_a_board` is true if only the options decided that the text is points.
    pub fn finish(mut self, could_be_a_board: bool) -> Result<Contents<'static>> {
        self.flush()?;
        self.list.shrink_to_fit();
        if could_be_a_board {
            let only_zero_and_one = self.list.iter().flatten().all(|value| matches!(value, 0 | 1));
            ambiguity::two_columns(self.reading, only_zero_and_one)?;
        }
        Ok(Contents::Points(self.list.into()))
    }
}
