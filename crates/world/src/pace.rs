//! How fast a world has been ticking.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::WorldHandle;

/// How many ticks are remembered. They make a minute.
const MAX_TICKS: usize = 1800;

/// A world's ticks over some time up to now.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Pace {
    /// It falls towards 0 while the world hangs.
    pub ticks_per_second: f64,
    /// The mean time that a tick has taken.
    pub mean_tick: Duration,
    /// The longest.
    pub longest_tick: Duration,
    /// The time since the latest tick ended.
    pub silence: Duration,
}

#[derive(Default)]
pub(crate) struct RecentTicks(Mutex<Ticks>);

#[derive(Default)]
struct Ticks {
    /// For each, the seconds since the one before and the seconds that it took. The latest comes first.
    times: VecDeque<(f32, f32)>,
    last_end: Option<Instant>,
}

impl RecentTicks {
    pub(crate) fn note(&self, elapsed: Duration, took: Duration) {
        let mut ticks = self.0.lock();
        ticks.times.truncate(MAX_TICKS - 1);
        ticks.times.push_front((elapsed.as_secs_f32(), took.as_secs_f32()));
        ticks.last_end = Some(Instant::now());
    }
}

impl WorldHandle {
    /// The world's pace over the last `period`, of up to a minute. This does not wait for the world.
    pub fn pace(&self, period: Duration) -> Pace {
        let ticks = self.ticks.0.lock();
        let silence = ticks.last_end.map_or(Duration::ZERO, |end| end.elapsed());
        // The wait for a tick that is not due yet does not count against the rate.
        let (mut seconds, mut count) = (silence.saturating_sub(crate::TICK).as_secs_f64(), 0_u32);
        let (mut busy, mut longest) = (0.0, 0.0_f32);
        for &(elapsed, took) in &ticks.times {
            if seconds >= period.as_secs_f64() {
                break;
            }
            (seconds, count, busy, longest) = (seconds + f64::from(elapsed), count + 1, busy + took, longest.max(took));
        }
        Pace {
            ticks_per_second: if seconds > 0.0 { f64::from(count) / seconds } else { 0.0 },
            mean_tick: Duration::from_secs_f32(busy) / count.max(1),
            longest_tick: Duration::from_secs_f32(longest),
            silence,
        }
    }
}
