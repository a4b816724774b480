//! The open worlds: finding, opening, saving and closing them.

mod close;
mod open;
mod save;
mod threads;

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

pub(crate) use close::{delete, retry_save_of_failed_default_world};
use hylith_storage::UniverseDir;
use hylith_world::{Resolver, SaveReport, Simulation, WorldHandle};
use parking_lot::Mutex;
use uuid::Uuid;

use crate::Server;

/// How many worlds may be open. Each has a thread.
const MAX_WORLDS: usize = 1024;

/// Why a world was not opened or removed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WorldsError {
    /// A world of this name is open, or is being opened or closed.
    #[error("the world {0:?} is already open")]
    AlreadyOpen(String),
    /// There is no such world.
    #[error("there is no world {0:?}")]
    NotFound(String),
    /// The world was closed with changes that still cannot be written.
    #[error("it must first be saved, and {0}")]
    Unsaved(String),
    /// The default world cannot be removed.
    #[error("the default world cannot be removed")]
    IsDefault,
    /// Too many worlds are open.
    #[error("{MAX_WORLDS} worlds are open, which is the limit")]
    TooMany,
    /// The server is stopping.
    #[error("the server is stopping")]
    Stopping,
    /// The world's folder is refused.
    #[error(transparent)]
    Folder(#[from] hylith_storage::WorldError),
    /// The world's config is refused.
    #[error(transparent)]
    Open(#[from] hylith_world::OpenError),
    /// The world was not made, since it would get no land. The text names the cause.
    #[error("its generator cannot run: {0}")]
    NoGenerator(String),
    /// The plugins' systems cannot be put in order.
    #[error(transparent)]
    Systems(#[from] hylith_ecs::OrderError),
    /// A plugin panicked while it built the world.
    #[error("a plugin failed to build the world: {0}")]
    Plugin(String),
    /// The world's thread cannot be started.
    #[error("cannot start a thread: {0}")]
    Thread(io::Error),
}

pub(crate) struct Worlds {
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// It holds the lock, and is given up when the server has stopped.
    universe: Option<Arc<UniverseDir>>,
    /// By name in lower case.
    open: BTreeMap<String, Slot>,
    /// The worlds that the caller ticks. Once the server listens, each has a thread instead.
    unthreaded: Vec<Simulation>,
    threaded: bool,
    /// Why the default world has died, until it is opened again.
    default_failure: Option<String>,
    restarts: u32,
    /// Lines for the report of the last save.
    failures: Vec<String>,
    /// The last save has been made.
    has_made_last_save: bool,
}

#[derive(Default)]
struct Slot {
    /// `None` while the world is being opened.
    handle: Option<WorldHandle>,
    /// It was removed on purpose, so `DeleteOnRemove` applies.
    removed: bool,
    /// Those who wait for the world to end, and for the report of its last save.
    waiting: Vec<Resolver<SaveReport>>,
}

impl Server {
    /// The world that players enter and that the console means. There is none while it is being opened again.
    pub fn default_world(&self) -> Option<WorldHandle> {
        self.world(&self.config().default_world)
    }

    /// The open world of this name, in any letter case.
    pub fn world(&self, name: &str) -> Option<WorldHandle> {
        self.0.worlds.state.lock().open.get(&name.to_lowercase())?.handle.clone().filter(|world| !world.is_stopping())
    }

    /// The open world with this UUID.
    pub fn world_by_uuid(&self, uuid: Uuid) -> Option<WorldHandle> {
        self.worlds().into_iter().find(|world| world.uuid() == uuid)
    }

    /// The open worlds, by name.
    pub fn worlds(&self) -> Vec<WorldHandle> {
        self.0
            .worlds
            .state
            .lock()
            .open
            .values()
            .filter_map(|slot| slot.handle.clone())
            .filter(|world| !world.is_stopping())
            .collect()
    }
}

impl Worlds {
    pub(crate) fn new(universe: Arc<UniverseDir>) -> Self {
        Self { state: Mutex::new(State { universe: Some(universe), ..State::default() }) }
    }

    pub(crate) fn has_made_last_save(&self) -> bool {
        self.state.lock().has_made_last_save
    }

    pub(crate) fn universe(&self) -> Option<Arc<UniverseDir>> {
        self.state.lock().universe.clone()
    }
}
