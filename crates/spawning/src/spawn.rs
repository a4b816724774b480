//! Spawns flocks, and despawns NPCs.

use std::f32::consts::{FRAC_PI_4, TAU};
use std::sync::Arc;

use bevy_ecs::prelude::*;
use fastrand::Rng;
use glam::DVec3;
use hylith_ecs::{GameEvent, Store};
use hylith_npc::{FlockMember, Flocks, NewNpc, NpcAssets, form_flock};
use hylith_npc_assets::{Flock, MotionController, Role};
use hylith_physics::{Avoid, BlockView, BoundingBox};
use hylith_world::Chunks;
use serde::Serialize;

use crate::position::Spot;
use crate::view::{between, draw, fork_rng};
use crate::{Tallies, Tally};

/// The three ways in which NPCs spawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RuleKind {
    /// The wildlife of an environment.
    WorldSpawn,
    /// Waves around players.
    Beacon,
    /// A fixed spot.
    Marker,
}

/// A rule has made an NPC.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NpcSpawned {
    /// The NPC.
    pub npc: Entity,
    /// The kind of rule.
    pub kind: RuleKind,
    /// The rule's id.
    pub rule: String,
}

/// A rule has despawned an NPC. The entity still exists.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NpcDespawned {
    /// The NPC.
    pub npc: Entity,
    /// Why it goes.
    pub cause: DespawnCause,
}

/// Why a rule despawns an NPC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum DespawnCause {
    /// Its role has more than 1.25 times its share, plus 4.
    Overpopulation,
    /// Its rule's `Despawn` window holds.
    DespawnWindow,
    /// It has been too far from its beacon, or without a target, for too long.
    Idle,
    /// Its beacon or marker is gone, or has replaced it.
    Orphaned,
}

impl GameEvent for NpcSpawned {
    fn entity(&self) -> Option<Entity> {
        Some(self.npc)
    }
}

impl GameEvent for NpcDespawned {
    fn entity(&self) -> Option<Entity> {
        Some(self.npc)
    }
}

/// A flock whose leader's place has been found.
pub(crate) struct FlockSpawn<'a> {
    pub(crate) kind: RuleKind,
    pub(crate) rule: &'a str,
    pub(crate) role: &'a Arc<Role>,
    pub(crate) spot: Spot,
    pub(crate) size: u32,
    /// The asset that says how far the flock may grow later, and who may not join it.
    pub(crate) flock: Option<&'a Flock>,
    /// The direction that the leader faces, or `None` for a random one.
    pub(crate) yaw: Option<f32>,
    pub(crate) environment: Option<&'a str>,
}

impl FlockSpawn<'_> {
    /// Spawns the NPCs with the extra `components`, and returns their number. `finish` is called for each before
    /// [`NpcSpawned`] is raised.
    pub(crate) fn spawn(
        self,
        world: &mut World,
        components: impl Bundle + Clone,
        mut finish: impl FnMut(&mut World, Entity),
    ) -> usize {
        let (mut rng, assets) = (fork_rng(world), world.resource::<NpcAssets>().clone());
        let (yaw, mates) = (self.yaw.unwrap_or_else(|| rng.f32() * TAU), &self.role.flock_roles);
        let mut npcs = Vec::new();
        for index in 0..self.size as usize {
            let mut new = NewNpc::new(self.role.clone(), self.spot.position);
            if index == 0 {
                (new.scale, new.controller) = (Some(self.spot.scale), Some(self.spot.controller));
            } else {
                let turn = if self.role.flock_roles_are_random { rng.usize(..mates.len().max(1)) } else { index - 1 };
                let mate = mates.get(turn % mates.len().max(1)).and_then(|mate| assets.roles.get(mate).ok());
                new.role = mate.unwrap_or(self.role).clone();
                new.controller = Arc::ptr_eq(&new.role, self.role).then_some(self.spot.controller);
                new.transform.position = self.position_beside_leader(world, &new.role, &mut rng);
            }
            new.transform.body.yaw = if index == 0 { yaw } else { yaw + FRAC_PI_4 };
            new.transform.look = new.transform.body;
            new.environment = self.environment.map(Into::into);
            (new.rule, new.spawned_as) = match self.kind {
                RuleKind::Marker => (None, None),
                _ => (Some(self.rule.into()), Some(self.role.name.clone())),
            };
            npcs.extend(new.spawn(world, components.clone()));
        }
        npcs.retain(|&npc| world.get_entity(npc).is_ok());
        form_flock(world, &npcs);
        if let (Some(flock), Some(leader)) =
            (self.flock, npcs.first().and_then(|&npc| world.get::<FlockMember>(npc).cloned()))
        {
            world.resource_mut::<Flocks>().limit(&leader, flock.max_grow_size as usize, &flock.blocked_roles);
        }
        for &npc in npcs.iter() {
            finish(world, npc);
        }
        let tally = Tally { spawned: npcs.len() as u64, ..Tally::default() };
        world.resource_mut::<Tallies>().add(self.kind, self.rule, &self.role.name, &tally);
        for &npc in npcs.iter() {
            _ = world.raise(NpcSpawned { npc, kind: self.kind, rule: self.rule.into() });
        }
        npcs.len()
    }

    /// Within half a block of the leader, or where that is in a wall, on the leader's own spot.
    fn position_beside_leader(&self, world: &World, role: &Role, rng: &mut Rng) -> DVec3 {
        let chunks = world.resource::<Chunks>();
        let content = chunks.content();
        let near = self.spot.position + DVec3::new(between(rng, [-0.5, 0.5]), 0.0, between(rng, [-0.5, 0.5]));
        let avoid =
            if matches!(self.spot.controller, MotionController::Fly(_)) { Avoid::HarmAndFluid } else { Avoid::Harm };
        let (min, max) = (role.hitbox.min * role.scale[1], role.hitbox.max * role.scale[1]);
        if BlockView::ticking(chunks, &content).is_free(BoundingBox { min, max }.at(near), avoid) {
            near
        } else {
            self.spot.position
        }
    }
}

pub(crate) fn flock_size(flock: Option<&Flock>, rng: &mut Rng) -> u32 {
    flock.map_or(1, |flock| flock.min_size + draw(rng, flock.size_weights.iter().copied()).unwrap_or(0) as u32)
}

/// Despawns an NPC, unless it is one that must stay, and tells whether it goes.
pub(crate) fn despawn_with_cause(world: &mut World, npc: Entity, cause: DespawnCause) -> bool {
    let goes = hylith_npc::despawn(world, npc);
    if goes {
        world.raise(NpcDespawned { npc, cause });
    }
    goes
}
