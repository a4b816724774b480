//! Decides when the view radius is cut and when it is given back. It has no clock and reads nothing itself.

use std::time::Duration;

use hylith_server::MEMORY_FULL;

use crate::streaming::MIN_RADIUS;

/// From this share of the memory budget, unused columns are unloaded at once.
const MEMORY_TIGHT: f64 = 0.75;
/// From this share, views are cut.
const MEMORY_SHORT: f64 = 0.85;
/// The growth since a cut that brings another. Freed memory is used again before it shows, so a level that merely
/// stays high is no reason.
const GROWTH_FOR_CUT: f64 = 0.02;
/// A world whose ticks use less than this share of their time can take a larger view.
const LIGHT_LOAD: f64 = 0.6;
/// For how long ticks must be late before a cut.
const LATE_FOR: Duration = Duration::from_secs(3);
/// The least time between two cuts for memory.
const BETWEEN_CUTS: Duration = Duration::from_secs(1);
/// For how long the load must be light before the radius goes up a step. It doubles whenever a step has proved too much.
const MIN_RAISE_DELAY: Duration = Duration::from_secs(5);
/// The longest that this delay gets.
const MAX_RAISE_DELAY: Duration = Duration::from_secs(160);

/// One measurement of a world's load.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    /// The last tick's work, as a share of a tick's time.
    pub(super) busy: f64,
    /// The share of the memory budget in use, or 0 without one.
    pub(super) memory: f64,
    /// The greatest view radius that a player wants.
    pub(super) max_radius: u8,
    /// How many columns all views hold.
    pub(super) columns: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Change {
    Cut(u8, Cause),
    Raised(u8),
    Lifted,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cause {
    Ticks(f64),
    Memory(f64),
}

#[derive(Default)]
pub(super) struct Governor {
    pub(super) limit: Option<u8>,
    pub(super) cuts: u64,
    pub(super) is_overloaded: bool,
    /// [`Reading::busy`] over about the last second.
    busy: f64,
    late_for: Duration,
    calm_for: Duration,
    since_change: Duration,
    /// The memory at the last change, while it stays tight.
    memory_at_cut: f64,
    /// The columns that were too many at the last cut.
    columns_at_cut: usize,
    was_raised: bool,
    /// How often in a row a step up was soon followed by a cut.
    failed_raises: u32,
}

impl Reading {
    pub(super) fn is_memory_tight(&self) -> bool {
        self.memory >= MEMORY_TIGHT
    }
}

impl Governor {
    pub(super) fn step(&mut self, reading: Reading, elapsed: Duration) -> Option<Change> {
        // One long pause, such as that of a suspended machine, must not count as lasting overload.
        let elapsed = elapsed.min(Duration::from_millis(250));
        self.busy += (reading.busy.min(8.0) - self.busy) * elapsed.as_secs_f64();
        self.since_change += elapsed;
        if !reading.is_memory_tight() {
            self.memory_at_cut = 0.0;
        }
        self.late_for = if self.busy > 1.0 { self.late_for + elapsed } else { Duration::ZERO };
        // The allocator may keep freed memory, so there is room also once half of the columns have gone.
        let has_room = !reading.is_memory_tight()
            || reading.memory < MEMORY_FULL && reading.columns * 2 <= self.columns_at_cut && !self.is_growing(reading);
        self.calm_for = if self.busy < LIGHT_LOAD && has_room { self.calm_for + elapsed } else { Duration::ZERO };
        self.is_overloaded = self.limit.is_some() && (self.busy > 1.0 || reading.memory >= MEMORY_SHORT && !has_room);

        let change = self.cut(reading).or_else(|| self.raise(reading))?;
        (self.late_for, self.calm_for, self.since_change) = Default::default();
        Some(change)
    }

    fn is_growing(&self, reading: Reading) -> bool {
        reading.memory >= MEMORY_SHORT.max(self.memory_at_cut + GROWTH_FOR_CUT)
    }

    fn cut(&mut self, reading: Reading) -> Option<Change> {
        let now = self.limit.unwrap_or(u8::MAX).min(reading.max_radius);
        let less = now - (now / 4).max(1).min(now);
        if now <= MIN_RADIUS && (self.limit.is_some() || now == 0) {
            return None;
        }
        let (radius, cause) = if reading.memory >= MEMORY_FULL {
            (MIN_RADIUS, Cause::Memory(reading.memory))
        } else if self.is_growing(reading) && self.since_change >= BETWEEN_CUTS {
            (less, Cause::Memory(reading.memory))
        } else if self.late_for >= LATE_FOR {
            (less, Cause::Ticks(self.busy))
        } else {
            return None;
        };
        let has_raise_failed = std::mem::take(&mut self.was_raised) && self.since_change < MAX_RAISE_DELAY;
        self.failed_raises = if self.limit.is_none() && !has_raise_failed {
            0
        } else {
            self.failed_raises + u32::from(has_raise_failed)
        };
        (self.memory_at_cut, self.columns_at_cut, self.cuts) = (reading.memory, reading.columns, self.cuts + 1);
        Some(Change::Cut(*self.limit.insert(radius.max(MIN_RADIUS)), cause))
    }

    fn raise(&mut self, reading: Reading) -> Option<Change> {
        let delay = MIN_RAISE_DELAY.saturating_mul(1 << self.failed_raises.min(8)).min(MAX_RAISE_DELAY);
        let limit = self.limit?;
        if self.calm_for < delay {
            return None;
        }
        let raised = limit + (limit / 4).max(1);
        self.limit = (raised < reading.max_radius).then_some(raised);
        (self.memory_at_cut, self.was_raised) = (reading.memory, true);
        Some(self.limit.map_or(Change::Lifted, Change::Raised))
    }
}

#[cfg(test)]
mod tests {
    use hylith_world::TICK;

    use super::*;

    const CALM: Reading = Reading { busy: 0.2, memory: 0.5, max_radius: 6, columns: 1000 };

    /// The limit after each change in that many seconds.
    fn run(governor: &mut Governor, seconds: u32, reading: Reading) -> Vec<Option<u8>> {
        (0..30 * seconds).filter_map(|_| governor.step(reading, TICK).map(|_| governor.limit)).collect()
    }

    #[test]
    fn lasting_overload_cuts_step_by_step_and_calm_gives_it_back() {
        let mut governor = Governor::default();
        assert_eq!(governor.step(Reading { busy: 900.0, ..CALM }, Duration::from_secs(30)), None);
        assert_eq!(run(&mut governor, 20, CALM), []);
        assert_eq!(run(&mut governor, 60, Reading { busy: 1.5, ..CALM }), [Some(5), Some(4), Some(3), Some(2)]);
        assert!(governor.is_overloaded);
        assert_eq!(run(&mut governor, 60, Reading { busy: 0.8, ..CALM }), []);
        assert!(!governor.is_overloaded);
        assert_eq!(run(&mut governor, 25, CALM), [Some(3), Some(4), Some(5), None]);
    }

    #[test]
    fn a_step_up_that_proves_too_much_is_tried_again_later_each_time() {
        let mut governor = Governor::default();
        let waits = [0; 3].map(|_| {
            assert_eq!(run(&mut governor, 5, Reading { busy: 1.5, ..CALM }), [Some(5)]);
            (1..).find(|_| run(&mut governor, 1, CALM) == [None]).unwrap()
        });
        assert_eq!(waits, [7, 12, 22]);
    }

    #[test]
    fn memory_cuts_only_while_it_grows_and_at_once_when_it_is_full() {
        let mut governor = Governor::default();
        assert_eq!(run(&mut governor, 60, Reading { memory: 0.84, ..CALM }), []);
        assert_eq!(run(&mut governor, 60, Reading { memory: 0.86, ..CALM }), [Some(5)]);
        assert!(governor.is_overloaded);
        assert_eq!(run(&mut governor, 60, Reading { memory: 0.89, ..CALM }), [Some(4)]);
        assert_eq!(governor.step(Reading { memory: 0.96, ..CALM }, TICK), Some(Change::Cut(2, Cause::Memory(0.96))));
    }

    #[test]
    fn views_return_when_players_leave_even_if_the_allocator_keeps_the_memory() {
        let mut governor = Governor::default();
        assert_eq!(run(&mut governor, 60, Reading { memory: 0.9, ..CALM }), [Some(5)]);
        assert_eq!(run(&mut governor, 60, Reading { memory: 0.9, columns: 300, ..CALM }), [None]);
        assert_eq!(run(&mut governor, 1, CALM), []);
        assert_eq!(run(&mut governor, 2, Reading { memory: 0.86, ..CALM }), [Some(5)]);
    }

    #[test]
    fn an_empty_world_has_nothing_to_cut() {
        assert_eq!(
            run(&mut Governor::default(), 60, Reading { busy: 2.0, memory: 2.0, max_radius: 0, columns: 0 }),
            []
        );
    }
}
