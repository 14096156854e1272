//! A zlib decoder whose state is used again by the thread's next one.
//!
//! That state is one aligned allocation. Many thousands of them, as for a mosaic's files, fragment
//! glibc's heap so badly that none of their memory is ever used again.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

use flate2::{Decompress, FlushDecompress, Status};

thread_local! {
    static SPARE: Cell<Option<Decompress>> = const { Cell::new(None) };
}

pub struct Inflater<R> {
    input: R,
    /// `None` only while it is dropped.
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
            let coded = self.input.fill_buf()?;
            let is_at_end = coded.is_empty();
            let before = [state.total_in(), state.total_out()];
            let status = state.decompress(coded, target, FlushDecompress::None).map_err(|_| {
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
        // A thread that is ending has no use for it.
        let _ = SPARE.try_with(|spare| spare.set(self.state.take()));
    }
}
