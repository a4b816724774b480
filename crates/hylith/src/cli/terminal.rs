//! The console at a terminal: editing, history and completion, with the log above the prompt.

use std::cell::Cell;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

use hylith_server::Server;
use rustyline::completion::Completer;
use rustyline::error::ReadlineError;
use rustyline::highlight::Highlighter;
use rustyline::hint::Hinter;
use rustyline::history::DefaultHistory;
use rustyline::validate::Validator;
use rustyline::{CompletionType, Config, Context, Editor, ExternalPrinter, Helper};

/// How many typed lines are remembered.
const HISTORY_LINES: usize = 1000;

type Printer = Option<Box<dyn ExternalPrinter + Send>>;

/// While there is a prompt, what prints above it.
static PRINTER: Mutex<Printer> = Mutex::new(None);

thread_local! {
    /// Whether this thread runs the prompt. It logs only between two prompts, and then writes to the screen itself: a line
    /// that went by the log's thread could come during a pasted `stop`, and would never be shown.
    pub(crate) static HAS_PROMPT: Cell<bool> = const { Cell::new(false) };
}

/// Standard output, for whole lines.
pub(crate) struct Output;

/// Puts the terminal back as it was when it is dropped, since the process may end in the middle of a prompt.
pub(crate) struct TerminalGuard {
    #[cfg(unix)]
    modes: Option<rustix::termios::Termios>,
}

/// How the prompt ended.
pub(crate) enum End {
    Interrupted,
    Closed,
}

struct Completion(Server);

/// Gives each line to `run`, until the server stops, Ctrl-C is pressed or the input ends.
pub(crate) fn prompt(server: &Server, history: Option<&Path>, run: impl Fn(&str)) -> rustyline::Result<End> {
    let config = Config::builder().max_history_size(HISTORY_LINES)?.auto_add_history(true).bracketed_paste(false);
    let mut editor: Editor<_, DefaultHistory> =
        Editor::with_config(config.completion_type(CompletionType::List).build())?;
    editor.set_helper(Some(Completion(server.clone())));
    if let Some(path) = history {
        _ = editor.load_history(path);
    }
    *printer() = Some(Box::new(editor.create_external_printer()?));
    HAS_PROMPT.set(true);
    while !server.is_stopping() {
        match editor.readline("> ") {
            Ok(line) => {
                if let Some(path) = history {
                    _ = editor.append_history(path);
                }
                run(&line);
            }
            Err(ReadlineError::Interrupted) => return Ok(End::Interrupted),
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                tracing::error!("That line is not UTF-8.")
            }
            Err(_) => break,
        }
    }
    Ok(End::Closed)
}

fn printer() -> MutexGuard<'static, Printer> {
    PRINTER.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Write for Output {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let printed =
            printer().as_mut().is_some_and(|printer| printer.print(String::from_utf8_lossy(line).into()).is_ok());
        if printed { Ok(line.len()) } else { io::stdout().write(line) }
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}

impl TerminalGuard {
    pub(crate) fn new() -> Self {
        Self {
            #[cfg(unix)]
            modes: rustix::termios::tcgetattr(io::stdin()).ok(),
        }
    }
}

impl Drop for TerminalGuard {
    fn drop(&mut self) {
        *printer() = None;
        #[cfg(unix)]
        if let Some(modes) = &self.modes {
            _ = rustix::termios::tcsetattr(io::stdin(), rustix::termios::OptionalActions::Now, modes);
        }
        _ = write!(io::stdout(), "\r");
    }
}

impl Completer for Completion {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &Context<'_>) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..cursor];
        let word = typed.rsplit(char::is_whitespace).next().unwrap_or_default();
        let word = if word == typed.trim_start() { word.strip_prefix('/').unwrap_or(word) } else { word };
        Ok((cursor - word.len(), self.0.complete(typed)))
    }
}

impl Hinter for Completion {
    type Hint = String;
}

impl Highlighter for Completion {}
impl Validator for Completion {}
impl Helper for Completion {}
