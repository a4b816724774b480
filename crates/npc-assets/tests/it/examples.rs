//! The worked examples of time, moon, light and scaling.

use hylith_npc_assets::{Conditions, LightType};

use crate::{load, rule};

fn conditions(keys: &str) -> Conditions {
    load(&[("World/Test", &rule(keys))]).world_spawns.get("Test").unwrap().conditions.clone()
}

fn clock(hour: u32, minute: u32) -> f64 {
    f64::from(hour * 3600 + minute * 60)
}

#[test]
fn scaled_hours_put_sunrise_at_six() {
    let window = conditions(r#""DayTimeRange": [20, 6]"#).window;
    let hours = [(3, 0), (4, 48), (6, 0), (12, 0), (18, 0), (21, 0)].map(|(h, m)| window.hour(clock(h, m)));
    assert_eq!(hours, [3.75, 6.0, 7.0, 12.0, 17.0, 20.25]);
    assert_eq!(
        [(21, 0), (3, 0), (20, 30), (5, 0)].map(|(h, m)| window.has_time(clock(h, m))),
        [true, true, false, false]
    );
}

#[test]
fn unscaled_hours_drop_the_minutes() {
    let window = conditions(r#""DayTimeRange": [20, 6], "ScaleDayTimeRange": false"#).window;
    assert_eq!([(20, 30), (6, 30), (7, 0)].map(|(h, m)| window.has_time(clock(h, m))), [true, true, false]);
}

#[test]
fn moon_ranges_wrap_and_short_modifiers_end_in_zero() {
    let bestiary = load(&[("World/Test", &rule(r#""MoonPhaseRange": [4, 1], "MoonPhaseWeightModifiers": [1, 1]"#))]);
    let spawn = bestiary.world_spawns.get("Test").unwrap();
    assert_eq!([0, 1, 2, 3, 4].map(|phase| spawn.conditions.window.has_moon(phase)), [true, true, false, false, true]);
    assert_eq!([0, 1, 2, 3, 4].map(|phase| spawn.moon_weight(phase)), [1.0, 1.0, 0.0, 0.0, 0.0]);
}

#[test]
fn light_bounds_are_compared_as_levels() {
    for (percent, level) in [(2, 0), (7, 1), (10, 2), (30, 5), (50, 8), (96, 14), (97, 15)] {
        let light = conditions(&format!(r#""LightRanges": {{"Light": [0, {percent}]}}"#)).light;
        assert_eq!(light[0].levels(), [0, level], "{percent}");
    }
    let sun = |hour| ((std::f64::consts::TAU * (clock(hour, 0) - 17_280.0) / 86_400.0).sin() + 0.2).clamp(0.0, 1.0);
    assert_eq!([0, 6, 12, 16, 18].map(|hour| LightType::Sunlight.level([15, 0, 0, 0], sun(hour))), [0, 7, 15, 6, 0]);
    let range = conditions(r#""LightRanges": {"Light": [0, 30]}"#).light[0];
    assert_eq!([5, 6].map(|red| range.contains(range.kind.level([0, red, 0, 0], 1.0))), [true, false]);
}

fn caps(curve: &str, response: &str) -> [i32; 5] {
    let beacon = rule(&format!(r#""MaxSpawnedNPCs": 3, "MaxSpawnsScalingCurve": {curve}"#));
    let bestiary = load(&[("Beacons/Test", &beacon), ("ResponseCurves/Own", response)]);
    let beacon = bestiary.beacons.get("Test").unwrap();
    [1, 2, 3, 4, 9].map(|players| beacon.max_npcs as i32 + beacon.max_curve.as_ref().unwrap().bonus(players))
}

#[test]
fn a_beacons_cap_scales_in_both_spellings() {
    let stretched = |name| format!(r#"{{"ResponseCurve": "{name}", "XRange": [1, 4], "YRange": [0, 3]}}"#);
    assert_eq!(caps(r#"{"Points": [[1, 0], [4, 3]]}"#, ""), [3, 4, 5, 6, 6]);
    assert_eq!(caps(r#"{"Points": [[4, 0], [2, 6], [3, 6]]}"#, ""), [9, 9, 9, 3, 3]);
    assert_eq!(caps(&stretched("Linear"), ""), [3, 4, 5, 6, 6]);
    assert_eq!(caps(&stretched("Quadratic"), ""), [3, 3, 4, 6, 6]);
    assert_eq!(caps(&stretched("ReverseLinear"), ""), [6, 5, 4, 3, 3]);
    assert_eq!(caps(&stretched("Own"), r#"{"Type": "Logistic"}"#), [3, 3, 5, 6, 6]);
    assert_eq!(caps(&stretched("Own"), r#"{"Type": "SineWave"}"#), [3, 5, 5, 3, 3]);
    // The root of a negative number counts as the lower end, and a division by 0 as the upper.
    let root = r#"{"Type": "Exponential", "Exponent": 0.5, "HorizontalShift": 0.5}"#;
    assert_eq!(caps(&stretched("Own"), root), [3, 3, 4, 5, 5]);
    assert_eq!(caps(&stretched("Own"), r#"{"Type": "Exponential", "Exponent": -1}"#), [6; 5]);
}
