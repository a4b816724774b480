//! A real server without sockets, threads or saves, with the land loaded around a chosen spot.

pub(crate) mod footing;
pub(crate) mod moment;
mod place;
mod placed;
mod search;
mod setting;
mod storage;

use std::collections::BTreeMap;

use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_blocks::BlocksPlugin;
use hylith_content::{Content, ContentError};
use hylith_ecs::{AddReason, RunMode, Store};
use hylith_npc::{NpcAssets, NpcPlugin};
use hylith_packs::{OpenError, PackOptions};
use hylith_play::SimulatedPlayer;
use hylith_server::{Plugin, ServerBuilder};
use hylith_spawning::{Explanation, SpawningPlugin};
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{
    Chunks, GameClock, MadeByGame, NotSaved, Simulation, Spawn, TICK, Transform, Workers, WorldRng, WorldSettings,
};
use hylith_worldgen::Terrain;

pub(crate) use self::setting::Setting;
pub(crate) use self::storage::ReadOnlyStores;
use crate::setup::{failed, within, wrong_call};
use crate::subject::{Rule, Subject};

use crate::{Error, Setup};

/// The seconds for which a column ticks on after the last player has left it.
const DEACTIVATION_DELAY: f64 = 7.5;
/// The most times that a question is asked again because light was missing.
const MAX_RETRIES: usize = 15;

/// The world of a run, with what was chosen for it.
pub(crate) struct Sandbox<'a> {
    simulation: &'a mut Simulation,
    pub(crate) setup: &'a Setup,
    pub(crate) content: Arc<Content>,
    pub(crate) assets: NpcAssets,
    pub(crate) subject: Subject,
    /// The spot that is asked about.
    pub(crate) centre: DVec3,
    /// Where players start. It differs from `centre` only to keep them out of a marker's `ExclusionRadius`.
    pub(crate) start: DVec3,
    pub(crate) environment: String,
    /// Whether the spot is under ground, or under a roof.
    pub(crate) is_covered: bool,
    /// Whether some of the land comes from Hylith's terrain generator.
    pub(crate) has_terrain: bool,
    pub(crate) players: Vec<Entity>,
    pub(crate) notes: Vec<String>,
    /// The real seconds that have passed.
    now: f64,
    /// When each ticking column last had a player near.
    active: BTreeMap<ChunkPos, f64>,
}

