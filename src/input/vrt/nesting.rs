//! Keeps the work on mosaics of mosaics from growing exponentially with their depth.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::input::Reading;
use crate::workers::lock;

/// How many times mosaics within mosaics may read one cell, on average.
const MOST_READS_PER_CELL: f64 = 1000.0;

/// What a file knows of the mosaics that enclose it.
#[derive(Debug, Clone)]
pub struct Nesting {
    /// How many times they read each cell, on average.
    reads_per_cell: f64,
    /// The width and the height of each file that has been opened only for those.
    sizes: Arc<Mutex<HashMap<PathBuf, (usize, u64)>>>,
}

impl Default for Nesting {
    fn default() -> Self {
        Self { reads_per_cell: 1.0, sizes: Arc::default() }
    }
}

impl Nesting {
    /// For the sources of the mosaic that `reading` is of, which overlap `overlap` deep on average.
    /// A mosaic that lies in no other takes time in line with its own length, and has no limit.
    pub fn of_sources(reading: &Reading, overlap: f64) -> Result<Self> {
        let outer = &reading.nesting;
        let reads_per_cell = outer.reads_per_cell * overlap.max(1.0);
        if outer.reads_per_cell > 1.0 && reads_per_cell > MOST_READS_PER_CELL {
            return Err(reading.fault(format_args!(
                "is nested in mosaics that overlap, so that each cell would be read over \
                 {MOST_READS_PER_CELL} times; it may hold itself"
            )));
        }
        Ok(Self { reads_per_cell, ..outer.clone() })
    }

    /// `measure` is called once for a file, under whatever names it has.
    pub fn size(
        &self,
        path: &Path,
        measure: impl FnOnce() -> Result<(usize, u64)>,
    ) -> Result<(usize, u64)> {
        let key = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(&size) = lock(&self.sizes).get(&key) {
            return Ok(size);
        }
        let size = measure()?;
        lock(&self.sizes).insert(key, size);
        Ok(size)
    }
}
