//! Decides when a connection that has no new data may send, so that its acknowledgements travel with the next data.

use std::time::{Duration, Instant};

/// How long an acknowledgement waits for data. It is a little more than a tick.
const ACK_WAIT: Duration = Duration::from_millis(40);
/// How late a quiet connection's timers run. quinn's timer for an acknowledgement is 25 ms, so this makes it [`ACK_WAIT`].
const TIMER_SLACK: Duration = Duration::from_millis(15);
/// From this many unanswered datagrams on, the peer is sending in bulk and needs acknowledgements to go on. It is less
/// than QUIC's first congestion window.
const MAX_UNANSWERED: u32 = 6;

/// A connection is *busy* while it has more to do than acknowledge, and then nothing waits. Otherwise it is *quiet*.
pub(crate) struct Schedule {
    busy_until: Instant,
    /// The datagrams that have come since the connection last had its turn to send, and when the first of them came.
    unanswered: u32,
    unanswered_since: Option<Instant>,
}

impl Schedule {
    pub(crate) fn new(now: Instant) -> Self {
        Self { busy_until: now, unanswered: 0, unanswered_since: None }
    }

    pub(crate) fn stay_busy_until(&mut self, end: Instant) {
        self.busy_until = self.busy_until.max(end);
    }

    pub(crate) fn count_received(&mut self, now: Instant) {
        self.unanswered += 1;
        self.unanswered_since.get_or_insert(now);
    }

    pub(crate) fn count_turn(&mut self) {
        (self.unanswered, self.unanswered_since) = (0, None);
    }

    /// Whether the connection gets its turn to send now. `timer` is quinn's earliest.
    pub(crate) fn is_due(&self, now: Instant, timer: Option<Instant>) -> bool {
        now <= self.busy_until
            || self.unanswered >= MAX_UNANSWERED
            || self.deadline(now, timer).is_some_and(|deadline| deadline <= now)
    }

    /// When it gets its next turn, unless something happens before.
    pub(crate) fn deadline(&self, now: Instant, timer: Option<Instant>) -> Option<Instant> {
        let slack = if now <= self.busy_until { Duration::ZERO } else { TIMER_SLACK };
        earliest(timer.map(|timer| timer + slack), self.unanswered_since.map(|since| since + ACK_WAIT))
    }
}

pub(crate) fn earliest(first: Option<Instant>, second: Option<Instant>) -> Option<Instant> {
    first.into_iter().chain(second).min()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patient_acks::ANNOUNCED_ACK_DELAY_MS;

    #[test]
    fn an_acknowledgement_waits_for_a_tick_but_not_as_long_as_was_announced() {
        let start = Instant::now();
        let (mut schedule, at) = (Schedule::new(start), |millis| start + Duration::from_millis(millis));
        schedule.count_received(at(100));
        schedule.count_received(at(110));
        for timer in [None, Some(at(125))] {
            assert!(!schedule.is_due(at(134), timer));
            assert_eq!(schedule.deadline(at(110), timer), Some(at(140)));
            assert!(schedule.is_due(at(100 + u64::from(ANNOUNCED_ACK_DELAY_MS) - 10), timer));
        }
        schedule.count_turn();
        assert_eq!(schedule.deadline(at(134), None), None);
    }

    #[test]
    fn nothing_waits_for_bulk_data_or_while_busy() {
        let start = Instant::now();
        let (mut schedule, at) = (Schedule::new(start), |millis| start + Duration::from_millis(millis));
        (0..MAX_UNANSWERED).for_each(|_| schedule.count_received(at(1)));
        assert!(schedule.is_due(at(1), None));
        schedule.count_turn();
        schedule.stay_busy_until(at(50));
        assert_eq!((schedule.is_due(at(50), None), schedule.is_due(at(51), None)), (true, false));
        assert_eq!([at(50), at(51)].map(|now| schedule.deadline(now, Some(at(60)))), [Some(at(60)), Some(at(75))]);
    }
}
