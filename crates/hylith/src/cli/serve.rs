//! `hylith serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use hylith::content::ContentError;
use hylith::net::AuthMode;
use hylith::packs::OpenError;
use hylith::server::{BootError, Running, ServerBuilder};
use tokio::runtime::Runtime;

use crate::{Failure, Outcome, address, console, logging, sign_in, signals};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to listen (UDP): PORT, HOST or HOST:PORT, or several with commas between
    #[arg(short, long, value_name = "ADDR", default_value = "5520", value_delimiter = ',', value_parser = address::to_bind)]
    bind: Vec<SocketAddr>,
    /// The folder with the worlds and the players
    #[arg(long, value_name = "DIR", default_value = "universe")]
    universe: PathBuf,
    /// The game's Assets.zip, or a folder that it was unpacked into
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// A folder of packs, besides mods/
    #[arg(long, value_name = "DIR", value_delimiter = ',')]
    mods: Vec<PathBuf>,
    /// The folder with the recording that `hylith record` took [default: recording, if there is one]
    #[arg(long, value_name = "DIR")]
    recording: Option<PathBuf>,
    /// How players prove who they are
    #[arg(long, value_name = "MODE", value_enum, ignore_case = true, default_value_t = Mode::Authenticated)]
    auth_mode: Mode,
    #[command(flatten)]
    sign_in: sign_in::Args,
    /// The seed for the default world, if that has to be made
    #[arg(long, allow_negative_numbers = true)]
    seed: Option<i64>,
    /// Make backups while running
    #[arg(long)]
    backup: bool,
    /// Where backups go [default: backup]
    #[arg(long, value_name = "DIR")]
    backup_dir: Option<PathBuf>,
    /// The time between backups [default: 30]
    #[arg(long, value_name = "MINUTES", value_parser = clap::value_parser!(u32).range(1..))]
    backup_frequency: Option<u32>,
    /// How many backups are kept [default: 5]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    backup_max_count: Option<u16>,
    /// How many older ones are kept in the archive [default: 5]
    #[arg(long, value_name = "N")]
    backup_archive_max_count: Option<u16>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Mode {
    /// With a Hytale account
    Authenticated,
    /// Only the owner of a single-player world, so nobody
    Offline,
    /// Not at all: anyone can join under any name. For bots and tests
    Insecure,
}

pub(crate) fn run(args: Args) -> Outcome {
    let _log = logging::start();
    let mode = match args.auth_mode {
        Mode::Authenticated => AuthMode::Authenticated,
        Mode::Offline => {
            tracing::warn!("The offline mode is for single-player worlds, so this server admits nobody.");
            AuthMode::Offline
        }
        Mode::Insecure => {
            tracing::warn!("Insecure mode: whoever reaches this server can join as any player, operators included.");
            AuthMode::Insecure
        }
    };
    let mut server = hylith::server("").universe(args.universe).auth_mode(mode).auth(args.sign_in.options()?);
    server = args.mods.into_iter().fold(server, ServerBuilder::mods);
    server = args.assets.into_iter().fold(server, ServerBuilder::assets);
    server = args.recording.into_iter().fold(server, ServerBuilder::recording);
    server = args.seed.into_iter().fold(server, ServerBuilder::seed);
    server = server.backup(move |backup| {
        backup.enabled |= args.backup;
        backup.interval =
            args.backup_frequency.map_or(backup.interval, |minutes| Duration::from_secs(60 * u64::from(minutes)));
        let policy = &mut backup.policy;
        policy.dir = args.backup_dir.unwrap_or_else(|| policy.dir.clone());
        policy.max_count = args.backup_max_count.map_or(policy.max_count, Into::into);
        policy.archive_max_count = args.backup_archive_max_count.map_or(policy.archive_max_count, Into::into);
    });
    host(server, &args.bind, async |_| std::future::pending().await)
}

/// Runs a server, with its console, until it is stopped, a signal comes, or `beside` completes.
pub(crate) fn host(
    server: ServerBuilder,
    addresses: &[SocketAddr],
    beside: impl AsyncFnOnce(&Running) -> u8,
) -> Outcome {
    let started = Instant::now();
    Runtime::new()?.block_on(async {
        let signal = signals::catch()?;
        let running = server.boot().and_then(|booted| booted.listen(addresses)).map_err(boot_failure)?;
        running.addresses().iter().for_each(|address| tracing::info!("Listening on {address}"));
        tracing::info!(
            "Hytale Server Booted! Hylith {} took {} ms.",
            env!("CARGO_PKG_VERSION"),
            started.elapsed().as_millis()
        );
        if let Err(error) = console::start(running.server().clone()) {
            tracing::warn!("There is no console: {error}");
        }
        let code = tokio::select! {
            biased;
            () = running.server().stopping() => 0,
            code = signal => code,
            code = beside(&running) => code,
        };
        tracing::info!("Saving and stopping.");
        let report = running.shut_down().await;
        if let [first, ..] = &report.failures[..] {
            return Err(Failure::new(format!(
                "not everything was saved. The first of {} failures: {first}",
                report.failures.len()
            )));
        }
        tracing::info!("Stopped. Everything is saved.");
        Ok(ExitCode::from(code))
    })
}

/// The exit codes are those of the game's own server, which start scripts know.
fn boot_failure(error: BootError) -> Failure {
    let code = match &error {
        BootError::World(hylith::server::WorldsError::Open(hylith::world::OpenError::Generator { .. })) => 3,
        BootError::Auth(_) => 2,
        BootError::Content(ContentError::Packs(OpenError::Unreadable { .. })) => 7,
        BootError::Content(ContentError::Recording(_)) => 7,
        BootError::Content(_) => 9,
        _ => 1,
    };
    Failure { code, message: error.to_string() }
}
