//! Reports notes and progress to the caller.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use crate::error::{Error, Result};
use crate::grid::Extent;
use crate::message::{Message, Spelling};
use crate::notes::Notes;

/// How often progress is reported while a slow band is computed.
pub const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);

/// What a sweep reports to its [observer](crate::Sweep::observe) while it runs.
///
/// ```
/// use bitsweep::{ErrorKind, Event, Generator, Sweep};
/// use std::ops::ControlFlow;
///
/// // Cancel the run once it is half done.
/// let sweep = Sweep::squares().observe(|event| match event {
///     Event::Progress { done, total, .. } if done >= total / 2 => ControlFlow::Break(()),
///     _ => ControlFlow::Continue(()),
/// });
/// let error = sweep.run(&Generator::new(1000, 1000)?, []).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Cancelled);
/// # Ok::<(), bitsweep::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A one-line warning for the user, such as that the input is ambiguous.
    Note(&'a str),
    /// Progress, in cells. A filter counts each cell once for each step, and sparse points are
    /// counted as points.
    #[non_exhaustive]
    Progress {
        /// The number finished.
        done: u64,
        /// The number in the whole run.
        total: u64,
    },
}

pub type EventObserver = Arc<dyn Fn(Event<'_>) -> ControlFlow<()> + Send + Sync>;

/// Sends events to the observer. It flushes its notes when dropped, so that an error loses none.
pub struct Reporter {
    pub notes: Notes,
    observer: Option<EventObserver>,
    spelling: Spelling,
    passes_done: AtomicU64,
    total_passes: AtomicU64,
    parts_done: AtomicU64,
    total_parts: AtomicU64,
}

impl Reporter {
    pub fn new(notes: &Notes, observer: Option<EventObserver>, spelling: Spelling) -> Self {
        let notes = notes.clone();
        let [passes_done, total_passes, parts_done, total_parts] = [0, 1, 0, 1].map(AtomicU64::new);
        Self { notes, observer, spelling, passes_done, total_passes, parts_done, total_parts }
    }

    /// Records how many passes over the area are complete. Each step of a filter counts as one.
    pub fn set_passes(&self, done: u64, total: u64) {
        self.passes_done.store(done, Relaxed);
        self.total_passes.store(total, Relaxed);
    }

    /// Divides the run into equal parts, each of which has passes of its own.
    pub fn set_parts(&self, done: u64, total: u64) {
        self.parts_done.store(done, Relaxed);
        self.total_parts.store(total, Relaxed);
    }

    /// Reports that `rows` rows of `area` are done, in addition to the complete passes.
    pub fn progress_in(&self, area: Extent, rows: u64) -> Result<()> {
        let cells = |passes: &AtomicU64| area.cells().saturating_mul(passes.load(Relaxed).into());
        let total = cells(&self.total_passes);
        let done = cells(&self.passes_done).saturating_add(area.width * u128::from(rows));
        let parts = |count: &AtomicU64| total.saturating_mul(count.load(Relaxed).into());
        let done = parts(&self.parts_done).saturating_add(done.min(total));
        let total = parts(&self.total_parts);
        // Halve both numbers until the total fits in 64 bits.
        let shift = 64_u32.saturating_sub(total.leading_zeros());
        self.progress((done.min(total) >> shift) as u64, (total >> shift) as u64)
    }

    pub fn progress(&self, done: u64, total: u64) -> Result<()> {
        self.flush_notes()?;
        self.send(Event::Progress { done, total })
    }

    pub fn flush_notes(&self) -> Result<()> {
        let send = |note: &Message| self.send(Event::Note(&note.spelled(self.spelling)));
        self.notes.take().iter().try_for_each(send)
    }

    fn send(&self, event: Event<'_>) -> Result<()> {
        match self.observer.as_ref().map(|observer| observer(event)) {
            Some(ControlFlow::Break(())) => Err(Error::cancelled()),
            _ => Ok(()),
        }
    }
}

impl Drop for Reporter {
    fn drop(&mut self) {
        // The run is over, so a request to cancel it is ignored.
        drop(self.flush_notes());
    }
}
