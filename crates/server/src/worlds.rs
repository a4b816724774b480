//! The universe: the worlds that are open, and their coming and going.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use hylith_ecs::{OrderPriority, Phase, SystemSpec};
use hylith_storage::{UniverseDir, WorldConfig, WorldDir};
use hylith_world::{Ending, Promise, Resolver, SaveReport, Simulation, WorldBuilder, WorldHandle, WorldStorage};
use parking_lot::Mutex;
use uuid::Uuid;

use crate::{Server, WorldScope, packets, systems};

/// How many worlds may be open. Each has a thread.
const MAX_WORLDS: usize = 1024;
/// How often the default world is opened again after it has died, before the server stops.
const MAX_REVIVALS: u32 = 3;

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
    /// The worlds that are ticked by hand. Once the server listens, each has a thread instead.
    parked: Vec<Simulation>,
    threaded: bool,
    revivals: u32,
    failures: Vec<String>,
}

#[derive(Default)]
struct Slot {
    /// `None` while the world is being opened.
    handle: Option<WorldHandle>,
    removed: bool,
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

    /// Opens a world that is in the universe's folder.
    pub fn load_world(&self, name: &str) -> Promise<Result<WorldHandle, WorldsError>> {
        self.open_later(name, |universe, name| {
            universe.open_world(name)?.ok_or_else(|| WorldsError::NotFound(name.into()))
        })
    }

    /// Makes a world with this config, and opens it. It is an error if its folder has one.
    pub fn create_world(&self, name: &str, config: WorldConfig) -> Promise<Result<WorldHandle, WorldsError>> {
        self.open_later(name, |universe, name| Ok(universe.create_world(name, config)?))
    }

    /// Opens a world, and first makes it with this config if its folder has none.
    pub fn add_world(&self, name: &str, config: WorldConfig) -> Promise<Result<WorldHandle, WorldsError>> {
        self.open_later(name, |universe, name| {
            Ok(universe.open_world(name)?.map_or_else(|| universe.create_world(name, config), Ok)?)
        })
    }

    /// Moves a world's players to the default world, saves it and closes it. Its files stay, unless its config has
    /// `DeleteOnRemove`.
    pub fn remove_world(&self, name: &str) -> Result<Promise<SaveReport>, WorldsError> {
        let (key, mut state) = (name.to_lowercase(), self.0.worlds.state.lock());
        let slot = state
            .open
            .get_mut(&key)
            .filter(|slot| slot.handle.is_some())
            .ok_or_else(|| WorldsError::NotFound(name.into()))?;
        if key == self.config().default_world.to_lowercase() {
            return Err(WorldsError::IsDefault);
        }
        slot.removed = true;
        Ok(slot.stop())
    }

    /// Saves every world, and gives the sum of their reports once all of it is on disk.
    pub fn save(&self) -> Promise<SaveReport> {
        let saves = self.worlds().into_iter().map(|world| {
            let (done, report) = Promise::pair();
            world.run(move |world| hylith_world::save(world, move |report| done.resolve(report)));
            report
        });
        sum(saves.collect())
    }

    fn open_later(
        &self,
        name: &str,
        find: impl FnOnce(&UniverseDir, &str) -> Result<WorldDir, WorldsError> + Send + 'static,
    ) -> Promise<Result<WorldHandle, WorldsError>> {
        let (server, name, (done, opened)) = (self.clone(), name.to_owned(), Promise::pair());
        self.workers().compute(move || done.resolve(server.open(&name, find)));
        opened
    }

    /// Opens the world in the folder that `find` gives. This blocks.
    pub(crate) fn open(
        &self,
        name: &str,
        find: impl FnOnce(&UniverseDir, &str) -> Result<WorldDir, WorldsError>,
    ) -> Result<WorldHandle, WorldsError> {
        let key = name.to_lowercase();
        let universe = {
            let mut state = self.0.worlds.state.lock();
            let universe = state.universe.clone().filter(|_| !self.is_stopping()).ok_or(WorldsError::Stopping)?;
            match () {
                () if state.open.contains_key(&key) => return Err(WorldsError::AlreadyOpen(name.into())),
                () if state.open.len() >= MAX_WORLDS => return Err(WorldsError::TooMany),
                () => state.open.insert(key.clone(), Slot::default()),
            };
            universe
        };
        let built = hylith_ecs::contain(|| self.build(find(&universe, name)?))
            .unwrap_or_else(|panic| Err(WorldsError::Plugin(panic)));
        let started = built.and_then(|world| {
            let handle = world.handle().clone();
            self.0.worlds.state.lock().open.entry(key.clone()).or_default().handle = Some(handle.clone());
            if self.is_stopping() {
                handle.stop();
            }
            self.start(world).map(|()| handle)
        });
        if started.is_err() {
            let slot = self.0.worlds.state.lock().open.remove(&key);
            slot.into_iter().flat_map(|slot| slot.waiting).for_each(|waiter| waiter.resolve(SaveReport::default()));
        }
        started
    }

    fn build(&self, dir: WorldDir) -> Result<Simulation, WorldsError> {
        if let Some(error) = dir.config_fallback() {
            tracing::warn!("The world {:?} runs on the backup of its config: {error}", dir.name());
        }
        let mut storage = WorldStorage::from(dir.clone());
        self.0.additions.storage.iter().for_each(|replace| replace(dir.name(), &mut storage));
        let mut builder = WorldBuilder::open(dir.name(), storage, self.content(), self.workers().clone())?;
        builder.world_mut().insert_resource(self.clone());
        let mut scope = WorldScope { builder: &mut builder, handlers: Default::default() };
        self.0.plugins.iter().for_each(|plugin| plugin.build_world(&mut scope));
        let receive = SystemSpec::new(systems::PACKETS, Phase::Receive, scope.handlers.into_system());
        builder.add_system(receive.after(hylith_world::systems::TASKS).essential());
        let flush = SystemSpec::new(systems::FLUSH, Phase::Send, packets::flush).essential();
        builder.add_system(flush.after_with(hylith_world::systems::PUBLISH, OrderPriority(i32::MAX)));
        Ok(builder.build()?)
    }

