//! `hylith serve`.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use hylith_content::ContentError;
use hylith_dashboard::LogTail;
use hylith_net::{AuthMode, Trace};
use hylith_packs::{OpenError, Severity};
use hylith_server::{BootError, Running, ServerBuilder};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

use crate::{
    Failure, Outcome, address, allocator, console, dashboard, doctor, logging, network, sign_in, signals, vanilla,
};

/// The folder of the log files.
const LOGS: &str = "logs";
/// The exit code that asks a service manager or a start script to start the server again.
const RESTART: u8 = 8;
/// The exit code of a check that has found errors.
const INVALID: u8 = 6;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to listen (UDP): PORT, HOST or HOST:PORT, or several with commas between
    #[arg(short, long, value_name = "ADDR", default_value = "5520", value_delimiter = ',', value_parser = address::to_bind)]
    bind: Vec<SocketAddr>,
    /// The folder with the worlds and the players
    #[arg(long, value_name = "DIR", default_value = "universe")]
    pub(crate) universe: PathBuf,
    /// The game's Assets.zip, or a folder that it was unpacked into
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// A folder of packs, besides mods/
    #[arg(long, value_name = "DIR", value_delimiter = ',')]
    mods: Vec<PathBuf>,
    /// The folder with the recording that `hylith record` took [default: recording, if there is one]
    #[arg(long, value_name = "DIR")]
    pub(crate) recording: Option<PathBuf>,
    /// How players prove who they are
    #[arg(long, value_name = "MODE", value_enum, ignore_case = true, default_value_t = Mode::Authenticated)]
    auth_mode: Mode,
    /// The seed for the default world, if that has to be made
    #[arg(long, allow_negative_numbers = true)]
    seed: Option<i64>,
    /// The memory to keep within, such as 512M or 2G. Near it, players see less far, and at last no more are let in
    /// [default: 85% of the cgroup's limit, or else half of the machine's memory]
    #[arg(long, value_name = "SIZE", value_parser = memory_budget)]
    memory_budget: Option<u64>,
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
    /// Write to a universe that Hylith did not make without backing it up first
    #[arg(long)]
    skip_first_backup: bool,
    /// Let any player make themselves an operator with /op self
    #[arg(long)]
    allow_op: bool,
    /// Do not reload when a file below a mods folder is saved. The command `reload` still does
    #[arg(long)]
    disable_file_watcher: bool,
    /// A console command to run after the boot. May be repeated, or be a list with commas
    #[arg(long, value_name = "COMMAND", value_delimiter = ',')]
    boot_command: Vec<String>,
    /// How commands are read
    #[arg(long, value_name = "KIND", value_enum, ignore_case = true, default_value_t, env = "HYLITH_CONSOLE")]
    console: console::Kind,
    /// How much is logged: LEVEL, or NAME:LEVEL for one part, such as net:debug
    #[arg(long, value_name = "LEVEL", value_delimiter = ',', value_parser = logging::level)]
    log: Vec<logging::Level>,
    /// Write each connection's packets to this file as JSON Lines, with secrets left out
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    #[arg(short, long, hide = true, ignore_case = true, value_parser = ["QUIC", "QUICHE"])]
    transport: Option<String>,
    #[command(flatten)]
    dashboard: dashboard::Args,
    #[command(flatten)]
    network: network::Args,
    #[command(flatten)]
    ignored: vanilla::Ignored,
    #[command(flatten)]
    pub(crate) sign_in: sign_in::Args,
    #[command(flatten)]
    checks: vanilla::Checks,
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

impl Args {
    pub(crate) fn needs_sign_in(&self) -> bool {
        matches!(self.auth_mode, Mode::Authenticated)
    }

    /// The folder of the backups, by the flags and `config.json`, if it exists.
    pub(crate) fn backup_dir(&self) -> Option<PathBuf> {
        let dir = self.builder().into_backup_settings().ok()?.policy.dir;
        if dir.is_dir() { Some(dir) } else { None }
    }

