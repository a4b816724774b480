//! Saving all worlds at once.

use std::sync::Arc;

use hylith_world::{Promise, Resolver, SaveReport};
use parking_lot::Mutex;

use crate::Server;

impl Server {
    /// Saves every world, and gives the sum of their reports once all of it is on disk.
    pub fn save(&self) -> Promise<SaveReport> {
        let saves = self.worlds().into_iter().map(|world| {
            let (done, report) = Promise::pair();
            world.run(move |world| hylith_world::save(world, move |report| done.resolve(report)));
            report
        });
        sum(saves.collect())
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
            total.0.failures.extend(report.failures);
            drop(total);
            let_go(sum);
        });
    }
    let_go(sum);
    total
}
