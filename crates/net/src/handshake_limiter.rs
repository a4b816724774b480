//! Limits the rate of TLS handshakes, which are costly and share the network's threads with players' packets.

use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::RateLimit;

/// How many handshakes may start at once after a quiet time.
const BURST: u32 = 8;

/// Lets connections through in the order of their arrival. One that gives up its wait costs no turn.
pub(crate) struct HandshakeLimiter {
    interval: Duration,
    /// When the handshakes so far would be over, had they come at the steady pace.
    busy_until: Mutex<Instant>,
}

impl HandshakeLimiter {
    pub(crate) fn new(limit: RateLimit) -> Self {
        let interval =
            if limit.enabled { Duration::from_secs(1) / limit.handshakes_per_second.max(1) } else { Duration::ZERO };
        Self { interval, busy_until: Mutex::new(Instant::now()) }
    }

    pub(crate) async fn wait_for_turn(&self) {
        let (mut busy_until, now) = (self.busy_until.lock().await, Instant::now());
        let ahead = busy_until.saturating_duration_since(now);
        if let Some(wait) = ahead.checked_sub(self.interval * (BURST - 1)).filter(|wait| !wait.is_zero()) {
            sleep_until(now + wait).await;
        }
        *busy_until = now + ahead + self.interval;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_burst_passes_at_once_and_the_rest_at_the_pace() {
        let handshake_limiter = HandshakeLimiter::new(RateLimit { handshakes_per_second: 100, ..RateLimit::default() });
        let time_for = async |handshakes| {
            let started = Instant::now();
            for _ in 0..handshakes {
                handshake_limiter.wait_for_turn().await;
            }
            started.elapsed()
        };
        assert_eq!([time_for(BURST).await, time_for(100).await], [Duration::ZERO, Duration::from_secs(1)]);
        tokio::time::advance(Duration::from_secs(60)).await;
        assert_eq!(time_for(BURST + 1).await, Duration::from_millis(10));
    }
}
