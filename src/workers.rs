//! The CPU thread pool. It starts on first use, so a small job never pays for it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::thread::available_parallelism;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The requested number of threads, or 0 for one per core.
static REQUESTED_THREADS: AtomicUsize = AtomicUsize::new(0);

/// The pool and the ID of the process that started it: a forked child inherits no threads.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

/// Sets the number of worker threads for the whole process. 0 restores the default, one per core.
///
/// Results never depend on it.
pub fn set_threads(threads: usize) {
    REQUESTED_THREADS.store(threads, Ordering::Relaxed);
}

/// Returns the number of worker threads.
pub fn threads() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    match REQUESTED_THREADS.load(Ordering::Relaxed) {
        0 => *CORES.get_or_init(|| available_parallelism().map_or(1, usize::from)),
        requested => requested,
    }
}

/// Returns `None` if one thread is requested, or if threads cannot be started.
fn pool() -> Option<Arc<ThreadPool>> {
    let threads = threads();
    let process = std::process::id();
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

/// Maps the items in parallel, keeping their order. A single item runs on the caller's thread.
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

/// Like [`map`], but stays on the caller's thread if `threads` is 1.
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

/// Locks a mutex, ignoring poisoning. Its data must stay valid if a holder panics.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
