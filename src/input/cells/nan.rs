//! NaN outside a map. It has no data in a share, and is an empty cell in any other job.
//!
//! Some formats are read whole before the job is known. A reader therefore flags a NaN cell as set
//! but not valid, which no other cell is, and the flag is resolved when the rows are requested.

use crate::grid::{Raster, RowsMut, Targets};
use crate::input::{Reading, Wrapped, scratch_plane};

pub fn resolved<'a>(raster: Raster<'a>, reading: &Reading) -> Raster<'a> {
    let reading = reading.clone();
    let inner = Wrapped { finds_nan: true, ..Wrapped::new(raster.rows, Vec::new()) };
    let rows = inner.read_with(move |inner, top, mut targets| {
        let mut scratch = None;
        let mut valid = match targets.valid.take() {
            Some(valid) => valid,
            None => scratch.insert(scratch_plane(&targets, &reading)?).inner_mut(),
        };
        inner.first.read(top, Targets { valid: Some(valid.reborrow()), ..targets.reborrow() })?;
        resolve(&mut targets.boards, valid, inner.leaves_out_nan);
        Ok(())
    });
    Raster { rows, ..raster }
}

fn resolve(boards: &mut [RowsMut<'_>], valid: RowsMut<'_>, leaves_out_nan: bool) {
    let Some((first, others)) = boards.split_first_mut() else { return };
    let counts_as_valid = if leaves_out_nan { 0 } else { !0 };
    for (y, valid) in valid.into_rows().enumerate() {
        for board in others.iter_mut() {
            board.row(y).iter_mut().zip(&*valid).for_each(|(cells, valid)| *cells &= valid);
        }
        for (cells, valid) in first.row(y).iter_mut().zip(valid) {
            // if set and not valid: set = false, valid = counts_as_valid
            let nan = *cells & !*valid;
            *cells ^= nan;
            *valid |= nan & counts_as_valid;
        }
    }
}
