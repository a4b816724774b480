//! A beacon's life: its pauses, its waves and its end.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use fastrand::Rng;
use glam::DVec3;
use hylith_ecs::{Delta, RemoveReason, Store};
use hylith_npc::{Mind, NpcAssets};
use hylith_npc_assets::{Beacon, ScalingCurve};
use hylith_play::{IndexedPlayer, PlayerIndex};
use hylith_voxel::BlockPos;
use hylith_world::{Chunks, GameClock, Transform, WorldSettings};
use jiff::Timestamp;

use super::creation::CreationTimers;
use super::members::{FromBeacon, update_members};
use super::positions::EntryPositions;
use super::{AutomaticBeacon, BeaconAsset, BeaconState, Positions};
use crate::audit::Audit;
use crate::calendar::{game_time_until, is_open, later, real_time};
use crate::candidate::{Candidate, lacks_block_set};
use crate::position::ScaledRole;
use crate::reference::EntityReference;
use crate::spawn::{FlockSpawn, despawn_with_cause, flock_size};
use crate::view::{SpawnView, between, draw, fork_rng, is_ticking_around};
use crate::{DespawnCause, RuleKind, Tallies, Tally};

/// How often a search is repeated while light or chunks are missing, before its partial result is accepted.
const MAX_DELAYS: u32 = 10;
/// The beacons that may search in one tick.
const MAX_SEARCHES: u32 = 2;
/// The seconds until a beacon searches again, if it found no positions but must not be removed for that.
const RETRY_DELAY: f64 = 30.0;

/// One update of one beacon. Its [`BeaconState`] is taken out of the world meanwhile, so that both can be borrowed.
struct BeaconUpdate {
    entity: Entity,
    asset: Arc<Beacon>,
    position: DVec3,
    running: BeaconState,
    npcs: Vec<Entity>,
    rng: Rng,
    /// How many beacons have searched in this tick.
    searches: u32,
}

pub(crate) fn run(world: &mut World) {
    let seconds = world.resource::<Delta>().0.as_secs_f64();
    let mut members_by_beacon = update_members(world, seconds);
    let mut query = world.query::<(Entity, &BeaconAsset, &Transform)>();
    let all: Vec<_> =
        query.iter(world).map(|(entity, rules, place)| (entity, rules.0.clone(), place.position)).collect();
    let mut searches = 0;
    for (entity, asset, position) in all {
        let Some(running) = world.get_mut::<BeaconState>(entity).map(|mut running| std::mem::take(&mut *running))
        else {
            continue;
        };
        let npcs = members_by_beacon.remove(&entity).unwrap_or_default();
        let mut update = BeaconUpdate { entity, asset, position, running, npcs, rng: fork_rng(world), searches };
        update.running.sleep_time -= seconds;
        update.running.cooldown -= seconds;
        match world.get::<AutomaticBeacon>(entity) {
            _ if update.running.sleep_time > 0.0 => {}
            Some(_) => update.automatic(world),
            None => update.manual(world),
        }
        searches = update.searches;
        if let Some(mut running) = world.get_mut::<BeaconState>(entity) {
            *running = BeaconState { trigger: running.trigger.or(update.running.trigger), ..update.running };
        }
    }
}

/// The players who wake a beacon.
fn audience(world: &World, asset: &Beacon, position: DVec3) -> Vec<IndexedPlayer> {
    let [low, high] = asset.y_range.map(|offset| position.y.floor() + f64::from(offset));
    let near = world.resource::<PlayerIndex>().within(position, asset.radius);
    near.filter(|player| (low..=high).contains(&player.position.y.floor())).copied().collect()
}

fn scaled(base: u32, curve: Option<&ScalingCurve>, players: usize) -> u32 {
    base.saturating_add_signed(curve.map_or(0, |curve| curve.bonus(players as u32)))
}

fn instant(stored: Option<&String>) -> Option<Timestamp> {
    stored?.parse().ok()
}

/// Whether an automatic beacon sends NPCs now.
pub(crate) fn may_spawn(audit: &mut Audit, world: &World, beacon: Entity, running: &BeaconState) -> bool {
    let Ok((BeaconAsset(asset), stored, place)) =
        world.entity(beacon).get_components::<(&BeaconAsset, &AutomaticBeacon, &Transform)>()
    else {
        return false;
    };
    let (clock, players) = (world.resource::<GameClock>(), audience(world, asset, place.position).len());
    let due =
        instant(stored.next_spawn_after.as_ref()).filter(|&due| !stored.next_spawn_after_realtime && due > clock.now);
    let wait = running.sleep_time.max(running.cooldown);
    let is_cooled_down = due.is_none() && wait <= 0.0;
    let mut holds =
        audit.switch("IsSpawningNPC", world.resource::<WorldSettings>().switches.is_spawning_npc, "/spawning enable");
    holds &= audit.check("Cooldown", is_cooled_down, || ("over", if is_cooled_down { "over" } else { "running" }));
    audit.next(|| due.map_or_else(|| format!("in {}", real_time(wait)), |due| game_time_until(clock, due)));
    holds &= audit.check("BeaconRadius", players > 0, || {
        (format!("a player within {} blocks and YRange", asset.radius), players)
    });
    let cap = scaled(asset.max_npcs, asset.max_curve.as_ref(), players);
    holds & audit.check(crate::explain::BEACON_CAP, running.npcs < cap, || (format!("fewer than {cap}"), running.npcs))
}

