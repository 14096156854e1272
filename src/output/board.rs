//! A board in memory, as an output.

use super::{Finished, Sink, Slab};
use crate::error::Result;
use crate::grid::{Board, Wants};

pub struct BoardSink<'a>(pub &'a mut Board);

impl Sink for BoardSink<'_> {
    fn wants(&self) -> Wants {
        Wants { cells: true, ..Wants::default() }
    }

    fn accept(&mut self, slab: &Slab<'_>) -> Result<()> {
        self.0.put_rows(slab.top as usize, slab.cells);
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<Finished> {
        Ok(Finished::already())
    }
}
