//! A rate with a burst.

use std::time::Duration;

use crate::RateLimit;

/// A shorter pause is no outage.
const OUTAGE: Duration = Duration::from_millis(200);
/// The most packets that an outage excuses. With the usual burst they fit into a link's inbox.
const MAX_HELD_UP: f64 = 3000.0;

/// An allowance that refills at a steady rate. It is handed the time, and starts full.
#[derive(Clone, Copy, Debug)]
pub struct TokenBucket {
    per_second: f64,
    capacity: f64,
    tokens: f64,
}

impl TokenBucket {
    /// A bucket that holds `capacity` tokens and gains `per_second`.
    pub fn new(per_second: u32, capacity: u32) -> Self {
        Self { per_second: per_second.into(), capacity: capacity.into(), tokens: capacity.into() }
    }

    /// Adds what `elapsed` has earned.
    pub fn refill(&mut self, elapsed: Duration) {
        self.tokens = (self.tokens + self.per_second * elapsed.as_secs_f64()).min(self.capacity);
    }

    /// Takes `count` tokens if that many are there.
    pub fn take(&mut self, count: u32) -> bool {
        let enough = self.tokens >= count.into();
        if enough {
            self.tokens -= f64::from(count);
        }
        enough
    }
}

/// A client's [`RateLimit`]. After an outage QUIC delivers at once all that was sent during it, so a silence earns its
/// share of the rate even beyond the burst, to be spent within as long again.
pub(crate) struct Allowance {
    bucket: TokenBucket,
    held_up: f64,
    lapses_in: Duration,
}

impl Allowance {
    pub(crate) fn new(limit: RateLimit) -> Self {
        Self {
            bucket: TokenBucket::new(limit.packets_per_second, limit.burst),
            held_up: 0.0,
            lapses_in: Duration::ZERO,
        }
    }

    /// Pays for a packet that came after `silence`, if the client can afford it.
    pub(crate) fn take(&mut self, cost: u32, silence: Duration) -> bool {
        self.lapses_in = self.lapses_in.saturating_sub(silence);
        if self.lapses_in.is_zero() {
            self.held_up = 0.0;
        }
        if silence >= OUTAGE {
            let TokenBucket { per_second, capacity, tokens } = self.bucket;
            let overflow = (tokens + per_second * silence.as_secs_f64() - capacity).max(0.0);
            (self.held_up, self.lapses_in) = ((self.held_up + overflow).min(MAX_HELD_UP), self.lapses_in.max(silence));
        }
        self.bucket.refill(silence);
        let excused = cost.min(self.held_up as u32);
        self.held_up -= f64::from(excused);
        self.bucket.take(cost - excused)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_allows_a_burst_and_then_the_rate() {
        let mut bucket = TokenBucket::new(10, 3);
        let mut allowed = |after| {
            bucket.refill(Duration::from_millis(after));
            std::iter::repeat_with(|| bucket.take(1)).take_while(|&taken| taken).count()
        };
        assert_eq!([allowed(0), allowed(50), allowed(50), allowed(60_000)], [3, 0, 1, 3]);
    }

    #[test]
    fn what_an_outage_has_held_up_may_come_at_once() {
        let at_once_after = |pauses: &[u64]| {
            let mut allowance = Allowance::new(RateLimit::default());
            assert!(pauses.iter().all(|&pause| allowance.take(0, Duration::from_millis(pause))));
            std::iter::repeat_with(|| allowance.take(1, Duration::ZERO)).take_while(|&taken| taken).count()
        };
        assert_eq!([&[100; 50][..], &[500], &[500, 100], &[60_000]].map(at_once_after), [500, 1500, 1500, 3500]);
        assert_eq!(at_once_after(&[500, 100, 100, 100, 100, 100]), 500);
    }
}