    /// A server with the folders that the flags name. Making it writes nothing.
    pub(crate) fn builder(&self) -> ServerBuilder {
        let mut server = hylith::server("").universe(&self.universe).first_backup(!self.skip_first_backup);
        server = server.watch_files(!self.disable_file_watcher);
        server = self.mods.iter().fold(server, ServerBuilder::mods);
        if let Some(value) = &self.assets {
            server = server.assets(value);
        }
        if let Some(value) = &self.recording {
            server = server.recording(value);
        }
        if let Some(value) = self.seed {
            server = server.seed(value);
        }
        if let Some(value) = self.memory_budget {
            server = server.memory_budget(value);
        }

        let &Self { backup: enabled, backup_frequency, backup_max_count, backup_archive_max_count, .. } = self;
        let dir = self.backup_dir.clone();
        server.backup(move |backup| {
            backup.enabled |= enabled;
            backup.interval =
                backup_frequency.map_or(backup.interval, |minutes| Duration::from_secs(60 * u64::from(minutes)));
            let policy = &mut backup.policy;
            policy.dir = dir.unwrap_or_else(|| policy.dir.clone());
            policy.max_count = backup_max_count.map_or(policy.max_count, Into::into);
            policy.archive_max_count = backup_archive_max_count.map_or(policy.archive_max_count, Into::into);
        })
    }
}

fn memory_budget(text: &str) -> Result<u64, &'static str> {
    let bytes = parse_size::Config::new().with_binary().parse_size(text.trim());
    bytes
        .ok()
        .filter(|&bytes| bytes >= 64 << 20)
        .ok_or("write a size of at least 64M with its unit, such as 512M or 2G")
}

pub(crate) fn run(args: &Args) -> Outcome {
    let (_log, tail) = logging::start(&args.log, Some(Path::new(LOGS)));
    serve(args, tail).inspect_err(|failure| tracing::error!(target: logging::FILE_ONLY, "{}", failure.message))
}

fn serve(args: &Args, log: LogTail) -> Outcome {
    if !args.ignored.0.is_empty() {
        tracing::info!("These flags of the game's own server do nothing here: --{}", args.ignored.0.join(", --"));
    }
    let vanilla::Checks { validate_assets, shutdown_after_validate, verify_worlds } = args.checks;
    if validate_assets || shutdown_after_validate {
        validate(args)?;
    }
    if verify_worlds {
        verify(&args.universe, args.backup_dir().as_deref())?;
    }
    if shutdown_after_validate || verify_worlds {
        return Ok(ExitCode::SUCCESS);
    }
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
    if args.allow_op {
        tracing::warn!("--allow-op: any player can make themselves an operator.");
    }
    let mut server = args.builder().auth_mode(mode).auth(args.sign_in.clone().options()?).allow_op(args.allow_op);
    if let Some(path) = &args.trace {
        let trace = Trace::open(path).map_err(|error| format!("cannot write the trace {}: {error}", path.display()));
        server = server.trace(trace.map_err(Failure::new)?);
    }
    let history = Some(Path::new(LOGS).join("history.txt"));
    let console = console::Options { kind: args.console, first: args.boot_command.clone(), history };
    let (server, dashboard) = args.dashboard.add(args.network.add(server)?, log, false)?;
    run_until_stopped(
        server,
        &args.bind,
        RunOptions { console, dashboard, expects_real_clients: args.needs_sign_in() },
        async |_| std::future::pending().await,
    )
}

fn validate(args: &Args) -> Result<(), Failure> {
    let mut errors = doctor::examine(args);
    errors.retain(|finding| finding.severity == Severity::Error);
    errors.iter().for_each(|finding| tracing::error!("{finding}"));
    if !errors.is_empty() {
        return Err(Failure { code: INVALID, message: format!("the validation failed. Errors: {}", errors.len()) });
    }
    tracing::info!("The validation found no errors.");
    Ok(())
}

fn verify(universe: &Path, backup_dir: Option<&Path>) -> Result<(), Failure> {
    let (worlds, mut is_sound) = (doctor::worlds(universe), true);
    if worlds.is_empty() {
        return Err(Failure::new(format!("there is no world in {}", universe.display())));
    }
    for world in worlds {
        let report = hylith_care::verify_with_backups(&world, backup_dir)
            .map_err(|error| Failure { code: INVALID, message: error.to_string() })?;
        report.file_problems.iter().for_each(|problem| tracing::error!("{problem}"));
        report.damaged.iter().for_each(|damage| tracing::error!("{damage}"));
        tracing::info!("{}: {} chunks are sound.", world.display(), report.sound_chunks);
        is_sound &= report.is_sound();
    }
    let message = "a world is damaged. `hylith world repair` repairs what it can".into();
    if is_sound { Ok(()) } else { Err(Failure { code: INVALID, message }) }
}

