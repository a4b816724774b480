//! Warnings about rules that vanilla loads without complaint, but that do not spawn as their author meant.

use hylith_packs::form::Keys;
use hylith_packs::{Diagnostic, Field};

use super::context::Context;
use crate::{Beacon, Conditions, LightType, MotionController, MovementMode, Role, SpawnEntry, Window};

/// The free cells that a model of a player's height needs. Most caves have that many.
const USUAL_HEADROOM: f64 = 4.0;

/// Warns of a world spawn in an environment without `SpawnDensity`.
pub(super) fn no_density(environment: Field<'_>, id: &str) {
    let message = format!("the environment `{id}` has no `SpawnDensity`, so no world spawn happens in it");
    let help = format!(r#"add "SpawnDensity": 0.5 to `{id}`, or use a beacon"#);
    environment.report(Diagnostic::warning("no-spawn-density", message).with_help(help));
}

pub(super) fn no_weight(entry: &Keys<'_>) {
    let weight = entry.at("Weight");
    if !weight.is_written() {
        let finding = Diagnostic::warning("no-weight", "the entry has no `Weight`, so it is never drawn");
        weight.report(finding.with_help(r#"add "Weight": 1"#));
    }
}

/// Warns of fewer weight modifiers than the moon has phases.
pub(super) fn moon_weights(field: Field<'_>, weights: &[f64], context: &Context) {
    let (length, phases) = (weights.len(), context.moon_phases() as usize);
    if length < phases {
        let message =
            format!("there are {length} modifiers for {phases} phases, so nothing spawns from phase {length} on");
        let padded: Vec<String> = (0..phases).map(|phase| weights.get(phase).unwrap_or(&1.0).to_string()).collect();
        field
            .report(Diagnostic::warning("moon-modifiers", message).with_help(format!("write [{}]", padded.join(", "))));
    }
}

/// Warns of hours or phases that never hold, or not as written.
pub(super) fn window(keys: &Keys<'_>, window: &Window, context: &Context) {
    let warn = |key, reason: &str, help: &str| {
        keys.at(key).report(Diagnostic::warning("empty-window", format!("`{key}` {reason}")).with_help(help));
    };
    match window.hours {
        Some([from, to]) if from > 24.0 && to >= from => warn("DayTimeRange", "never holds", "hours run from 0 to 24"),
        Some([from, to]) if from > 24.0 || to > 24.0 => {
            warn(
                "DayTimeRange",
                "stops at hour 24",
                &format!("to pass midnight, write [{}, {}]", from % 24.0, to % 24.0),
            );
        }
        Some([from, to]) if window.is_scaled && (from == to || (from, to) == (24.0, 0.0)) => {
            warn("DayTimeRange", "holds for only an instant", "widen it; for the whole day, write [0, 24]");
        }
        _ => {}
    }
    let phases = context.moon_phases();
    if window.moon.is_some_and(|[from, to]| from >= phases && to >= from) {
        warn("MoonPhaseRange", "never holds", &format!("phases run from 0 to {}", phases - 1));
    }
}

/// Warns if despawning overlaps spawning, and notes light ranges that look like levels and not percentages.
pub(super) fn conditions(keys: &Keys<'_>, conditions: &Conditions, context: &Context) {
    if !keys.is_partial()
        && conditions.despawn.is_some_and(|despawn| overlap(&conditions.window, &despawn, context.moon_phases()))
    {
        let message = "`Despawn` holds while the file still spawns, so NPCs appear only to leave again";
        let help = match conditions.window.hours {
            Some([from, to]) if conditions.window.is_scaled && to - from < 24.0 => {
                format!(r#"keep it to the other hours, with "DayTimeRange": [{to}, {from}]"#)
            }
            _ => "give spawning and despawning hours or phases that do not overlap".to_owned(),
        };
        keys.at("Despawn").report(Diagnostic::warning("despawn-overlap", message).with_help(help));
    }
    // The game's own rules end at up to 8 percent on purpose, for dark places.
    let small = conditions.light.iter().find(|range| range.percent[1] > 8.0 && range.percent[1] <= 15.0);
    if context.is_checking
        && let Some(range) = small
    {
        let (key, [from, to], [low, high]) = (format!("{:?}", range.kind), range.percent, range.levels());
        let message = format!("light is in percent, so [{from}, {to}] means the levels {low} to {high} of 15");
        let [from, to] = range.percent.map(|level| (level * 100.0 / 15.0).round());
        let help = format!("if those numbers were meant as levels, write [{from}, {to}]");
        keys.at("LightRanges").get(&key).report(Diagnostic::note("light-percent", message).with_help(help));
    }
}

/// Whether two windows share more than an instant.
fn overlap(spawn: &Window, despawn: &Window, phases: u32) -> bool {
    let mut edges: Vec<f64> = [spawn.hours, despawn.hours, Some([0.0, 24.0])].into_iter().flatten().flatten().collect();
    edges.retain(|&hour| hour <= 24.0);
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    let hours: Vec<f64> = if spawn.is_scaled {
        edges.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect()
    } else {
        (0..24).map(f64::from).collect()
    };
    hours.iter().any(|&hour| spawn.has_hour(hour) && despawn.has_hour(hour))
        && (0..phases as u8).any(|phase| spawn.has_moon(phase) && despawn.has_moon(phase))
}

/// Notes roles that are too tall for most caves, in a rule that spawns underground.
pub(super) fn headroom(keys: &Keys<'_>, conditions: &Conditions, entries: &[SpawnEntry], context: &Context) {
    let is_cave = |id: &String| id.contains("Cave") || id.contains("Underground") || id.contains("Mineshaft");
    let is_roofed = conditions.light.iter().any(|range| range.kind == LightType::SkyLight && range.levels()[1] <= 2);
    if !context.is_checking || !(is_roofed || conditions.environments.iter().any(is_cave)) {
        return;
    }
    for (entry, field) in entries.iter().zip(keys.at("NPCs").items()) {
        let Ok(role) = context.roles.get(&entry.role) else { continue };
        let height = (role.hitbox.max.y - role.hitbox.min.y) * role.scale[1];
        let cells = (height + f64::from(0.2_f32)).ceil() + 1.0;
        if cells > USUAL_HEADROOM {
            let message =
                format!("`{}` is up to {height:.2} high, so in a cave it needs {cells} free cells", role.name);
            let help = format!("if it seldom spawns, lower `HitBox` or `MaxScale` of the model `{}`", role.model);
            field.get("Id").report(Diagnostic::note("tall-model", message).with_help(help));
        }
    }
}

/// Warns of an entry whose role can neither move nor breathe in any of the entry's modes.
pub(super) fn movement_modes(keys: &Keys<'_>, entry: &SpawnEntry, role: &Role) {
    use MovementMode::{Dive, Fly, UnderwaterWalk, Wade, Walk};
    let breathes = |mode| if matches!(mode, Dive | UnderwaterWalk) { role.breathes_water } else { role.breathes_air };
    let is_served = |controller: &MotionController| {
        let modes: &[MovementMode] = match controller {
            MotionController::Walk(_) => &[Walk, Wade, UnderwaterWalk],
            MotionController::Fly(_) => &[Fly],
            MotionController::Dive(_) => &[Dive],
        };
        let is_wanted = |mode| {
            if entry.modes.is_empty() {
                mode == modes[0]
            } else {
                entry.modes.iter().any(|&(listed, weight)| listed == mode && weight > 0.0)
            }
        };
        modes.iter().any(|&mode| is_wanted(mode) && (breathes(mode) || !entry.is_safe))
    };
    if !role.controllers.is_empty() && !role.controllers.iter().any(is_served) {
        let message =
            format!("`{}` has no mode of movement here in which it can breathe, so it never spawns", role.name);
        let help =
            "match `MovementModes` with the role's `MotionControllerList`, `BreathesInAir` and `BreathesInWater`";
        keys.at("Id").report(Diagnostic::warning("no-movement-mode", message).with_help(help));
    }
}

/// Warns of a beacon whose minimum distance rules out every position.
pub(super) fn distances(keys: &Keys<'_>, beacon: &Beacon) {
    let (least, furthest) = (beacon.min_distance, beacon.target_distance * std::f64::consts::SQRT_2);
    if least >= furthest && !keys.is_partial() {
        let message = format!(
            "nothing spawns: `MinDistanceFromPlayer` is {least}, and no spot further than {furthest:.1} \
             (1.41 times `TargetDistanceFromPlayer`) is ever chosen"
        );
        let written = keys.at("MinDistanceFromPlayer").present().unwrap_or(keys.at("TargetDistanceFromPlayer"));
        let help = format!("raise `TargetDistanceFromPlayer` above {least}, or lower the minimum");
        written.report(Diagnostic::warning("min-distance", message).with_help(help));
    }
}

/// Warns of a pause that is given in both real and game time.
pub(super) fn both_timers(unused: Field<'_>, used: &str) {
    let message = format!("`{}` is not used, because `{used}` is", unused.key());
    unused.report(Diagnostic::warning("both-timers", message).with_help("keep only the one that you mean"));
}
