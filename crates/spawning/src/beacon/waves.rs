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

use super::positions::Places;
use super::retinue::{FromBeacon, muster};
use super::visits::Visits;
use super::{Automatic, Positions, Rules, Running};
use crate::audit::Audit;
use crate::birth::{Birth, flock_size, send_away};
use crate::calendar::{game_time_until, is_open, later, real_time};
use crate::position::Fitting;
use crate::reference::Reference;
use crate::seeker::{Seeker, lacks_block_set};
use crate::site::{Site, between, draw, fork, is_awake_around};
use crate::{DespawnCause, RuleKind, Tallies, Tally};

/// How often a search that some unknown light has cut short is repeated before its result is taken.
const MOST_DELAYS: u32 = 10;
/// The beacons that may search in one tick.
const MOST_SEARCHES: u32 = 2;
/// The seconds after which one that has found nothing, but must not be removed for that, searches again.
const RETRY: f64 = 30.0;

/// One beacon's turn. Its [`Running`] is lent to it.
struct Turn {
    entity: Entity,
    asset: Arc<Beacon>,
    position: DVec3,
    running: Running,
    npcs: Vec<Entity>,
    rng: Rng,
    /// How many beacons have searched in this tick.
    searches: u32,
}

pub(crate) fn run(world: &mut World) {
    let seconds = world.resource::<Delta>().0.as_secs_f64();
    let mut retinues = muster(world, seconds);
    let mut query = world.query::<(Entity, &Rules, &Transform)>();
    let all: Vec<_> =
        query.iter(world).map(|(entity, rules, place)| (entity, rules.0.clone(), place.position)).collect();
    let mut searches = 0;
    for (entity, asset, position) in all {
        let Some(running) = world.get_mut::<Running>(entity).map(|mut running| std::mem::take(&mut *running)) else {
            continue;
        };
        let npcs = retinues.remove(&entity).unwrap_or_default();
        let mut turn = Turn { entity, asset, position, running, npcs, rng: fork(world), searches };
        turn.running.dormancy -= seconds;
        turn.running.cooldown -= seconds;
        match world.get::<Automatic>(entity) {
            _ if turn.running.dormancy > 0.0 => {}
            Some(_) => turn.automatic(world),
            None => turn.manual(world),
        }
        searches = turn.searches;
        if let Some(mut running) = world.get_mut::<Running>(entity) {
            *running = Running { trigger: running.trigger.or(turn.running.trigger), ..turn.running };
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
pub(crate) fn may_spawn(audit: &mut Audit, world: &World, beacon: Entity, running: &Running) -> bool {
    let Ok((Rules(asset), stored, place)) = world.entity(beacon).get_components::<(&Rules, &Automatic, &Transform)>()
    else {
        return false;
    };
    let (clock, players) = (world.resource::<GameClock>(), audience(world, asset, place.position).len());
    let due =
        instant(stored.next_spawn_after.as_ref()).filter(|&due| !stored.next_spawn_after_realtime && due > clock.now);
    let wait = running.dormancy.max(running.cooldown);
    let is_rested = due.is_none() && wait <= 0.0;
    let mut holds =
        audit.switch("IsSpawningNPC", world.resource::<WorldSettings>().switches.is_spawning_npc, "/spawning enable");
    holds &= audit.check("Cooldown", is_rested, || ("over", if is_rested { "over" } else { "running" }));
    audit.next(|| due.map_or_else(|| format!("in {}", real_time(wait)), |due| game_time_until(clock, due)));
    holds &= audit.check("BeaconRadius", players > 0, || {
        (format!("a player within {} blocks and YRange", asset.radius), players)
    });
    let cap = scaled(asset.max_npcs, asset.max_curve.as_ref(), players);
    holds & audit.check(crate::explain::BEACON_CAP, running.npcs < cap, || (format!("fewer than {cap}"), running.npcs))
}

impl Turn {
    fn automatic(&mut self, world: &mut World) {
        let (clock, asset) = (*world.resource::<GameClock>(), self.asset.clone());

        let players = audience(world, &asset, self.position);
        let is_attended = players.iter().any(|player| player.position.distance(self.position) <= asset.spawn_radius);
        let Some(mut stored) = world.get_mut::<Automatic>(self.entity) else { return };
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
            self.rest(world);
        }
        if may_spawn(&mut Audit::silent(), world, self.entity, &self.running) && self.has_positions(world) {
            self.wave(world, players, cap);
        }
    }

    /// Each slot goes to the player whom the fewest of its NPCs are after.
    fn wave(&mut self, world: &mut World, players: Vec<IndexedPlayer>, cap: u32) {
        if self.running.slots == 0 {
            let [least, most] = self.asset.wave;
            self.running.wave = scaled(self.rng.u32(least..=most), self.asset.wave_curve.as_ref(), players.len());
            self.running.slots = self.running.wave;
        }
        while self.running.slots > 0 && (self.npcs.len() as u32) < cap {
            let is_after = |npc: Entity, player| {
                world.get::<Mind>(npc).is_some_and(|mind| mind.target(&self.asset.target_slot) == Some(player))
            };
            let hunters =
                |player: &&IndexedPlayer| self.npcs.iter().filter(|&&npc| is_after(npc, player.entity)).count();
            let mut turns: Vec<_> = players.iter().collect();
            turns.sort_by_key(hunters);
            let from = FromBeacon { beacon: Reference::to(world, self.entity), idle: 0.0 };
            if !turns.iter().any(|player| self.fill_slot(world, Some(player.entity), player.position, from.clone())) {
                return;
            }
            self.running.slots -= 1;
            self.running.npcs = self.npcs.len() as u32;
        }
        self.rest(world);
    }

    fn manual(&mut self, world: &mut World) {
        let Some(trigger) = self.running.trigger.filter(|_| self.has_positions(world)) else { return };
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
        if self.running.positions.as_ref().is_some_and(|positions| !positions.by_entry.iter().any(Places::is_worn)) {
            return true;
        }
        self.searches += 1;
        if self.searches > MOST_SEARCHES {
            return false;
        }
        let content = world.resource::<Chunks>().content();
        let found = Positions::find(&Site::new(world, &content), &self.asset, self.position, &mut self.rng);
        let is_early = found.is_partial || !is_awake_around(world.resource(), self.position);
        self.running.delays += 1;
        if is_early && (self.running.delays <= MOST_DELAYS || found.is_empty()) {
            self.running.dormancy = if self.running.delays > MOST_DELAYS { 5.0 } else { 0.0 };
            return false;
        }
        let mut tally = Tally::default();
        for (entry, places) in self.asset.entries.iter().zip(&found.by_entry) {
            world.resource_mut::<Tallies>().add(RuleKind::Beacon, &self.asset.name, &entry.role, &places.tally);
            tally.absorb(&places.tally);
        }
        let roles = &world.resource::<NpcAssets>().roles;
        let is_in_doubt = self.asset.entries.iter().any(|entry| roles.get(&entry.role).is_err())
            || lacks_block_set(&self.asset.origin)
            || Site::new(world, &content).has_unknown_blocks(self.position)
            || self.running.is_stored && tally.rejections.keys().any(|why| why.is_passing());
        if found.is_empty() && is_in_doubt {
            self.running.dormancy = RETRY;
            return false;
        }
        if found.is_empty() {
            let (name, pos) = (&self.asset.name, BlockPos::containing(self.position));
            let why = if tally.tried == 0 { "no floor within YRange".into() } else { tally.reasons() };
            tracing::warn!("The beacon {name} at {pos} has no position for any of its roles ({why}), and is removed.");
            world.resource_mut::<Visits>().shun(self.asset.clone(), self.position);
            self.end(world, DespawnCause::Orphaned);
            return false;
        }
        (self.running.positions, self.running.delays) = (Some(found), 0);
        true
    }

    /// Tells whether the slot is used up. It is not if no position is at a fitting distance, or those drawn fail.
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
        let seeker =
            Seeker::new(Fitting { role, scale: between(&mut self.rng, role.scale) }, entry, &asset.origin, &[]);
        let site = Site::new(world, &content);
        let Some(spot) = places.take(&site, asset, &seeker, at, 3 * self.running.wave.max(1) as usize, &mut self.rng)
        else {
            return false;
        };
        let size = flock_size(entry.flock.as_deref(), &mut self.rng);
        let birth = Birth { kind: RuleKind::Beacon, rule: &asset.name, role, spot, size, yaw: None, environment: None };
        birth.happen(world, more, |world, npc| {
            self.npcs.push(npc);
            if let Some(mut mind) = world.get_mut::<Mind>(npc) {
                mind.set_target(&asset.target_slot, target);
                asset.state.iter().for_each(|state| mind.set_state(state, asset.sub_state.as_deref()));
            }
        });
        true
    }

    /// Ends the wave and starts a cooldown. One in real time is not saved.
    fn rest(&mut self, world: &mut World) {
        let (cooldown, now) = (self.asset.cooldown, world.resource::<GameClock>().now);
        let seconds = between(&mut self.rng, cooldown.range.map(|time| time.as_secs_f64()));
        (self.running.slots, self.running.cooldown) = (0, if cooldown.is_real_time { seconds } else { 0.0 });
        if let Some(mut stored) = world.get_mut::<Automatic>(self.entity) {
            stored.next_spawn_after = (!cooldown.is_real_time).then(|| later(now, seconds).to_string());
            stored.next_spawn_after_realtime = false;
        }
    }

    fn end(&mut self, world: &mut World, cause: DespawnCause) {
        self.npcs.drain(..).for_each(|npc| _ = send_away(world, npc, cause));
        world.remove_entity_with(self.entity, RemoveReason::Remove, |_| ());
    }
}
