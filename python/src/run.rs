//! Runs a sweep without the GIL.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use bitsweep::{Event, Sweep};
use pyo3::prelude::*;

use crate::errors::{exception, warn};

/// Looking for Ctrl-C takes the GIL, which a busy thread gives up only after some milliseconds.
const SIGNAL_INTERVAL: Duration = Duration::from_millis(50);

struct Observed {
    notes: Vec<String>,
    interruption: Option<PyErr>,
    last_check: Instant,
}

/// A signal's handler can stop `work` between two bands. Notes become warnings at its end.
pub fn run<T: Send>(
    py: Python<'_>,
    sweep: &Sweep,
    work: impl FnOnce(Sweep) -> bitsweep::Result<T> + Send,
) -> PyResult<T> {
    let observed = Observed { notes: Vec::new(), interruption: None, last_check: Instant::now() };
    let observed = Arc::new(Mutex::new(observed));
    let shared = Arc::clone(&observed);
    let sweep = sweep.clone().observe(move |event| {
        let mut observed = shared.lock().unwrap_or_else(PoisonError::into_inner);
        if let Event::Note(note) = event {
            observed.notes.push(note.to_owned());
        } else if observed.last_check.elapsed() >= SIGNAL_INTERVAL {
            if let Some(Err(error)) = Python::try_attach(|py| py.check_signals()) {
                observed.interruption = Some(error);
                return ControlFlow::Break(());
            }
            observed.last_check = Instant::now();
        }
        ControlFlow::Continue(())
    });
    let result = py.detach(|| work(sweep));
    let mut observed = observed.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(error) = observed.interruption.take() {
        return Err(error);
    }
    observed.notes.drain(..).try_for_each(|note| warn(py, note))?;
    result.map_err(exception)
}