impl BeaconUpdate {
    fn automatic(&mut self, world: &mut World) {
        let (clock, asset) = (*world.resource::<GameClock>(), self.asset.clone());

        let players = audience(world, &asset, self.position);
        let is_attended = players.iter().any(|player| player.position.distance(self.position) <= asset.spawn_radius);
        let Some(mut stored) = world.get_mut::<AutomaticBeacon>(self.entity) else { return };
        let deadline = instant(stored.despawn_self_after.as_ref());
        if asset.conditions.despawn.is_some_and(|window| is_open(&window, &clock)) {
            return self.end(world, DespawnCause::DespawnWindow);
        }
        match (deadline, asset.vacant_time) {
            (Some(_), _) if is_attended => stored.despawn_self_after = None,
            (Some(deadline), _) if deadline <= clock.now => return self.end(world, DespawnCause::Orphaned),
            (None, Some(time)) if !is_attended => {
                stored.despawn_self_after = Some(later(clock.now, time.as_secs_f64()).to_string())
            }
            _ => {}
        }
        let (cap, before) = (scaled(asset.max_npcs, asset.max_curve.as_ref(), players.len()), self.running.npcs);
        self.running.npcs = self.npcs.len() as u32;
        if before >= cap && self.running.npcs < cap.min(before) {
            self.start_cooldown(world);
        }
        if may_spawn(&mut Audit::silent(), world, self.entity, &self.running) && self.has_positions(world) {
            self.wave(world, players, cap);
        }
    }

    /// Spawns the rest of the current wave, or starts a new one. Each spawn goes to the player whom the fewest of the
    /// beacon's NPCs are targeting.
    fn wave(&mut self, world: &mut World, players: Vec<IndexedPlayer>, cap: u32) {
        if self.running.slots == 0 {
            let [min, max] = self.asset.wave;
            self.running.wave = scaled(self.rng.u32(min..=max), self.asset.wave_curve.as_ref(), players.len());
            self.running.slots = self.running.wave;
        }
        while self.running.slots > 0 && (self.npcs.len() as u32) < cap {
            let is_targeting = |npc: Entity, player| {
                world.get::<Mind>(npc).is_some_and(|mind| mind.target(&self.asset.target_slot) == Some(player))
            };
            let pursuers =
                |player: &&IndexedPlayer| self.npcs.iter().filter(|&&npc| is_targeting(npc, player.entity)).count();
            let mut by_fewest_pursuers: Vec<_> = players.iter().collect();
            by_fewest_pursuers.sort_by_key(pursuers);
            let from = FromBeacon { beacon: EntityReference::to(world, self.entity), idle: 0.0 };
            if !by_fewest_pursuers
                .iter()
                .any(|player| self.fill_slot(world, Some(player.entity), player.position, from.clone()))
            {
                return;
            }
            self.running.slots -= 1;
            self.running.npcs = self.npcs.len() as u32;
        }
        self.start_cooldown(world);
    }

    fn manual(&mut self, world: &mut World) {
        let Some(trigger) = self.running.trigger else { return };
        if !self.has_positions(world) {
            return;
        }
        let place = trigger
            .target
            .and_then(|target| world.get::<Transform>(target))
            .map_or(self.position, |place| place.position);
        (self.running.trigger, self.running.wave) = (None, self.rng.u32(self.asset.wave[0]..=self.asset.wave[1]));
        for _ in 0..self.running.wave {
            self.fill_slot(world, trigger.target, place, ());
        }
    }

