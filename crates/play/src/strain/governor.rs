//! Decides when the view radius is cut and when it is given back. It has no clock and reads nothing itself.

use std::time::Duration;

use hylith_server::MEMORY_FULL;

use crate::streaming::MIN_RADIUS;

/// Shares of the memory budget: from the first, unused columns go at once; from the second, views are cut.
const TIGHT: f64 = 0.75;
const SHORT: f64 = 0.85;
/// The growth since a cut that brings another. Freed memory is used again before it shows, so a level that merely
/// stays high is no reason.
const GROWTH: f64 = 0.02;
/// The share of a tick's time below which a world has room.
const EASY: f64 = 0.6;
/// For how long ticks must be late before a cut, and the least time between two cuts for memory.
const LATE_FOR: Duration = Duration::from_secs(3);
const BETWEEN_CUTS: Duration = Duration::from_secs(1);
/// The wait before each step up doubles from the first to the second whenever a step has proved too much.
const PATIENCE: [Duration; 2] = [Duration::from_secs(5), Duration::from_secs(160)];

#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    /// The last tick's work, as a share of a tick's time.
    pub(super) busy: f64,
    /// The share of the memory budget in use, or 0 without one.
    pub(super) memory: f64,
    /// The greatest view radius that a player wants, and how many columns all their views hold.
    pub(super) widest: u8,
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
    pub(super) is_pressed: bool,
    /// [`Reading::busy`] over about the last second.
    busy: f64,
    late_for: Duration,
    calm_for: Duration,
    since_change: Duration,
    /// The memory at the last change, while it stays tight, and the columns that were too many at the last cut.
    memory_at_cut: f64,
    columns_at_cut: usize,
    was_raised: bool,
    relapses: u32,
}

impl Reading {
    pub(super) fn is_memory_tight(&self) -> bool {
        self.memory >= TIGHT
    }
}

impl Governor {
    pub(super) fn step(&mut self, reading: Reading, elapsed: Duration) -> Option<Change> {
        // One long pause, such as that of a suspended machine, must not count as lasting overload.
        let elapsed = elapsed.min(Duration::from_millis(250));
        self.busy += (reading.busy.min(8.0) - self.busy) * elapsed.as_secs_f64();
        self.since_change += elapsed;
        self.memory_at_cut = if reading.is_memory_tight() { self.memory_at_cut } else { 0.0 };
        self.late_for = if self.busy > 1.0 { self.late_for + elapsed } else { Duration::ZERO };
        let has_room = !reading.is_memory_tight()
            || reading.memory < MEMORY_FULL && reading.columns * 2 <= self.columns_at_cut && !self.is_growing(reading);
        self.calm_for = if self.busy < EASY && has_room { self.calm_for + elapsed } else { Duration::ZERO };
        self.is_pressed = self.limit.is_some() && (self.busy > 1.0 || reading.memory >= SHORT && !has_room);

        let change = self.cut(reading).or_else(|| self.raise(reading))?;
        (self.late_for, self.calm_for, self.since_change) = Default::default();
        Some(change)
    }

    fn is_growing(&self, reading: Reading) -> bool {
        reading.memory >= SHORT.max(self.memory_at_cut + GROWTH)
    }

    fn cut(&mut self, reading: Reading) -> Option<Change> {
        let now = self.limit.unwrap_or(u8::MAX).min(reading.widest);
        let less = now - (now / 4).max(1).min(now);
        let (radius, cause) = match () {
            () if now <= MIN_RADIUS && (self.limit.is_some() || now == 0) => return None,
            () if reading.memory >= MEMORY_FULL => (MIN_RADIUS, Cause::Memory(reading.memory)),
            () if self.is_growing(reading) && self.since_change >= BETWEEN_CUTS => {
                (less, Cause::Memory(reading.memory))
            }
            () if self.late_for >= LATE_FOR => (less, Cause::Ticks(self.busy)),
            () => return None,
        };
        let is_relapse = std::mem::take(&mut self.was_raised) && self.since_change < PATIENCE[1];
        self.relapses = if self.limit.is_none() && !is_relapse { 0 } else { self.relapses + u32::from(is_relapse) };
        (self.memory_at_cut, self.columns_at_cut, self.cuts) = (reading.memory, reading.columns, self.cuts + 1);
        Some(Change::Cut(*self.limit.insert(radius.max(MIN_RADIUS)), cause))
    }

    fn raise(&mut self, reading: Reading) -> Option<Change> {
        let patience = PATIENCE[0].saturating_mul(1 << self.relapses.min(8)).min(PATIENCE[1]);
        let limit = self.limit.filter(|_| self.calm_for >= patience)?;
        self.limit = Some(limit + (limit / 4).max(1)).filter(|&more| more < reading.widest);
        (self.memory_at_cut, self.was_raised) = (reading.memory, true);
        Some(self.limit.map_or(Change::Lifted, Change::Raised))
    }
}

#[cfg(test)]
mod tests {
    use hylith_world::TICK;

    use super::*;

    const CALM: Reading = Reading { busy: 0.2, memory: 0.5, widest: 6, columns: 1000 };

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
        assert!(governor.is_pressed);
        assert_eq!(run(&mut governor, 60, Reading { busy: 0.8, ..CALM }), []);
        assert!(!governor.is_pressed);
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
        assert!(governor.is_pressed);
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
        assert_eq!(run(&mut Governor::default(), 60, Reading { busy: 2.0, memory: 2.0, widest: 0, columns: 0 }), []);
    }
}
