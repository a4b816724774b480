//! What a load run measured.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::Serialize;

/// The outcome of a load run, as the bots saw it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct LoadReport {
    /// How many bots got into the world.
    pub joined: usize,
    /// How many did not get in, or lost their connection before the end.
    pub failed: usize,
    /// The server's ticks a second, counted from `NetworkTick` and averaged over the bots.
    pub tps: f64,
    /// From the first datagram to standing in the world.
    pub join_ms: Latency,
    /// The round trips that the server reported in its pings.
    pub ping_ms: Latency,
    /// The time between one tick's arrival and the next.
    pub tick_gap_ms: Latency,
    /// How many columns all bots were sent.
    pub columns: u64,
    /// How many changed blocks all bots were told of one by one, which leaves out sections that were sent again whole.
    pub block_updates: u64,
    /// How many bytes of frames all bots were sent.
    pub received_bytes: u64,
    /// How many chains the bots' clicks started, once they had settled.
    pub chains: u64,
    /// How many of the bots' steps were over a column that had not arrived, once they had settled and had any land.
    pub steps_without_land: u64,
    /// How many bots failed for each reason.
    pub errors: BTreeMap<String, usize>,
}

/// A summary of times, in milliseconds. All are 0 if nothing was measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Latency {
    /// The median.
    pub p50: f64,
    /// The 99th percentile.
    pub p99: f64,
    /// The longest.
    pub max: f64,
}

/// Times counted in steps of 0.1 ms, so that a long run needs no more memory than a short one.
#[derive(Default)]
pub(crate) struct Samples {
    counts: BTreeMap<u64, u64>,
    /// Those that are not counted yet. Counting many at once is quicker.
    recent: Vec<u32>,
}

impl Samples {
    pub(crate) fn add(&mut self, time: Duration) {
        self.recent.push(time.as_micros().div_ceil(100).try_into().unwrap_or(u32::MAX));
        if self.recent.len() == 1024 {
            self.count_recent();
        }
    }

    fn count_recent(&mut self) {
        self.recent.drain(..).for_each(|step| *self.counts.entry(step.into()).or_default() += 1);
    }

    pub(crate) fn merge(&mut self, mut other: Self) {
        other.count_recent();
        for (step, count) in other.counts {
            *self.counts.entry(step).or_default() += count;
        }
    }

    pub(crate) fn summary(&mut self) -> Latency {
        self.count_recent();
        let total: u64 = self.counts.values().sum();
        let percentile = |percent: u64| {
            let mut below = 0;
            let step = self.counts.iter().find(|&(_, count)| {
                below += count;
                below * 100 >= total * percent
            });
            step.map_or(0.0, |(&step, _)| step as f64 / 10.0)
        };
        Latency { p50: percentile(50), p99: percentile(99), max: percentile(100) }
    }
}

impl fmt::Display for LoadReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{} joined, {} failed; {:.2} ticks a second", self.joined, self.failed, self.tps)?;
        writeln!(f, "{} columns and {:.1} MB received", self.columns, self.received_bytes as f64 / 1e6)?;
        if self.block_updates > 0 {
            writeln!(f, "{} block updates received", self.block_updates)?;
        }
        write!(f, "{:<10}{:>10}{:>10}{:>10}", "ms", "median", "99%", "most")?;
        for (name, Latency { p50, p99, max }) in
            [("join", self.join_ms), ("ping", self.ping_ms), ("tick gap", self.tick_gap_ms)]
        {
            write!(f, "\n{name:<10}{p50:>10.1}{p99:>10.1}{max:>10.1}")?;
        }
        self.errors.iter().try_for_each(|(error, count)| write!(f, "\n{count} failed: {}", error.escape_debug()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_come_from_all_merged_samples() {
        let (mut low, mut high) = (Samples::default(), Samples::default());
        assert_eq!(low.summary(), Latency::default());
        (1..=60).for_each(|millis| low.add(Duration::from_millis(millis)));
        (61..=100).for_each(|millis| high.add(Duration::from_millis(millis)));
        low.merge(high);
        assert_eq!(low.summary(), Latency { p50: 50.0, p99: 99.0, max: 100.0 });
    }
}
