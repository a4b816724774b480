//! Commands from standard input.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::thread;

use hylith_server::Server;
use tokio::sync::oneshot;

use crate::lines::{self, BadLine};
use crate::terminal::{self, End, Restore};

const MAX_LINE: usize = 16 << 10;

#[derive(Default)]
pub(crate) struct Options {
    /// Commands to run before any that is typed.
    pub(crate) first: Vec<String>,
    /// The file that keeps typed lines for the next run.
    pub(crate) history: Option<PathBuf>,
}

/// Runs each line as a command, one after the other. The server runs on when the input ends.
///
/// A prompt takes Ctrl-C as a key and not as a signal, so that is reported through `interrupt`.
pub(crate) fn start(server: Server, options: Options, interrupt: oneshot::Sender<()>) -> io::Result<Option<Restore>> {
    let is_terminal = io::stdin().is_terminal() && io::stdout().is_terminal();
    let restore = is_terminal.then(Restore::new);
    let read = move || {
        options.first.iter().for_each(|line| run(&server, line));
        match is_terminal.then(|| terminal::prompt(&server, options.history.as_deref(), |line| run(&server, line))) {
            Some(Ok(End::Interrupted)) => _ = interrupt.send(()),
            Some(Ok(End::Closed)) if server.is_stopping() => {}
            Some(Ok(End::Closed)) => tracing::info!("The console is closed, and the server runs on. Ctrl-C stops it."),
            Some(Err(_)) | None => read_plainly(&server),
        }
    };
    thread::Builder::new().name("console".into()).spawn(read).map(|_| restore)
}

fn read_plainly(server: &Server) {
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
        match reply.is_error {
            true => tracing::error!(target: crate::logging::PANEL, "{}", reply.text),
            false => tracing::info!(target: crate::logging::PANEL, "{}", reply.text),
        }
    }
}
