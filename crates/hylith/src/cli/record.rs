//! `hylith record`.

use std::io::{self, IsTerminal, Write};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use hylith_bot::{BotError, RecordError, RecordOptions, RecordProgress, Recorded, record};
use hylith_content::{PackOptions, Recording, RecordingWriter};
use hylith_server::ServerBuilder;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use tokio::runtime::Builder;

use crate::game_server::{self, GameServer, Launch};
use crate::{Failure, Outcome, address};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Start the game's own server in a scratch folder, and stop it afterwards. At a terminal you are asked
    #[arg(long, conflicts_with = "server")]
    start: bool,
    /// That server's jar [default: Server/HytaleServer.jar beside --assets, or HytaleServer.jar]
    #[arg(long, value_name = "FILE")]
    jar: Option<PathBuf>,
    /// The Java that runs it, of version 25 or later
    #[arg(long, value_name = "PROGRAM", default_value = "java")]
    java: PathBuf,
    /// The game's own server, if you start it yourself, with --auth-mode insecure: PORT, HOST or HOST:PORT
    /// [default: 127.0.0.1:5520]
    #[arg(long, value_name = "ADDR", value_parser = address::to_reach)]
    server: Option<SocketAddr>,
    /// The folder for the recording. One that is there is replaced once the new one is whole
    #[arg(long, value_name = "DIR", default_value = Recording::FOLDER)]
    out: PathBuf,
    /// The game's Assets.zip, as `serve` will get it
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// A folder of packs besides mods/, as `serve` will get it
    #[arg(long, value_name = "DIR", value_delimiter = ',')]
    mods: Vec<PathBuf>,
    /// The languages to record besides en-US, such as de-DE,fr-FR [default: all that the packs have]
    #[arg(long, alias = "language", value_name = "LIST", value_delimiter = ',', value_parser = language)]
    languages: Option<Vec<String>>,
    /// The server's password
    #[arg(long, env = "HYLITH_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// How long to go on trying until the server is up [default: 600 with --start or at a terminal, else one try]
    #[arg(long, value_name = "SECONDS")]
    wait: Option<u32>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut server = args.mods.iter().fold(ServerBuilder::new(""), ServerBuilder::mods);
    if let Some(assets) = &args.assets {
        server = server.assets(assets);
    }
    let packs = server.pack_options().map_err(Failure::new)?;
    let begin = || RecordingWriter::new(&args.out, &packs).map_err(Failure::new);
    let mut writer = begin()?;
    let mut options = RecordOptions::new(args.server.unwrap_or((Ipv4Addr::LOCALHOST, address::DEFAULT_PORT).into()));
    options.profile.password = args.password.clone().unwrap_or_default();
    options.languages = args.languages.clone().unwrap_or_else(|| writer.pack_languages().to_vec());
    options.languages.retain(|name| language(name).is_ok());
    // With --json, standard output holds the report alone.
    let mut out: Box<dyn Write> = if args.json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    let launch = Launch::find(&args.java, args.jar.as_deref(), &packs)?;
    let mut started = None;
    if args.start || args.server.is_none() && launch.is_possible() && agrees_to_start(&mut out, &launch)? {
        let game_server = launch.start(options.profile.uuid)?;
        _ = writeln!(out, "Started the game's own server. Its first boot can take a minute or two.");
        options.server = game_server.address;
        started = Some(game_server);
    } else {
        _ = writeln!(out, "{}", instructions(&options, &launch, &packs));
    }

    let wait = args.wait.unwrap_or(if started.is_some() || io::stdin().is_terminal() { 600 } else { 0 });
    let give_up = Instant::now() + Duration::from_secs(wait.into());
    let style = ProgressStyle::with_template("{msg:10} {wide_bar} {human_pos}/{human_len}").map_err(Failure::new)?;
    let bar = ProgressBar::new(1).with_style(style);
    let show = |RecordProgress { part, done, total, .. }| {
        bar.set_length(total as u64);
        bar.set_position(done as u64);
        bar.set_message(part);
    };
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let recorded = loop {
        bar.set_message("connecting");
        if let Some(game_server) = &mut started {
            game_server.check_is_running()?;
        }
        match runtime.block_on(record(&options, writer, show)) {
            Err(error) if is_starting(&error) && Instant::now() < give_up => std::thread::sleep(Duration::from_secs(1)),
            result => break result,
        }
        writer = begin()?;
    };
    bar.finish_and_clear();
    let last_words = started.as_ref().map(GameServer::last_words).unwrap_or_default();
    let recorded = recorded.map_err(|error| failure(&args, &error, &last_words))?;
    let next_step = match started {
        Some(game_server) => {
            game_server.stop();
            "Now start Hylith."
        }
        None => "Stop that server, delete its scratch folder, and start Hylith.",
    };
    report(&args, &recorded, next_step)?;
    Ok(ExitCode::SUCCESS)
}

