//! Warnings and notes for the user. The library collects them; only the command prints them.

use std::sync::{Arc, Mutex};

use crate::message::Message;
use crate::workers::lock;

/// A shared queue of notes. Clones add to the same queue.
#[derive(Debug, Clone, Default)]
pub(crate) struct Notes(Arc<Mutex<Vec<Message>>>);

impl Notes {
    pub fn push(&self, note: impl Into<Message>) {
        lock(&self.0).push(note.into());
    }

    pub fn take(&self) -> Vec<Message> {
        std::mem::take(&mut lock(&self.0))
    }
}
