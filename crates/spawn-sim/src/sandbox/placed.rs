//! Puts in place the markers, beacons and suppressors that nothing else would.

use std::f64::consts::TAU;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_spawning::{SpawnMarker, add_beacon, add_marker, add_suppressor};
use hylith_voxel::BlockPos;
use hylith_world::{Entities, Transform};

use super::footing;
use crate::subject::{Rule, Subject};

/// The most of each kind that are placed.
const MAX_PLACED: usize = 16;
/// The blocks between two markers.
const SPACING: f64 = 4.0;
/// The furthest that players are moved to keep out of an `ExclusionRadius`.
const MAX_PLAYER_DISTANCE: f64 = 256.0;

/// Places the subject's markers around `centre`, and gives a place for players that keeps none of them from spawning.
pub(super) fn markers(world: &mut World, subject: &Subject, centre: DVec3, notes: &mut Vec<String>) -> DVec3 {
    let markers = subject
        .hand_placed_rules()
        .filter_map(|rule| if let Rule::Marker(marker) = rule { Some(marker) } else { None });
    let mut grid: Vec<_> = (0..81).map(|at| DVec3::new(f64::from(at % 9 - 4), 0.0, f64::from(at / 9 - 4))).collect();
    grid.sort_by_key(|offset| offset.length_squared() as u32);
    let beside = grid[1..].iter().filter_map(|&offset| footing::nearest(world.resource(), centre + offset * SPACING));
    let spots: Vec<_> = [centre].into_iter().chain(beside).take(MAX_PLACED).collect();
    let mut distance = 0.0_f64;
    for (marker, spot) in markers.zip(spots) {
        let is_match = |&(entity, _): &(Entity, DVec3)| {
            world.get::<SpawnMarker>(entity).is_some_and(|other| other.id().eq_ignore_ascii_case(&marker.name))
        };
        if !world.resource::<Entities>().within(spot, SPACING).any(|other| is_match(&other)) {
            add_marker(world, marker, Transform::at(spot));
            notes.push(format!("The marker {} was placed at {}.", marker.name, BlockPos::containing(spot)));
        }
        distance = distance.max(spot.distance(centre) + marker.exclusion_radius + 3.0).min(MAX_PLAYER_DISTANCE);
    }
    if distance == 0.0 {
        return centre;
    }
    let around = (0..16).map(|turn| (f64::from(turn) * TAU / 16.0).sin_cos());
    let places =
        around.filter_map(|(z, x)| footing::nearest(world.resource(), centre + DVec3::new(x, 0.0, z) * distance));
    notes.push(format!("Players start {distance:.0} blocks away, outside ExclusionRadius."));
    places.min_by_key(|place| (place.y - centre.y).abs() as u32).unwrap_or(centre + DVec3::X * distance)
}

/// Places the subject's beacons that have no environment, and its suppressors. It gives the seconds until all act.
pub(super) fn others(world: &mut World, subject: &Subject, at: DVec3, notes: &mut Vec<String>) -> f64 {
    let beacons = subject
        .hand_placed_rules()
        .filter_map(|rule| if let Rule::Beacon(beacon) = rule { Some(beacon) } else { None });
    let mut delay = 0.0_f64;
    for beacon in beacons.take(MAX_PLACED) {
        add_beacon(world, beacon, at, false);
        delay = delay.max(beacon.initial_delay.map_or(0.0, |[_, longest]| longest.as_secs_f64()));
        notes.push(format!("The beacon {} lists no environment, so one was placed here.", beacon.name));
    }
    // A suppressor is only placed if the subject has no rules, because it would hide what they do.
    let suppressions = if subject.rules.is_empty() { &subject.suppressions[..] } else { &[] };
    for suppression in suppressions.iter().take(MAX_PLACED) {
        add_suppressor(world, suppression, at);
        notes.push(format!("The suppressor {}, of radius {}, was placed here.", suppression.name, suppression.radius));
    }
    delay
}
