//! Spreads work on many files over the cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// The items that a thread takes at a time. Fewer are not worth a thread.
const BATCH: usize = 128;
const MOST_THREADS: usize = 8;

/// Applies `work` to every item, and gives the results in the items' order.
pub(crate) fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    if items.len() <= BATCH {
        return items.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let drain = || {
        let batches = std::iter::from_fn(|| {
            let at = next.fetch_add(1, Ordering::Relaxed);
            Some((at, items.chunks(BATCH).nth(at)?.iter().map(&work).collect::<Vec<U>>()))
        });
        batches.collect::<Vec<_>>()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut batches = thread::scope(|scope| {
        // What a thread that cannot be started would have done is left to the others.
        let helpers: Vec<_> = (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, drain)).collect();
        let mut batches = drain();
        for helper in helpers {
            batches.extend(helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        batches
    });
    batches.sort_unstable_by_key(|&(at, _)| at);
    let mut results = Vec::with_capacity(items.len());
    batches.into_iter().for_each(|(_, batch)| results.extend(batch));
    results
}
