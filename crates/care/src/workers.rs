//! Spreads numbered jobs over all cores.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;

/// Runs `job` for each number below `count`, and returns one state for each thread. An error stops the jobs that
/// have not begun.
pub(crate) fn run<S: Default + Send, E: Send>(
    count: usize,
    job: impl Fn(usize, &mut S) -> Result<(), E> + Sync,
) -> Result<Vec<S>, E> {
    let next = AtomicUsize::new(0);
    let work = || {
        let mut state = S::default();
        loop {
            match next.fetch_add(1, Relaxed) {
                number if number >= count => return Ok(state),
                number => job(number, &mut state).inspect_err(|_| next.store(count, Relaxed))?,
            }
        }
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(count);
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
