//! Several boards of one size, each from a source of its own.

use crate::error::Result;
use crate::grid::{RowSource, RowsMut};

/// A source for each board.
pub(super) struct Stacked(pub Vec<Box<dyn RowSource>>);

impl RowSource for Stacked {
    fn read_boards(
        &mut self,
        boards: &mut [RowsMut<'_>],
        mut valid: Option<RowsMut<'_>>,
    ) -> Result<()> {
        let mut pairs = self.0.iter_mut().zip(boards);
        pairs.try_for_each(|(source, board)| source.read(board.reborrow(), valid.take()))
    }

    /// The first source gives the valid cells.
    fn leave_out_nan(&mut self) -> bool {
        self.0[0].leave_out_nan()
    }

    fn skip_to(&mut self, row: u64) -> Result<bool> {
        self.0.iter_mut().try_fold(true, |all, source| Ok(all && source.skip_to(row)?))
    }
}
