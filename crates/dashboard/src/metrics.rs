//! `/metrics`, for Prometheus. No label holds anything about a player.

use std::fmt;

use hylith_net::PacketCount;
use hylith_server::resident_bytes;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, text};
use prometheus_client::metrics::MetricType;
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use crate::api::App;
use crate::observe::Stats;

/// The content type of the OpenMetrics text format.
pub(crate) const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Sample = (Vec<(&'static str, String)>, f64);

/// The figures at one moment: for each metric its name, its help, its type and its samples.
#[derive(Debug)]
struct Metrics(Vec<(&'static str, &'static str, MetricType, Vec<Sample>)>);

pub(crate) fn render(app: &App) -> Result<String, fmt::Error> {
    encode(figures(app))
}

fn encode(metrics: Metrics) -> Result<String, fmt::Error> {
    let (mut registry, mut out) = (Registry::with_prefix("hylith"), String::new());
    registry.register_collector(Box::new(metrics));
    text::encode(&mut out, &registry).map(|()| out)
}

fn figures(app: &App) -> Metrics {
    use MetricType::{Counter, Gauge};

    let worlds: Vec<_> = app.worlds().into_iter().map(|(name, observer)| (name, observer.stats())).collect();
    let unlabelled = |value: Option<f64>| Vec::from_iter(value.map(|value| (Vec::new(), value)));
    let by_world = |value: fn(&Stats) -> f64| {
        worlds.iter().map(|(name, stats)| (vec![("world", name.clone())], value(stats))).collect()
    };
    let within = |key, values: fn(&Stats) -> Vec<(&str, f64)>| {
        let parts = worlds.iter().flat_map(|(name, stats)| values(stats).into_iter().map(move |part| (name, part)));
        parts.map(|(name, (part, value))| (vec![("world", name.clone()), (key, part.into())], value)).collect()
    };
    let traffic = app.server.traffic().counts();
    let by_packet = |pick: fn(&PacketCount) -> [u64; 2]| {
        let both =
            traffic.iter().flat_map(|count| ["in", "out"].into_iter().zip(pick(count)).map(move |way| (count, way)));
        let labelled = |(count, (way, value)): (&PacketCount, (&str, u64))| {
            if value == 0 {
                return None;
            }
            Some((vec![("packet", count.packet.name.into()), ("direction", way.into())], value as f64))
        };
        both.filter_map(labelled).collect()
    };
    let save_failures = app.server.save_status().last().map_or(0, |(_, report)| report.failures.len());
    let unhandled = traffic.iter().filter(|count| count.unhandled > 0);
    Metrics(vec![
        ("players", "Players online.", Gauge, unlabelled(Some(app.server.players().len() as f64))),
        ("uptime_seconds", "Time since the boot.", Gauge, unlabelled(Some(app.started.elapsed().as_secs_f64()))),
        ("resident_memory_bytes", "Memory in use.", Gauge, unlabelled(resident_bytes().map(|bytes| bytes as f64))),
        (
            "memory_budget_bytes",
            "The memory that it keeps within.",
            Gauge,
            unlabelled(app.server.config().memory_budget.map(|bytes| bytes as f64)),
        ),
        (
            "view_limit_chunks",
            "The radius to which overload has cut views, or 0.",
            Gauge,
            by_world(|stats| stats.view_limit.unwrap_or(0).into()),
        ),
        ("view_cuts", "Cuts of the view radius.", Counter, by_world(|stats| stats.view_cuts as f64)),
        ("ticks", "Ticks run.", Counter, by_world(|stats| stats.ticks as f64)),
        ("slow_ticks", "Ticks that took over 33 ms.", Counter, by_world(|stats| stats.slow_ticks as f64)),
        (
            "tick_seconds",
            "Time spent in ticks.",
            Counter,
            by_world(|stats| stats.systems.iter().map(|system| system.total_seconds).sum()),
        ),
        (
            "system_seconds",
            "Time spent in each system.",
            Counter,
            within("system", |stats| {
                stats.systems.iter().map(|system| (&*system.name, system.total_seconds)).collect()
            }),
        ),
        ("npcs", "NPCs in ticking chunks.", Gauge, by_world(|stats| stats.npcs as f64)),
        (
            "chunks",
            "Chunks in memory, those that tick, and those with unsaved changes.",
            Gauge,
            within("state", |stats| {
                let chunks = &stats.chunks;
                vec![
                    ("loaded", chunks.loaded as f64),
                    ("ticking", chunks.ticking as f64),
                    ("unsaved", chunks.unsaved as f64),
                ]
            }),
        ),
        ("generated_chunks", "Chunks generated.", Counter, by_world(|stats| stats.chunks.generated as f64)),
        (
            "save_failures",
            "How many things the last save could not write. One save covers all worlds.",
            Gauge,
            worlds.iter().map(|(name, _)| (vec![("world", name.clone())], save_failures as f64)).collect(),
        ),
        (
            "save_age_seconds",
            "The age of the save that a crash would go back to, or else the time since the boot.",
            Gauge,
            unlabelled(Some(app.server.save_status().last_commit().unwrap_or(app.started).elapsed().as_secs_f64())),
        ),
        (
            "save_late_seconds",
            "By how much the save that is under way has overrun its ten seconds, or 0.",
            Gauge,
            unlabelled(Some(app.server.save_status().lateness().as_secs_f64())),
        ),
        ("packets", "Packets by type.", Counter, by_packet(|count| [count.received, count.sent])),
        (
            "packet_bytes",
            "Bytes by type of packet.",
            Counter,
            by_packet(|count| [count.received_bytes, count.sent_bytes]),
        ),
        (
            "unhandled_packets",
            "Valid packets that nothing acted on.",
            Counter,
            unhandled.map(|count| (vec![("packet", count.packet.name.into())], count.unhandled as f64)).collect(),
        ),
    ])
}

impl Collector for Metrics {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        for (name, help, kind, samples) in &self.0 {
            let mut family = encoder.encode_descriptor(name, help, None, *kind)?;
            for (labels, value) in samples {
                let sample = family.encode_family(labels)?;
                match kind {
                    MetricType::Counter => ConstCounter::new(*value).encode(sample),
                    _ => ConstGauge::new(*value).encode(sample),
                }?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_escaped_once() {
        let samples = vec![(vec![("system", "a\\b \"c\"\n".into())], 1.0)];
        let text = encode(Metrics(vec![("npcs", "NPCs.", MetricType::Gauge, samples)])).unwrap();
        assert!(text.contains(r#"hylith_npcs{system="a\\b \"c\"\n"} 1.0"#), "{text}");
    }
}
