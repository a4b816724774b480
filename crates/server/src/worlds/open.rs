//! Opening worlds, and making new ones.

use hylith_ecs::{OrderPriority, Phase, SystemSpec};
use hylith_storage::{UniverseDir, WorldConfig, WorldDir};
use hylith_world::{Promise, SaveReport, Simulation, WorldBuilder, WorldHandle, WorldStorage};

use super::{MAX_WORLDS, Slot, WorldsError};
use crate::{PacketHandlers, Server, WorldScope, packets, reload, systems};

impl Server {
    /// Opens a world that is in the universe's folder.
    pub fn load_world(&self, name: &str) -> Promise<Result<WorldHandle, WorldsError>> {
        self.open_later(name, existing)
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

    /// As [`add_world`](Self::add_world), but a new world is made only if its generator can run on the loaded packs.
    pub fn add_generated_world(&self, name: &str, config: WorldConfig) -> Promise<Result<WorldHandle, WorldsError>> {
        let server = self.clone();
        self.open_later(name, move |universe, name| {
            if let Some(dir) = universe.open_world(name)? {
                return Ok(dir);
            }
            server.check_generator(&config)?;
            Ok(universe.create_world(name, config)?)
        })
    }

    fn open_later(
        &self,
        name: &str,
        find: impl FnOnce(&UniverseDir, &str) -> Result<WorldDir, WorldsError> + Send + 'static,
    ) -> Promise<Result<WorldHandle, WorldsError>> {
        let (server, name, (done, opened)) = (self.clone(), name.to_owned(), Promise::pair());
        let needs_saving = self.0.saver.has_unwritten(&name);
        let open = move || server.workers().clone().compute(move || done.resolve(server.open(&name, find)));
        if needs_saving {
            self.save().then(move |_| open());
        } else {
            open();
        }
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
            let (Some(universe), false) = (state.universe.clone(), self.is_stopping()) else {
                return Err(WorldsError::Stopping);
            };
            if state.open.contains_key(&key) {
                return Err(WorldsError::AlreadyOpen(name.into()));
            }
            if state.open.len() >= MAX_WORLDS {
                return Err(WorldsError::TooMany);
            }
            state.open.insert(key.clone(), Slot::default());
            universe
        };
        let built = if self.0.saver.has_unwritten(name) {
            let failure = self.save_status().last().and_then(|(_, report)| report.failures.into_iter().next());
            Err(WorldsError::Unsaved(failure.unwrap_or_else(|| "that has not succeeded yet".into())))
        } else {
            hylith_ecs::contain(|| {
                let dir = find(&universe, name)?;
                self.build(&universe, dir.clone()).inspect_err(|_| universe.journal().close_world(dir.name()))
            })
            .unwrap_or_else(|panic| Err(WorldsError::Plugin(panic)))
        };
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

    fn build(&self, universe: &UniverseDir, dir: WorldDir) -> Result<Simulation, WorldsError> {
        if let Some(error) = dir.config_fallback() {
            tracing::warn!("The world {:?} runs on the backup of its config: {error}", dir.name());
        }
        let mut storage = WorldStorage::new(dir.clone(), universe.journal());
        self.0.registrations.storage.iter().for_each(|replace| replace(dir.name(), &mut storage));
        let snapshot = self.snapshot();
        let mut builder = WorldBuilder::open_with(
            dir.name(),
            storage,
            snapshot.content.clone(),
            self.0.saver.clone(),
            &self.0.registrations.generators,
        )?;
        builder.world_mut().insert_resource(Self(self.0.clone(), Some(snapshot)));
        builder.world_mut().init_resource::<PacketHandlers>();
        let mut scope = WorldScope { builder: &mut builder };
        self.0.plugins.iter().for_each(|plugin| plugin.build_world(&mut scope));
        let receive = SystemSpec::new(systems::PACKETS, Phase::Receive, packets::receive);
        builder.add_system(receive.after(systems::RELOAD).essential());
        let apply_reloads = SystemSpec::new(systems::RELOAD, Phase::Receive, reload::apply_reloads);
        builder.add_system(apply_reloads.after_with(hylith_world::systems::TASKS, OrderPriority::CLOSEST).essential());
        let flush = SystemSpec::new(systems::FLUSH, Phase::Send, packets::flush).essential();
        builder.add_system(flush.after_with(hylith_world::systems::PUBLISH, OrderPriority(i32::MAX)));
        Ok(builder.build()?)
    }
}

pub(super) fn existing(universe: &UniverseDir, name: &str) -> Result<WorldDir, WorldsError> {
    universe.open_world(name)?.ok_or_else(|| WorldsError::NotFound(name.into()))
}
