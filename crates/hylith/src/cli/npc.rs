//! `hylith npc`.

use std::path::PathBuf;
use std::time::Instant;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use hylith_spawn_sim::{Encounter, Opponent, Tactic};

use crate::spawn::{check_report_path, deliver, failure, time};
use crate::{Failure, Outcome, exit_code};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Put a role in an arena with a player or another role, and report what it does
    Simulate(Simulate),
}

#[derive(clap::Args)]
pub(crate) struct Simulate {
    /// The id of the role
    role: String,
    /// Folders, zips, jars or mods' source trees, dependencies included
    #[arg(value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// The base game [default: the starter pack stands in]
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// What the player does
    #[arg(long, default_value = "approach", value_parser = PossibleValuesParser::new(["stand", "approach", "attack", "flee"]).map(tactic))]
    player: Tactic,
    /// A role to meet in the place of a player
    #[arg(long, value_name = "ROLE", conflicts_with = "player")]
    against: Option<String>,
    /// How many blocks apart they start, from 1 to 48
    #[arg(long, value_name = "BLOCKS", default_value_t = Encounter::new("").distance)]
    distance: f64,
    /// How long it lasts, from 1 to 600
    #[arg(long, default_value_t = Encounter::new("").seconds)]
    seconds: f64,
    /// The time on the game's clock at the start, from 0 to 23:59
    #[arg(long, value_name = "HH[:MM]", default_value = "12", value_parser = time)]
    time: u32,
    /// The seed of the dice
    #[arg(long, default_value_t = Encounter::new("").seed, allow_negative_numbers = true)]
    seed: i64,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Where to write the HTML report
    #[arg(long, value_name = "FILE", default_value = "npc-report.html")]
    report: PathBuf,
}

pub(crate) fn run(Command::Simulate(args): Command) -> Outcome {
    if args.role.contains(['/', '\\']) {
        return Err(Failure::wrong_call("the first argument is the id of a role; packs come after it"));
    }
    check_report_path(&args.report, None)?;
    let (mut encounter, started) = (Encounter::new(args.role), Instant::now());
    encounter.opponent = args.against.map_or(Opponent::Player(args.player), Opponent::Role);
    (encounter.packs, encounter.assets, encounter.seed) = (args.packs, args.assets, args.seed);
    (encounter.distance, encounter.seconds, encounter.time) = (args.distance, args.seconds, args.time);
    let report = hylith_spawn_sim::encounter(&encounter).map_err(failure)?;
    deliver(&report, args.json.then(|| serde_json::to_string(&report)), (&args.report, report.to_html()), started)?;
    Ok(exit_code(!report.has_errors()))
}

fn tactic(name: String) -> Tactic {
    match &*name {
        "stand" => Tactic::Stand,
        "attack" => Tactic::Attack,
        "flee" => Tactic::Flee,
        _ => Tactic::Approach,
    }
}
