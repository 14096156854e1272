//! Rejects a share on a mask that declares its empty cells, the zeros, as nodata. Every result
//! would be 1.

use std::sync::{Arc, Mutex};

use crate::error::{Error, Result};
use crate::grid::{Raster, Targets, bits};
use crate::input::Wrapped;
use crate::message::{flag_with, message};
use crate::workers::lock;

/// Distinguishes a mask from a class map by the cells that a run has read.
pub struct ShareCheck(Arc<Mutex<CellSummary>>);

#[derive(Default)]
struct CellSummary {
    has_valid: bool,
    has_nodata: bool,
    /// For each board, whether a cell with data has failed its rule.
    has_other_class: Vec<bool>,
}

impl ShareCheck {
    /// Returns the check, and the raster to read in place of `raster`.
    pub fn new(raster: Raster<'_>, is_inverted: bool) -> (Self, Raster<'_>) {
        let has_other_class = vec![false; raster.rules.len()];
        let summary =
            Arc::new(Mutex::new(CellSummary { has_other_class, ..CellSummary::default() }));
        let check = Self(Arc::clone(&summary));
        let inner = Wrapped::new(raster.rows, Vec::new());
        let rows = inner.read_with(move |inner, top, mut targets| {
            inner.first.read(top, targets.reborrow())?;
            let Targets { mut boards, valid } = targets;
            let summary = &mut *lock(&summary);
            let Some(mut valid) = valid.filter(|_| summary.has_other_class.contains(&false)) else {
                return Ok(());
            };
            let columns = inner.columns.clone().unwrap_or(0..raster.width);
            for y in 0..valid.height() {
                let with_data = bits::count(valid.row(y), columns.clone());
                summary.has_valid |= with_data > 0;
                summary.has_nodata |= with_data < columns.len() as u64;
                let set_if_all_match = if is_inverted { 0 } else { with_data };
                for (cells, has_other) in boards.iter_mut().zip(&mut summary.has_other_class) {
                    *has_other |= bits::count(cells.row(y), columns.clone()) != set_if_all_match;
                }
            }
            Ok(())
        });
        (check, Raster { rows, ..raster })
    }

    /// Fails if a rule matched every cell that has data. `name` is the input's.
    pub fn finish(self, name: &str) -> Result<()> {
        let summary = lock(&self.0);
        if summary.has_valid && summary.has_nodata && summary.has_other_class.contains(&false) {
            return Err(Error::input(
                name,
                message![
                    "declares 0 as nodata, and its other cells are all alike, so every share would be too";
                    "take the zeros as empty cells with ", flag_with("nodata", "none"),
                    ", or confirm with ", flag_with("nodata", 0)
                ],
            ));
        }
        Ok(())
    }
}
