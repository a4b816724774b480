//! The server's commands, which can be added and removed while it runs.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::RwLock;

use super::Command;
use crate::Server;

/// The commands by name. The lock is never held while a command runs, so a command may add or remove commands.
#[derive(Default)]
pub(crate) struct Registry(RwLock<BTreeMap<String, Arc<Command>>>);

impl Registry {
    pub(crate) fn add(&self, command: Command) {
        self.0.write().insert(command.name().into(), Arc::new(command));
    }

    pub(crate) fn remove(&self, name: &str) -> bool {
        self.0.write().remove(&name.to_lowercase()).is_some()
    }

    pub(super) fn get(&self, name: &str) -> Option<Arc<Command>> {
        self.0.read().get(name).cloned()
    }

    /// Every command, in the order of the names.
    pub(super) fn all(&self) -> Vec<Arc<Command>> {
        self.0.read().values().cloned().collect()
    }

    pub(super) fn names(&self) -> Vec<String> {
        self.0.read().keys().cloned().collect()
    }
}

impl Server {
    /// Adds a command while the server runs, in place of any of the same name. Players' completion follows.
    pub fn add_command(&self, command: Command) {
        self.changing_commands(|| self.0.registrations.commands.add(command));
    }

    /// Removes a command, and tells whether there was one. A use of it that has begun still finishes.
    pub fn remove_command(&self, name: &str) -> bool {
        self.changing_commands(|| self.0.registrations.commands.remove(name))
    }
}
