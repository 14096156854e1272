//! All that the server and the workers share.

use std::collections::HashSet;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;

use super::recipe::{Recipe, Setup};
use super::schedule::Schedule;
use super::source::ViewedBoard;
use crate::error::{Error, Result};
use crate::grid::{Length, Shape, Window, check_size, on_ground};
use crate::heatmap::pyramid::Pyramid;
use crate::message::{FLAGS, flag, message};
use crate::output::{Quantity, Subject};
use crate::pipeline::Input;
use crate::workers::lock;

type Observer = Box<dyn Fn(&str) + Send + Sync>;

pub struct State {
    pub source: ViewedBoard,
    pub setup: Setup,
    pub pyramid: Pyramid,
    pub observer: Option<Observer>,
    /// Counts the changes that a page should hear of.
    pub version: watch::Sender<u64>,
    subject: Subject,
    /// The window that was last laid on the ground, which takes a look at every row of a map.
    laid: Mutex<Option<Window>>,
    schedule: Mutex<Schedule>,
    /// Wakes the workers when the schedule has changed.
    changed: Condvar,
    told: Mutex<HashSet<String>>,
}

impl State {
    pub fn new(mut input: Input<'static>, mut setup: Setup) -> Result<Self> {
        if setup.window.is_share() {
            input.leave_out_nan();
        }
        let [rule] = &input.rules()[..] else {
            return Err(Error::options(
                message!["the viewer shows one layer"; "give one ", flag("set")],
            ));
        };
        let has_nodata = input.has_nodata();
        let subject =
            input.subject(Quantity::Counts(setup.window), input.extent(), rule.clone(), has_nodata);
        let Subject { name, extent, .. } = &subject;
        if extent.cells() == 0 {
            return Err(Error::input(name, "has no cells, so there is nothing to view"));
        }
        check_size(extent.width, extent.height).map_err(|cause| Error::input(name, cause))?;
        if setup.input_arguments.is_empty() {
            setup.input_arguments.push(name.clone());
        }
        let pyramid = Pyramid::new(&subject);
        let state = Self {
            source: ViewedBoard::new(input),
            setup,
            pyramid,
            observer: None,
            version: watch::Sender::new(0),
            subject,
            schedule: Mutex::new(Schedule::new(pyramid)),
            changed: Condvar::new(),
            told: Mutex::default(),
            laid: Mutex::default(),
        };
        state.window(state.setup.radius(), state.setup.window.shape)?;
        Ok(state)
    }

    /// The window that the viewer was started with, in this size and shape.
    pub fn window(&self, radius: Length, shape: Shape) -> Result<Window> {
        let window = self.setup.window.shape(shape);
        if let Some(cells) = radius.in_cells() {
            return Ok(Window { radius: Window::new(cells)?.radius, ..window });
        }
        let mut laid = lock(&self.laid);
        if let Some(last) = laid.filter(|last| (last.length(), last.shape) == (radius, shape)) {
            return Ok(last);
        }
        let Subject { name, extent, .. } = &self.subject;
        let (window, _) = on_ground(window, radius, self.subject.ground().as_ref(), *extent)
            .map_err(|cause| Error::options(format_args!("{name}: {cause}")))?;
        Ok(*laid.insert(window))
    }

    pub fn subject(&self, recipe: Recipe) -> Subject {
        let quantity = recipe.quantity();
        // To squares, a cell without data is just an empty one.
        let has_nodata =
            recipe.window.is_some_and(|window| window.only_set || self.subject.has_nodata);
        Subject { quantity, value_type: quantity.value_type(), has_nodata, ..self.subject.clone() }
    }

    pub fn schedule(&self) -> MutexGuard<'_, Schedule> {
        lock(&self.schedule)
    }

    /// Changes what the pages want, and wakes the workers.
    pub fn direct<T>(&self, change: impl FnOnce(&mut Schedule) -> T) -> T {
        let outcome = change(&mut self.schedule());
        self.changed.notify_all();
        outcome
    }

    /// Changes what is known, and wakes the pages too.
    pub fn publish(&self, change: impl FnOnce(&mut Schedule)) {
        self.direct(change);
        self.version.send_modify(|version| *version += 1);
    }

    /// Blocks until `look` finds something.
    pub fn wait_for<T>(&self, look: impl Fn(&Schedule) -> Option<T>) -> T {
        let mut schedule = self.schedule();
        loop {
            if let Some(found) = look(&schedule) {
                return found;
            }
            // A page's lease runs out without anyone saying so.
            let woken = self.changed.wait_timeout(schedule, Duration::from_secs(1));
            schedule = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Tells the observer, unless it has heard this before.
    pub fn tell(&self, note: &str) {
        if let Some(observer) = &self.observer
            && lock(&self.told).insert(note.to_owned())
        {
            observer(note);
        }
    }

    /// Passes on what the input's reader has to say.
    pub fn tell_notes(&self) {
        self.subject.notes.take().iter().for_each(|note| self.tell(&note.spelled(FLAGS)));
    }
}
