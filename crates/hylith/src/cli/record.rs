//! `hylith record`.

use std::io::{self, IsTerminal, Write};
use std::net::SocketAddr;
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use hylith_bot::{BotError, RecordError, RecordOptions, RecordProgress, Recorded, record};
use hylith_content::{PackOptions, Recording, RecordingWriter};
use hylith_server::ServerBuilder;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;
use tokio::runtime::Builder;

use crate::{Failure, Outcome, address};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The game's own server, which must run with --auth-mode insecure: PORT, HOST or HOST:PORT
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:5520", value_parser = address::to_reach)]
    server: SocketAddr,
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
    /// How long to go on trying until the server is up [default: 600 at a terminal, else one try]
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
    let mut options = RecordOptions::new(args.server);
    options.profile.password = args.password.clone().unwrap_or_default();
    options.languages = args.languages.clone().unwrap_or_else(|| writer.pack_languages().to_vec());
    options.languages.retain(|name| language(name).is_ok());
    // With --json, standard output holds the report alone.
    let mut out: Box<dyn Write> = if args.json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    _ = writeln!(out, "{}", instructions(&options, &packs)?);

    let wait = args.wait.unwrap_or(if io::stdin().is_terminal() { 600 } else { 0 });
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
        match runtime.block_on(record(&options, writer, show)) {
            Err(error) if is_starting(&error) && Instant::now() < give_up => std::thread::sleep(Duration::from_secs(1)),
            result => break result,
        }
        writer = begin()?;
    };
    bar.finish_and_clear();
    report(&args, &recorded.map_err(|error| failure(&args, &error))?)?;
    Ok(ExitCode::SUCCESS)
}

fn instructions(options: &RecordOptions, packs: &PackOptions) -> io::Result<String> {
    let whole = |path: &Path| path::absolute(path).map(|path| format!("\"{}\"", path.display()));
    let assets = whole(packs.assets.as_deref().unwrap_or(Path::new("Assets.zip")))?;
    let mods = packs.mod_folders.iter().map(|folder| Ok(format!(" --mods {}", whole(folder)?)));
    let (mods, jar) = (mods.collect::<io::Result<String>>()?, whole(Path::new("HytaleServer.jar"))?);
    let permissions = json!({"users": {options.profile.uuid.to_string(): {"groups": ["hytale:Admin"]}}});
    let (server, port) = (options.server, options.server.port());
    let host = if server.is_ipv6() { "[::1]" } else { "127.0.0.1" };
    let without_assets = match packs.assets {
        Some(_) => "",
        None => "\nThere is no --assets, so every file is fetched, and `serve` must run without --assets too.",
    };
    Ok(format!(
        "A recording is taken from the game's own server. If that is not running for it yet:

  1. Make an empty scratch folder, so that your universe is not touched. Copy your config.json into it.
  2. Save this there as permissions.json, which makes the recording bot an operator:
       {permissions}
  3. Start the server in that folder. It does not check who joins, so keep it on loopback:
       java -jar {jar} --assets {assets}{mods} --universe scratch --auth-mode insecure --bind {host}:{port}
{without_assets}
Joining {server} ..."
    ))
}

fn is_starting(error: &RecordError) -> bool {
    match error {
        RecordError::Bot(BotError::Connect(_)) => true,
        RecordError::Bot(BotError::Disconnected { reason, .. }) => reason.contains("serverBooting"),
        _ => false,
    }
}

fn failure(args: &Args, error: &RecordError) -> Failure {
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
    Failure::new(format!("nothing was recorded into {:?}: {error}{help}{kept}", args.out))
}

fn report(args: &Args, Recorded { recording, has_tools, unlisted_files, .. }: &Recorded) -> io::Result<()> {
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
         {dir:?}.\nStop that server, delete its scratch folder, and start Hylith.",
        languages.join(", ")
    )
}

fn language(text: &str) -> Result<String, &'static str> {
    let text = text.trim();
    let fits = (1..=16).contains(&text.len()) && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    if fits { Ok(text.into()) } else { Err("write a language as the game does, such as de-DE") }
}
