//! Keeps the work on mosaics of mosaics from growing exponentially with their depth.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::error::Result;
use crate::input::Reading;
use crate::workers::lock;

/// How many times mosaics within mosaics may paint one cell, on average.
const MOST_COATS: f64 = 1000.0;

/// What a file knows of the mosaics that enclose it.
#[derive(Debug, Clone)]
pub struct Nesting {
    /// How many times they paint each of the cells that it is read for.
    coats: f64,
    /// The width and the height of each file that has been opened only for those.
    sizes: Arc<Mutex<HashMap<PathBuf, (usize, u64)>>>,
}

impl Default for Nesting {
    fn default() -> Self {
        Self { coats: 1.0, sizes: Arc::default() }
    }
}

impl Nesting {
    /// For the sources of the mosaic that `reading` is of, which paint each cell so many times.
    /// A mosaic that lies in no other takes time in line with its own length, and has no limit.
    pub fn of_sources(reading: &Reading, coats: f64) -> Result<Self> {
        let outer = &reading.nesting;
        let coats = outer.coats * coats.max(1.0);
        if outer.coats > 1.0 && coats > MOST_COATS {
            return Err(reading.fault(format_args!(
                "is nested in mosaics that overlap, so that each cell would be read over \
                 {MOST_COATS} times; it may hold itself"
            )));
        }
        Ok(Self { coats, ..outer.clone() })
    }

    /// `measure` is called once for a file, under whatever names it has.
    pub fn size(
        &self,
        path: &Path,
        measure: impl FnOnce() -> Result<(usize, u64)>,
    ) -> Result<(usize, u64)> {
        let key = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let known = lock(&self.sizes).get(&key).copied();
        let size = known.map_or_else(measure, Ok)?;
        lock(&self.sizes).insert(key, size);
        Ok(size)
    }
}
