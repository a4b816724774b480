//! `hylith spawn`.

use std::fmt::Display;
use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hylith_spawn_sim::{Movement, Position, Run, Setup};

use crate::{Failure, Outcome, exit_code, world};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Say why a role or a spawn file does or does not spawn, condition by condition
    Explain {
        /// The id of a role, a world spawn, a beacon, a marker or a suppression
        #[arg(value_name = "ID")]
        subject: String,
        #[command(flatten)]
        shared: Shared,
    },
    /// Let days of game time pass with simulated players, and report what spawned
    Simulate(Simulate),
}

#[derive(clap::Args)]
pub(crate) struct Shared {
    /// Folders, zips, jars or mods' source trees, dependencies included
    #[arg(value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// The base game [default: the starter pack stands in]
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// A stored world's folder, which is only read [default: generated terrain]
    #[arg(long, value_name = "DIR")]
    world: Option<PathBuf>,
    /// The environment to stand in. Land is relabelled if need be [default: the subject's first]
    #[arg(long, value_name = "ID")]
    environment: Option<String>,
    /// Where to stand: X,Z for the ground, or X,Y,Z [default: a spot that suits the subject]
    #[arg(long, value_name = "X,[Y,]Z", value_parser = position, allow_hyphen_values = true)]
    position: Option<Position>,
    /// The time on the game's clock, from 0 to 23:59, such as 21 or 21:30
    #[arg(long, value_name = "HH[:MM]", value_parser = time)]
    time: Option<u32>,
    /// The phase of the moon, from 0 (full) to 4 (new)
    #[arg(long, value_name = "PHASE")]
    moon: Option<u8>,
    /// The seed of the dice and of generated terrain
    #[arg(long, default_value_t = Setup::default().seed, allow_negative_numbers = true)]
    seed: i64,
    /// How many chunks tick on each side of a player, from 2 to 16
    #[arg(long, value_name = "CHUNKS", default_value_t = Setup::default().radius)]
    radius: u8,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(crate) struct Simulate {
    /// The role or spawn file to follow [default: all that the packs hold]
    #[arg(long, value_name = "ID", visible_alias = "role")]
    subject: Option<String>,
    #[command(flatten)]
    shared: Shared,
    /// Game days, from 0.01 to 100
    #[arg(long, default_value_t = Run::default().days)]
    days: f64,
    /// The real seconds that each tick stands for, from 0.03 to 10
    #[arg(long, value_name = "SECONDS", default_value_t = Run::default().step)]
    step: f64,
    /// Players, from 1 to 64
    #[arg(long, value_name = "N", default_value_t = Run::default().players)]
    players: u32,
    /// Whether they stand, walk about within 32 blocks, or run about within 256
    #[arg(long, default_value = "still", value_parser = PossibleValuesParser::new(["still", "stroll", "roam"]).map(movement))]
    movement: Movement,
    /// Have each of them deal 10 damage a second to the nearest NPC within 32 blocks
    #[arg(long)]
    fight: bool,
    /// Where to write the HTML report
    #[arg(long, value_name = "FILE", default_value = "spawn-report.html")]
    report: PathBuf,
}

pub(crate) fn run(command: Command) -> Outcome {
    match command {
        Command::Explain { subject, shared } => {
            if subject.contains(['/', '\\']) {
                let message = "the first argument is the id of a role or a spawn file; packs come after it";
                return Err(Failure::wrong_call(message));
            }
            let report = hylith_spawn_sim::explain(&shared.setup()?, &subject).map_err(failure)?;
            print(&report, shared.json.then(|| serde_json::to_string(&report)))?;
            Ok(exit_code(!report.has_errors()))
        }
        Command::Simulate(args) => simulate(args),
    }
}

fn simulate(Simulate { subject, shared, days, step, players, movement, fight, report: path }: Simulate) -> Outcome {
    let is_id = |pack: &&PathBuf| !pack.exists() && pack.iter().count() == 1 && pack.extension().is_none();
    if let Some(id) = shared.packs.iter().find(is_id).map(|id| id.display()) {
        return Err(Failure::wrong_call(format!(
            "there is no pack at {id}; for a role or a spawn file, pass --subject {id}"
        )));
    }
    let (setup, mut run, started) = (shared.setup()?, Run::default(), Instant::now());
    (run.subject, run.days, run.step, run.players, run.movement) = (subject, days, step, players, movement);
    run.fights = fight;
    check_report_path(&path, setup.world.as_deref())?;
    let report = hylith_spawn_sim::simulate(&setup, &run).map_err(failure)?;
    deliver(&report, shared.json.then(|| serde_json::to_string(&report)), (&path, report.to_html()), started)?;
    Ok(exit_code(!report.has_errors()))
}

/// Prints a report and writes its page. It is printed even if the page cannot be written.
pub(crate) fn deliver(
    text: &impl Display,
    json: Option<serde_json::Result<String>>,
    (path, page): (&Path, String),
    started: Instant,
) -> Result<(), Failure> {
    let written = fs::write(path, page);
    print(text, json)?;
    written.map_err(|error| Failure::new(format!("cannot write {}: {error}", path.display())))?;
    // This goes apart from the report, which is the same each time.
    _ = writeln!(io::stderr(), "\nWrote {} after {:.1} s.", path.display(), started.elapsed().as_secs_f64());
    Ok(())
}

/// Refuses before the run what would fail after it, or would write into the stored world.
pub(crate) fn check_report_path(path: &Path, world: Option<&Path>) -> Result<(), Failure> {
    let refuse =
        |why: &str| Err(Failure::wrong_call(format!("{} {why}; name another file with --report", path.display())));
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    match path.canonicalize().or_else(|_| folder.canonicalize()) {
        _ if path.is_dir() => refuse("is a folder"),
        _ if !folder.is_dir() => refuse("is in a folder that does not exist"),
        Ok(real) if world.and_then(|dir| dir.canonicalize().ok()).is_some_and(|dir| real.starts_with(dir)) => {
            refuse("is in the world's folder, which is never written to")
        }
        _ => Ok(()),
    }
}

impl Shared {
    fn setup(&self) -> Result<Setup, Failure> {
        self.world.iter().try_for_each(|dir| world::require_world(dir))?;
        let mut setup = Setup::default();
        (setup.packs, setup.assets, setup.world) = (self.packs.clone(), self.assets.clone(), self.world.clone());
        (setup.environment, setup.position) = (self.environment.clone(), self.position);
        (setup.time, setup.moon, setup.seed, setup.radius) = (self.time, self.moon, self.seed, self.radius);
        Ok(setup)
    }
}

fn print(text: &impl Display, json: Option<serde_json::Result<String>>) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match json {
        Some(json) => writeln!(out, "{}", json?),
        None => write!(out, "{text}"),
    }?;
    out.flush()
}

