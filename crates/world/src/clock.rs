//! Ticks and the time of day.

use std::time::Duration;

use bevy_ecs::prelude::*;
use jiff::{SignedDuration, Timestamp};

/// How often a world ticks each second.
pub const TICKS_PER_SECOND: u32 = 30;
/// The time from one tick to the next.
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICKS_PER_SECOND as u64);

/// The game seconds in a day.
const DAY: f64 = 86_400.0;
/// The second of the day at which daytime begins, 04:48.
const DAWN: f64 = 17_280.0;
/// The one at which it ends, 19:12.
const DUSK: f64 = 69_120.0;

/// The tick that is running.
#[derive(Resource, Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Tick {
    /// Counts from 1.
    pub number: u64,
    /// The real time since the tick before.
    pub elapsed: Duration,
    /// How long the tick before took, in a world that has a thread of its own.
    pub busy: Duration,
}

impl Tick {
    /// Whether this is one of the ticks that come once in `seconds`.
    pub fn is_every(&self, seconds: u32) -> bool {
        self.number.is_multiple_of(u64::from(seconds) * u64::from(TICKS_PER_SECOND))
    }
}

/// A world's calendar. Daytime is 04:48 to 19:12, and day and night each take a set real time.
#[derive(Resource, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GameClock {
    /// The game's date and time. A new world starts in the year 1.
    pub now: Timestamp,
    /// The real seconds that daytime takes.
    pub daytime_seconds: u32,
    /// The real seconds that a night takes.
    pub nighttime_seconds: u32,
    /// How many phases the moon has.
    pub moon_phases: u8,
    /// Whether the clock stands still.
    pub paused: bool,
}

impl GameClock {
    /// The game seconds since midnight.
    pub fn second_of_day(&self) -> f64 {
        (self.now.as_nanosecond().rem_euclid(86_400_000_000_000)) as f64 / 1e9
    }

    /// Whether it is between dawn and dusk.
    pub fn is_day(&self) -> bool {
        (DAWN..DUSK).contains(&self.second_of_day())
    }

    /// The moon's phase, from 0, which is full. It changes at noon.
    pub fn moon_phase(&self) -> u8 {
        let day = i32::from(jiff::tz::Offset::UTC.to_datetime(self.now).day_of_year()) - 1;
        (day - i32::from(self.second_of_day() < DAY / 2.0)).rem_euclid(self.moon_phases.max(1).into()) as u8
    }

    /// How strongly the sun shines, from 0 to 1.
    pub fn sunlight(&self) -> f64 {
        ((std::f64::consts::TAU * (self.second_of_day() - DAWN) / DAY).sin() + 0.2).clamp(0.0, 1.0)
    }

    /// The game seconds that pass in a real second, averaged over a day.
    pub fn speed(&self) -> f64 {
        DAY / (f64::from(self.daytime_seconds.max(1)) + f64::from(self.nighttime_seconds.max(1)))
    }

    /// Moves on to the next time that it is this many seconds after midnight. The clock never goes back.
    pub fn skip_to(&mut self, second_of_day: u32) {
        let ahead =
            (i128::from(second_of_day) * 1_000_000_000 - self.now.as_nanosecond()).rem_euclid(86_400_000_000_000);
        self.now = self.now.checked_add(SignedDuration::from_nanos(ahead as i64)).unwrap_or(self.now);
    }

    /// Lets real time pass. Each side of dawn and dusk passes at its own rate.
    fn advance(&mut self, real: Duration) {
        let (mut real, mut second, mut passed) = (real.as_secs_f64(), self.second_of_day(), 0.0);
        while real > 0.0 {
            let (until, rate) = if (DAWN..DUSK).contains(&second) {
                (DUSK, (DUSK - DAWN) / f64::from(self.daytime_seconds.max(1)))
            } else {
                (if second < DAWN { DAWN } else { DAY }, (DAY - DUSK + DAWN) / f64::from(self.nighttime_seconds.max(1)))
            };
            passed += (real * rate).min(until - second);
            real -= (until - second) / rate;
            second = until % DAY;
        }
        self.now = self.now.checked_add(SignedDuration::from_nanos((passed * 1e9).round() as i64)).unwrap_or(self.now);
    }
}

pub(crate) fn advance(mut clock: ResMut<GameClock>, tick: Res<Tick>) {
    if !clock.paused {
        clock.advance(tick.elapsed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(start: &str, real_seconds: u64) -> String {
        let now = start.parse().unwrap();
        let mut clock = GameClock { now, daytime_seconds: 1728, nighttime_seconds: 576, moon_phases: 5, paused: false };
        clock.advance(Duration::from_secs(real_seconds));
        clock.now.to_string()
    }

    #[test]
    fn the_moon_changes_at_noon_and_the_clock_only_moves_on() {
        let now = "0001-01-01T05:30:00Z".parse().unwrap();
        let mut clock = GameClock { now, daytime_seconds: 1, nighttime_seconds: 1, moon_phases: 5, paused: false };
        let mut at = |hour: u32| {
            clock.skip_to(hour * 3600);
            (clock.now.to_string()[8..13].to_owned(), clock.is_day(), clock.moon_phase(), clock.sunlight())
        };
        assert_eq!(at(11), ("01T11".into(), true, 4, 1.0));
        assert_eq!(at(12), ("01T12".into(), true, 0, 1.0));
        assert_eq!(at(0), ("02T00".into(), false, 0, 0.0));
        assert_eq!(at(22), ("02T22".into(), false, 1, 0.0));
    }

    #[test]
    fn day_and_night_pass_at_their_own_rates() {
        assert_eq!(after("0001-01-01T05:30:00Z", 2), "0001-01-01T05:31:00Z");
        assert_eq!(after("0001-01-01T23:59:00Z", 2), "0001-01-02T00:01:00Z");
        assert_eq!(after("0001-01-01T19:11:30Z", 2), "0001-01-01T19:13:00Z");
        assert_eq!(after("0001-01-01T04:47:00Z", 2), "0001-01-01T04:48:30Z");
        assert_eq!(after("0001-01-01T12:00:00Z", 1728 + 576), "0001-01-02T12:00:00Z");
    }
}
