//! `hylith demo`.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use hylith_bot::{LoadOptions, Scenario, run_load};
use hylith_net::AuthMode;
use hylith_server::Running;
use serde_json::json;

use crate::{Failure, Outcome, address, dashboard, logging, serve};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The UDP port on this machine [default: 5520, or any free one if that is taken]
    #[arg(long)]
    port: Option<u16>,
    /// How many bots play
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=90))]
    bots: u8,
    /// The seed of the land [default: a new one each time]
    #[arg(long, allow_negative_numbers = true)]
    seed: Option<i64>,
    /// Stop after this long, and print what the bots measured [default: run until `stop` or Ctrl-C]
    #[arg(long)]
    seconds: Option<u32>,
    #[command(flatten)]
    dashboard: dashboard::Args,
}

pub(crate) fn run(args: &Args) -> Outcome {
    let (_log, tail) = logging::start(&[], None);
    let dir = tempfile::Builder::new().prefix("hylith-demo-").tempdir()?;
    let everyone_builds = json!({"groups": {"hytale:Adventurer": {"permissions": ["hytale.command.*"]}}});
    hylith_storage::write_json(dir.path().join("permissions.json"), &everyone_builds).map_err(Failure::new)?;
    tracing::info!("The demo's world is in {}, which is removed at the end.", dir.path().display());

    let is_free = |port| UdpSocket::bind((Ipv4Addr::LOCALHOST, port)).is_ok();
    let port = args.port.unwrap_or_else(|| if is_free(address::DEFAULT_PORT) { address::DEFAULT_PORT } else { 0 });
    let mut server = hylith::server(dir.path()).auth_mode(AuthMode::Insecure);
    if let Some(seed) = args.seed {
        server = server.seed(seed);
    }
    let (server, dashboard) = args.dashboard.add(server, tail, true)?;
    let run_options = serve::RunOptions { dashboard, ..Default::default() };
    serve::run_until_stopped(server, &[SocketAddr::from((Ipv4Addr::LOCALHOST, port))], run_options, async |running| {
        walk(running, args).await
    })
}

async fn walk(running: &Running, args: &Args) -> u8 {
    let address = running.addresses()[0];
    let until = async {
        tracing::info!("The bots are playing. Type `help`, `who`, `say hello`, `tp Walker0 ~ ~20 ~` or `stop`.");
        tracing::info!("For more load, run: hylith bot --server {address} --count 50 --scenario spread");
        match args.seconds {
            Some(seconds) => tokio::time::sleep(Duration::from_secs(seconds.into())).await,
            None => std::future::pending().await,
        }
    };
    let mut options = LoadOptions::new(address, args.bots.into(), Scenario::Survive);
    options.name = "Walker".into();
    match run_load(&options, until).await {
        Ok(report) => {
            report.to_string().lines().for_each(|line| tracing::info!("{line}"));
            u8::from(report.failed > 0)
        }
        Err(error) => {
            tracing::error!("The bots cannot start: {error}");
            1
        }
    }
}
