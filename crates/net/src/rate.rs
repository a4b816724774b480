//! Token buckets, and the limit on a client's packets.

use std::time::Duration;

use crate::RateLimit;

/// A silence of at least this long counts as a network outage.
const MIN_OUTAGE: Duration = Duration::from_millis(200);
/// The most packets beyond the burst that may follow an outage. Together with the default burst they fit into a link's
/// inbox.
const MAX_BACKLOG_CREDIT: f64 = 3000.0;

/// A token bucket, which refills at a steady rate and starts full. The caller says how much time has passed.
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

/// Applies a [`RateLimit`] to one client.
///
/// After an outage, QUIC delivers all the delayed packets at once, which could exceed the burst. So the tokens that a
/// long silence would have added beyond the bucket's capacity are kept as a credit. It expires after as long as the
/// silence lasted.
pub(crate) struct PacketRateLimiter {
    bucket: TokenBucket,
    backlog_credit: f64,
    credit_expires_in: Duration,
}

impl PacketRateLimiter {
    pub(crate) fn new(limit: RateLimit) -> Self {
        Self {
            bucket: TokenBucket::new(limit.packets_per_second, limit.burst),
            backlog_credit: 0.0,
            credit_expires_in: Duration::ZERO,
        }
    }

    /// Pays for a packet that came after `silence`, if the client can afford it.
    pub(crate) fn take(&mut self, cost: u32, silence: Duration) -> bool {
        self.credit_expires_in = self.credit_expires_in.saturating_sub(silence);
        if self.credit_expires_in.is_zero() {
            self.backlog_credit = 0.0;
        }
        if silence >= MIN_OUTAGE {
            let TokenBucket { per_second, capacity, tokens } = self.bucket;
            let overflow = (tokens + per_second * silence.as_secs_f64() - capacity).max(0.0);
            (self.backlog_credit, self.credit_expires_in) =
                ((self.backlog_credit + overflow).min(MAX_BACKLOG_CREDIT), self.credit_expires_in.max(silence));
        }
        self.bucket.refill(silence);
        let from_credit = cost.min(self.backlog_credit as u32);
        self.backlog_credit -= f64::from(from_credit);
        self.bucket.take(cost - from_credit)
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
            let mut rate_limiter = PacketRateLimiter::new(RateLimit::default());
            assert!(pauses.iter().all(|&pause| rate_limiter.take(0, Duration::from_millis(pause))));
            std::iter::repeat_with(|| rate_limiter.take(1, Duration::ZERO)).take_while(|&taken| taken).count()
        };
        assert_eq!([&[100; 50][..], &[500], &[500, 100], &[60_000]].map(at_once_after), [500, 1500, 1500, 3500]);
        assert_eq!(at_once_after(&[500, 100, 100, 100, 100, 100]), 500);
    }
}
