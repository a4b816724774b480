//! Runs many bots at once.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use hylith_protocol::packets::NetworkTick;
use hylith_protocol::{AnyPacket, Packet};
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, sleep};

use crate::build::Builder;
use crate::client::protocol;
use crate::report::Samples;
use crate::scenario::{GROUP_SIZE, Walker};
use crate::{Bot, BotError, Connector, LoadReport, Profile, Scenario, Survivor};

/// Bots move as often as the game does.
const STEP: Duration = Duration::from_nanos(1_000_000_000 / 30);

/// What load to put on which server.
#[derive(Clone)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The server.
    pub server: SocketAddr,
    /// How many bots join.
    pub count: usize,
    /// What their names start with. Each ends in its number.
    pub name: String,
    /// What they do.
    pub scenario: Scenario,
    /// Their view radius in chunks.
    pub view_radius: u8,
    /// The server's password.
    pub password: String,
    /// The time between one bot's arrival and the next.
    pub stagger: Duration,
    /// For how long after the last join ticks and pings are not yet measured.
    pub settle: Duration,
}

impl LoadOptions {
    /// Bots named `Bot0`, `Bot1` and so on, with a view radius of 6, that arrive 5 ms apart.
    pub fn new(server: SocketAddr, count: usize, scenario: Scenario) -> Self {
        let (name, password, stagger) = ("Bot".into(), String::new(), Duration::from_millis(5));
        Self { server, count, name, scenario, view_radius: 6, password, stagger, settle: Duration::ZERO }
    }
}

/// One bot's share of the report.
#[derive(Default)]
struct BotStats {
    join: Option<Duration>,
    error: Option<BotError>,
    /// The arrival and the number of the latest tick of this world. Each world counts for itself.
    latest_tick: Option<(Instant, i32)>,
    /// How many ticks have passed, and in what time.
    ticks: i64,
    ticking: Duration,
    pings: Samples,
    gaps: Samples,
    columns: u64,
    block_updates: u64,
    received_bytes: u64,
}

/// What a bot does apart from walking.
enum Work {
    None,
    Build(Builder),
    Survive(Survivor),
}

impl Work {
    /// Does a step's work, and tells whether the bot is free to walk.
    fn step(&mut self, bot: &mut Bot) -> bool {
        match self {
            Self::None => true,
            Self::Build(builder) => builder.step(bot),
            Self::Survive(survivor) => {
                survivor.step(bot);
                false
            }
        }
    }
}

/// Joins the bots and lets them walk until `stop` completes or all have failed.
/// `stop` is first polled when every bot has joined or failed to, and the time to settle has passed.
pub async fn run_load(options: &LoadOptions, stop: impl Future<Output = ()>) -> Result<LoadReport, BotError> {
    // Sending on `running` restarts the measurement, and dropping it stops the bots. Each bot drops its `joining` when
    // it has joined or failed, so `all_joined` closes after the last.
    let (running, stopping) = watch::channel(());
    let (all_joined, joining) = watch::channel(());
    let mut bots = JoinSet::new();
    for first in (0..options.count).step_by(GROUP_SIZE) {
        let connector = Connector::new(options.server)?;
        for index in first..options.count.min(first + GROUP_SIZE) {
            bots.spawn(run_bot(connector.clone(), options.clone(), index, joining.clone(), stopping.clone()));
        }
    }
    drop((joining, stopping));
    all_joined.closed().await;
    let measure = async {
        if !options.settle.is_zero() {
            sleep(options.settle).await;
            running.send_replace(());
        }
        stop.await;
    };
    tokio::select! {
        () = measure => {}
        () = running.closed() => {}
    }
    drop(running);
    Ok(summarise(bots.join_all().await))
}

