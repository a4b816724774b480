//! Works out where to aim. An attack says what it will launch, and the aiming motion turns the head for that.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{Action, Content, Operation};
use hylith_npc_assets::tree::{Aim, NodeId};
use hylith_protocol::packets::Interaction as Sent;

use super::{Sensed, Thinker};
use crate::Body;
use crate::body::{Gaze, Steering};
use crate::geometry::{forward, launch_pitch, level, pitch_of, wrap, yaw_of};

/// How far off a shot may be, in yaw and in pitch, to count as on target: 5.7 degrees.
pub(super) const BALLISTIC_TOLERANCE: f64 = 0.1;
/// Within this many blocks a shot is aimed straight at its target.
const POINT_BLANK: f64 = 4.0;
/// The share of the target's box, round its middle, at which a good shot is aimed.
const HIT_ZONE: f64 = 0.8;
/// A poor shot is off by `Spread` for each of this many blocks.
const SPREAD_DISTANCE: f64 = 10.0;
/// How many variables in a row are followed to find a chain's projectile.
const MAX_VARIABLE_DEPTH: usize = 2;

/// An attack that is being aimed.
#[derive(Clone, Copy, Debug)]
pub(super) struct Aiming {
    pub(super) action: NodeId,
    pub(super) root: i32,
    /// When it attacks even if it is off target.
    pub(super) deadline: f64,
    pub(super) ballistics: Option<Ballistics>,
    pub(super) is_high_arc: bool,
    pub(super) charge_distance: f64,
    /// It is drawn from 0 to 1. The shot is a good one if this is below `HitProbability`.
    pub(super) luck: f64,
    /// Where in the box, or how far beside the feet, this shot goes. Each axis is drawn from -1 to 1.
    pub(super) scatter: DVec3,
}

/// How a projectile flies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ballistics {
    speed: f64,
    gravity: f64,
}

/// Where the head must point to hit.
#[derive(Clone, Copy, Debug)]
pub(super) struct Solution {
    yaw: f64,
    /// It counts only for a projectile.
    pitch: Option<f64>,
    pub(super) target: Option<Entity>,
    /// It is false for a charge that would not reach its target.
    can_hit: bool,
}

/// The flight of the first projectile that a root launches, if it launches any.
pub(super) fn ballistics_of(content: &Content, root: i32, variables: &[(String, i32)]) -> Option<Ballistics> {
    let (interactions, mut roots) = (content.interactions(), vec![root]);
    for _ in 0..=MAX_VARIABLE_DEPTH {
        let operations = std::mem::take(&mut roots).into_iter().filter_map(|root| interactions.root(root));
        for operation in operations.flat_map(|root| &root.operations) {
            let Operation::Run { interaction, .. } = *operation else { continue };
            let interaction = interactions.interaction(interaction)?;
            let flight = match (&interaction.action, &interaction.sent) {
                (Action::LaunchProjectile { projectile_id }, _) => {
                    interactions.legacy_projectile(projectile_id).map(|own| &own.flight)
                }
                (_, Sent::ProjectileInteraction(sent)) => {
                    sent.config_id.as_deref().and_then(|id| interactions.projectile_config(id))
                }
                (_, Sent::ReplaceInteraction(sent)) => {
                    let given = variables.iter().find(|(name, _)| Some(name) == sent.variable.as_ref());
                    let next = given.map_or(sent.default_value, |&(_, root)| root);
                    if !roots.contains(&next) {
                        roots.push(next);
                    }
                    None
                }
                _ => None,
            };
            if let Some(flight) = flight {
                return Some(Ballistics { speed: flight.launch_force, gravity: flight.physics.gravity });
            }
        }
    }
    None
}

impl Thinker<'_> {
    /// Whether the head points where the last thought has aimed.
    pub(super) fn is_on_target(&self, tolerance: f64) -> bool {
        let Some(Solution { yaw, pitch, can_hit, .. }) = self.memory.attack.as_ref().and_then(|own| own.solution)
        else {
            return false;
        };
        can_hit
            && wrap(yaw - f64::from(self.place.look.yaw)).abs() <= tolerance
            && pitch.is_none_or(|pitch| (pitch - f64::from(self.place.look.pitch)).abs() <= tolerance)
    }

    pub(super) fn aim(&mut self, aim: &Aim, sensed: Sensed) -> Option<Gaze> {
        let (eye, feet, aiming) = (self.eye(), sensed.position()?, self.attack_memory().aiming);
        let bounds = sensed.creature().map(|target| self.bounds_of(target));
        let (yaw, pitch, is_shot) = match aiming.and_then(|aiming| Some((aiming, aiming.ballistics?))) {
            Some((aiming, Ballistics { speed, gravity })) => {
                let distance = eye.distance(feet);
                let mut point = match bounds {
                    Some(bounds) if aiming.luck < aim.hit_probability || distance <= POINT_BLANK => {
                        bounds.center() + (bounds.max - bounds.min) / 2.0 * HIT_ZONE * aiming.scatter
                    }
                    _ => feet + aiming.scatter * aim.spread * distance / SPREAD_DISTANCE,
                };
                if aim.deflection
                    && let Some(target) = sensed.entity()
                {
                    point += level(self.velocity_of(target)) * distance / speed.max(1.0);
                }
                let arc = if distance > POINT_BLANK {
                    launch_pitch(point - eye, speed, gravity, aiming.is_high_arc)
                } else {
                    None
                };
                (yaw_of(point - eye), arc.unwrap_or(pitch_of(point - eye)), true)
            }
            None => {
                let point = bounds.map_or(feet, |bounds| feet.with_y(eye.y.max(bounds.min.y).min(bounds.max.y)));
                (yaw_of(point - eye), pitch_of(point - eye), false)
            }
        };
        self.attack_memory().solution =
            Some(Solution { yaw, pitch: is_shot.then_some(pitch), target: sensed.entity(), can_hit: true });
        Some(Gaze { yaw, pitch, turn_factor: aim.relative_turn_speed })
    }

    pub(super) fn aim_charge(&mut self, turn_factor: f64, sensed: Sensed) -> Option<Steering> {
        let (way, mover) = (sensed.position()? - self.place.position, self.mover()?);
        let reach = self.attack_memory().aiming.map_or(0.0, |aiming| aiming.charge_distance);
        let is_in_reach = mover.project(way).length() <= reach;
        let can_hit = is_in_reach && mover.probe(&self.blocks(), self.place.position, way).is_clear;
        self.attack_memory().solution =
            Some(Solution { yaw: yaw_of(way), pitch: None, target: sensed.entity(), can_hit });
        Some(Steering { turn_factor, ..Steering::facing(yaw_of(way)) })
    }

    fn velocity_of(&self, entity: Entity) -> DVec3 {
        let of_npc = || {
            let (body, place) =
                self.world.get_entity(entity).ok()?.get_components::<(&Body, &hylith_world::Transform)>().ok()?;
            Some(forward(place.body.yaw.into()) * body.state.speed)
        };
        self.index.player_velocity(entity).or_else(of_npc).unwrap_or_default()
    }
}