pub(crate) fn failure(error: hylith_spawn_sim::Error) -> Failure {
    match error {
        hylith_spawn_sim::Error::WrongCall(_) => Failure::wrong_call(error),
        _ => Failure::new(error),
    }
}

fn movement(name: String) -> Movement {
    match &*name {
        "stroll" => Movement::Stroll,
        "roam" => Movement::Roam,
        _ => Movement::Still,
    }
}

fn position(text: &str) -> Result<Position, &'static str> {
    match text.split(',').map(|number| number.trim().parse()).collect::<Result<Vec<_>, _>>().as_deref() {
        Ok(&[x, z]) => Ok(Position { x, y: None, z }),
        Ok(&[x, y, z]) => Ok(Position { x, y: Some(y), z }),
        _ => Err("write X,Z or X,Y,Z, such as 120,-40"),
    }
}

pub(crate) fn time(text: &str) -> Result<u32, &'static str> {
    let (hour, minute) = text.split_once(':').unwrap_or((text, "0"));
    match (hour.parse::<u32>(), minute.parse::<u32>()) {
        (Ok(hour @ 0..24), Ok(minute @ 0..60)) => Ok(hour * 3600 + minute * 60),
        _ => Err("write an hour from 0 to 23, or a time such as 21:30"),
    }
}
