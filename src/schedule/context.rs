//! What all the passes of a run share.

use std::thread::{self, Scope, ScopedJoinHandle};

use super::engines::Engines;
use super::report::Reporter;
use crate::error::{Error, Result};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub engines: &'a Engines,
    /// The memory budget in bytes, if there is one.
    pub memory: Option<u64>,
    pub reporter: &'a Reporter,
}

impl Context<'_> {
    /// The memory budget for a filter's steps, which always have one.
    pub fn steps_budget(&self) -> u64 {
        self.memory.unwrap_or(4 << 30)
    }
}

/// Like [`Scope::spawn`], but returns an error if the system refuses a thread.
pub fn spawn<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    work: impl FnOnce() -> T + Send + 'scope,
) -> Result<ScopedJoinHandle<'scope, T>> {
    let spawned = thread::Builder::new().spawn_scoped(scope, work);
    spawned.map_err(|cause| Error::io("starting a thread", &cause))
}
