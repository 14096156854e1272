//! The CPU threads. They start on first need, so a small job never pays for them.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The number asked for, or 0 for one a core.
static WANTED: AtomicUsize = AtomicUsize::new(0);

/// The pool, with the process that started it: a forked child inherits none of its threads.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

/// Sets how many threads compute, for the whole process. 0 restores the default, one a core.
///
/// Results never depend on it.
pub fn set_threads(threads: usize) {
    WANTED.store(threads, Ordering::Relaxed);
}

/// How many threads compute.
pub fn threads() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    match WANTED.load(Ordering::Relaxed) {
        0 => {
            *CORES.get_or_init(|| std::thread::available_parallelism().map_or(1, NonZeroUsize::get))
        }
        wanted => wanted,
    }
}

/// `None` when one thread is wanted, or the system gives no more.
fn pool() -> Option<Arc<ThreadPool>> {
    let (threads, process) = (threads(), std::process::id());
    if threads == 1 {
        return None;
    }
    let mut slot = lock(&POOL);
    match slot.take() {
        Some((owner, pool)) if owner != process => std::mem::forget(pool),
        Some((_, pool)) if pool.current_num_threads() == threads => *slot = Some((process, pool)),
        _ => {}
    }
    if slot.is_none() {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build().ok()?;
        *slot = Some((process, Arc::new(pool)));
    }
    slot.as_ref().map(|(_, pool)| Arc::clone(pool))
}

/// Maps the items on all threads and keeps their order. A lone item runs on the caller's thread.
pub(crate) fn map<T: Send, R: Send>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    let items: Vec<T> = items.into_iter().collect();
    match (items.len() > 1).then(pool).flatten() {
        Some(pool) => pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect()),
        None => items.into_iter().map(work).collect(),
    }
}

/// The same, but 1 keeps to the caller's thread.
pub(crate) fn map_on<T: Send, R: Send>(
    threads: usize,
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> Vec<R> {
    if threads == 1 { items.into_iter().map(work).collect() } else { map(items, work) }
}

/// Sorts on all threads, if there is enough to sort.
pub(crate) fn sort_by_key<T: Send, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K + Sync + Send) {
    match (items.len() > 1 << 14).then(pool).flatten() {
        Some(pool) => pool.install(|| items.par_sort_unstable_by_key(key)),
        None => items.sort_unstable_by_key(key),
    }
}

/// Locks a mutex whose data stays sound when a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
