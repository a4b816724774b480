//! Pings that await their answers, and the round trips that they measured.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant, SystemTime};

use hylith_protocol::packets::{InstantData, Ping, Pong, PongType};

/// How many pings are remembered. An answer to an older one is ignored.
const MAX_PENDING_PINGS: usize = 64;

#[derive(Default)]
pub(crate) struct Pings {
    /// Turns a ping's number into an id that the client cannot predict, and so cannot answer early.
    ids: RandomState,
    /// The number and the time of each recent ping.
    sent: VecDeque<(u64, Instant)>,
    count: u64,
    /// The latest ping that the client's game loop has answered.
    answered: u64,
    /// The latest round trip for each `PongType`.
    round_trips: [Duration; 3],
}

impl Pings {
    /// The next ping, and its number.
    pub(crate) fn next(&mut self) -> (Ping, u64) {
        self.count += 1;
        if self.sent.len() == MAX_PENDING_PINGS {
            self.sent.pop_front();
        }
        self.sent.push_back((self.count, Instant::now()));
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let [raw, direct, tick] = self.round_trips.map(|time| time.as_micros().try_into().unwrap_or(i32::MAX));
        let ping = Ping {
            id: self.id(self.count),
            time: InstantData { seconds: now.as_secs() as i64, nanos: now.subsec_nanos() as i32 },
            last_ping_value_raw: raw,
            last_ping_value_direct: direct,
            last_ping_value_tick: tick,
        };
        (ping, self.count)
    }

    pub(crate) fn receive(&mut self, pong: &Pong) {
        let Some(&(number, sent)) = self.sent.iter().rfind(|&&(number, _)| self.id(number) == pong.id) else { return };
        self.round_trips[pong.r#type as usize] = sent.elapsed();
        if pong.r#type == PongType::Tick {
            self.answered = self.answered.max(number);
        }
    }

    pub(crate) fn is_answered(&self, number: u64) -> bool {
        number <= self.answered
    }

    pub(crate) fn round_trip(&self) -> Duration {
        self.round_trips[PongType::Direct as usize]
    }

    fn id(&self, number: u64) -> i32 {
        self.ids.hash_one(number) as i32
    }
}
