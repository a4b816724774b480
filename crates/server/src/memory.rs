//! The process's memory, beside its budget.

use crate::Server;

/// From this share of the memory budget, views are as short as they can be and no further player is admitted.
pub const MEMORY_FULL: f64 = 0.95;

/// The resident memory of this process in bytes, where the system tells it.
pub fn resident_bytes() -> Option<usize> {
    memory_stats::memory_stats().map(|memory| memory.physical_mem)
}

impl Server {
    /// How much of its [memory budget](crate::ServerBuilder::memory_budget) the process uses, if it has one. 1 is all.
    pub fn memory_share(&self) -> Option<f64> {
        let budget = self.config().memory_budget?;
        Some(resident_bytes()? as f64 / budget as f64)
    }

    pub(crate) fn is_memory_full(&self) -> bool {
        self.memory_share().is_some_and(|share| share >= MEMORY_FULL)
    }
}
