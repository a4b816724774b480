//! Keeps an NPC apart from others, by changing the steering that its motion has given.

use glam::DVec3;
use hylith_npc_assets::tree::Separation;

use super::Thinker;
use super::nearby::NeighbourKind;
use crate::body::Steering;
use crate::geometry::{forward, is_in_sector, level};
use crate::spatial::Creature;

/// The share of the pushes that the mode `Push` applies.
const PUSH_STRENGTH: f64 = 0.8;
/// The most neighbours of each kind that an NPC keeps apart from. They are the nearest.
const MAX_CONSIDERED: usize = 8;

impl Thinker<'_> {
    pub(super) fn keep_apart(&mut self, steering: &mut Steering) {
        let settings = &self.tree.settings;
        if settings.separation.is_none() && settings.avoidance_distance.is_none() {
            return;
        }
        // On a path or at a wall, a step aside would only get it stuck.
        if self.body.is_none_or(|body| body.is_obstructed)
            || matches!(self.memory.navigator.progress, super::Progress::Following(_))
        {
            return;
        }
        let exempt = self
            .unavoided_slot
            .or_else(|| self.tree.target_slots.find("LockedTarget"))
            .and_then(|slot| self.target_in(slot));
        if let Some(distance) = settings.avoidance_distance {
            self.avoid(steering, distance, exempt);
        }
        if let Some(separation) = &settings.separation {
            self.separate(steering, separation, exempt);
        }
    }

    /// Calls `visit` with the offset of each neighbour within `range`, apart from `exempt`.
    fn for_each_offset(&mut self, range: f64, exempt: Option<Creature>, mut visit: impl FnMut(DVec3)) {
        for kind in [NeighbourKind::Npcs, NeighbourKind::Players] {
            for position in 0..self.count_neighbours(kind, range).min(MAX_CONSIDERED) {
                let Some(other) = self.neighbour(kind, position).and_then(|near| self.index.get(near.entity)) else {
                    continue;
                };
                if exempt.is_some_and(|exempt| exempt.entity == other.entity) {
                    continue;
                }
                let offset = level(other.position - self.place.position);
                // Two that stand on the very same spot part in any direction.
                visit(if offset == DVec3::ZERO {
                    forward(self.rng.f64() * std::f64::consts::TAU) * 0.01
                } else {
                    offset
                });
            }
        }
    }

    /// Veers round the first neighbour that it would walk into within `distance`.
    fn avoid(&mut self, steering: &mut Steering, distance: f64, exempt: Option<Creature>) {
        let (heading, share) = (level(steering.direction).normalize_or_zero(), steering.direction.length());
        let (clearance, mut nearest) = (2.0 * self.body.map_or(0.0, |body| body.bounds.max.x), None::<(f64, DVec3)>);
        self.for_each_offset(distance, exempt, |offset| {
            let ahead = offset.dot(heading);
            let aside = offset - heading * ahead;
            if ahead > 0.0 && aside.length() < clearance && nearest.is_none_or(|(own, _)| ahead < own) {
                nearest = Some((ahead, aside));
            }
        });
        if let Some((ahead, aside)) = nearest {
            let away = -aside.normalize_or(heading.cross(DVec3::Y));
            steering.direction =
                (steering.direction + away * share * (1.0 - ahead / distance)).normalize_or_zero() * share;
        }
    }

    fn separate(&mut self, steering: &mut Steering, separation: &Separation, exempt: Option<Creature>) {
        // The nearer its target is, the closer it lets others come.
        let [near, far] = separation.target_radii;
        let farness = exempt.map_or(1.0, |target| {
            ((self.distance_to(target.position) - near) / (far - near).max(f64::EPSILON)).clamp(0.0, 1.0)
        });
        let radius = separation.distance_target + (separation.distance - separation.distance_target) * farness;
        let (yaw, view_angle, mut sum) =
            (f64::from(self.place.body.yaw), self.tree.settings.collision_view_angle, DVec3::ZERO);
        self.for_each_offset(radius, exempt, |offset| {
            let closeness = (1.0 - offset.length() / radius).max(0.0);
            if separation.is_push {
                sum += offset.normalize_or_zero() * closeness;
            } else if is_in_sector(offset, yaw, view_angle) {
                sum += offset * closeness.powf(separation.weight);
            }
        });
        if sum == DVec3::ZERO {
            return;
        }
        let push = if separation.is_push {
            sum.clamp_length_max(1.0) * PUSH_STRENGTH
        } else {
            sum.normalize_or_zero() * separation.legacy_strength
        };
        steering.direction = match steering.direction.length() {
            0.0 => -push,
            share => (steering.direction - push).normalize_or_zero() * share,
        };
        steering.is_on_path = false;
    }
}
