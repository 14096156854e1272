//! Keeps the work on mosaics of mosaics from growing exponentially with their depth.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::input::Reading;

const MAX_READS_PER_CELL: f64 = 1000.0;

/// State shared by the mosaics that enclose a file.
#[derive(Debug, Clone)]
pub struct Nesting {
    /// How many times the enclosing mosaics read each cell, on average.
    reads_per_cell: f64,
    /// A cache of file sizes, for sources that do not declare theirs.
    pub(super) sizes: Arc<Mutex<HashMap<PathBuf, (usize, u64)>>>,
}

impl Default for Nesting {
    fn default() -> Self {
        Self { reads_per_cell: 1.0, sizes: Arc::default() }
    }
}

impl Nesting {
    /// Returns the nesting of a mosaic's sources, which overlap `overlap` deep on average. The
    /// outermost mosaic has no limit, since its work is proportional to its length.
    pub fn of_sources(reading: &Reading, overlap: f64) -> Result<Self> {
        let outer = &reading.nesting;
        let reads_per_cell = outer.reads_per_cell * overlap.max(1.0);
        if outer.reads_per_cell > 1.0 && reads_per_cell > MAX_READS_PER_CELL {
            return Err(reading.error(format_args!(
                "is nested in mosaics that overlap, so that each cell would be read over \
                 {MAX_READS_PER_CELL} times; it may hold itself"
            )));
        }
        Ok(Self { reads_per_cell, ..outer.clone() })
    }
}
