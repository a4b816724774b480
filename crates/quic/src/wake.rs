//! How other threads ask an endpoint's thread to visit a connection.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Wake;

use parking_lot::Mutex;

/// The connections that have been asked for, by their indexes.
pub(crate) struct WakeQueue {
    indexes: Mutex<Vec<usize>>,
    thread: mio::Waker,
}

/// Puts one connection into the queue, at most once until it has been visited.
pub(crate) struct ConnectionWaker {
    index: usize,
    is_queued: AtomicBool,
    queue: Arc<WakeQueue>,
}

impl WakeQueue {
    pub(crate) fn new(thread: mio::Waker) -> Self {
        Self { indexes: Mutex::default(), thread }
    }

    pub(crate) fn move_to(&self, due: &mut impl Extend<usize>) {
        due.extend(self.indexes.lock().drain(..));
    }

    pub(crate) fn wake_thread(&self) {
        _ = self.thread.wake();
    }
}

impl ConnectionWaker {
    pub(crate) fn new(index: usize, queue: Arc<WakeQueue>) -> Self {
        Self { index, is_queued: AtomicBool::new(false), queue }
    }

    /// Call this before a visit, so that a wake during the visit brings another.
    pub(crate) fn reset(&self) {
        self.is_queued.swap(false, Ordering::AcqRel);
    }
}

impl Wake for ConnectionWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        if self.is_queued.swap(true, Ordering::AcqRel) {
            return;
        }
        let mut indexes = self.queue.indexes.lock();
        indexes.push(self.index);
        let is_first = indexes.len() == 1;
        drop(indexes);
        if is_first {
            self.queue.wake_thread();
        }
    }
}
