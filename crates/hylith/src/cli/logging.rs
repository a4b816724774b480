//! The log, on standard output and in files.

use std::io::{self, IsTerminal};
use std::path::Path;

use hylith_dashboard::LogTail;
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::FormatFields;
use tracing_subscriber::fmt::format::debug_fn;
use tracing_subscriber::fmt::writer::EitherWriter;
use tracing_subscriber::prelude::*;

use crate::log_files::LogFiles;
use crate::terminal;

/// How many lines may wait for a slow reader. Further ones are dropped, since a tick must not wait.
const BUFFERED_LINES: usize = 8192;
/// The target of lines that only go to the file, because the terminal gets them in another way.
pub(crate) const FILE_ONLY: &str = "hylith::file_only";
/// The target of lines that hold a secret for whoever started the server. No level hides them.
pub(crate) const SCREEN_ONLY: &str = "hylith::screen_only";

/// The target of the lines that hosting panels wait for. No log level hides them.
pub(crate) const PANEL: &str = "hylith::panel";
/// The target of the lines with the sign-in's address and code. No log level hides them.
const SIGN_IN: &str = "hylith_auth::session_manager::oauth";

/// One item of `--log`: the level of a crate, or of all.
#[derive(Clone)]
pub(crate) struct Level {
    target: String,
    level: LevelFilter,
}

/// Reads `NAME:LEVEL` or `LEVEL`. The levels may have Java's names.
pub(crate) fn level(text: &str) -> Result<Level, String> {
    let text = text.trim().to_lowercase();
    let (name, level) = text.rsplit_once(':').unwrap_or(("", &text));
    let level = match level {
        "off" => LevelFilter::OFF,
        "severe" | "error" => LevelFilter::ERROR,
        "warning" | "warn" => LevelFilter::WARN,
        "info" | "config" => LevelFilter::INFO,
        "fine" | "debug" => LevelFilter::DEBUG,
        "finer" | "finest" | "all" | "trace" => LevelFilter::TRACE,
        _ => return Err("write LEVEL or NAME:LEVEL, where the level is off, error, warn, info, debug or trace".into()),
    };
    let target = if matches!(name, "" | "root" | "hylith") { "hylith".into() } else { format!("hylith_{name}") };
    Ok(Level { target, level })
}

/// Starts the log, with files in `dir` if there is one, and a tail for the dashboard. Dropping the
/// guards writes out what is left.
pub(crate) fn start(levels: &[Level], dir: Option<&Path>) -> (Vec<WorkerGuard>, LogTail) {
    let buffered = || NonBlockingBuilder::default().buffered_lines_limit(BUFFERED_LINES);
    let level = std::env::var("HYLITH_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::INFO);
    let targets = Targets::new().with_target("hylith", level).with_default(LevelFilter::ERROR);
    let targets = targets.with_targets(levels.iter().map(|Level { target, level }| (target.clone(), *level)));
    let targets = targets.with_targets([PANEL, SIGN_IN].map(|target| (target, LevelFilter::INFO)));

    let (screen, guard) = buffered().finish(terminal::Output);
    let colored = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let screen = tracing_subscriber::fmt::layer()
        .fmt_fields(escaped_fields())
        .with_writer(move || {
            if terminal::HAS_PROMPT.get() { EitherWriter::A(io::stdout()) } else { EitherWriter::B(screen.clone()) }
        })
        .with_target(false)
        .with_ansi(colored);
    let screen = screen
        .with_filter(targets.clone().with_targets([(FILE_ONLY, LevelFilter::OFF), (SCREEN_ONLY, LevelFilter::INFO)]));
    let (targets, tail) = (targets.with_target(SCREEN_ONLY, LevelFilter::OFF), LogTail::default());
    let kept = tail.clone().with_filter(targets.clone());

    let (files, failure) = match dir.map(LogFiles::open).transpose() {
        Ok(files) => (files, None),
        Err(error) => (None, Some(error)),
    };
    let (file, file_guard) = files.map(|files| buffered().finish(files)).unzip();
    let file = file.map(|file| {
        tracing_subscriber::fmt::layer()
            .fmt_fields(escaped_fields())
            .with_writer(file)
            .with_target(false)
            .with_ansi(false)
            .with_filter(targets)
    });
    tracing_subscriber::registry().with(screen).with(file).with(kept).init();
    if let Some(error) = failure {
        tracing::warn!("There is no log file, since logs/ cannot be written: {error}");
    }
    (file_guard.into_iter().chain([guard]).collect(), tail)
}

/// Writes an event's text with its control characters and direction marks escaped. Players' words reach the log in
/// many ways, such as chat, reasons and the names of warps, and must not change how a line reads.
fn escaped_fields() -> impl for<'writer> FormatFields<'writer> {
    let format = debug_fn(|writer, field, value| {
        if field.name() != "message" {
            write!(writer, "{field}=")?;
        }
        writer.write_str(&hylith_text::escape_controls(&format!("{value:?}")))
    });
    format.delimited(" ")
}
