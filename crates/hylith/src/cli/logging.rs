//! The log, on standard output.

use std::io::{self, IsTerminal};

use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

/// How many lines may wait for a slow reader. Further ones are dropped, since a tick must not wait.
const BUFFERED_LINES: usize = 8192;

/// Starts the log. Dropping the guard writes out what is left.
pub(crate) fn start() -> WorkerGuard {
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(BUFFERED_LINES).finish(io::stdout());
    let level = std::env::var("HYLITH_LOG").ok().and_then(|level| level.parse().ok()).unwrap_or(LevelFilter::INFO);
    let colored = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false).with_ansi(colored);
    tracing_subscriber::registry()
        .with(lines)
        .with(Targets::new().with_target("hylith", level).with_default(LevelFilter::ERROR))
        .init();
    guard
}
