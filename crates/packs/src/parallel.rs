//! Spreads work on many files over the cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The items that a thread takes at a time. Fewer are not worth a thread.
const BATCH_SIZE: usize = 128;
/// The most threads that are used, however many cores there are.
const MAX_THREADS: usize = 8;

/// Applies `work` to every item, and gives the results in the items' order.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    if items.len() <= BATCH_SIZE {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let take_batches = || {
        let batches = std::iter::from_fn(|| {
            let at = next.fetch_add(1, Ordering::Relaxed);
            Some((at, items.chunks(BATCH_SIZE).nth(at)?.iter().map(&work).collect::<Vec<U>>()))
        });
        batches.collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
    let mut batches = thread::scope(|scope| {
        // If a thread cannot be started, the others take its batches.
        let workers: Vec<_> =
            (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, take_batches)).collect();
        let mut batches = take_batches();
        for worker in workers {
            batches.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        batches
    });
    batches.sort_unstable_by_key(|&(at, _)| at);
    let mut results = Vec::with_capacity(items.len());
    for (_, batch) in batches {
        results.extend(batch);
    }
    results
}
