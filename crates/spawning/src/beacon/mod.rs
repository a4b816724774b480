//! Beacons: invisible entities that send waves of NPCs at the players near them.

mod positions;
mod retinue;
mod visits;
mod waves;

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{AddReason, EntityAdded, Filter, GameEvent, Raised, SystemSpec};
use hylith_npc::NpcAssets;
use hylith_npc_assets::Beacon;
use hylith_server::WorldScope;
use hylith_world::Transform;
pub(crate) use positions::Positions;
use serde::{Deserialize, Serialize};
pub(crate) use visits::{may_create, visit};
pub(crate) use waves::{may_spawn, run};

use crate::reference::add_invisible;
use crate::site::{between, fork};
use crate::suppression::Suppressor;

/// The seconds for which a beacon that was loaded waits, so that its NPCs are back before it counts them.
const LOAD_DELAY: f64 = 15.0;

/// A beacon that runs by itself, in the game's form. Times are instants of the game's clock.
#[derive(Component, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Automatic {
    spawn_configuration: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    next_spawn_after: Option<String>,
    #[serde(default)]
    next_spawn_after_realtime: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    despawn_self_after: Option<String>,
}

#[derive(Component, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Manual {
    spawn_configuration: String,
}

/// On a beacon whose asset is at hand. Any other does nothing, and stays as it was stored.
#[derive(Component, Default)]
pub(crate) struct Running {
    /// The real seconds until it does anything, and until its next wave.
    dormancy: f64,
    cooldown: f64,
    pub(crate) positions: Option<Positions>,
    /// How often the search for positions has been put off for want of light or land.
    delays: u32,
    /// What is left of the wave under way, and its whole size.
    slots: u32,
    wave: u32,
    /// How many NPCs it had when it last looked.
    pub(crate) npcs: u32,
    trigger: Option<TriggerBeacon>,
    /// It was loaded, and so may have found positions in another light.
    is_stored: bool,
}

#[derive(Component, Clone)]
pub(crate) struct Rules(pub(crate) Arc<Beacon>);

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
    let automatic = Automatic { spawn_configuration: asset.name.clone(), ..Automatic::default() };
    match (is_manual, &asset.suppression) {
        (true, _) => add_invisible(world, &asset.name, model, place, Manual { spawn_configuration }),
        (false, Some(own)) => {
            add_invisible(world, &asset.name, model, place, (automatic, Suppressor { id: own.name.clone() }))
        }
        (false, None) => add_invisible(world, &asset.name, model, place, automatic),
    }
}

pub(crate) fn register(scope: &mut WorldScope<'_>) {
    scope.save_component::<Automatic>("LegacySpawnBeacon");
    scope.save_component::<Manual>("SpawnBeacon");
    scope.save_component::<retinue::FromBeacon>("SpawnBeaconReference");
    scope.world_mut().init_resource::<visits::Visits>();
    let handlers = [
        SystemSpec::on("spawning::start_beacon", start).only(Filter::has::<Automatic>().or(Filter::has::<Manual>())),
        SystemSpec::on("spawning::trigger_beacon", trigger).only(Filter::has::<Manual>()),
    ];
    handlers.into_iter().for_each(|handler| scope.add_system(handler.in_group(crate::systems::ALL)));
}

fn start(world: &mut World, added: &mut Raised<EntityAdded>) {
    begin(world, added.entity, added.reason);
}

/// Gives every beacon the asset that it has now. Each looks for positions anew.
pub(crate) fn renew(world: &mut World) {
    world.resource_mut::<visits::Visits>().hasten();
    let mut beacons = world.query_filtered::<Entity, Or<(With<Automatic>, With<Manual>)>>();
    for beacon in beacons.iter(world).collect::<Vec<_>>() {
        let before = world.entity_mut(beacon).take::<(Rules, Running)>();
        begin(world, beacon, AddReason::Load);
        if let (Some((_, before)), Some(mut running)) = (before, world.get_mut::<Running>(beacon)) {
            *running = Running { positions: None, delays: 0, ..before };
        }
    }
}

fn begin(world: &mut World, beacon: Entity, reason: AddReason) {
    let (mut rng, entity) = (fork(world), world.entity(beacon));
    let automatic = entity.get::<Automatic>().map(|beacon| &beacon.spawn_configuration);
    let id = automatic.or(entity.get::<Manual>().map(|beacon| &beacon.spawn_configuration));
    let is_placed = entity.get::<Transform>().is_some_and(|transform| Transform::is_possible(transform.position));
    let asset = id.filter(|_| is_placed).and_then(|id| world.resource::<NpcAssets>().beacons.get(id).ok().cloned());
    let Some(asset) = asset else { return };
    let dormancy = match (automatic, reason) {
        (None, _) => 0.0,
        (_, AddReason::Load) => LOAD_DELAY,
        _ => asset.initial_delay.map_or(0.0, |range| between(&mut rng, range.map(|delay| delay.as_secs_f64()))),
    };
    world
        .entity_mut(beacon)
        .insert((Rules(asset), Running { dormancy, is_stored: reason == AddReason::Load, ..Running::default() }));
}

fn trigger(world: &mut World, trigger: &mut Raised<TriggerBeacon>) {
    if let Some(mut running) = world.get_mut::<Running>(trigger.beacon) {
        running.trigger = Some(**trigger);
    }
}
