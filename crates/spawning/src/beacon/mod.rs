//! Beacons: invisible entities that send waves of NPCs at the players near them.

mod creation;
mod members;
mod positions;
mod waves;

use std::sync::Arc;

use bevy_ecs::prelude::*;
pub(crate) use creation::{create_near_players, may_create};
use glam::DVec3;
use hylith_ecs::{AddReason, EntityAdded, Filter, GameEvent, Raised, Store, SystemSpec};
use hylith_npc::{BeaconRequested, NpcAssets};
use hylith_npc_assets::Beacon;
use hylith_server::WorldScope;
use hylith_world::{Entities, Transform};
pub(crate) use positions::Positions;
use serde::{Deserialize, Serialize};
pub(crate) use waves::{may_spawn, run};

use crate::reference::add_invisible;
use crate::suppression::Suppressor;
use crate::view::{between, fork_rng};

/// The seconds for which a beacon that was loaded waits, so that its NPCs are back before it counts them.
const LOAD_DELAY: f64 = 15.0;

/// A beacon that runs by itself, in the game's form. Times are instants of the game's clock.
#[derive(Component, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct AutomaticBeacon {
    spawn_configuration: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    next_spawn_after: Option<String>,
    #[serde(default)]
    next_spawn_after_realtime: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    despawn_self_after: Option<String>,
}

/// A beacon that spawns only when it is triggered, in the game's saved form.
#[derive(Component, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct ManualBeacon {
    spawn_configuration: String,
}

/// The runtime state of a beacon whose asset is loaded. A beacon without it does nothing, and is saved as it was
/// stored.
#[derive(Component, Default)]
pub(crate) struct BeaconState {
    /// The real seconds until the beacon does anything at all.
    sleep_time: f64,
    /// The real seconds until its next wave.
    cooldown: f64,
    pub(crate) positions: Option<Positions>,
    /// How often the search for positions has been postponed because light or chunks were not loaded.
    delays: u32,
    /// How many spawns are left in the current wave.
    slots: u32,
    /// The size of the current wave.
    wave: u32,
    /// How many NPCs it had when it last looked.
    pub(crate) npcs: u32,
    trigger: Option<TriggerBeacon>,
    /// Whether it was loaded from a save. Its positions may then have been found at another time of day.
    is_stored: bool,
}

#[derive(Component, Clone)]
pub(crate) struct BeaconAsset(pub(crate) Arc<Beacon>);

/// Raise this to have a manual beacon send one wave.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TriggerBeacon {
    /// The beacon.
    pub beacon: Entity,
    /// Whom the wave is aimed at. With nobody, distances are measured from the beacon.
    pub target: Option<Entity>,
}

impl TriggerBeacon {
    /// A wave from `beacon` at `target`.
    pub fn new(beacon: Entity, target: Option<Entity>) -> Self {
        Self { beacon, target }
    }
}

impl GameEvent for TriggerBeacon {
    fn entity(&self) -> Option<Entity> {
        Some(self.beacon)
    }
}

/// Places a beacon, whatever the time and the environment. A manual one waits for a [`TriggerBeacon`].
pub fn add_beacon(world: &mut World, asset: &Beacon, position: DVec3, is_manual: bool) -> Option<Entity> {
    let (spawn_configuration, model, place) = (asset.name.clone(), asset.model.as_deref(), Transform::at(position));
    let automatic = AutomaticBeacon { spawn_configuration: asset.name.clone(), ..AutomaticBeacon::default() };
    match (is_manual, &asset.suppression) {
        (true, _) => add_invisible(world, &asset.name, model, place, ManualBeacon { spawn_configuration }),
        (false, Some(own)) => {
            add_invisible(world, &asset.name, model, place, (automatic, Suppressor { id: own.name.clone() }))
        }
        (false, None) => add_invisible(world, &asset.name, model, place, automatic),
    }
}

pub(crate) fn register(scope: &mut WorldScope<'_>) {
    scope.save_component::<AutomaticBeacon>("LegacySpawnBeacon");
    scope.save_component::<ManualBeacon>("SpawnBeacon");
    scope.save_component::<members::FromBeacon>("SpawnBeaconReference");
    scope.world_mut().init_resource::<creation::CreationTimers>();
    let handlers = [
        SystemSpec::on("spawning::start_beacon", start)
            .only(Filter::has::<AutomaticBeacon>().or(Filter::has::<ManualBeacon>())),
        SystemSpec::on("spawning::trigger_beacon", trigger).only(Filter::has::<ManualBeacon>()),
        SystemSpec::on("spawning::trigger_requested_beacon", trigger_nearest),
    ];
    for handler in handlers {
        scope.add_system(handler.in_group(crate::systems::ALL));
    }
}

fn start(world: &mut World, added: &mut Raised<EntityAdded>) {
    initialize(world, added.entity, added.reason);
}

/// After a reload, gives every beacon its new asset and has it search for positions again.
pub(crate) fn apply_reload(world: &mut World) {
    world.resource_mut::<creation::CreationTimers>().reset();
    let mut beacons = world.query_filtered::<Entity, Or<(With<AutomaticBeacon>, With<ManualBeacon>)>>();
    for beacon in beacons.iter(world).collect::<Vec<_>>() {
        let before = world.entity_mut(beacon).take::<(BeaconAsset, BeaconState)>();
        initialize(world, beacon, AddReason::Load);
        if let (Some((_, before)), Some(mut running)) = (before, world.get_mut::<BeaconState>(beacon)) {
            *running = BeaconState { positions: None, delays: 0, ..before };
        }
    }
}

fn initialize(world: &mut World, beacon: Entity, reason: AddReason) {
    let (mut rng, entity) = (fork_rng(world), world.entity(beacon));
    let automatic = entity.get::<AutomaticBeacon>().map(|beacon| &beacon.spawn_configuration);
    let id = automatic.or(entity.get::<ManualBeacon>().map(|beacon| &beacon.spawn_configuration));
    let is_placed = entity.get::<Transform>().is_some_and(|transform| Transform::is_possible(transform.position));
    if !is_placed {
        return;
    }
    let asset = id.and_then(|id| world.resource::<NpcAssets>().beacons.get(id).ok().cloned());
    let Some(asset) = asset else { return };
    let sleep_time = match (automatic, reason) {
        (None, _) => 0.0,
        (_, AddReason::Load) => LOAD_DELAY,
        _ => asset.initial_delay.map_or(0.0, |range| between(&mut rng, range.map(|delay| delay.as_secs_f64()))),
    };
    world.entity_mut(beacon).insert((
        BeaconAsset(asset),
        BeaconState { sleep_time, is_stored: reason == AddReason::Load, ..BeaconState::default() },
    ));
}

fn trigger_nearest(world: &mut World, request: &mut Raised<BeaconRequested>) {
    let is_named = |beacon| {
        world
            .get::<ManualBeacon>(beacon)
            .is_some_and(|own| own.spawn_configuration.eq_ignore_ascii_case(&request.beacon))
    };
    let named =
        world.resource::<Entities>().within(request.position, request.range).filter(|&(beacon, _)| is_named(beacon));
    if let Some((beacon, _)) =
        named.min_by(|a, b| a.1.distance(request.position).total_cmp(&b.1.distance(request.position)))
    {
        world.raise(TriggerBeacon::new(beacon, Some(request.target)));
    }
}

fn trigger(world: &mut World, trigger: &mut Raised<TriggerBeacon>) {
    if let Some(mut running) = world.get_mut::<BeaconState>(trigger.beacon) {
        running.trigger = Some(**trigger);
    }
}