async fn run_bot(
    connector: Connector,
    options: LoadOptions,
    index: usize,
    joining: watch::Receiver<()>,
    mut stopping: watch::Receiver<()>,
) -> BotStats {
    sleep(options.stagger * index as u32).await;
    let mut profile = Profile::named(&format!("{}{index}", options.name));
    let is_observant = matches!(options.scenario, Scenario::Build | Scenario::Survive);
    (profile.view_radius, profile.password, profile.observant) = (options.view_radius, options.password, is_observant);
    let started = Instant::now();
    let mut bot = match connector.join(profile).await {
        Ok(bot) => bot,
        Err(error) => return BotStats { error: Some(error), ..BotStats::default() },
    };
    drop(joining);
    let mut stats =
        BotStats { join: Some(started.elapsed()), columns: bot.columns().len() as u64, ..BotStats::default() };
    let mut walker = Walker::start(options.scenario, index, &bot);
    let mut work = match options.scenario {
        Scenario::Build => Work::Build(Builder::new(index, &bot)),
        Scenario::Survive => Work::Survive(Survivor::default()),
        _ => Work::None,
    };
    // The players of a real server do not all step in the same instant.
    let mut steps = interval_at(Instant::now() + STEP.mul_f64(fastrand::f64()), STEP);
    steps.set_missed_tick_behavior(MissedTickBehavior::Skip);
    stats.error = loop {
        tokio::select! {
            Err(error) = walk(&mut bot, &mut steps, &mut walker, &mut work, &mut stats) => break Some(error),
            changed = stopping.changed() => match changed {
                Ok(()) => (stats.ticks, stats.ticking, stats.pings, stats.gaps) = Default::default(),
                Err(_) => break None,
            },
        }
    };
    stats.received_bytes = bot.received_bytes();
    bot.leave().await;
    stats
}

async fn walk(
    bot: &mut Bot,
    steps: &mut Interval,
    walker: &mut Walker,
    work: &mut Work,
    stats: &mut BotStats,
) -> Result<Infallible, BotError> {
    loop {
        tokio::select! {
            biased;
            _ = steps.tick() => {
                if work.step(bot)
                    && let Some(position) = walker.step(bot, STEP.as_secs_f64())
                {
                    bot.step_to(position)?;
                }
            }
            frame = bot.next_frame() => match frame? {
                frame if frame.info().id == NetworkTick::INFO.id => stats.count_tick(&frame.decode_as().map_err(protocol)?),
                frame if bot.wants(frame.info()) => stats.count(&bot.decode_and_receive(&frame)?),
                _ => {}
            },
        }
    }
}

impl BotStats {
    fn count_tick(&mut self, tick: &NetworkTick) {
        let now = Instant::now();
        if let Some((then, number)) = self.latest_tick.replace((now, tick.server_tick)) {
            self.gaps.add(now - then);
            self.ticks += i64::from(tick.server_tick.wrapping_sub(number));
            self.ticking += now - then;
        }
    }

    fn count(&mut self, packet: &AnyPacket) {
        match packet {
            AnyPacket::SetColumn(_) => self.columns += 1,
            AnyPacket::Ping(ping) if ping.last_ping_value_direct > 0 => {
                self.pings.add(Duration::from_micros(ping.last_ping_value_direct as u64));
            }
            AnyPacket::JoinWorld(_) => self.latest_tick = None,
            AnyPacket::ServerSetBlock(_) => self.block_updates += 1,
            AnyPacket::ServerSetBlocks(set) => self.block_updates += set.cmds.len() as u64,
            _ => {}
        }
    }
}

fn summarise(all_stats: Vec<BotStats>) -> LoadReport {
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
        ticks += stats.ticks as f64;
        seconds += stats.ticking.as_secs_f64();
        pings.merge(stats.pings);
        gaps.merge(stats.gaps);
        report.columns += stats.columns;
        report.block_updates += stats.block_updates;
        report.received_bytes += stats.received_bytes;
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
            stats.count_tick(&tick(number));
        }
        stats.count(&JoinWorld::default().into());
        for number in [5, 7] {
            stats.count_tick(&tick(number));
        }
        assert_eq!(stats.ticks, 5);
    }
}
