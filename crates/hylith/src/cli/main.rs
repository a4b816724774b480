//! The `hylith` command.

mod address;
mod allocator;
mod backup;
mod bot;
mod check;
mod check_output;
mod check_watch;
mod console;
mod dashboard;
mod demo;
mod doctor;
mod drops;
mod game_server;
mod lines;
mod log_files;
mod logging;
mod lsp;
mod network;
mod new;
mod npc;
mod packet;
mod preview;
mod record;
mod schema;
mod script_pack;
mod serve;
mod sign_in;
mod signals;
mod spawn;
mod terminal;
mod test;
mod unsupported;
mod vanilla;
mod world;
mod world_care;
mod world_compare;
mod world_map;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Columns are made on one thread and freed on another, and this allocator gives such memory back to the system.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// An independent Hytale-compatible game server. Without a command, it serves.
#[derive(Parser)]
#[command(name = "hylith", version = vanilla::version(), args_conflicts_with_subcommands = true, args_override_self = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: serve::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server in the current folder
    #[command(version = vanilla::version(), display_name = "hylith")]
    Serve(serve::Args),
    /// Say what will and will not work in a server's folder, and change nothing. It takes the flags of `serve`
    Doctor(doctor::Args),
    /// Run a throwaway server on this machine, with a few bots that play
    Demo(demo::Args),
    /// Put load on a server from real connections, and measure it
    Bot(bot::Args),
    /// Take the setup of the game's own server, which real clients need
    Record(record::Args),
    /// Look into a saved world, draw it, repair it, or generate its land ahead
    #[command(subcommand)]
    World(world::Command),
    /// Make, list and restore backups of a universe
    Backup(backup::Args),
    /// Start a mod from a small, whole example
    New(new::Args),
    /// Find the mistakes in asset packs, for Hylith and for the vanilla server
    Check(check::Args),
    /// Run a pack's Luau tests, with mock players
    Test(test::Args),
    /// Write the types of the script API into a pack, for editors
    Types(script_pack::TypesArgs),
    /// Serve an editor with diagnostics, completion and navigation in asset packs
    Lsp(lsp::Args),
    /// Write JSON Schemas of all types of asset that Hylith reads, for editors
    Schema(schema::Args),
    /// Find out why NPCs do or do not spawn, without a server
    #[command(subcommand)]
    Spawn(spawn::Command),
    /// Find out why an NPC behaves as it does, without a server
    #[command(subcommand)]
    Npc(npc::Command),
    /// Find out what drop lists give, without a server
    #[command(subcommand)]
    Drops(drops::Command),
    /// Turn packets into JSON and back, one for each line
    #[command(subcommand)]
    Packet(packet::Command),
}

/// Why a command failed, and the exit code that says so.
struct Failure {
    code: u8,
    message: String,
}

type Outcome = Result<ExitCode, Failure>;

impl Failure {
    /// The thing that was examined has errors, or the work could not be done.
    fn new(message: impl Display) -> Self {
        Self { code: 1, message: message.to_string() }
    }

    fn wrong_call(message: impl Display) -> Self {
        Self { code: 2, ..Self::new(message) }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        // A reader that has seen enough, such as `head`, is no failure.
        if error.kind() == io::ErrorKind::BrokenPipe {
            Self { code: 0, message: String::new() }
        } else {
            Self::new(error)
        }
    }
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // The game's own server exits with 1 on a wrong call, and keeps 2 for a failed sign-in.
        Err(error)
            if error.use_stderr()
                && std::env::args_os()
                    .nth(1)
                    .is_some_and(|first| first == "serve" || first.as_encoded_bytes().starts_with(b"-")) =>
        {
            _ = error.print();
            return ExitCode::FAILURE;
        }
        Err(error) => error.exit(),
    };
    let outcome = match cli.command.unwrap_or(Command::Serve(cli.serve)) {
        Command::Serve(args) => serve::run(&args),
        Command::Doctor(args) => doctor::run(&args),
        Command::Demo(args) => demo::run(&args),
        Command::Bot(args) => bot::run(args),
        Command::Record(args) => record::run(args),
        Command::World(command) => world::run(&command),
        Command::Backup(args) => backup::run(&args),
        Command::Check(args) => check::run(args),
        Command::New(args) => new::run(&args),
        Command::Test(args) => test::run(&args),
        Command::Types(args) => script_pack::write_types(&args),
        Command::Lsp(args) => lsp::run(args),
        Command::Drops(command) => drops::run(&command),
        Command::Schema(args) => schema::run(&args),
        Command::Spawn(command) => spawn::run(command),
        Command::Npc(command) => npc::run(command),
        Command::Packet(command) => packet::run(command),
    };
    outcome.unwrap_or_else(|Failure { code, message }| {
        if code != 0 {
            _ = writeln!(io::stderr(), "error: {message}");
        }
        code.into()
    })
}

fn exit_code(is_fine: bool) -> ExitCode {
    if is_fine { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