/// Asks at a terminal. Elsewhere the answer is no.
fn agrees_to_start(out: &mut dyn Write, launch: &Launch) -> io::Result<bool> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    write!(out, "Start {} in a scratch folder, and record it? [Y/n] ", launch.jar.display())?;
    out.flush()?;
    let mut answer = String::new();
    Ok(io::stdin().read_line(&mut answer)? > 0 && ["", "y", "yes"].contains(&&*answer.trim().to_lowercase()))
}

fn instructions(options: &RecordOptions, launch: &Launch, packs: &PackOptions) -> String {
    let (permissions, server) = (game_server::permissions(options.profile.uuid), options.server);
    let (command, version) = (launch.command_line(server.port()), game_server::JAVA_VERSION);
    let lacks_jar = if launch.jar.is_file() {
        ""
    } else {
        "\nThat jar is not there. The game's download has it in the folder Server; name it with --jar."
    };
    let ipv6 = if server.is_ipv6() {
        "\nThat server takes no IPv6 address in --bind, so give --server as IPv4 too."
    } else {
        ""
    };
    let without_assets = match packs.assets {
        Some(_) => "",
        None => "\nThere is no --assets, so every file is fetched, and `serve` must run without --assets too.",
    };
    format!(
        "A recording is taken from the game's own server. `--start` starts and stops that for you. To do it by hand:

  1. Make an empty scratch folder, so that your universe is not touched. Copy your config.json into it.
  2. Save this there as permissions.json, which makes the recording bot an operator:
       {permissions}
  3. Start the server in that folder, with Java {version} or later. It does not check who joins, so keep it on loopback:
       {command}
{lacks_jar}{ipv6}{without_assets}
Joining {server} ..."
    )
}

fn is_starting(error: &RecordError) -> bool {
    match error {
        RecordError::Bot(BotError::Connect(_)) => true,
        RecordError::Bot(BotError::Disconnected { reason, .. }) => reason.contains("serverBooting"),
        _ => false,
    }
}

fn failure(args: &Args, error: &RecordError, last_words: &str) -> Failure {
    let help = match error {
        RecordError::Bot(BotError::Disconnected { code: 5 | 6, .. }) => {
            "\nThat server is of another build of the game than this Hylith speaks."
        }
        RecordError::Bot(BotError::Disconnected { reason, .. }) if reason.contains("RequiresAuthentication") => {
            "\nStart that server with --auth-mode insecure."
        }
        RecordError::Bot(BotError::Disconnected { reason, .. }) if reason.to_lowercase().contains("password") => {
            "\nGive that server's password with --password."
        }
        _ => "",
    };
    let kept = if Recording::exists(&args.out) { "\nThe earlier recording is unchanged." } else { "" };
    Failure::new(format!("nothing was recorded into {:?}: {error}{help}{kept}{last_words}", args.out))
}

fn report(args: &Args, recorded: &Recorded, next_step: &str) -> io::Result<()> {
    let Recorded { recording, has_tools, unlisted_files, .. } = recorded;
    let Recording { dir, blocks, items, common_files, stored_files, languages, .. } = recording;
    let no_tools = "the server listed no builder tools, so players get none; is the bot an operator there?";
    let mut warnings = Vec::new();
    if !has_tools {
        warnings.push(no_tools.to_owned());
    }
    warnings.extend(unlisted_files.first().map(|first| {
        let count = unlisted_files.len();
        format!("the server lacks {count} of the packs' files, such as {first:?}; does it run with the same packs?")
    }));
    warnings.iter().for_each(|warning| _ = writeln!(io::stderr(), "warning: {warning}"));
    if args.json {
        let report = json!({
            "dir": dir.to_string_lossy(), "blocks": blocks, "items": items, "common_files": common_files,
            "stored_files": stored_files, "languages": languages, "warnings": warnings,
        });
        return writeln!(io::stdout(), "{report:#}");
    }
    writeln!(
        io::stdout(),
        "Recorded {blocks} blocks, {items} items, {common_files} files ({stored_files} fetched) and texts in {} into \
         {dir:?}.\n{next_step}",
        languages.join(", ")
    )
}

fn language(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let fits = (1..=16).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if fits { Ok(text.into()) } else { Err("write a language as the game does, such as de-DE") }
}
