//! The motions that wander: a straight leg in some direction that a probe has allowed, and then another.

use std::f64::consts::TAU;

use glam::DVec3;
use hylith_npc_assets::MotionController;
use hylith_npc_assets::tree::{Wander, WanderArea};
use hylith_world::TICK;

use super::{BodyProgress, Thinker};
use crate::body::{Mover, Steering};
use crate::flock;
use crate::geometry::{contains, draw, forward, level, wrap, yaw_of};

/// How many headings are tried, evenly spread round the NPC.
const HEADINGS: u32 = 32;
/// A walker sets off once it faces its leg this closely: 3 degrees.
const TURN_TOLERANCE: f64 = 3.0_f64.to_radians();
/// The seconds for which an NPC stands when it has found no leg at all.
const PAUSE_WITHOUT_LEG: f64 = 1.0;
/// The most blocks that are searched for the surface above a diver, and for the bottom below.
const MAX_WATER_DEPTH: i32 = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) enum WanderLeg {
    Searching(Search),
    Turning {
        end: DVec3,
        seconds: f64,
    },
    Moving {
        end: DVec3,
        until: f64,
    },
    /// It has found no leg, and next time also takes a drop that it cannot climb back up.
    Trapped {
        until: f64,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Search {
    /// A bit for each heading that has not been probed.
    untried: u32,
    seconds: f64,
    /// The end of the longest leg so far that was cut short.
    best: Option<DVec3>,
    avoids_pits: bool,
}

impl Thinker<'_> {
    pub(super) fn wander(&mut self, wander: &Wander) -> Option<Steering> {
        let (mover, is_obstructed) = (self.mover()?, self.body?.is_obstructed);
        let (feet, mut leg) = (self.place.position, self.leg(wander, &mover, is_obstructed));
        if let WanderLeg::Searching(search) = leg {
            leg = self.search_leg(wander, mover, search);
        }
        if let WanderLeg::Turning { end, seconds } = leg
            && (!mover.walks() || wrap(yaw_of(end - feet) - f64::from(self.place.body.yaw)).abs() <= TURN_TOLERANCE)
        {
            leg = WanderLeg::Moving { end, until: self.memory.now + seconds };
        }
        self.memory.body_progress = BodyProgress::Wandering(leg);
        match leg {
            WanderLeg::Turning { end, .. } => Some(Steering::facing(yaw_of(end - feet))),
            WanderLeg::Moving { end, .. } => {
                let way = mover.project(end - feet);
                let (max_distance, relaxations) = (way.length(), wander.relaxations);
                Some(Steering {
                    max_distance,
                    relaxations,
                    is_on_path: mover.walks(),
                    ..Steering::along(way, wander.relative_speed)
                })
            }
            WanderLeg::Searching(_) => None,
            WanderLeg::Trapped { .. } => {
                self.note(|_| "no way is free");
                None
            }
        }
    }

    /// The present leg, or a new search if that has ended.
    fn leg(&mut self, wander: &Wander, mover: &Mover<'_>, is_obstructed: bool) -> WanderLeg {
        let avoids_pits = match self.memory.body_progress {
            BodyProgress::Wandering(leg @ WanderLeg::Moving { end, until }) => {
                let is_there = mover.project(end - self.place.position).length() <= wander.stop_distance;
                if !is_there && !is_obstructed && !self.memory.has_reached(until) {
                    return leg;
                }
                true
            }
            BodyProgress::Wandering(WanderLeg::Trapped { until }) if self.memory.has_reached(until) => false,
            BodyProgress::Wandering(leg) => return leg,
            _ => true,
        };
        WanderLeg::Searching(Search {
            untried: u32::MAX,
            seconds: draw(self.rng, wander.walk_time),
            best: None,
            avoids_pits,
        })
    }

    /// Probes as many headings as the ticks since the last thought allow.
    fn search_leg(&mut self, wander: &Wander, mover: Mover<'_>, mut search: Search) -> WanderLeg {
        let (feet, yaw) = (self.place.position, f64::from(self.place.body.yaw));
        let mover =
            Mover { avoids_pits: search.avoids_pits, ..mover.starting_at(&self.blocks(), feet, wander.relaxations) };
        let turn_of = |heading: u32| wrap(f64::from(heading) * TAU / f64::from(HEADINGS));
        let preferred = (0..HEADINGS).filter(|&heading| contains(wander.heading_change, turn_of(heading).abs()));
        let preferred = preferred.fold(0, |bits, heading| bits | (1 << heading));
        let (length, centre) =
            (search.seconds * wander.relative_speed * mover.controller.speed(), self.wander_centre(wander.area));
        let mut probes_left = wander.tests_per_tick * (self.seconds / TICK.as_secs_f64()).round().max(1.0) as usize;
        while probes_left > 0 {
            let candidates = match search.untried & preferred {
                0 if wander.relax_heading_change => search.untried,
                bits => bits,
            };
            let Some(heading) = self.draw_bit(candidates) else {
                return match search.best {
                    Some(end) => WanderLeg::Turning { end, seconds: search.seconds },
                    None => WanderLeg::Trapped { until: self.memory.now + PAUSE_WITHOUT_LEG },
                };
            };
            search.untried &= !(1 << heading);
            let direction = forward(yaw + turn_of(heading));
            let allowed = length_within(wander.area, feet - centre, direction, length);
            // A leg that would be over as soon as it begins is of no use.
            let shortest = wander.min_move_distance.max(wander.stop_distance + 0.1);
            if allowed < shortest {
                continue;
            }
            probes_left -= 1;
            let way = (direction * allowed).with_y(self.draw_rise(&mover, allowed));
            let probe = mover.probe(&self.blocks(), feet, way);
            if probe.is_clear {
                return WanderLeg::Turning { end: probe.end, seconds: search.seconds };
            }
            let reached = mover.project(probe.end - feet).length();
            if reached >= shortest && search.best.is_none_or(|best| reached > mover.project(best - feet).length()) {
                search.best = Some(probe.end);
            }
        }
        WanderLeg::Searching(search)
    }

    /// The position of one of the bits that are set.
    fn draw_bit(&mut self, bits: u32) -> Option<u32> {
        let skipped = self.rng.usize(..(bits.count_ones() as usize).max(1));
        (0..HEADINGS).filter(|position| bits & (1 << position) != 0).nth(skipped)
    }

    fn wander_centre(&self, area: WanderArea) -> DVec3 {
        match area {
            WanderArea::Anywhere => self.place.position,
            WanderArea::Circle { flock: true, .. } => {
                let leader = flock::flock_of(self.world, self.entity).and_then(|flock| self.index.get(flock.leader?));
                leader
                    .filter(|leader| leader.entity != self.entity)
                    .map_or_else(|| self.leash_point(), |leader| leader.position)
            }
            _ => self.leash_point(),
        }
    }

    /// How much a flyer or a diver rises over a leg of some length, so that it ends at a height within its band.
    fn draw_rise(&mut self, mover: &Mover<'_>, length: f64) -> f64 {
        let feet = self.place.position;
        match mover.controller {
            MotionController::Fly(fly) => {
                let band = self.altitude_override.unwrap_or(fly.height_over_ground);
                let rise = draw(self.rng, band) - self.height_over_ground(feet, band[1] + length);
                let [steepest_down, steepest_up] = fly.pitch_range.map(|pitch| length * pitch.clamp(-1.0, 1.0).tan());
                // Under a low ceiling only a level leg is free, so some are level whatever the band says.
                if self.rng.u8(..4) == 0 { 0.0 } else { rise.clamp(steepest_down, steepest_up) }
            }
            MotionController::Dive(dive) => {
                let blocks = self.blocks();
                let water = |side: f64| {
                    (1..MAX_WATER_DEPTH)
                        .take_while(|&step| blocks.is_wet(feet + DVec3::Y * side * f64::from(step)))
                        .count()
                };
                let (surface, bottom) = (feet.y.floor() + 1.0 + water(1.0) as f64, feet.y.floor() - water(-1.0) as f64);
                let highest = surface - mover.eye_height - dive.depth[0];
                let lowest = (bottom + dive.height_over_ground).max(surface - dive.depth[1]);
                if lowest > highest { 0.0 } else { (draw(self.rng, [lowest, highest]) - feet.y).clamp(-length, length) }
            }
            _ => 0.0,
        }
    }
}

/// How much of a leg lies within an area. `offset` is where the leg starts, from the area's middle. From outside, a leg
/// must end no further out.
fn length_within(area: WanderArea, offset: DVec3, direction: DVec3, length: f64) -> f64 {
    match area {
        WanderArea::Anywhere => length,
        WanderArea::Circle { radius, use_sphere, .. } => {
            let offset = if use_sphere { offset } else { level(offset) };
            let along = offset.dot(direction);
            let room = (radius * radius - offset.length_squared()).max(0.0);
            length.min(-along + (along * along + room).sqrt())
        }
        WanderArea::Rect { width, depth } => {
            let to_side = |offset: f64, direction: f64, size: f64| {
                ((size / 2.0).max(offset.abs()) - offset * direction.signum()) / direction.abs().max(f64::EPSILON)
            };
            length.min(to_side(offset.x, direction.x, width)).min(to_side(offset.z, direction.z, depth))
        }
    }
}
