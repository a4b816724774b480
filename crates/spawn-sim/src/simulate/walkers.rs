//! Moves the simulated players.

use std::f64::consts::TAU;

use fastrand::Rng;
use glam::DVec3;
use hylith_world::Transform;

use super::{Movement, Run};
use crate::stage::{Stage, footing};

/// The most turns of each player's way that are kept for the map.
const MOST_TURNS: usize = 24;

pub(super) struct Walkers {
    /// How far from the start they go, and their speed in blocks a second.
    range: f64,
    speed: f64,
    /// Where each is and is heading. They walk straight on, and are put down wherever there is ground.
    ways: Vec<(DVec3, DVec3)>,
    rng: Rng,
    pub(super) trails: Vec<Vec<DVec3>>,
}

impl Walkers {
    /// Adds the players, on one spot, since spawning does not mind that.
    pub(super) fn enter(stage: &mut Stage<'_>, run: &Run) -> Self {
        let (start, count) = (stage.start, run.players as usize);
        (0..count).for_each(|_| stage.add_player(start));
        let (range, speed) = match run.movement {
            Movement::Still => (0.0, 0.0),
            Movement::Stroll => (32.0, 1.5),
            Movement::Roam => (256.0, 5.0),
        };
        let rng = Rng::with_seed(!stage.setup.seed as u64);
        Self { range, speed, ways: vec![(start, start); count], rng, trails: vec![vec![start]; count] }
    }

    pub(super) fn advance(&mut self, stage: &mut Stage<'_>, seconds: f64) {
        if self.speed == 0.0 {
            return;
        }
        let (start, is_covered, players) = (stage.start, stage.is_covered, stage.players.clone());
        for ((player, (at, goal)), trail) in players.into_iter().zip(&mut self.ways).zip(&mut self.trails) {
            if at == goal {
                let ((z, x), distance) = ((self.rng.f64() * TAU).sin_cos(), self.rng.f64().sqrt() * self.range);
                *goal = start + DVec3::new(x, 0.0, z) * distance;
                trail.extend((trail.len() < MOST_TURNS).then_some(*goal));
            }
            *at = at.move_towards(*goal, self.speed * seconds);
            // Those who started under ground stay near that height, and the others stay on top.
            let place = footing::nearest(stage.world().resource(), if is_covered { *at } else { at.with_y(320.0) });
            let place = place.filter(|place| !is_covered || (place.y - start.y).abs() <= 16.0);
            if let Some((place, mut transform)) = place.zip(stage.world().get_mut::<Transform>(player)) {
                transform.position = place;
            }
        }
    }
}