#[derive(Default)]
pub(crate) struct RunOptions {
    pub(crate) console: console::Options,
    pub(crate) dashboard: Option<dashboard::Notice>,
    /// Whether real clients are expected, and not only bots.
    pub(crate) expects_real_clients: bool,
}

/// Runs a server, with its console, until it is stopped, a signal comes, or `side_task` completes.
pub(crate) fn run_until_stopped(
    server: ServerBuilder,
    addresses: &[SocketAddr],
    run_options: RunOptions,
    side_task: impl AsyncFnOnce(&Running) -> u8,
) -> Outcome {
    let started = Instant::now();
    runtime()?.block_on(async {
        let signal = signals::catch()?;
        raise_open_file_limit();
        let running = server.boot().and_then(|booted| booted.listen(addresses)).map_err(boot_failure)?;
        doctor::log_limits(&running.server().content(), run_options.expects_real_clients);
        if let Some(share) = running.server().memory_share().filter(|&share| share > 0.5) {
            tracing::warn!(
                "The boot alone takes {:.0}% of the memory budget, so little is left for players.",
                share * 100.0
            );
        }
        running.addresses().iter().for_each(|address| tracing::info!(target: logging::PANEL, "Listening on {address}"));
        tracing::info!(
            target: logging::PANEL, "Hytale Server Booted! Hylith {} took {} ms.",
            env!("CARGO_PKG_VERSION"),
            started.elapsed().as_millis()
        );
        if let Some(notice) = &run_options.dashboard {
            notice.print();
        }
        let giving_back = tokio::spawn(allocator::give_back(running.server().clone()));
        let (interrupt, interrupted) = oneshot::channel();
        let console = console::start(running.server().clone(), run_options.console, interrupt)
            .inspect_err(|error| tracing::warn!("There is no console: {error}"));
        let code = tokio::select! {
            biased;
            () = running.server().stopping() => if running.server().wants_restart() { RESTART } else { 0 },
            code = signal => code,
            Ok(()) = interrupted => signals::INTERRUPTED,
            code = side_task(&running) => code,
        };
        drop(console);
        giving_back.abort();
        tracing::info!("Saving and stopping.");
        // Whoever sends a signal may not wait long, and the game's files are not written during a backup.
        if !running.server().is_stopping() {
            running.server().cancel_backup();
        }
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

/// Each open world holds a lock file, so the usual soft limit of 1,024 would not do for the most that may be open.
fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        /// Enough for all worlds, region files and packs, and within what macOS allows.
        const WANTED_OPEN_FILES: u64 = 8192;
        let Rlimit { current, maximum } = getrlimit(Resource::Nofile);
        if current.is_some_and(|current| current < WANTED_OPEN_FILES) {
            _ = setrlimit(
                Resource::Nofile,
                Rlimit { current: Some(maximum.unwrap_or(WANTED_OPEN_FILES).min(WANTED_OPEN_FILES)), maximum },
            );
        }
    }
}

/// The network's threads leave one core to the worlds.
fn runtime() -> std::io::Result<Runtime> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Builder::new_multi_thread().worker_threads((cores - 1).max(1)).enable_all().build()
}

/// The exit codes are those of the game's own server, which start scripts know.
fn boot_failure(error: BootError) -> Failure {
    let code = match &error {
        BootError::World(hylith_server::WorldsError::Open(hylith_world::OpenError::Generator { .. })) => 3,
        BootError::Auth(_) => 2,
        BootError::Content(ContentError::Packs(OpenError::Unreadable { .. })) => 7,
        BootError::Content(ContentError::Recording(_)) => 7,
        BootError::Content(_) => 9,
        _ => 1,
    };
    Failure { code, message: error.to_string() }
}
