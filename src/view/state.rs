//! State shared by the server and the workers.

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

use super::schedule::Schedule;
use super::setup::{Setup, ViewedJob};
use super::source::ViewedBoard;
use crate::error::{Error, Result};
use crate::grid::check_size;
use crate::heatmap::pyramid::Pyramid;
use crate::input::{InputInfo, OpenedInput};
use crate::job::{Job, OperationSpec};
use crate::message::{FLAGS, flag, message};
use crate::options::OptionMap;
use crate::workers::lock;

type NoteObserver = Box<dyn Fn(&str) + Send + Sync>;

pub struct State {
    pub source: ViewedBoard,
    pub setup: Setup,
    pub pyramid: Pyramid,
    pub observer: Option<NoteObserver>,
    /// Incremented on each change that the pages should see.
    pub version: watch::Sender<u64>,
    /// The last job resolved. It is cached because resolving may examine every row of a map.
    last_job: Mutex<Arc<ViewedJob>>,
    schedule: Mutex<Schedule>,
    /// Wakes the workers when the schedule has changed.
    changed: Condvar,
    notified: Mutex<HashSet<String>>,
}

impl State {
    pub fn new(mut input: OpenedInput<'static>, setup: Setup) -> Result<Self> {
        setup.check()?;
        if setup.count.properties().takes_shares {
            input.leave_out_nan();
        }
        let InputInfo { name, extent, .. } = &input.info;
        if input.info.boards() > 1 {
            return Err(Error::options(
                message!["the viewer shows one layer"; "give one ", flag("set")],
            ));
        }
        if extent.cells() == 0 {
            return Err(Error::input(name, "has no cells, so there is nothing to view"));
        }
        check_size(extent.width, extent.height).map_err(|cause| Error::input(name, cause))?;
        // The page can always switch to counts, so their window must suit the input.
        let counts = ViewedJob::new(setup.job("count", &OptionMap::new())?, &input.info)?;
        let pyramid = Pyramid::new(&counts.layer);
        Ok(Self {
            source: ViewedBoard::new(input),
            setup,
            pyramid,
            observer: None,
            version: watch::Sender::new(0),
            last_job: Mutex::new(Arc::new(counts)),
            schedule: Mutex::new(Schedule::new(pyramid)),
            changed: Condvar::new(),
            notified: Mutex::default(),
        })
    }

    pub fn resolve(&self, job: Job) -> Result<Arc<ViewedJob>> {
        let mut last = lock(&self.last_job);
        if last.job != job {
            *last = Arc::new(ViewedJob::new(job, &self.source.info)?);
        }
        Ok(Arc::clone(&last))
    }

    pub fn schedule(&self) -> MutexGuard<'_, Schedule> {
        lock(&self.schedule)
    }

    /// Changes the schedule, and wakes the workers.
    pub fn update<T>(&self, change: impl FnOnce(&mut Schedule) -> T) -> T {
        let outcome = change(&mut self.schedule());
        self.changed.notify_all();
        outcome
    }

    /// Like [`Self::update`], but also wakes the pages.
    pub fn publish(&self, change: impl FnOnce(&mut Schedule)) {
        self.update(change);
        self.version.send_modify(|version| *version += 1);
    }

    /// Blocks until `find` returns `Some`.
    pub fn wait_for<T>(&self, find: impl Fn(&Schedule) -> Option<T>) -> T {
        let mut schedule = self.schedule();
        loop {
            if let Some(found) = find(&schedule) {
                return found;
            }
            // Nothing signals that a page has timed out, so poll.
            let woken = self.changed.wait_timeout(schedule, Duration::from_secs(1));
            schedule = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Passes a message to the observer, unless it is a repeat.
    pub fn notify(&self, note: impl ToString) {
        if let Some(observer) = &self.observer
            && lock(&self.notified).insert(note.to_string())
        {
            observer(&note.to_string());
        }
    }

    pub fn forward_notes(&self) {
        self.source.info.notes.take().iter().for_each(|note| self.notify(note.spelled(FLAGS)));
    }
}
