//! Creating beacons where players are.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use glam::{DVec3, IVec3};
use hylith_ecs::Delta;
use hylith_npc::NpcAssets;
use hylith_npc_assets::Beacon;
use hylith_play::PlayerIndex;
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, Entities, WorldSettings};
use rustc_hash::FxHashMap;

use super::{AutomaticBeacon, BeaconAsset, add_beacon};
use crate::Rejection;
use crate::audit::Audit;
use crate::calendar::{is_in_time_window, is_open, next_time, real_time};
use crate::candidate::usable_entry;
use crate::view::SpawnView;

/// The seconds after a player joins until beacons are first created around them.
const FIRST_CHECK_DELAY: f64 = 15.0;
/// The seconds between later checks of a player's position.
const CHECK_INTERVAL: f64 = 5.0;
/// The seconds for which a beacon is not created again near one that found no positions.
const FAILURE_COOLDOWN: f64 = 120.0;

#[derive(Resource, Default)]
pub(super) struct CreationTimers {
    /// The seconds until each player's position is checked next.
    waits: FxHashMap<Entity, f64>,
    /// The beacons that found no positions: where, and for how many more seconds that counts.
    recent_failures: Vec<(Arc<Beacon>, DVec3, f64)>,
}

impl CreationTimers {
    /// After a reload, forgets all failures and has every player's position checked at once.
    pub(super) fn reset(&mut self) {
        self.recent_failures.clear();
        for wait in self.waits.values_mut() {
            *wait = 0.0;
        }
    }

    pub(super) fn record_failure(&mut self, asset: Arc<Beacon>, position: DVec3) {
        self.recent_failures.push((asset, position, FAILURE_COOLDOWN));
    }
}

pub(crate) fn create_near_players(world: &mut World) {
    let (seconds, players) =
        (world.resource::<Delta>().0.as_secs_f64(), world.resource::<PlayerIndex>().all().to_vec());
    let (assets, content) = (world.resource::<NpcAssets>().clone(), world.resource::<Chunks>().content());
    let mut timers = world.resource_mut::<CreationTimers>();
    for (.., left) in timers.recent_failures.iter_mut() {
        *left -= seconds;
    }
    timers.recent_failures.retain(|&(.., left)| left > 0.0);
    let waits = std::mem::take(&mut timers.waits);
    for player in players {
        let mut wait = waits.get(&player.entity).unwrap_or(&FIRST_CHECK_DELAY) - seconds;
        if wait <= 0.0 {
            wait = CHECK_INTERVAL;
            let here = SpawnView::new(world, &content).environment(BlockPos::containing(player.position));
            let here = here.map_or("", |id| &content.environment(id).name);
            for asset in assets.beacons.iter().filter(|asset| lists(asset, here)) {
                match may_create(&mut Audit::silent(), &SpawnView::new(world, &content), asset, here, player.position) {
                    Ok(()) => _ = add_beacon(world, asset, player.position, false),
                    Err(Rejection::NotLoaded) => wait = 1.0,
                    Err(_) => {}
                }
            }
        }
        world.resource_mut::<CreationTimers>().waits.insert(player.entity, wait);
    }
}

fn lists(asset: &Beacon, environment: &str) -> bool {
    asset.conditions.environments.iter().any(|id| id.eq_ignore_ascii_case(environment))
}

/// Whether a beacon is created for a player at `position`, who is in one of its environments.
pub(crate) fn may_create(
    audit: &mut Audit,
    view: &SpawnView<'_>,
    asset: &Beacon,
    environment: &str,
    position: DVec3,
) -> Result<(), Rejection> {
    let (world, conditions) = (view.world, &asset.conditions);
    let assets = world.resource::<NpcAssets>();
    let mut holds = asset
        .entries
        .iter()
        .any(|entry| usable_entry(&mut Audit::silent(), &assets.roles, entry).is_some())
        & audit.switch("IsSpawningNPC", world.resource::<WorldSettings>().switches.is_spawning_npc, "/spawning enable")
        & is_in_time_window(audit, view.clock, &conditions.window, |_| 1.0);
    if let Some(window) = &conditions.despawn {
        let is_outside = !is_open(window, view.clock);
        holds &= audit
            .check("Despawn", is_outside, || ("outside its window", if is_outside { "outside" } else { "inside" }));
        audit.next(|| next_time(view.clock, |then| !is_open(window, then)));
    }
    let (mut radius, mut low, mut high) = (asset.radius, asset.y_range[0], asset.y_range[1]);
    for other in assets.beacons.iter().filter(|other| lists(other, environment)) {
        (radius, low, high) = (radius.max(other.radius), low.min(other.y_range[0]), high.max(other.y_range[1]));
    }
    let is_near = |other: DVec3| {
        other.distance(position) <= 2.0 * radius && (other.y - position.y).abs() <= f64::from(low.abs() + high.abs())
    };
    let duplicate = world.resource::<Entities>().within(position, 2.0 * radius).find(|&(entity, other)| {
        let parts = world
            .get_entity(entity)
            .ok()
            .and_then(|entity| entity.get_components::<(&BeaconAsset, &AutomaticBeacon)>().ok());
        is_near(other) && parts.is_some_and(|(rules, _)| rules.0.name == asset.name)
    });
    holds &= audit.check("Spacing", duplicate.is_none(), || {
        let actual = duplicate.map_or("none".into(), |(_, other)| format!("one at {}", BlockPos::containing(other)));
        (format!("no such beacon within {} blocks", 2.0 * radius), actual)
    });
    let mut recent_failures = world.resource::<CreationTimers>().recent_failures.iter();
    if let Some(&(_, other, left)) =
        recent_failures.find(|(failed, other, _)| failed.name == asset.name && other.distance(position) <= asset.radius)
    {
        holds = audit.check("Earlier beacon", false, || {
            ("none that failed", format!("one at {} found no positions", BlockPos::containing(other)))
        });
        audit.next(|| format!("in {}", real_time(left)));
    }
    if holds && !conditions.light.is_empty() {
        let around = (-4..4).flat_map(|x| (0..4).flat_map(move |y| (-4..4).map(move |z| IVec3::new(x, y, z))));
        let cells = around.map(|offset| BlockPos::containing(position).offset(offset));
        let open = cells.filter(|cell| view.stack(cell.x, cell.z).is_some_and(|stack| !stack.is_solid(cell.y)));
        view.check_light(audit, &conditions.light, &open.map(|cell| view.light(cell)).collect::<Vec<_>>())?;
    }
    if holds { Ok(()) } else { Err(Rejection::Other) }
}
