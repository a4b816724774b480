//! What each pack's scripts cost, for the dashboard and for commands. The plugin that runs scripts fills it in.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;

/// The latest [`ScriptUsage`]s of every world. It is [shared](crate::Server::shared) if the server runs scripts.
#[derive(Debug, Default)]
pub struct ScriptUsages(Mutex<BTreeMap<String, Vec<ScriptUsage>>>);

/// One pack's scripts in one world, over the last second.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ScriptUsage {
    /// The pack's id.
    pub pack: String,
    /// The world's name.
    pub world: String,
    /// The mean time that they took in a tick.
    pub mean: Duration,
    /// The most time that they took in a tick.
    pub longest: Duration,
    /// The bytes of their heap.
    pub memory: usize,
    /// Why they are stopped, if they are.
    pub stopped: Option<String>,
    /// Their latest error, if they have had one.
    pub last_error: Option<String>,
}

impl ScriptUsages {
    /// All entries, by world and then in load order.
    pub fn all(&self) -> Vec<ScriptUsage> {
        self.0.lock().values().flatten().cloned().collect()
    }

    /// Replaces one world's entries.
    pub fn set(&self, world: &str, usages: Vec<ScriptUsage>) {
        if usages.is_empty() {
            self.0.lock().remove(world);
        } else {
            self.0.lock().insert(world.to_owned(), usages);
        }
    }
}
