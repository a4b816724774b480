//! Lets the night pass once everyone in the world is in bed.

use bevy_ecs::prelude::*;
use hylith_ecs::Delta;
use hylith_play::Player;
use hylith_protocol::packets::{InstantData, SleepClock, SleepMultiplayer, UpdateSleepState};
use hylith_server::{Server, Session};
use hylith_world::{GameClock, WorldSettings};
use jiff::Timestamp;

use super::Mounted;

/// The seconds in bed after which the screen fades.
const DROWSY_SECONDS: f32 = 1.2;
/// The seconds in bed after which a player is ready to sleep.
const READY_SECONDS: f32 = 3.2;
/// The most players who are named as still being awake.
const MAX_NAMED_AWAKE: usize = 5;

/// The sleep that is under way.
pub(crate) struct NightSkip {
    start: Timestamp,
    target: Timestamp,
    seconds: f32,
    duration: f32,
}

/// On a player who lies in bed, with what their client was last told.
#[derive(Component, Default)]
pub(crate) struct Sleeper {
    sent: UpdateSleepState,
    /// They have slept, and must get up before they can sleep again.
    has_woken: bool,
}

type Players<'w, 's> =
    Query<'w, 's, (Entity, &'static Session, Option<&'static Mounted>, Option<&'static mut Sleeper>), With<Player>>;

pub(crate) fn sleep(
    mut players: Players<'_, '_>,
    (mut clock, settings, server, delta): (ResMut<GameClock>, Res<WorldSettings>, Res<Server>, Res<Delta>),
    mut night_skip: Local<Option<NightSkip>>,
    mut commands: Commands,
) {
    let content = server.content();
    let (config, hour) = (&content.gameplay(&settings.gameplay).survival, clock.second_of_day() / 3600.0);
    let is_bedtime =
        config.sleep_hours.is_none_or(|[from, to]| (hour - from).rem_euclid(24.0) <= (to - from).rem_euclid(24.0));
    let can_sleep = !clock.paused && (is_bedtime || night_skip.is_some());
    let seconds_in_bed = |mounted: Option<&Mounted>, sleeper: Option<&Sleeper>| match mounted {
        Some(own) if can_sleep && own.is_in_bed() && sleeper.is_none_or(|sleeper| !sleeper.has_woken) => own.seconds,
        _ => 0.0,
    };
    let is_awake = |&(_, _, mounted, sleeper): &_| seconds_in_bed(mounted, sleeper) < READY_SECONDS;
    let awake: Vec<_> = players.iter().filter(is_awake).map(|(_, session, ..)| session.client().uuid).collect();
    let ready = players.iter().len() - awake.len();

    let is_everyone_ready = ready > 0 && awake.is_empty();
    let mut has_ended = false;
    match &mut *night_skip {
        None if is_everyone_ready => *night_skip = Some(NightSkip::until(*clock, config.wake_up_hour)),
        None => {}
        Some(night) => {
            night.seconds += delta.0.as_secs_f32();
            if !is_everyone_ready || night.progress() >= 1.0 {
                let slept = night.target.duration_since(night.start).mul_f32(night.progress());
                let woken_at = if night.progress() >= 1.0 { Ok(night.target) } else { night.start.checked_add(slept) };
                clock.now = clock.now.max(woken_at.unwrap_or(clock.now));
                has_ended = night.progress() >= 1.0;
                *night_skip = None;
            }
        }
    }

    for (player, session, mounted, sleeper) in &mut players {
        let is_in_bed = mounted.is_some_and(Mounted::is_in_bed);
        let seconds = if has_ended { 0.0 } else { seconds_in_bed(mounted, sleeper.as_deref()) };
        let Some(mut sleeper) = sleeper else {
            if is_in_bed {
                commands.entity(player).try_insert(Sleeper::default());
            }
            continue;
        };
        let waits_for_others = seconds >= READY_SECONDS && !awake.is_empty();
        let state = UpdateSleepState {
            gray_fade: seconds >= DROWSY_SECONDS,
            sleep_ui: night_skip.is_some(),
            clock: night_skip.as_ref().map(NightSkip::packet),
            multiplayer: waits_for_others.then(|| SleepMultiplayer {
                sleepers_count: ready as i32,
                awake_count: awake.len() as i32,
                awake_sample: (awake.len() <= MAX_NAMED_AWAKE).then(|| awake.clone()),
            }),
        };
        if state != sleeper.sent {
            session.link().send(&state);
            sleeper.sent = state;
        }
        sleeper.has_woken |= has_ended;
        if !is_in_bed {
            commands.entity(player).try_remove::<Sleeper>();
        }
    }
}

impl NightSkip {
    /// It takes a real second for every six hours, and at least three.
    fn until(mut clock: GameClock, hour: f64) -> Self {
        let start = clock.now;
        clock.skip_to((hour * 3600.0).round() as u32);
        let hours = clock.now.duration_since(start).as_hours() as f32;
        Self { start, target: clock.now, seconds: 0.0, duration: (hours / 6.0).max(3.0).ceil() }
    }

    fn progress(&self) -> f32 {
        (self.seconds / self.duration).min(1.0)
    }

    fn packet(&self) -> SleepClock {
        let instant = |time: Timestamp| {
            let (seconds, nanos) =
                (time.as_nanosecond().div_euclid(1_000_000_000), time.as_nanosecond().rem_euclid(1_000_000_000));
            Some(InstantData { seconds: seconds as i64, nanos: nanos as i32 })
        };
        let (progress, duration_seconds) = (self.progress(), self.duration);
        SleepClock {
            start_gametime: instant(self.start),
            target_gametime: instant(self.target),
            progress,
            duration_seconds,
        }
    }
}
