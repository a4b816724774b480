//! The limit on the work for one column.

use std::cell::Cell;

/// The steps that a job may still take. Nodes that are harmless one by one can multiply each other's work, so every
/// loop whose length comes from the assets pays here and ends early once the budget is spent. Whatever is computed
/// after that is incomplete, and must be thrown away.
#[derive(Debug)]
pub(crate) struct Budget(Cell<u64>);

impl Budget {
    pub(crate) fn new(steps: u64) -> Self {
        Self(Cell::new(steps))
    }

    /// Pays for some steps, and tells whether the work may go on.
    #[inline]
    pub(crate) fn spend(&self, steps: u64) -> bool {
        self.0.set(self.0.get().saturating_sub(steps));
        !self.is_spent()
    }

    /// Ends the job, because it has met another limit.
    pub(crate) fn exhaust(&self) {
        self.0.set(0);
    }

    #[inline]
    pub(crate) fn is_spent(&self) -> bool {
        self.0.get() == 0
    }
}
