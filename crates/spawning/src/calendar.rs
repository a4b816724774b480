//! Conditions on the time of day and the moon, and when they will next hold.

use hylith_npc_assets::Window;
use hylith_world::GameClock;
use jiff::{SignedDuration, Timestamp};

use crate::audit::Audit;

/// Whether the hour and the moon are in a rule's window, and `moon_weight` is above 0.
pub(crate) fn is_in_time_window(
    audit: &mut Audit,
    clock: &GameClock,
    window: &Window,
    moon_weight: impl Fn(u8) -> f64,
) -> bool {
    let (second, phase) = (clock.second_of_day(), clock.moon_phase());
    let next = || next_time(clock, |then| is_open(window, then) && moon_weight(then.moon_phase()) > 0.0);
    let mut holds = true;
    if let Some([from, to]) = window.hours {
        holds &= audit.check("DayTimeRange", window.has_time(second), || {
            let hours = if window.is_scaled { "scaled hour" } else { "hour" };
            (
                format!("{hours} {from} to {to}"),
                format!("{:.2} (the clock says {})", window.hour(second), format_clock(clock)),
            )
        });
        audit.next(next);
    }
    if let Some([from, to]) = window.moon {
        holds &= audit.check("MoonPhaseRange", window.has_moon(phase), || (format!("phase {from} to {to}"), phase));
        audit.next(next);
    }
    if moon_weight(phase) != 1.0 {
        let texts = || ("above 0", format!("{} in phase {phase}", moon_weight(phase)));
        holds &= audit.check("MoonPhaseWeightModifiers", moon_weight(phase) > 0.0, texts);
        audit.next(next);
    }
    holds
}

/// Whether the clock's hour and moon phase are in the window.
pub(crate) fn is_open(window: &Window, clock: &GameClock) -> bool {
    window.contains(clock.second_of_day(), clock.moon_phase())
}

/// When `holds` will next be true, to the game's minute.
pub(crate) fn next_time(clock: &GameClock, holds: impl Fn(&GameClock) -> bool) -> String {
    let mut then = *clock;
    then.now = Timestamp::from_second(clock.now.as_second().div_euclid(60) * 60).unwrap_or(clock.now);
    let mut real = 0.0;
    // The moon starts anew with each year, which can lengthen one of its cycles.
    for _ in 0..(2 * u32::from(clock.moon_phases) + 1) * 1440 {
        real += if then.is_day() {
            f64::from(clock.daytime_seconds) / 864.0
        } else {
            f64::from(clock.nighttime_seconds) / 576.0
        };
        then.now = later(then.now, 60.0);
        if holds(&then) {
            let wait = if clock.paused { "but the clock is paused".into() } else { format!("in {}", real_time(real)) };
            return format!("at {} in moon phase {}, {wait}", format_clock(&then), then.moon_phase());
        }
    }
    "never, at any hour and in any phase of the moon".into()
}

/// `time` plus `seconds`, stopping at the greatest timestamp.
pub(crate) fn later(time: Timestamp, seconds: f64) -> Timestamp {
    SignedDuration::try_from_secs_f64(seconds).and_then(|span| time.checked_add(span)).unwrap_or(Timestamp::MAX)
}

pub(crate) fn real_time(seconds: f64) -> String {
    format!("{:#} of real time", SignedDuration::from_secs(seconds.ceil() as i64))
}

pub(crate) fn game_time_until(clock: &GameClock, time: Timestamp) -> String {
    format!("in {:#} of game time", SignedDuration::from_secs(time.duration_since(clock.now).as_secs() + 1))
}

fn format_clock(clock: &GameClock) -> String {
    let minute = clock.second_of_day() as u32 / 60;
    format!("{:02}:{:02}", minute / 60, minute % 60)
}
