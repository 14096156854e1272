//! Remarks for the user. The library collects them; only the command line prints.

use std::sync::{Arc, Mutex};

use crate::workers::lock;

/// A shared queue of notes. Clones add to the same queue.
#[derive(Debug, Clone, Default)]
pub(crate) struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    pub fn push(&self, note: impl Into<String>) {
        lock(&self.0).push(note.into());
    }

    pub fn take(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.0))
    }
}
