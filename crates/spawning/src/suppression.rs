//! Zones in which nothing spawns. They are kept with the world, so they hold while their entity's chunk is not loaded.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::{EntityAdded, EntityRemoving, Filter, Raised, RemoveReason, SystemSpec};
use hylith_npc::{NpcAssets, Vector};
use hylith_npc_assets::Suppression;
use hylith_server::WorldScope;
use hylith_voxel::{BlockPos, ChunkPos};
use hylith_world::{EntityUuid, Transform};
use serde::{Deserialize, Serialize};

use crate::Rejection;
use crate::audit::Audit;
use crate::position::Spot;
use crate::reference::{add_invisible, make_unique};

#[derive(Component, Clone, Serialize, Deserialize)]
pub(crate) struct Suppressor {
    #[serde(rename = "SpawnSuppression")]
    pub(crate) id: String,
}

/// Every suppressor of a world, by its entity's UUID, whether a pack defines its asset or not.
#[derive(Resource, Default, Serialize, Deserialize)]
struct SuppressorRegistry {
    #[serde(rename = "SpawnSuppressorMap", default)]
    all: BTreeMap<String, SuppressorEntry>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct SuppressorEntry {
    position: Vector,
    suppression: String,
}

/// The zones of the registered suppressors whose assets are loaded.
#[derive(Resource, Default)]
pub(crate) struct SuppressionZones(BTreeMap<String, Zone>);

struct Zone {
    centre: DVec3,
    asset: Arc<Suppression>,
}

/// Places a suppressor. Its zone stays where it was made until the entity is removed.
pub fn add_suppressor(world: &mut World, asset: &Suppression, position: DVec3) -> Option<Entity> {
    add_invisible(world, &asset.name, None, Transform::at(position), Suppressor { id: asset.name.clone() })
}

pub(crate) fn register(scope: &mut WorldScope<'_>) {
    scope.save_component::<Suppressor>("SpawnSuppression");
    scope.save_resource::<SuppressorRegistry>("SpawnSuppressionController");
    let world = scope.world_mut();
    apply_reload(world);
    for handler in [SystemSpec::on("spawning::suppress", on_added), SystemSpec::on("spawning::unsuppress", on_removing)]
    {
        scope.add_system(handler.only(Filter::has::<Suppressor>()).in_group(crate::systems::ALL));
    }
}

/// Builds every zone again from its current asset.
pub(crate) fn apply_reload(world: &mut World) {
    world.insert_resource(SuppressionZones::default());
    let keys: Vec<_> = world.resource::<SuppressorRegistry>().all.keys().cloned().collect();
    for key in keys {
        open_zone(world, key);
    }
    for suppressor in world.query_filtered::<Entity, With<Suppressor>>().iter(world).collect::<Vec<_>>() {
        track(world, suppressor);
    }
}

fn open_zone(world: &mut World, key: String) {
    let zone = world.resource::<SuppressorRegistry>().all.get(&key).and_then(|entry| {
        let asset = world.get_resource::<NpcAssets>()?.suppressions.get(&entry.suppression).ok()?.clone();
        Some(Zone { centre: Some(entry.position.into()).filter(|&centre| Transform::is_possible(centre))?, asset })
    });
    world.resource_mut::<SuppressionZones>().0.extend(zone.map(|zone| (key, zone)));
}

fn on_added(world: &mut World, added: &mut Raised<EntityAdded>) {
    track(world, added.entity);
}

fn track(world: &mut World, added: Entity) {
    let entity = world.entity(added);
    let (Some(suppressor), Some(transform)) = (entity.get::<Suppressor>(), entity.get::<Transform>()) else { return };
    if world.resource::<NpcAssets>().suppressions.get(&suppressor.id).is_err() {
        return;
    }
    let is_taken = |uuid: &EntityUuid| {
        let entry = world.resource::<SuppressorRegistry>().all.get(&uuid.0.to_string());
        entry.is_some_and(|entry| transform.position.distance(entry.position.into()) > 1.0)
    };
    if entity.get().is_none_or(is_taken) {
        make_unique(world, added);
    }
    let parts = world.entity(added).get_components::<(&Suppressor, &Transform, &EntityUuid)>();
    let Ok((suppressor, transform, uuid)) = parts else { return };
    let (key, entry) = (
        uuid.0.to_string(),
        SuppressorEntry { position: transform.position.into(), suppression: suppressor.id.clone() },
    );
    world.resource_mut::<SuppressorRegistry>().all.entry(key.clone()).or_insert(entry);
    open_zone(world, key);
}

fn on_removing(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    if removing.reason == RemoveReason::Remove
        && let Some(uuid) = world.get::<EntityUuid>(removing.entity)
    {
        let key = uuid.0.to_string();
        world.resource_mut::<SuppressorRegistry>().all.remove(&key);
        world.resource_mut::<SuppressionZones>().0.remove(&key);
    }
}

/// A line for each suppressor.
pub(crate) fn dump(world: &World) -> Vec<String> {
    let line = |(key, entry): (&String, &SuppressorEntry)| match world.resource::<SuppressionZones>().0.get(key) {
        Some(zone) => {
            let ((first, last), heights) = (zone.columns(), zone.heights());
            format!("{zone}: chunks {first} to {last}, y {} to {}", heights.start(), heights.end())
        }
        None => {
            let (id, pos) = (&entry.suppression, BlockPos::containing(entry.position.into()));
            format!("{id} at {pos}: no effect, since no pack has a usable asset of that name")
        }
    };
    world.resource::<SuppressorRegistry>().all.iter().map(line).collect()
}

impl SuppressionZones {
    pub(crate) fn all(&self) -> impl Iterator<Item = (&Suppression, DVec3)> {
        self.0.values().map(|zone| (&*zone.asset, zone.centre))
    }