/// Boots a server with one more plugin, prepares its world for the subject, and hands that to `work`.
pub(crate) fn with<T>(
    setup: &Setup,
    subject: Option<&str>,
    plugin: impl Plugin,
    work: impl FnOnce(&mut Sandbox<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    setup.validate()?;
    let storage = ReadOnlyStores::open(setup)?;
    boot(setup, storage.clone(), plugin, |simulation| work(&mut Sandbox::new(simulation, setup, subject, &storage)?))
}

/// Boots a server on the packs of `setup` with one more plugin, and hands its world to `work`.
pub(crate) fn boot<T>(
    setup: &Setup,
    storage: ReadOnlyStores,
    plugin: impl Plugin,
    work: impl FnOnce(&mut Simulation) -> Result<T, Error>,
) -> Result<T, Error> {
    let content = open_content(setup)?;
    let scratch = tempfile::tempdir().map_err(|error| failed(format!("cannot make a temporary folder: {error}")))?;
    let builder = ServerBuilder::new(scratch.path()).content(content).workers(Workers::inline()).plugin(storage);
    let builder =
        builder.plugin(BlocksPlugin::default()).plugin(NpcPlugin::default()).plugin(SpawningPlugin::default());
    let mut booted = builder.plugin(plugin).boot().map_err(failed)?;
    let name = booted.server().config().default_world.clone();
    let simulation = booted.world_mut(&name).ok_or_else(|| failed("the world did not open"))?;
    work(simulation)
}

/// Runs one tick, and fails if that stops the world.
pub(crate) fn tick(simulation: &mut Simulation, elapsed: Duration) -> Result<(), Error> {
    simulation.tick(elapsed);
    if simulation.handle().is_stopping() {
        Err(failed("the world stopped on a fault of Hylith's own; please report it with this command"))
    } else {
        Ok(())
    }
}

fn open_content(setup: &Setup) -> Result<Content, Error> {
    if let Some(path) = setup.packs.iter().find(|path| !path.exists()) {
        return Err(wrong_call(format!("there is no pack at {}; name a folder, a zip or a jar", path.display())));
    }
    let mut options = PackOptions::default();
    (options.packs, options.assets) = (setup.packs.clone(), setup.assets.clone());
    (options.allow_missing_dependencies, options.examine) = (true, true);
    Content::open(&options).map_err(|error| match error {
        ContentError::Packs(OpenError::Unreadable { .. }) => wrong_call(error),
        _ => failed(error),
    })
}

impl<'a> Sandbox<'a> {
    /// What to do about an asset that no loaded pack has.
    pub(crate) fn missing_asset_help(&self) -> &'static str {
        self.content.packs().missing_asset_help()
    }

    fn new(
        simulation: &'a mut Simulation,
        setup: &'a Setup,
        id: Option<&str>,
        storage: &ReadOnlyStores,
    ) -> Result<Self, Error> {
        let world = simulation.world_mut();
        within("--moon", setup.moon.unwrap_or(0), 0..=world.resource::<GameClock>().moon_phases.saturating_sub(1))?;
        world.insert_resource(WorldRng(fastrand::Rng::with_seed(setup.seed as u64)));
        let (content, assets) = (world.resource::<Chunks>().content(), world.resource::<NpcAssets>().clone());
        let lacks_starter_rules = world.contains_resource::<MadeByGame>() && setup.assets.is_none();
        let starter_note = "The game made this world, so the starter pack's spawn rules do not apply in it.";
        let subject = Subject::new(id, &assets, content.packs());
        if let Some(id) =
            id.filter(|id| subject.rules.is_empty() && ids(&assets).all(|known| !known.eq_ignore_ascii_case(id)))
        {
            let mut hint = String::new();
            if lacks_starter_rules {
                hint += &format!("{starter_note} ");
            }
            if let Some(near) = hylith_packs::nearest(id, ids(&assets)) {
                hint += &format!("Did you mean {near}? ");
            }
            return Err(wrong_call(format!(
                "cannot tell: no loaded pack has a role or a spawn file named {id}. {hint}To supply it: {}.",
                content.packs().missing_asset_help()
            )));
        }
        let has_terrain = storage.config.plugin().contains_key("HylithTerrain");
        let terrain = has_terrain.then(|| Terrain::new(world.resource::<WorldSettings>().seed, &content));
        let finder = search::SpotFinder {
            content: &content,
            store: storage,
            generator: world.resource::<Chunks>().generator(),
            terrain: terrain.transpose().map_err(failed)?,
            spawn: world.resource::<Spawn>().for_player(Default::default()).position,
        };
        let place = place::choose(&finder, setup, &subject, &assets)?;
        let mut notes = Vec::from_iter(place.note);
        if lacks_starter_rules {
            notes.push(starter_note.into());
        }
        if let Some(pair) = place.relabel {
            let [from, to] = [pair.0, pair.1].map(|id| &content.environment(id).name);
            notes.push(format!("The land here has no {to}, so its {from} was relabelled. The blocks are unchanged."));
            world.resource_mut::<Chunks>().before_add(move |_, column, _| {
                place::relabel(column, pair);
                false
            });
        }
        let (centre, (environment, is_covered, players, now, active)) = (place.position, Default::default());
        let start = centre;
        let mut sandbox = Self {
            simulation,
            setup,
            content,
            assets,
            subject,
            centre,
            start,
            environment,
            is_covered,
            has_terrain,
            players,
            notes,
            now,
            active,
        };
        sandbox.prepare()?;
        Ok(sandbox)
    }

    /// Loads the land, places the subject's markers, beacons and suppressors, and lets the census count it all.
    fn prepare(&mut self) -> Result<(), Error> {
        self.idle(2, TICK)?;
        let (world, cell) = (self.simulation.world_mut(), BlockPos::containing(self.centre));
        let column = world.resource::<Chunks>().column(cell.chunk());
        let inside = BlockPos { y: cell.y.clamp(0, hylith_voxel::HEIGHT - 1), ..cell };
        self.environment =
            column.map_or("no land", |column| &self.content.environment(column.environment(inside)).name).into();
        self.is_covered = column.and_then(|column| column.height(cell.x, cell.z)) > Some(cell.y);
        self.start = placed::markers(world, &self.subject, self.centre, &mut self.notes);
        let delay = placed::others(world, &self.subject, self.start, &mut self.notes);
        // A census counts 64 new columns.
        self.idle(self.active.len() / 64 + 2, Duration::from_millis(500))?;
        self.idle(usize::from(delay > 0.0), Duration::from_secs_f64(delay.min(3600.0)))
    }

    pub(crate) fn world(&mut self) -> &mut World {
        self.simulation.world_mut()
    }

    pub(crate) fn clock(&mut self) -> GameClock {
        *self.world().resource()
    }

    /// The hour and the phase that suit a rule here.
    pub(crate) fn best_moment(&mut self, rule: &Rule) -> (u32, u8) {
        moment::best_for(rule, self.clock(), if self.is_covered { 0 } else { 15 })
    }

    pub(crate) fn set_moment(&mut self, second: Option<u32>, phase: Option<u8>) {
        let clock = moment::set(self.clock(), second, phase);
        self.world().insert_resource(clock);
    }

    /// Adds a stand-in for a player in adventure mode.
    pub(crate) fn add_player(&mut self, at: DVec3) {
        let player = self.world().add_entity((SimulatedPlayer, NotSaved, Transform::at(at)), AddReason::Spawn);
        self.players.extend(player);
    }

    /// Runs one tick, with the columns round each player ticking, or around the centre while there is none.
    pub(crate) fn step(&mut self, elapsed: Duration) -> Result<(), Error> {
        let (world, radius) = (self.simulation.world_mut(), i32::from(self.setup.radius));
        let places = self.players.iter().filter_map(|&player| Some(world.get::<Transform>(player)?.position));
        let mut middles: Vec<_> =
            places.chain(self.players.is_empty().then_some(self.centre)).map(ChunkPos::containing).collect();
        middles.sort_unstable();
        middles.dedup();
        self.now += elapsed.as_secs_f64();
        let mut chunks = world.resource_mut::<Chunks>();
        // Light is known only where the columns around are loaded.
        let reach = -radius - 2..=radius + 2;
        for (middle, x) in middles.iter().flat_map(|middle| reach.clone().map(move |x| (middle, x))) {
            for z in reach.clone() {
                let pos = ChunkPos::new(middle.x + x, middle.z + z);
                if x * x + z * z <= radius * radius {
                    chunks.activate(pos);
                    self.active.insert(pos, self.now);
                } else if (x.abs() - 1).max(0).pow(2) + (z.abs() - 1).max(0).pow(2) <= radius * radius {
                    chunks.set_keep_loaded(pos, true);
                }
            }
        }
        for (pos, _) in self.active.extract_if(.., |_, last| self.now - *last > DEACTIVATION_DELAY) {
            Chunks::deactivate(world, pos);
        }
        tick(self.simulation, elapsed)
    }

    /// Runs ticks in which the clock stands still and nothing spawns.
    pub(crate) fn idle(&mut self, ticks: usize, elapsed: Duration) -> Result<(), Error> {
        let (clock, world) = (self.clock(), self.world());
        let switches = world.resource::<WorldSettings>().switches;
        world.resource_mut::<WorldSettings>().switches.is_spawning_npc = false;
        world.resource_mut::<GameClock>().paused = true;
        world.insert_resource(RunMode::Running);
        (0..ticks).try_for_each(|_| self.step(elapsed))?;
        let world = self.world();
        world.resource_mut::<WorldSettings>().switches = switches;
        world.insert_resource(clock);
        world.insert_resource(if switches.is_ticking { RunMode::Running } else { RunMode::Stopped });
        Ok(())
    }

    /// The spawning code's explanation of a role or a file. It is asked again until the light that it needs is
    /// computed.
    pub(crate) fn ask(&mut self, id: &str) -> Result<Explanation, Error> {
        let (centre, mut retries) = (self.centre, 0);
        loop {
            let explanation = hylith_spawning::explain(self.world(), id, centre);
            retries += 1;
            if !explanation.is_provisional || retries > MAX_RETRIES {
                return Ok(explanation);
            }
            self.idle(4, Duration::ZERO)?;
        }
    }
}

/// The ids of all roles and spawn files, usable or not.
fn ids(assets: &NpcAssets) -> impl Iterator<Item = &str> {
    let rules = assets.world_spawns.ids().chain(assets.beacons.ids()).chain(assets.markers.ids());
    assets.roles.ids().chain(rules).chain(assets.suppressions.ids())
}
