//! A rate with a burst.

use std::time::Duration;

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
}
