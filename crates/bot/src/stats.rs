//! What one bot of a load run measures, and the sum over all.

use std::time::{Duration, Instant};

use hylith_protocol::AnyPacket;
use hylith_protocol::packets::NetworkTick;

use crate::exchange::Exchange;
use crate::report::Samples;
use crate::{BotError, LoadReport, Mirror};

/// One bot's share of the report.
#[derive(Default)]
pub(crate) struct BotStats {
    pub(crate) join: Option<Duration>,
    pub(crate) error: Option<BotError>,
    /// The arrival and the number of the latest tick of this world. Each world counts for itself.
    latest_tick: Option<(Instant, i32)>,
    columns: u64,
    block_updates: u64,
    received_bytes: u64,
    settled: Settled,
}

/// What counts only from the moment at which all have settled.
#[derive(Default)]
struct Settled {
    /// How many ticks have passed, and in what time.
    ticks: i64,
    ticking: Duration,
    pings: Samples,
    gaps: Samples,
    steps_without_land: u64,
    /// The bot's count of chains at that moment, and at the end.
    chains: [u64; 2],
}

impl BotStats {
    pub(crate) fn new(mirror: &Mirror) -> Self {
        Self { columns: mirror.columns().len() as u64, ..Self::default() }
    }

    pub(crate) fn failed_to_join(error: BotError) -> Self {
        Self { error: Some(error), ..Self::default() }
    }

    pub(crate) fn restart(&mut self, mirror: &Mirror) {
        self.settled = Settled { chains: [mirror.chain_stats().started; 2], ..Settled::default() };
    }

    pub(crate) fn finish(&mut self, exchange: &Exchange) -> Self {
        (self.received_bytes, self.settled.chains[1]) =
            (exchange.received_bytes, exchange.mirror.chain_stats().started);
        std::mem::take(self)
    }

    pub(crate) fn count_tick(&mut self, tick: &NetworkTick, now: Instant) {
        if let Some((then, number)) = self.latest_tick.replace((now, tick.server_tick)) {
            self.settled.gaps.add(now - then);
            self.settled.ticks += i64::from(tick.server_tick.wrapping_sub(number));
            self.settled.ticking += now - then;
        }
    }

    pub(crate) fn count_step(&mut self, has_land: bool) {
        self.settled.steps_without_land += u64::from(!has_land && self.columns > 0);
    }

    pub(crate) fn count(&mut self, packet: &AnyPacket) {
        match packet {
            AnyPacket::SetColumn(_) => self.columns += 1,
            AnyPacket::Ping(ping) if ping.last_ping_value_direct > 0 => {
                self.settled.pings.add(Duration::from_micros(ping.last_ping_value_direct as u64));
            }
            AnyPacket::JoinWorld(_) => self.latest_tick = None,
            AnyPacket::ServerSetBlock(_) => self.block_updates += 1,
            AnyPacket::ServerSetBlocks(set) => self.block_updates += set.cmds.len() as u64,
            _ => {}
        }
    }
}

pub(crate) fn summarise(all_stats: Vec<BotStats>) -> LoadReport {
    let mut report = LoadReport::default();
    let (mut joins, mut pings, mut gaps) = <(Samples, Samples, Samples)>::default();
    let (mut ticks, mut seconds) = (0.0, 0.0);
    for stats in all_stats {
        if let Some(time) = stats.join {
            report.joined += 1;
            joins.add(time);
        }
        if let Some(error) = stats.error {
            report.failed += 1;
            *report.errors.entry(error.to_string()).or_default() += 1;
        }
        ticks += stats.settled.ticks as f64;
        seconds += stats.settled.ticking.as_secs_f64();
        pings.merge(stats.settled.pings);
        gaps.merge(stats.settled.gaps);
        report.columns += stats.columns;
        report.block_updates += stats.block_updates;
        report.received_bytes += stats.received_bytes;
        report.chains += stats.settled.chains[1] - stats.settled.chains[0];
        report.steps_without_land += stats.settled.steps_without_land;
    }
    report.tps = if seconds > 0.0 { (100.0 * ticks / seconds).round() / 100.0 } else { 0.0 };
    (report.join_ms, report.ping_ms, report.tick_gap_ms) = (joins.summary(), pings.summary(), gaps.summary());
    report
}

#[cfg(test)]
mod tests {
    use hylith_protocol::packets::JoinWorld;

    use super::*;

    #[test]
    fn ticks_are_counted_across_a_change_of_world() {
        let mut stats = BotStats::default();
        let tick = |server_tick| NetworkTick { server_tick, ..NetworkTick::default() };
        for number in [900, 903] {
            stats.count_tick(&tick(number), Instant::now());
        }
        stats.count(&JoinWorld::default().into());
        for number in [5, 7] {
            stats.count_tick(&tick(number), Instant::now());
        }
        assert_eq!(stats.settled.ticks, 5);
    }
}
