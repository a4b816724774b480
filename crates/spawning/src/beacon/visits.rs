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

use super::{Automatic, Rules, add_beacon};
use crate::Rejection;
use crate::audit::Audit;
use crate::calendar::{is_in_season, is_open, next_time, real_time};
use crate::seeker::usable_entry;
use crate::site::Site;

/// The seconds until a new player's place is first looked at, and between later looks.
const FIRST_VISIT: f64 = 15.0;
const VISIT: f64 = 5.0;
/// The seconds for which a beacon is not created again near one that found no positions.
const SHUNNED: f64 = 120.0;

#[derive(Resource, Default)]
pub(super) struct Visits {
    /// The seconds until each player's next look.
    waits: FxHashMap<Entity, f64>,
    /// The beacons that found no positions: where, and for how many more seconds that counts.
    barren: Vec<(Arc<Beacon>, DVec3, f64)>,
}

impl Visits {
    /// Has every player's place looked at straight away, under rules that may be new.
    pub(super) fn hasten(&mut self) {
        self.barren.clear();
        self.waits.values_mut().for_each(|wait| *wait = 0.0);
    }

    pub(super) fn shun(&mut self, asset: Arc<Beacon>, position: DVec3) {
        self.barren.push((asset, position, SHUNNED));
    }
}

pub(crate) fn visit(world: &mut World) {
    let (seconds, players) =
        (world.resource::<Delta>().0.as_secs_f64(), world.resource::<PlayerIndex>().all().to_vec());
    let (assets, content) = (world.resource::<NpcAssets>().clone(), world.resource::<Chunks>().content());
    let mut visits = world.resource_mut::<Visits>();
    visits.barren.iter_mut().for_each(|(.., left)| *left -= seconds);
    visits.barren.retain(|&(.., left)| left > 0.0);
    let waits = std::mem::take(&mut visits.waits);
    for player in players {
        let mut wait = waits.get(&player.entity).unwrap_or(&FIRST_VISIT) - seconds;
        if wait <= 0.0 {
            wait = VISIT;
            let here = Site::new(world, &content).environment(BlockPos::containing(player.position));
            let here = here.map_or("", |id| &content.environment(id).name);
            for asset in assets.beacons.iter().filter(|asset| lists(asset, here)) {
                match may_create(&mut Audit::silent(), &Site::new(world, &content), asset, here, player.position) {
                    Ok(()) => _ = add_beacon(world, asset, player.position, false),
                    Err(Rejection::NotLoaded) => wait = 1.0,
                    Err(_) => {}
                }
            }
        }
        world.resource_mut::<Visits>().waits.insert(player.entity, wait);
    }
}

fn lists(asset: &Beacon, environment: &str) -> bool {
    asset.conditions.environments.iter().any(|id| id.eq_ignore_ascii_case(environment))
}

/// Whether a beacon is created for a player at `position`, who is in one of its environments.
pub(crate) fn may_create(
    audit: &mut Audit,
    site: &Site<'_>,
    asset: &Beacon,
    environment: &str,
    position: DVec3,
) -> Result<(), Rejection> {
    let (world, conditions) = (site.world, &asset.conditions);
    let assets = world.resource::<NpcAssets>();
    let mut holds = asset
        .entries
        .iter()
        .any(|entry| usable_entry(&mut Audit::silent(), &assets.roles, entry).is_some())
        & audit.switch("IsSpawningNPC", world.resource::<WorldSettings>().switches.is_spawning_npc, "/spawning enable")
        & is_in_season(audit, site.clock, &conditions.window, |_| 1.0);
    if let Some(window) = &conditions.despawn {
        let is_outside = !is_open(window, site.clock);
        holds &= audit
            .check("Despawn", is_outside, || ("outside its window", if is_outside { "outside" } else { "inside" }));
        audit.next(|| next_time(site.clock, |then| !is_open(window, then)));
    }
    let (mut radius, mut low, mut high) = (asset.radius, asset.y_range[0], asset.y_range[1]);
    for other in assets.beacons.iter().filter(|other| lists(other, environment)) {
        (radius, low, high) = (radius.max(other.radius), low.min(other.y_range[0]), high.max(other.y_range[1]));
    }
    let is_near = |other: DVec3| {
        other.distance(position) <= 2.0 * radius && (other.y - position.y).abs() <= f64::from(low.abs() + high.abs())
    };
    let twin = world.resource::<Entities>().within(position, 2.0 * radius).find(|&(entity, other)| {
        let parts =
            world.get_entity(entity).ok().and_then(|entity| entity.get_components::<(&Rules, &Automatic)>().ok());
        is_near(other) && parts.is_some_and(|(rules, _)| rules.0.name == asset.name)
    });
    holds &= audit.check("Spacing", twin.is_none(), || {
        let actual = twin.map_or("none".into(), |(_, other)| format!("one at {}", BlockPos::containing(other)));
        (format!("no such beacon within {} blocks", 2.0 * radius), actual)
    });
    let mut barren = world.resource::<Visits>().barren.iter();
    if let Some(&(_, other, left)) =
        barren.find(|(failed, other, _)| failed.name == asset.name && other.distance(position) <= asset.radius)
    {
        holds = audit.check("Earlier beacon", false, || {
            ("none that failed", format!("one at {} found no positions", BlockPos::containing(other)))
        });
        audit.next(|| format!("in {}", real_time(left)));
    }
    if holds && !conditions.light.is_empty() {
        let around = (-4..4).flat_map(|x| (0..4).flat_map(move |y| (-4..4).map(move |z| IVec3::new(x, y, z))));
        let cells = around.map(|offset| BlockPos::containing(position).offset(offset));
        let open = cells.filter(|cell| site.stack(cell.x, cell.z).is_some_and(|stack| !stack.is_solid(cell.y)));
        site.check_light(audit, &conditions.light, &open.map(|cell| site.light(cell)).collect::<Vec<_>>())?;
    }
    if holds { Ok(()) } else { Err(Rejection::Other) }
}
