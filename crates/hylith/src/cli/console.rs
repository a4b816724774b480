//! Commands from standard input.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::thread;

use hylith_server::Server;
use tokio::sync::oneshot;

use crate::lines::{self, BadLine};
use crate::terminal::{self, End, TerminalGuard};

/// The longest command, in bytes.
const MAX_LINE: usize = 16 << 10;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(crate) enum Kind {
    /// With a prompt at a terminal, unless that is Pterodactyl's
    #[default]
    Auto,
    /// Line by line, without a prompt, history or completion
    Plain,
}

#[derive(Default)]
pub(crate) struct Options {
    pub(crate) kind: Kind,
    /// Commands to run before any that is typed.
    pub(crate) first: Vec<String>,
    /// The file that keeps typed lines for the next run.
    pub(crate) history: Option<PathBuf>,
}

/// Runs each line as a command, one after the other. The server runs on when the input ends.
///
/// A prompt takes Ctrl-C as a key and not as a signal, so that is reported through `interrupt`.
pub(crate) fn start(
    server: Server,
    options: Options,
    interrupt: oneshot::Sender<()>,
) -> io::Result<Option<TerminalGuard>> {
    // Pterodactyl gives each server a terminal and sets this variable, but shows the output as a log.
    let is_panel = std::env::var_os("P_SERVER_UUID").is_some();
    let is_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    let has_prompt = matches!(options.kind, Kind::Auto) && is_terminal && !is_panel;
    let restore = if has_prompt { Some(TerminalGuard::new()) } else { None };
    let read = move || {
        options.first.iter().for_each(|line| run(&server, line));
        if !has_prompt {
            return read_without_prompt(&server);
        }
        match terminal::prompt(&server, options.history.as_deref(), |line| run(&server, line)) {
            Ok(End::Interrupted) => _ = interrupt.send(()),
            Ok(End::Closed) if server.is_stopping() => {}
            Ok(End::Closed) => tracing::info!("The console is closed, and the server runs on. Ctrl-C stops it."),
            Err(_) => read_without_prompt(&server),
        }
    };
    thread::Builder::new().name("console".into()).spawn(read).map(|_| restore)
}

fn read_without_prompt(server: &Server) {
    for line in lines::read(io::stdin().lock(), MAX_LINE).map_while(Result::ok) {
        match line {
            Ok(line) => run(server, &line),
            Err(BadLine::NotText) => tracing::error!("A command was not run, since it is not UTF-8 text."),
            Err(BadLine::TooLong) => tracing::error!("A command may be at most {MAX_LINE} bytes long."),
        }
    }
}

fn run(server: &Server, line: &str) {
    if line.trim().is_empty() {
        return;
    }
    for reply in server.execute(line) {
        if reply.is_error {
            tracing::error!(target: crate::logging::PANEL, "{}", reply.text);
        } else {
            tracing::info!(target: crate::logging::PANEL, "{}", reply.text);
        }
    }
}
