//! Saving all worlds at once, and what closed ones could not write.

use std::sync::Arc;

use hylith_world::{Promise, Resolver, SaveReport};
use parking_lot::Mutex;

use super::Worlds;
use crate::Server;

impl Server {
    /// Saves every world, and gives the sum of their reports once all of it is on disk.
    pub fn save(&self) -> Promise<SaveReport> {
        let saves = self.worlds().into_iter().map(|world| {
            let (done, report) = Promise::pair();
            world.run(move |world| hylith_world::save_gradually(world, move |report| done.resolve(report)));
            report
        });
        sum(saves.collect())
    }
}

impl Worlds {
    /// Tries again what the closed worlds with these keys could not write, and gives a line for each failure. This blocks.
    pub(super) fn retry_unwritten(&self, is_meant: impl Fn(&str) -> bool) -> Vec<String> {
        let (all, mut lines) = (self.state.lock().unwritten.clone(), Vec::new());
        for (key, unwritten) in all.into_iter().filter(|(key, _)| is_meant(key)) {
            let failures = unwritten.retry();
            if failures.is_empty() && self.state.lock().unwritten.remove(&key).is_some() {
                tracing::info!("The closed world {key:?} is fully saved now.");
            }
            lines.extend(failures.into_iter().map(|failure| format!("in the closed world {key:?}, {failure}")));
        }
        lines
    }
}

pub(super) fn sum(reports: Vec<Promise<SaveReport>>) -> Promise<SaveReport> {
    let (done, total) = Promise::pair();
    let sum = Arc::new(Mutex::new((SaveReport::default(), Some(done))));
    // The last one to let go of the sum hands it over.
    let let_go = |sum: Arc<Mutex<(SaveReport, Option<Resolver<SaveReport>>)>>| {
        if let Some((total, Some(done))) = Arc::into_inner(sum).map(Mutex::into_inner) {
            done.resolve(total);
        }
    };
    for report in reports {
        let sum = sum.clone();
        report.then(move |report| {
            let report = report.unwrap_or_else(|| SaveReport::failure("a world stopped before it could save"));
            let mut total = sum.lock();
            total.0.columns += report.columns;
            total.0.unencodable += report.unencodable;
            total.0.failures.extend(report.failures);
            drop(total);
            let_go(sum);
        });
    }
    let_go(sum);
    total
}
