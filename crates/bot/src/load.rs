//! Runs many bots at once.

use std::net::SocketAddr;
use std::time::Duration;

use hylith_protocol::packets::ClientDisconnect;
use tokio::sync::watch;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use crate::client::LEAVE_TIMEOUT;
use crate::player::Player;
use crate::scenario::GROUP_SIZE;
use crate::stats::{BotStats, summarise};
use crate::{Bot, BotError, Connector, LoadReport, Profile, Scenario};

/// How many bots share a thread, while there are cores for more.
const BOTS_PER_THREAD: usize = 1000;
/// The same for bots that decode all that they see.
const OBSERVANT_BOTS_PER_THREAD: usize = 200;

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

/// Joins the bots and lets them walk until `stop` completes or all have failed.
/// `stop` is first polled when every bot has joined or failed to, and the time to settle has passed.
pub async fn run_load(options: &LoadOptions, stop: impl Future<Output = ()>) -> Result<LoadReport, BotError> {
    run_load_after(options, std::future::ready(()), stop).await
}

/// As [`run_load`], and measures only once `settled` has completed too, which is first polled after the last join.
pub async fn run_load_after(
    options: &LoadOptions,
    settled: impl Future<Output = ()>,
    stop: impl Future<Output = ()>,
) -> Result<LoadReport, BotError> {
    // Sending on `running` restarts the measurement, and dropping it stops the bots. Each bot drops its `joining` when
    // it has joined or failed, so `all_joined` closes after the last.
    let (running, stopping) = watch::channel(());
    let (all_joined, joining) = watch::channel(());
    let mut bots = JoinSet::new();
    let connectors = connectors(options)?;
    for (index, connector) in (0..options.count).zip(connectors.iter().cycle()) {
        bots.spawn(run_bot(connector.clone(), options.clone(), index, joining.clone(), stopping.clone()));
    }
    drop((joining, stopping));
    all_joined.closed().await;
    let measure = async {
        sleep(options.settle).await;
        settled.await;
        running.send_replace(());
        stop.await;
    };
    tokio::select! {
        () = measure => {}
        () = running.closed() => {}
    }
    drop(running);
    Ok(summarise(bots.join_all().await))
}

/// Opens one connector for each thread that the bots need. A bot runs on its connector's thread.
fn connectors(options: &LoadOptions) -> Result<Vec<Connector>, BotError> {
    let per_thread = if is_observant(options.scenario) { OBSERVANT_BOTS_PER_THREAD } else { BOTS_PER_THREAD };
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let threads = options.count.div_ceil(per_thread).clamp(1, cores);
    // One socket's buffer would not hold a tick's datagrams for all.
    let sockets = options.count.div_ceil(threads * GROUP_SIZE).max(1);
    (0..threads).map(|_| Connector::with_sockets(options.server, sockets)).collect()
}

/// Whether bots have to decode the entities and the land that they are sent.
fn is_observant(scenario: Scenario) -> bool {
    !matches!(scenario, Scenario::Spread | Scenario::Crowd | Scenario::Explore)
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
    profile.observant = is_observant(options.scenario);
    (profile.view_radius, profile.password) = (options.view_radius, options.password.clone());
    let started = Instant::now();
    let Bot { connection, exchange } = match connector.join(profile).await {
        Ok(bot) => bot,
        Err(error) => return BotStats::failed_to_join(error),
    };
    drop(joining);
    let (mut player, mut failure) = Player::new(exchange, &options, index);
    player.stats.join = Some(started.elapsed());
    connection.set_handler(player);
    let error = loop {
        tokio::select! {
            error = &mut failure => break error.ok(),
            end = connection.closed() => break connection.with_handler(|bot: &mut Player, _| bot.exchange.explain(end)),
            changed = stopping.changed() => match changed {
                Ok(()) => _ = connection.with_handler(|bot: &mut Player, _| bot.stats.restart(&bot.exchange.mirror)),
                Err(_) => break None,
            },
        }
    };
    let stats = connection.with_handler(|bot: &mut Player, _| {
        bot.exchange.mirror.send(ClientDisconnect::default());
        bot.stats.error = error;
        bot.stats.finish(&bot.exchange)
    });
    _ = timeout(LEAVE_TIMEOUT, connection.closed()).await;
    stats.unwrap_or_default()
}
