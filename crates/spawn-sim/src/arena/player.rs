//! The scripted player of an encounter.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_combat::{Attack, Dead, Health, hurt, simulated_player};
use hylith_ecs::{AddReason, Store};
use hylith_physics::BoundingBox;
use hylith_replication::Motion;
use hylith_world::{Chunks, TICK, TICKS_PER_SECOND, Transform};

use super::Tactic;
use super::ground::REACH;

/// More than any NPC can take in the longest run.
const HEALTH: f32 = 1_000_000.0;
/// The ticks for which they stand at first, so that an NPC's `SpawnLockTime` is over.
const WAIT_TICKS: u32 = 3 * TICKS_PER_SECOND;
/// In blocks a second.
const WALK_SPEED: f64 = 2.0;
const RUN_SPEED: f64 = 5.5;
/// How near to the NPC's box they go.
const STOP_DISTANCE: f64 = 1.0;
/// How near to it they must be to hit it.
const HIT_DISTANCE: f64 = 2.5;

pub(super) struct ScriptedPlayer {
    pub(super) entity: Entity,
    tactic: Tactic,
    /// The tick from which they can hit again.
    next_hit: u32,
}

impl ScriptedPlayer {
    pub(super) fn enter(world: &mut World, tactic: Tactic, position: DVec3) -> Option<Self> {
        let player = simulated_player(&world.resource::<Chunks>().content(), HEALTH);
        let entity = world.add_entity((player, Transform::at(position), Motion::default()), AddReason::Spawn)?;
        Some(Self { entity, tactic, next_hit: 0 })
    }

    /// Moves them for one tick. They look at the NPC unless they flee.
    pub(super) fn act(&mut self, world: &mut World, npc: Entity, tick: u32) {
        let Some(own) = world.get::<Transform>(self.entity).map(|own| own.position) else { return };
        let parts = world.get_entity(npc).ok().filter(|npc| !npc.contains::<Dead>());
        let parts = parts.and_then(|npc| npc.get_components::<(&Transform, &BoundingBox, &Health)>().ok());
        let Some((&Transform { position, .. }, bounds, &health)) = parts else {
            return self.walk(world, DVec3::ZERO, 0.0);
        };
        let nearest = bounds.at(position).nearest_to(own + DVec3::Y) - (own + DVec3::Y);
        let (towards, is_there) = ((position - own).with_y(0.0), nearest.with_y(0.0).length() <= STOP_DISTANCE);
        match self.tactic {
            _ if tick <= WAIT_TICKS => self.walk(world, towards, 0.0),
            Tactic::Approach if !is_there => self.walk(world, towards, WALK_SPEED),
            Tactic::Attack if !is_there => self.walk(world, towards, RUN_SPEED),
            Tactic::Flee => self.walk(world, -towards, RUN_SPEED),
            _ => self.walk(world, towards, 0.0),
        }
        if self.tactic == Tactic::Attack && tick > WAIT_TICKS.max(self.next_hit) && nearest.length() <= HIT_DISTANCE {
            self.next_hit = tick + TICKS_PER_SECOND - 1;
            hurt(world, npc, &Attack::new("Physical", (health.max / 10.0).ceil()), Some(self.entity));
        }
    }

    fn walk(&self, world: &mut World, way: DVec3, speed: f64) {
        let Some(mut place) = world.get_mut::<Transform>(self.entity) else { return };
        let (before, limit) = (place.position, DVec3::splat(f64::from(REACH - 1)));
        place.position = (before + way.normalize_or_zero() * speed * TICK.as_secs_f64()).clamp(-limit, limit);
        if way != DVec3::ZERO {
            place.body.yaw = (-way.x).atan2(-way.z) as f32;
            place.look.yaw = place.body.yaw;
        }
        let has_moved = place.position != before;
        if let Some(mut motion) = world.get_mut::<Motion>(self.entity) {
            let states = &mut motion.0;
            (states.on_ground, states.idle, states.horizontal_idle) = (true, !has_moved, !has_moved);
            (states.walking, states.running) = (has_moved && speed < RUN_SPEED, has_moved && speed >= RUN_SPEED);
        }
    }
}
