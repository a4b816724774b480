//! What a map of spawning shows: where a role fits, and where markers, beacons and suppressors are.

use bevy_ecs::prelude::*;
use fastrand::Rng;
use glam::DVec3;
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Conditions, Origin, SpawnEntry};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform};

use crate::audit::Audit;
use crate::beacon::BeaconAsset;
use crate::calendar::is_open;
use crate::candidate::{Candidate, usable_entry};
use crate::position::ScaledRole;
use crate::suppression::SuppressionZones;
use crate::view::SpawnView;
use crate::{Rejection, SpawnMarker, population};

/// How a place suits a role, from the best answer to the worst. The numbers of NPCs are not considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Fit {
    /// A world spawn or a beacon can put it there now.
    Now,
    /// The place does not tick, or its light is not computed yet. Asking has started the latter.
    Unknown,
    /// It suits, but not at this time, or in this light.
    Later,
    /// A rule lists the environment, but the place fails a test or is suppressed.
    Unsuited,
    /// No rule lists the role in this environment.
    Elsewhere,
}

/// A marker, a beacon or a suppressor.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpawnSource {
    /// `marker`, `beacon` or `suppression`.
    pub kind: &'static str,
    /// The id of its asset.
    pub id: String,
    /// Where it is.
    pub position: DVec3,
    /// How far it reaches. A marker has 0.
    pub radius: f64,
}

/// How each place suits a role, by the tests that spawning itself makes near that height. It changes nothing.
pub fn fits(world: &World, role: &str, places: &[BlockPos]) -> Vec<Fit> {
    let (assets, content) = (world.resource::<NpcAssets>(), world.resource::<Chunks>().content());
    let (view, mut rng, mut rules) = (SpawnView::new(world, &content), Rng::with_seed(0), Vec::new());
    let is_selected = |entry: &&SpawnEntry| entry.role.eq_ignore_ascii_case(role);
    let mut listed: Vec<(&SpawnEntry, &Origin, &Conditions, bool)> = Vec::new();
    for rule in assets.world_spawns.iter().filter(|rule| rule.clash.is_none()) {
        let is_due = || population::is_due(&mut Audit::silent(), view.clock, rule);
        listed.extend(
            rule.entries.iter().filter(is_selected).map(|entry| (entry, &rule.origin, &rule.conditions, is_due())),
        );
    }
    for rule in assets.beacons.iter() {
        let is_due = is_open(&rule.conditions.window, view.clock);
        listed.extend(
            rule.entries.iter().filter(is_selected).map(|entry| (entry, &rule.origin, &rule.conditions, is_due)),
        );
    }
    for (entry, origin, conditions, is_due) in listed {
        if let Some(role) = usable_entry(&mut Audit::silent(), &assets.roles, entry) {
            let candidate = Candidate::new(ScaledRole { role, scale: role.scale[1] }, entry, origin, &conditions.light);
            let homes: Vec<_> = conditions.environments.iter().filter_map(|id| content.environment_id(id)).collect();
            rules.push((candidate, homes, is_due));
        }
    }
    let fit = |&pos: &BlockPos| {
        let Some((stack, here)) = view.stack(pos.x, pos.z).zip(view.environment(pos)) else { return Fit::Unknown };
        let tried = rules.iter().filter(|(_, homes, _)| homes.contains(&here)).map(|(candidate, _, is_due)| {
            let spot = candidate.try_near(&mut Audit::silent(), &view, &stack, pos.y, &mut rng);
            match spot.and_then(|spot| world.resource::<SuppressionZones>().pass(&mut Audit::silent(), spot, role)) {
                Ok(_) | Err(Rejection::IntersectsEntity) if *is_due => Fit::Now,
                Ok(_) | Err(Rejection::IntersectsEntity | Rejection::OutsideLightRange) => Fit::Later,
                Err(Rejection::NotLoaded) => Fit::Unknown,
                Err(_) => Fit::Unsuited,
            }
        });
        tried.min().unwrap_or(Fit::Elsewhere)
    };
    places.iter().map(fit).collect()
}

/// The markers and beacons in the columns that tick, and every suppressor that has an effect.
pub fn spawn_sources(world: &mut World) -> Vec<SpawnSource> {
    let source = |kind, id: &str, position, radius| SpawnSource { kind, id: id.into(), position, radius };
    let zones = world.resource::<SuppressionZones>().all();
    let mut all: Vec<_> =
        zones.map(|(asset, centre)| source("suppression", &asset.name, centre, asset.radius)).collect();
    for (BeaconAsset(rule), place) in world.query::<(&BeaconAsset, &Transform)>().iter(world) {
        all.push(source("beacon", &rule.name, place.position, rule.radius));
    }
    for (marker, place) in world.query::<(&SpawnMarker, &Transform)>().iter(world) {
        all.push(source("marker", marker.id(), place.position, 0.0));
    }
    all
}
