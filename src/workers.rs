//! The CPU thread pool. It starts on first use, so a small job never pays for it.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, mpsc};
use std::thread::{self, available_parallelism};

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

/// Like [`map`], while one thread also runs `other`.
pub(crate) fn map_beside<T: Send, R: Send, O: Send>(
    other: impl FnOnce() -> O + Send,
    items: Vec<T>,
    work: impl Fn(T) -> R + Sync + Send,
) -> (O, Vec<R>) {
    match (items.len() > 1).then(pool).flatten() {
        Some(pool) => pool.join(other, || map(items, work)),
        None => (other(), map(items, work)),
    }
}

/// Maps the items on up to `threads` threads, and passes the results to `collect` in order, on the
/// caller's thread. It stops at the first error.
///
/// The threads are its own, so `work` may be a whole run, which waits for the pool.
pub(crate) fn for_each_ordered<T: Send, R: Send, E>(
    threads: usize,
    items: impl ExactSizeIterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
    mut collect: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let threads = threads.min(items.len());
    let queue = Mutex::new(items.enumerate());
    let next = || lock(&queue).next();
    thread::scope(|scope| {
        let (sender, receiver) = mpsc::channel();
        for _ in (0..threads).filter(|_| threads > 1) {
            let (sender, work) = (sender.clone(), &work);
            let run = move || {
                while let Some((index, item)) = next()
                    && sender.send((index, work(item))).is_ok()
                {}
            };
            // What no thread takes is done below.
            drop(thread::Builder::new().spawn_scoped(scope, run));
        }
        drop(sender);
        let mut waiting = BTreeMap::new();
        let mut collected = 0;
        let on_this_thread = std::iter::from_fn(next).map(|(index, item)| (index, work(item)));
        for (index, result) in receiver.into_iter().chain(on_this_thread) {
            waiting.insert(index, result);
            while let Some(result) = waiting.remove(&collected) {
                collect(result)?;
                collected += 1;
            }
        }
        Ok(())
    })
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
