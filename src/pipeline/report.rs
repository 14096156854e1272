//! What a run tells its caller on the way.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::feed::Pass;
use crate::error::{Error, Result};
use crate::message::{FLAGS, Message, Spelling};
use crate::notes::Notes;

/// What a sweep reports while it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A doubt about the input, or a warning, as one line for the user.
    Note(&'a str),
    /// How far the run is, in cells. A filter counts each cell once for each step, and thinly
    /// spread points count themselves.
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
    observer: Option<Observer>,
    spelling: Spelling,
    /// Of a run that goes over its rows many times: how many times earlier passes have, and how
    /// many in all.
    sweeps: [AtomicU64; 2],
}

impl Reporter {
    pub fn new(notes: &Notes, observer: Option<Observer>) -> Self {
        let sweeps = [0, 1].map(AtomicU64::new);
        Self { notes: notes.clone(), observer, spelling: FLAGS, sweeps }
    }

    pub fn spelling(mut self, spelling: Spelling) -> Self {
        self.spelling = spelling;
        self
    }

    /// Says that the area has been gone over `done` times of `total`.
    pub fn set_sweeps(&self, done: u64, total: u64) {
        self.sweeps[0].store(done, Ordering::Relaxed);
        self.sweeps[1].store(total, Ordering::Relaxed);
    }

    /// A pass has collected so many rows.
    pub fn progress_of(&self, pass: &Pass<'_>, rows: u64) -> Result<()> {
        let stepped =
            pass.plan.steps.as_ref().map(|_| pass.progress.row_steps.load(Ordering::Relaxed));
        self.progress_in(pass.area, stepped.unwrap_or(rows))
    }

    /// So many more rows of this area are done than [`Self::set_sweeps`] said.
    pub fn progress_in(&self, area: crate::grid::Extent, rows: u64) -> Result<()> {
        let [done, total] = self
            .sweeps
            .each_ref()
            .map(|sweeps| area.cells().saturating_mul(sweeps.load(Ordering::Relaxed).into()));
        let done = done.saturating_add(area.width * u128::from(rows)).min(total);
        let excess = 64_u32.saturating_sub(total.leading_zeros());
        self.progress((done >> excess) as u64, (total >> excess) as u64)
    }

    pub fn progress(&self, done: u64, total: u64) -> Result<()> {
        self.pass_on_notes()?;
        self.send(Event::Progress { done, total })
    }

    pub fn pass_on_notes(&self) -> Result<()> {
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
        // There is nothing left to stop.
        drop(self.pass_on_notes());
    }
}
