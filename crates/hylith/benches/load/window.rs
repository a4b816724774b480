//! What a server did between two moments.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::served::Served;
use crate::{Result, process};

pub(crate) struct Sample {
    at: Instant,
    server_cpu: Duration,
    own_cpu: Duration,
    peak_mib: u64,
    health: Value,
}

pub(crate) struct Window {
    pub(crate) first: Sample,
    pub(crate) last: Sample,
}

impl Sample {
    pub(crate) async fn take(server: &Served) -> Result<Self> {
        let health = server.health().await?;
        let (server_cpu, own_cpu) = (process::cpu_time(server.id())?, process::cpu_time(std::process::id())?);
        Ok(Self { at: Instant::now(), server_cpu, own_cpu, peak_mib: process::peak_mib(server.id())?, health })
    }

    pub(crate) fn npcs(&self) -> usize {
        number(&self.world()["npcs"]) as usize
    }

    /// How many are in memory.
    pub(crate) fn columns(&self) -> usize {
        number(&self.world()["chunks"]["loaded"]) as usize
    }

    fn world(&self) -> &Value {
        &self.health["worlds"]["default"]
    }
}

impl Window {
    /// As a share of one core.
    pub(crate) fn server_cpu(&self) -> f64 {
        (self.last.server_cpu - self.first.server_cpu).as_secs_f64() / self.seconds()
    }

    pub(crate) fn own_cpu(&self) -> f64 {
        (self.last.own_cpu - self.first.own_cpu).as_secs_f64() / self.seconds()
    }

    /// This and the cuts count from the boot.
    pub(crate) fn peak_mib(&self) -> u64 {
        self.last.peak_mib
    }

    pub(crate) fn view_cuts(&self) -> u64 {
        number(&self.last.world()["view_cuts"]) as u64
    }

    pub(crate) fn generated(&self) -> u64 {
        number(&self.last.world()["chunks"]["generated"]) as u64
    }

    /// The fewer of those at the start, if there are any yet, and at the end.
    pub(crate) fn npcs(&self) -> usize {
        let counts = [&self.first, &self.last].map(Sample::npcs);
        counts.into_iter().filter(|&count| count > 0).min().unwrap_or(0)
    }

    pub(crate) fn per_second(&self, count: u64) -> f64 {
        count as f64 / self.seconds()
    }

    pub(crate) fn mean_ms(&self) -> f64 {
        self.systems().iter().map(|(_, millis)| millis).sum()
    }

    /// The whole milliseconds that this many percent of the ticks stayed under.
    pub(crate) fn percentile_ms(&self, percent: u32) -> usize {
        let count = |millis: usize| self.growth(|sample| number(&sample.world()["ticks_by_ms"][millis]));
        let counts: Vec<_> = (0..list(&self.last.world()["ticks_by_ms"]).len()).map(count).collect();
        let (wanted, mut below) = (counts.iter().sum::<f64>() * f64::from(percent) / 100.0, 0.0);
        let is_enough = |count: &f64| {
            below += count;
            below >= wanted
        };
        counts.iter().position(is_enough).map_or(0, |millis| millis + 1)
    }

    /// The bytes of frames that one bot is sent, and sends, in a thirtieth of a second.
    pub(crate) fn bytes_a_tick(&self, bots: usize) -> [usize; 2] {
        ["sent_bytes", "received_bytes"].map(|key| {
            let all = self.growth(|sample| list(&sample.health["traffic"]).iter().map(|kind| number(&kind[key])).sum());
            (all / self.seconds() / 30.0 / bots as f64).round() as usize
        })
    }

    pub(crate) fn profile(&self) -> String {
        let packets = self.parts(|sample| &sample.health["traffic"], ["packet", "sent_bytes"], 1e-3 / self.seconds());
        let show = |parts: Vec<(&str, f64)>| {
            parts.iter().take(20).map(|(name, value)| format!("{name} {value:.2}")).collect::<Vec<_>>().join(", ")
        };
        let chunks = &self.last.world()["chunks"];
        format!("ms a tick: {}\nkB a second: {}\nchunks: {chunks}", show(self.systems()), show(packets))
    }

    /// Each system's milliseconds a tick, the most first.
    fn systems(&self) -> Vec<(&str, f64)> {
        let ticks = self.growth(|sample| number(&sample.world()["ticks"]));
        self.parts(|sample| &sample.world()["systems"], ["name", "total_seconds"], 1000.0 / ticks)
    }

    fn parts(&self, all: fn(&Sample) -> &Value, [name, amount]: [&str; 2], scale: f64) -> Vec<(&str, f64)> {
        let of = |sample: &Sample, wanted: &str| {
            list(all(sample)).iter().find(|part| part[name] == wanted).map_or(0.0, |part| number(&part[amount]))
        };
        let names = list(all(&self.last)).iter().filter_map(|part| part[name].as_str());
        let mut parts: Vec<_> = names.map(|name| (name, self.growth(|sample| of(sample, name)) * scale)).collect();
        parts.sort_by(|a, b| b.1.total_cmp(&a.1));
        parts
    }

    fn growth(&self, value: impl Fn(&Sample) -> f64) -> f64 {
        value(&self.last) - value(&self.first)
    }

    fn seconds(&self) -> f64 {
        (self.last.at - self.first.at).as_secs_f64()
    }
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(0.0)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
