//! `hylith demo`.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::path::{Path, PathBuf};
use std::time::Duration;

use hylith_bot::{LoadOptions, Scenario, run_load};
use hylith_content::{Content, PackOptions};
use hylith_net::AuthMode;
use hylith_packs::{Diagnostics, Severity};
use hylith_server::Running;
use hylith_storage::WorldConfig;
use hylith_worldgen_graph::{GraphGenerator, Settings};
use serde_json::json;
use uuid::Uuid;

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
    /// A folder of mods to load, and to reload when their files are saved. May be repeated
    #[arg(long, value_name = "DIR")]
    mods: Vec<PathBuf>,
    /// A world structure of those mods to make the land with, in place of Hylith's terrain
    #[arg(long, value_name = "ID")]
    structure: Option<String>,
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
    for folder in &args.mods {
        if !folder.is_dir() || folder.join("manifest.json").is_file() {
            let message = format!("{} is not a folder of mods; name the folder that the mod is in", folder.display());
            return Err(Failure::wrong_call(message));
        }
        server = server.mods(folder);
    }
    if let Some(structure) = &args.structure {
        make_world(dir.path(), structure, args)?;
    }
    if let Some(seed) = args.seed {
        server = server.seed(seed);
    }
    let (server, dashboard) = args.dashboard.add(server, tail, true)?;
    let run_options = serve::RunOptions { dashboard, ..Default::default() };
    serve::run_until_stopped(server, &[SocketAddr::from((Ipv4Addr::LOCALHOST, port))], run_options, async |running| {
        walk(running, args).await
    })
}

/// Writes the config of a default world whose land a world structure makes.
fn make_world(dir: &Path, structure: &str, args: &Args) -> Result<(), Failure> {
    let seed = args.seed.unwrap_or_else(|| jiff::Timestamp::now().as_millisecond());
    let mut options = PackOptions::default();
    options.mod_folders.clone_from(&args.mods);
    let (content, mut findings) = (Content::open(&options).map_err(Failure::new)?, Diagnostics::new());
    // A server would start on without land.
    if GraphGenerator::load(&content, &Settings::new(structure, seed), &mut findings).is_none() {
        let error = findings.iter().find(|finding| finding.severity == Severity::Error);
        return Err(Failure::new(error.map(ToString::to_string).unwrap_or_default()));
    }
    let world_gen = json!({"Type": hylith_worldgen_graph::TYPE_NAME, "WorldStructure": structure});
    let config = WorldConfig::new(Uuid::new_v4(), seed, world_gen, Default::default());
    hylith_storage::write_json(dir.join("universe/worlds/default/config.json"), config.json()).map_err(Failure::new)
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
