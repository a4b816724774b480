//! What clients are sent at regular intervals: the tick counter, pings and the time of day.

use bevy_ecs::prelude::*;
use hylith_ecs::RunMode;
use hylith_protocol::Frames;
use hylith_protocol::packets::{InstantData, NetworkTick, ServerSetPaused, UpdateTime, UpdateTimeSettings};
use hylith_server::Session;
use hylith_world::{GameClock, TICK, TICKS_PER_SECOND, Tick};

use crate::player::{Player, Stage};

pub(crate) fn send(
    players: Query<(&Player, &Session)>,
    (tick, clock, mode): (Res<Tick>, Res<GameClock>, Res<RunMode>),
    (mut last_settings, mut was_paused, mut last_time): (Local<Option<UpdateTimeSettings>>, Local<bool>, Local<i64>),
) {
    let settings = time_settings(&clock, *mode);
    let paused = *mode == RunMode::Paused;
    let pause =
        (std::mem::replace(&mut *was_paused, paused) != paused).then(|| Frames::of(&ServerSetPaused { paused }));
    let settings_changed = last_settings.replace(settings).is_some_and(|before| before != settings);
    // A minute in one tick is a jump, and a stopped clock changes only when someone sets it.
    let step = clock.now.as_second() - std::mem::replace(&mut *last_time, clock.now.as_second());
    let time_is_due =
        settings_changed || if settings.time_paused { step != 0 } else { tick.is_every(1) || step.abs() >= 60 };
    let counter =
        Frames::of(&NetworkTick { tick_duration_micros: TICK.as_micros() as i32, server_tick: tick.number as i32 });
    let (settings, time) =
        (settings_changed.then(|| Frames::of(&settings)), time_is_due.then(|| Frames::of(&time(&clock))));
    players.iter().for_each(|(_, session)| session.link().prefetch());
    for (player, session) in &players {
        let (link, age) = (session.link(), tick.number - player.since);
        if player.stage > Stage::Joining {
            pause.iter().chain(&settings).chain(&time).chain([&counter]).for_each(|frames| link.send_encoded(frames));
        }
        // Each player's second starts at their own join, which spreads the answers over the ticks.
        if age % u64::from(TICKS_PER_SECOND) == u64::from(TICKS_PER_SECOND) - 1 {
            link.ping();
        }
    }
}

pub(crate) fn time_settings(clock: &GameClock, mode: RunMode) -> UpdateTimeSettings {
    UpdateTimeSettings {
        daytime_duration_seconds: clock.daytime_seconds.try_into().unwrap_or(i32::MAX),
        nighttime_duration_seconds: clock.nighttime_seconds.try_into().unwrap_or(i32::MAX),
        total_moon_phases: clock.moon_phases as i8,
        time_paused: clock.paused || mode != RunMode::Running,
    }
}

pub(crate) fn time(clock: &GameClock) -> UpdateTime {
    // The game's dates are before 1970, and the wire wants a positive fraction even so.
    let nanos = clock.now.as_nanosecond();
    let instant =
        InstantData { seconds: nanos.div_euclid(1_000_000_000) as i64, nanos: nanos.rem_euclid(1_000_000_000) as i32 };
    UpdateTime { game_time: Some(instant) }
}
