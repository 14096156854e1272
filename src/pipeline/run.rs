//! The state of one pass, and what it tells its caller on the way.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::computer::Computer;
use super::sinks::Sinks;
use crate::engine::Task;
use crate::error::{Error, ErrorKind, Result};
use crate::grid::Extent;
use crate::notes::Notes;

/// What a sweep reports while it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A doubt about the input, or a warning, as one line for the user.
    Note(&'a str),
    /// How far the run is, in cells; for thinly spread points, in points.
    #[non_exhaustive]
    Progress {
        /// How many are done.
        done: u64,
        /// How many there are.
        total: u64,
    },
}

pub type Observer = Arc<dyn Fn(Event<'_>) -> ControlFlow<()> + Send + Sync>;

/// Hands notes and progress to the observer. The last notes go when it is dropped, so that an
/// error loses none.
pub struct Reporter {
    pub notes: Notes,
    pub observer: Option<Observer>,
}

impl Reporter {
    pub fn progress(&self, done: u64, total: u64) -> Result<()> {
        self.pass_on_notes()?;
        self.send(Event::Progress { done, total })
    }

    pub fn pass_on_notes(&self) -> Result<()> {
        self.notes.take().iter().try_for_each(|note| self.send(Event::Note(note)))
    }

    fn send(&self, event: Event<'_>) -> Result<()> {
        match self.observer.as_ref().map(|observer| observer(event)) {
            Some(ControlFlow::Break(())) => {
                Err(Error::new(ErrorKind::Cancelled, "the run was stopped"))
            }
            _ => Ok(()),
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        // There is nothing left to stop.
        drop(self.pass_on_notes());
    }
}

pub struct Run<'target, 'sinks> {
    pub task: Task,
    /// What the results cover, in the input's coordinates.
    pub area: Extent,
    pub computer: Computer,
    pub sinks: Sinks<'sinks>,
    /// The caller's memory for all the values, in place of any sinks.
    pub target: Option<&'target mut [u8]>,
    pub memory: Option<u64>,
    pub reporter: Reporter,
}
