//! A zlib decoder that reuses one state for each thread.
//!
//! The state is an aligned allocation. Many thousands of those, as for a mosaic's files, fragment
//! glibc's heap so badly that their memory is never reused.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use flate2::{Decompress, FlushDecompress, Status};

thread_local! {
    static SPARE: Cell<Option<Decompress>> = const { Cell::new(None) };
}

pub struct Inflater<R> {
    input: R,
    /// `None` only during `drop`.
    state: Option<Decompress>,
}

impl<R: BufRead> Inflater<R> {
    pub fn new(input: R) -> Self {
        let mut state = SPARE.take().unwrap_or_else(|| Decompress::new(true));
        state.reset(true);
        Self { input, state: Some(state) }
    }
}

impl<R: BufRead> Read for Inflater<R> {
    fn read(&mut self, target: &mut [u8]) -> io::Result<usize> {
        let Some(state) = self.state.as_mut().filter(|_| !target.is_empty()) else { return Ok(0) };
        loop {
            let compressed = self.input.fill_buf()?;
            let is_at_end = compressed.is_empty();
            let before = [state.total_in(), state.total_out()];
            let status =
                state.decompress(compressed, target, FlushDecompress::None).map_err(|_| {
                    io::Error::new(io::ErrorKind::InvalidInput, "corrupt deflate stream")
                })?;
            self.input.consume((state.total_in() - before[0]) as usize);
            let written = (state.total_out() - before[1]) as usize;
            if written > 0 || status == Status::StreamEnd {
                return Ok(written);
            }
            if is_at_end {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }
}

impl<R> Drop for Inflater<R> {
    fn drop(&mut self) {
        // This fails only if the thread is exiting.
        let _ = SPARE.try_with(|spare| spare.set(self.state.take()));
    }
}