    /// The zones that hold a role back in a column, at some heights.
    fn over<'a>(&'a self, pos: ChunkPos, role: &'a str) -> impl Iterator<Item = &'a Zone> {
        self.0.values().filter(move |zone| {
            let (first, last) = zone.columns();
            (first.x..=last.x).contains(&pos.x)
                && (first.z..=last.z).contains(&pos.z)
                && zone.asset.roles.as_ref().is_none_or(|roles| roles.contains(role))
        })
    }

    /// Lets a spot through unless a zone holds the role back there.
    pub(crate) fn pass(&self, audit: &mut Audit, spot: Spot, role: &str) -> Result<Spot, Rejection> {
        let feet = BlockPos::containing(spot.position);
        let zone = self.over(feet.chunk(), role).find(|zone| zone.heights().contains(&feet.y));
        if check(audit, zone) { Ok(spot) } else { Err(Rejection::Suppressed) }
    }

    pub(crate) fn allow_marker(&self, audit: &mut Audit, position: DVec3) -> bool {
        let covers =
            |zone: &&Zone| zone.asset.suppresses_markers && zone.centre.distance(position) <= zone.asset.radius;
        check(audit, self.0.values().find(covers))
    }
}

fn check(audit: &mut Audit, zone: Option<&Zone>) -> bool {
    audit.check("Suppression", zone.is_none(), || ("none", zone.map_or("none".into(), Zone::to_string)))
}

impl Zone {
    fn columns(&self) -> (ChunkPos, ChunkPos) {
        (ChunkPos::containing(self.centre - self.asset.radius), ChunkPos::containing(self.centre + self.asset.radius))
    }

    fn heights(&self) -> RangeInclusive<i32> {
        (self.centre.y - self.asset.radius).floor() as i32..=(self.centre.y + self.asset.radius).floor() as i32
    }
}

impl std::fmt::Display for Zone {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {} with radius {}", self.asset.name, BlockPos::containing(self.centre), self.asset.radius)
    }
}