    fn start(&self, world: Simulation) -> Result<(), WorldsError> {
        let mut state = self.0.worlds.state.lock();
        if !state.threaded {
            state.parked.push(world);
            return Ok(());
        }
        drop(state);
        let (server, name) = (self.clone(), world.handle().name().to_owned());
        world.spawn(move |ending| server.ended(&name, ending)).map_err(WorldsError::Thread)
    }

    fn ended(&self, name: &str, Ending { report, failure, delete_on_remove, .. }: Ending) {
        let (key, worlds) = (name.to_lowercase(), &self.0.worlds.state);
        let universe = Some(worlds.lock())
            .and_then(|state| state.universe.clone().filter(|_| state.open.get(&key).is_some_and(|slot| slot.removed)));
        if let Some(universe) = universe.filter(|_| delete_on_remove) {
            delete(universe.path(), name);
        }
        let slot = worlds.lock().open.remove(&key);
        if let Some(cause) = &failure {
            tracing::error!("The world {name:?} has died, after saving what it could: {cause}");
        }
        if key == self.config().default_world.to_lowercase() && !self.is_stopping() {
            self.revive(name, failure.unwrap_or_else(|| "a plugin stopped it".into()));
        }
        slot.into_iter().flat_map(|slot| slot.waiting).for_each(|waiter| waiter.resolve(report.clone()));
    }

    fn revive(&self, name: &str, cause: String) {
        let revivals = Some(self.0.worlds.state.lock()).map_or(0, |mut state| {
            state.revivals += 1;
            state.revivals
        });
        let reopen = || {
            self.open(name, |universe, name| {
                universe.open_world(name)?.ok_or_else(|| WorldsError::NotFound(name.into()))
            })
        };
        if revivals > MAX_REVIVALS || reopen().inspect_err(|error| tracing::error!("{error}")).is_err() {
            self.0.worlds.state.lock().failures.push(format!("the default world cannot go on: {cause}"));
            self.stop();
        }
    }

    /// Gives each world a thread, now and from now on.
    pub(crate) fn start_threads(&self, worlds: Vec<Simulation>) -> Result<(), WorldsError> {
        self.0.worlds.state.lock().threaded = true;
        worlds.into_iter().chain(self.0.worlds.unpark()).try_for_each(|world| self.start(world))
    }

    /// Ticks the worlds that have no thread, and ends those that are stopping.
    pub(crate) fn tick_parked(&self, worlds: &mut Vec<Simulation>, elapsed: Duration) {
        worlds.extend(self.0.worlds.unpark());
        worlds.iter_mut().for_each(|world| world.tick(elapsed));
        for world in worlds.extract_if(.., |world| world.handle().is_stopping()) {
            let handle = world.handle().clone();
            self.ended(handle.name(), world.finish());
        }
        worlds.extend(self.0.worlds.unpark());
    }
}

impl Worlds {
    pub(crate) fn new(universe: Arc<UniverseDir>) -> Self {
        Self { state: Mutex::new(State { universe: Some(universe), ..State::default() }) }
    }

    pub(crate) fn universe(&self) -> Option<Arc<UniverseDir>> {
        self.state.lock().universe.clone()
    }

    pub(crate) fn is_threaded(&self) -> bool {
        self.state.lock().threaded
    }

    pub(crate) fn unpark(&self) -> Vec<Simulation> {
        std::mem::take(&mut self.state.lock().parked)
    }

    /// Stops every world, and gives the sum of their last saves.
    pub(crate) fn stop_all(&self) -> Promise<SaveReport> {
        let mut state = self.state.lock();
        let mut reports: Vec<_> = state.open.values_mut().map(Slot::stop).collect();
        for failure in std::mem::take(&mut state.failures) {
            let (done, report) = Promise::pair();
            done.resolve(SaveReport::failure(failure));
            reports.push(report);
        }
        drop(state);
        sum(reports)
    }

    /// Gives up the universe's lock.
    pub(crate) fn close(&self) {
        drop(self.unpark());
        self.state.lock().universe = None;
    }
}

impl Slot {
    fn stop(&mut self) -> Promise<SaveReport> {
        let (done, report) = Promise::pair();
        self.waiting.push(done);
        self.handle.iter().for_each(WorldHandle::stop);
        report
    }
}

fn sum(reports: Vec<Promise<SaveReport>>) -> Promise<SaveReport> {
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

/// Deletes a world's folder. It is first moved away in one step, so that no half of it is ever opened.
pub(crate) fn delete(universe: &Path, name: &str) {
    let (bin, folder) = (universe.join("worlds-deleted"), universe.join("worlds").join(name));
    let moved = bin.join(Uuid::new_v4().to_string());
    match fs::create_dir_all(&bin).and_then(|()| fs::rename(folder, &moved)).and_then(|()| fs::remove_dir_all(&moved)) {
        Ok(()) => tracing::info!("The world {name:?} is deleted, as its config asks."),
        Err(error) => tracing::error!("The world {name:?} cannot be deleted: {error}"),
    }
}
