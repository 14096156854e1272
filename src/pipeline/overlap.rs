//! Reading, computing and writing at once.

use std::sync::mpsc;
use std::thread;

use crate::error::{Error, Result};

/// Passes slots round three stages until `read` says that there is no more. `compute` stays on
/// the caller's thread, and with one slot all three do.
pub fn run<S: Send + Default>(
    slots: usize,
    mut read: impl FnMut(&mut S) -> Result<bool> + Send,
    mut compute: impl FnMut(&mut S) -> Result<()>,
    mut write: impl FnMut(&S) -> Result<()> + Send,
) -> Result<()> {
    if slots == 1 {
        let mut slot = S::default();
        while read(&mut slot)? {
            compute(&mut slot)?;
            write(&slot)?;
        }
        return Ok(());
    }

    // A stage that ends drops its ends of the channels, which ends the other two.
    let (to_read, empty) = mpsc::channel();
    let (to_compute, filled) = mpsc::channel();
    let (to_write, computed) = mpsc::channel::<S>();
    let reading = move || {
        for mut slot in std::iter::repeat_with(S::default).take(slots).chain(empty) {
            if !read(&mut slot)? || to_compute.send(slot).is_err() {
                break;
            }
        }
        Ok(())
    };
    let writing = move || {
        for slot in computed {
            write(&slot)?;
            // The reader ends first when all goes well.
            drop(to_read.send(slot));
        }
        Ok(())
    };
    let computing = move || {
        for mut slot in filled {
            compute(&mut slot)?;
            if to_write.send(slot).is_err() {
                break;
            }
        }
        Ok(())
    };
    thread::scope(|scope| {
        let no_thread = |cause| Error::io("starting a thread", &cause);
        let writer = thread::Builder::new().spawn_scoped(scope, writing).map_err(no_thread)?;
        let reader = thread::Builder::new().spawn_scoped(scope, reading).map_err(no_thread)?;
        let computed: Result<()> = computing();
        let [written, read]: [Result<()>; 2] = [writer, reader]
            .map(|stage| stage.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        computed.and(written).and(read)
    })
}
