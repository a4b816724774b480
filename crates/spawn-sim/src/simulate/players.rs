//! Moves the simulated players, and has them fight.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::DVec3;
use hylith_combat::{Attack, Living, hurt};
use hylith_npc::{Leaving, Mind};
use hylith_world::{Entities, Transform};

use super::{Movement, Run};
use crate::sandbox::{Sandbox, footing};

/// The most turns of each player's way that are kept for the map.
const MAX_TURNS: usize = 24;
/// How far a fighting player goes for an NPC. The way there is not simulated.
const FIGHT_RANGE: f64 = 32.0;
const DAMAGE_A_SECOND: f64 = 10.0;

pub(super) struct SimulatedPlayers {
    /// How far from the start they go, in blocks.
    range: f64,
    /// Their speed in blocks a second.
    speed: f64,
    /// Each player's position and goal. Players walk in straight lines, and are placed on the nearest ground.
    routes: Vec<(DVec3, DVec3)>,
    rng: Rng,
    pub(super) trails: Vec<Vec<DVec3>>,
}

impl SimulatedPlayers {
    /// Adds the players, on one spot, since spawning does not mind that.
    pub(super) fn enter(sandbox: &mut Sandbox<'_>, run: &Run) -> Self {
        let (start, count) = (sandbox.start, run.players as usize);
        for _ in 0..count {
            sandbox.add_player(start);
        }
        let (range, speed) = match run.movement {
            Movement::Still => (0.0, 0.0),
            Movement::Stroll => (32.0, 1.5),
            Movement::Roam => (256.0, 5.0),
        };
        let rng = Rng::with_seed(!sandbox.setup.seed as u64);
        Self { range, speed, routes: vec![(start, start); count], rng, trails: vec![vec![start]; count] }
    }

    pub(super) fn advance(&mut self, sandbox: &mut Sandbox<'_>, seconds: f64) {
        if self.speed == 0.0 {
            return;
        }
        let (start, is_covered, players) = (sandbox.start, sandbox.is_covered, sandbox.players.clone());
        for ((player, (at, goal)), trail) in players.into_iter().zip(&mut self.routes).zip(&mut self.trails) {
            if at == goal {
                let ((z, x), distance) = ((self.rng.f64() * TAU).sin_cos(), self.rng.f64().sqrt() * self.range);
                *goal = start + DVec3::new(x, 0.0, z) * distance;

                if trail.len() < MAX_TURNS {
                    trail.push(*goal);
                }
            }
            *at = at.move_towards(*goal, self.speed * seconds);
            // Those who started under ground stay near that height, and the others stay on top.
            let place = footing::nearest(sandbox.world().resource(), if is_covered { *at } else { at.with_y(320.0) });
            let place = place.filter(|place| !is_covered || (place.y - start.y).abs() <= 16.0);
            if let Some((place, mut transform)) = place.zip(sandbox.world().get_mut::<Transform>(player)) {
                transform.position = place;
            }
        }
    }
}

/// Has each player hit the nearest NPC that can be hurt.
pub(super) fn fight(sandbox: &mut Sandbox<'_>, seconds: f64) {
    for player in sandbox.players.clone() {
        let world = sandbox.world();
        let Some(at) = world.get::<Transform>(player).map(|place| place.position) else { continue };
        let is_prey = |entity| {
            let is_mortal = world.get::<Living>(entity).is_some_and(|living| !living.is_invulnerable);
            is_mortal && world.get::<Mind>(entity).is_some() && world.get::<Leaving>(entity).is_none()
        };
        let near = world.resource::<Entities>().within(at, FIGHT_RANGE).filter(|&(entity, _)| is_prey(entity));
        if let Some((npc, _)) = near.min_by(|a, b| a.1.distance(at).total_cmp(&b.1.distance(at))) {
            hurt(world, npc, &Attack::new("Physical", (DAMAGE_A_SECOND * seconds).ceil() as f32), Some(player));
        }
    }
}
