//! The region files that stay open. All worlds share one limit, since the system's limit is for the process.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::RegionPos;
use super::file::RegionFile;

/// How many region files stay open when idle. One that was written to has two handles.
pub(super) const MAX_OPEN_FILES: usize = 128;

/// Each open file with the number of its store. The most recently used is last.
static OPEN: Mutex<Vec<(u64, Arc<RegionFile>)>> = Mutex::new(Vec::new());

/// One store's share of the open files. They are closed when this is dropped.
pub(super) struct OpenFiles {
    store: u64,
}

impl OpenFiles {
    pub(super) fn new() -> Self {
        static STORES: AtomicU64 = AtomicU64::new(0);
        Self { store: STORES.fetch_add(1, Relaxed) }
    }

    pub(super) fn get(&self, region: RegionPos) -> Option<Arc<RegionFile>> {
        let mut open = OPEN.lock();
        let index = open.iter().rposition(|(store, file)| *store == self.store && file.region == region)?;
        let file = open[index].1.clone();
        open[index..].rotate_left(1);
        Some(file)
    }

    /// Adds a file, and closes those that have been idle longest. A file in use is never closed, so that it is not
    /// opened a second time beside itself.
    pub(super) fn add(&self, file: RegionFile) -> Arc<RegionFile> {
        let (file, mut open) = (Arc::new(file), OPEN.lock());
        open.push((self.store, file.clone()));
        while open.len() > MAX_OPEN_FILES
            && let Some(idle) = open.iter().position(|(_, file)| Arc::strong_count(file) == 1)
        {
            open.remove(idle);
        }
        file
    }

    pub(super) fn close(&self, region: RegionPos) {
        OPEN.lock().retain(|(store, file)| *store != self.store || file.region != region);
    }
}

impl Drop for OpenFiles {
    fn drop(&mut self) {
        OPEN.lock().retain(|(store, _)| *store != self.store);
    }
}