    /// Finds its positions if need be. A beacon for which there are none is removed, unless a missing pack or the hour
    /// may be the cause.
    fn has_positions(&mut self, world: &mut World) -> bool {
        if self
            .running
            .positions
            .as_ref()
            .is_some_and(|positions| !positions.by_entry.iter().any(EntryPositions::is_stale))
        {
            return true;
        }
        self.searches += 1;
        if self.searches > MAX_SEARCHES {
            return false;
        }
        let content = world.resource::<Chunks>().content();
        let found = Positions::find(&SpawnView::new(world, &content), &self.asset, self.position, &mut self.rng);
        let is_early = found.is_partial || !is_ticking_around(world.resource(), self.position);
        self.running.delays += 1;
        if is_early && (self.running.delays <= MAX_DELAYS || found.is_empty()) {
            self.running.sleep_time = if self.running.delays > MAX_DELAYS { 5.0 } else { 0.0 };
            return false;
        }
        let mut tally = Tally::default();
        for (entry, places) in self.asset.entries.iter().zip(&found.by_entry) {
            world.resource_mut::<Tallies>().add(RuleKind::Beacon, &self.asset.name, &entry.role, &places.tally);
            tally.add(&places.tally);
        }
        let roles = &world.resource::<NpcAssets>().roles;
        let may_succeed_later = self.asset.entries.iter().any(|entry| roles.get(&entry.role).is_err())
            || lacks_block_set(&self.asset.origin)
            || SpawnView::new(world, &content).has_unknown_blocks(self.position)
            || self.running.is_stored && tally.rejections.keys().any(|why| why.is_temporary());
        if found.is_empty() && may_succeed_later {
            self.running.sleep_time = RETRY_DELAY;
            return false;
        }
        if found.is_empty() {
            let (name, pos) = (&self.asset.name, BlockPos::containing(self.position));
            let why = if tally.tried == 0 { "no floor within YRange".into() } else { tally.reasons() };
            tracing::warn!("The beacon {name} at {pos} has no position for any of its roles ({why}), and is removed.");
            world.resource_mut::<CreationTimers>().record_failure(self.asset.clone(), self.position);
            self.end(world, DespawnCause::Orphaned);
            return false;
        }
        (self.running.positions, self.running.delays) = (Some(found), 0);
        true
    }

    /// Makes one spawn of a wave, and returns whether that spawn is used up. It is not if no position is at a suitable
    /// distance, or all that were drawn fail.
    fn fill_slot(&mut self, world: &mut World, target: Option<Entity>, at: DVec3, more: impl Bundle + Clone) -> bool {
        let (asset, assets, content) =
            (&*self.asset, world.resource::<NpcAssets>().clone(), world.resource::<Chunks>().content());
        let Some(index) = draw(&mut self.rng, asset.entries.iter().map(|entry| entry.weight)) else { return true };
        let places = self.running.positions.as_mut().map(|positions| &mut positions.by_entry[index]);
        let entry = &asset.entries[index];
        let Some((places, role)) =
            places.filter(|places| !places.spots.is_empty()).zip(assets.roles.get(&entry.role).ok())
        else {
            return true;
        };
        let candidate =
            Candidate::new(ScaledRole { role, scale: between(&mut self.rng, role.scale) }, entry, &asset.origin, &[]);
        let view = SpawnView::new(world, &content);
        let Some(spot) =
            places.take(&view, asset, &candidate, at, 3 * self.running.wave.max(1) as usize, &mut self.rng)
        else {
            return false;
        };
        let size = flock_size(entry.flock.as_deref(), &mut self.rng);
        let flock = FlockSpawn {
            size,
            kind: RuleKind::Beacon,
            rule: &asset.name,
            role,
            spot,
            flock: entry.flock.as_deref(),
            yaw: None,
            environment: None,
        };
        flock.spawn(world, more, |world, npc| {
            self.npcs.push(npc);
            if let Some(mut mind) = world.get_mut::<Mind>(npc) {
                mind.set_target(&asset.target_slot, target);
                if let Some(state) = &asset.state {
                    mind.set_state(state, asset.sub_state.as_deref());
                }
            }
        });
        true
    }

    /// Ends the wave and starts a cooldown. One in real time is not saved.
    fn start_cooldown(&mut self, world: &mut World) {
        let (cooldown, now) = (self.asset.cooldown, world.resource::<GameClock>().now);
        let seconds = between(&mut self.rng, cooldown.range.map(|time| time.as_secs_f64()));
        (self.running.slots, self.running.cooldown) = (0, if cooldown.is_real_time { seconds } else { 0.0 });
        if let Some(mut stored) = world.get_mut::<AutomaticBeacon>(self.entity) {
            stored.next_spawn_after = (!cooldown.is_real_time).then(|| later(now, seconds).to_string());
            stored.next_spawn_after_realtime = false;
        }
    }

    fn end(&mut self, world: &mut World, cause: DespawnCause) {
        for npc in self.npcs.drain(..) {
            _ = despawn_with_cause(world, npc, cause);
        }
        world.remove_entity_with(self.entity, RemoveReason::Remove, |_| ());
    }
}
