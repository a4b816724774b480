//! Saving all worlds, and their players, as one moment.
//!
//! Each world has its own thread, and players carry items between worlds. A save therefore cannot let each world choose
//! its own moment: a player who had changed worlds in between would bring the same items into the save twice. One
//! [`Saver`] leads all worlds through each save, in three phases:
//!
//! 1. **Preparing.** Each world encodes its entities, a few in each tick, and reports when it is ready.
//! 2. **Capturing.** Once all are ready, each world takes a snapshot of what has changed, within one tick.
//! 3. **Writing.** The disk's thread gives all snapshots to the stores, in one transaction of the universe's journal.
//!
//! The worlds never wait for each other, so their snapshots are up to a tick apart. Two rules make them fit together,
//! as in the Chandy-Lamport algorithm:
//!
//! - A world that has yet to capture does so before it runs any task from another thread. So nothing that left one
//!   world after its snapshot gets into another before that one's.
//! - A player who leaves a world is in that world's next snapshot, as they left. So one who is between two worlds is
//!   saved too.

mod capture;
mod report;
mod saver;
mod writer;

pub(crate) use capture::{Saving, autosave, capture_if_due, leave};
pub(crate) use report::Outcome;
pub use report::{SaveReport, SaveStatus};
pub use saver::Saver;
pub use writer::SaveStage;

/// A plugin's share of a save. It runs on the disk's thread, and gives a line for each thing that it could not save.
pub type SaveJob = Box<dyn FnOnce() -> Vec<String> + Send>;

/// A share of a save that can be run again if it has failed.
pub(crate) type Write = Box<dyn FnMut() -> Outcome + Send>;

/// How much a save covers. Each kind covers all that the ones before it do.
///
/// A hook of [`on_save`](crate::WorldBuilder::on_save) finds the kind of its save among the world's resources.
#[derive(bevy_ecs::prelude::Resource, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum SaveKind {
    /// A player has left. This may leave out that someone has merely moved, and it goes only into the journal.
    Quick,
    /// Ten seconds have passed. Among many entities, each one's position may be as old as the save before.
    Periodic,
    /// Someone has asked for it. It has everything up to that request, and the time of day.
    Full,
    /// The server stops. What the stores have taken is committed even if they have refused something else.
    Last,
}
