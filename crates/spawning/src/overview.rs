//! What a map of spawning shows: where a role fits, and where markers, beacons and suppressors are.

use bevy_ecs::prelude::*;
use fastrand::Rng;
use glam::DVec3;
use hylith_npc::NpcAssets;
use hylith_npc_assets::{Conditions, Origin, SpawnEntry};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Transform};

use crate::audit::Audit;
use crate::beacon::Rules;
use crate::calendar::is_open;
use crate::position::Fitting;
use crate::seeker::{Seeker, usable_entry};
use crate::site::Site;
use crate::suppression::Zones;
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
pub struct Landmark {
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
    let (site, mut rng, mut rules) = (Site::new(world, &content), Rng::with_seed(0), Vec::new());
    let is_meant = |entry: &&SpawnEntry| entry.role.eq_ignore_ascii_case(role);
    let mut listed: Vec<(&SpawnEntry, &Origin, &Conditions, bool)> = Vec::new();
    for rule in assets.world_spawns.iter().filter(|rule| rule.clash.is_none()) {
        let is_due = || population::is_due(&mut Audit::silent(), site.clock, rule);
        listed.extend(
            rule.entries.iter().filter(is_meant).map(|entry| (entry, &rule.origin, &rule.conditions, is_due())),
        );
    }
    for rule in assets.beacons.iter() {
        let is_due = is_open(&rule.conditions.window, site.clock);
        listed
            .extend(rule.entries.iter().filter(is_meant).map(|entry| (entry, &rule.origin, &rule.conditions, is_due)));
    }
    for (entry, origin, conditions, is_due) in listed {
        if let Some(role) = usable_entry(&mut Audit::silent(), &assets.roles, entry) {
            let seeker = Seeker::new(Fitting { role, scale: role.scale[1] }, entry, origin, &conditions.light);
            let homes: Vec<_> = conditions.environments.iter().filter_map(|id| content.environment_id(id)).collect();
            rules.push((seeker, homes, is_due));
        }
    }
    let fit = |&pos: &BlockPos| {
        let Some((stack, here)) = site.stack(pos.x, pos.z).zip(site.environment(pos)) else { return Fit::Unknown };
        let tried = rules.iter().filter(|(_, homes, _)| homes.contains(&here)).map(|(seeker, _, is_due)| {
            let spot = seeker.try_near(&mut Audit::silent(), &site, &stack, pos.y, &mut rng);
            match spot.and_then(|spot| world.resource::<Zones>().pass(&mut Audit::silent(), spot, role)) {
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
pub fn landmarks(world: &mut World) -> Vec<Landmark> {
    let landmark = |kind, id: &str, position, radius| Landmark { kind, id: id.into(), position, radius };
    let zones = world.resource::<Zones>().all();
    let mut all: Vec<_> =
        zones.map(|(asset, centre)| landmark("suppression", &asset.name, centre, asset.radius)).collect();
    for (Rules(rule), place) in world.query::<(&Rules, &Transform)>().iter(world) {
        all.push(landmark("beacon", &rule.name, place.position, rule.radius));
    }
    for (marker, place) in world.query::<(&SpawnMarker, &Transform)>().iter(world) {
        all.push(landmark("marker", marker.id(), place.position, 0.0));
    }
    all
}
