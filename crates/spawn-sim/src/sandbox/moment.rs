//! Chooses the hour and the phase of the moon.

use hylith_world::GameClock;
use jiff::SignedDuration;

use crate::subject::Rule;

/// Noon, in game seconds since midnight.
const NOON: u32 = 43_200;

/// The next time at which it is `second` after midnight in a phase of the moon. What is not given stays as it is.
pub(crate) fn set(mut clock: GameClock, second: Option<u32>, phase: Option<u8>) -> GameClock {
    if let Some(second) = second {
        clock.skip_to(second);
    }
    // The moon starts anew with each year, which can lengthen one of its cycles.
    for _ in 0..=2 * u32::from(clock.moon_phases) {
        if phase.is_some_and(|phase| phase != clock.moon_phase()) {
            clock.now = clock.now.checked_add(SignedDuration::from_hours(24)).unwrap_or(clock.now);
        }
    }
    clock
}

/// A time of day and a phase that suit a rule as well as any. `sky` is the sky light where it is to spawn.
pub(crate) fn best_for(rule: &Rule, clock: GameClock, sky: u8) -> (u32, u8) {
    let Some(conditions) = rule.conditions() else { return (NOON, 0) };
    let phases = (0..clock.moon_phases).rev().filter(|&phase| conditions.window.has_moon(phase));
    let phase = phases.max_by(|&a, &b| rule.moon_weight(a).total_cmp(&rule.moon_weight(b))).unwrap_or(0);
    let mismatches = |&second: &u32| {
        let sunlight = set(clock, Some(second), None).sunlight();
        let has_light = conditions.light.iter().all(|range| range.contains(range.kind.level([sky, 0, 0, 0], sunlight)));
        let leaves = conditions.despawn.is_some_and(|window| window.contains(second.into(), phase));
        (!conditions.window.has_time(second.into()), !has_light, leaves)
    };
    ([NOON, 0].into_iter().chain((0..86_400).step_by(600)).min_by_key(mismatches).unwrap_or(NOON), phase)
}

/// The time as `HH:MM`.
pub(crate) fn format_clock(clock: &GameClock) -> String {
    let minute = clock.second_of_day() as u32 / 60;
    format!("{:02}:{:02}", minute / 60, minute % 60)
}
