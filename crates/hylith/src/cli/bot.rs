//! `hylith bot`.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::Duration;

use hylith_bot::{LoadOptions, Scenario, run_load};
use tokio::runtime::Builder;

use crate::{Failure, Outcome, address, exit_code, signals};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The server, which must run with --auth-mode insecure: PORT, HOST or HOST:PORT
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:5520", value_parser = address::to_reach)]
    server: SocketAddr,
    /// How many bots join
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    count: u16,
    /// What they do
    #[arg(long, value_enum, ignore_case = true, default_value_t = ScenarioArg::Spread)]
    scenario: ScenarioArg,
    /// Their view radius
    #[arg(long, value_name = "CHUNKS", default_value_t = 6, value_parser = clap::value_parser!(u8).range(1..=32))]
    radius: u8,
    /// How long they walk once all have joined
    #[arg(long, value_name = "S", default_value_t = 10)]
    seconds: u32,
    /// How long they walk before that, while ticks and pings are not measured
    #[arg(long, value_name = "S", default_value_t = 0)]
    settle: u16,
    /// Have all connect in the same instant, and not 5 ms apart
    #[arg(long)]
    at_once: bool,
    /// What their names start with. Two runs against one server need different names
    #[arg(long, default_value = "Bot", value_parser = name)]
    name: String,
    /// The server's password
    #[arg(long, env = "HYLITH_PASSWORD", hide_env_values = true)]
    password: Option<String>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ScenarioArg {
    /// Groups of 20, out of each other's sight, travelling into new land
    Spread,
    /// All in view of each other
    Crowd,
    /// Each flies away in a straight line of its own
    Explore,
    /// As crowd, and they edit: by hand, or with tools if they have hytale.editor.builderTools and hytale.command.set
    Build,
    /// Each gathers, crafts, farms, smelts, hunts and eats, with the starter pack's items
    Survive,
    /// As survive, but each on land of its own
    SurviveAlone,
    /// As crowd, and each attacks the nearest player
    Fight,
}

pub(crate) fn run(args: Args) -> Outcome {
    let scenario = match args.scenario {
        ScenarioArg::Spread => Scenario::Spread,
        ScenarioArg::Crowd => Scenario::Crowd,
        ScenarioArg::Explore => Scenario::Explore,
        ScenarioArg::Build => Scenario::Build,
        ScenarioArg::Survive => Scenario::Survive,
        ScenarioArg::SurviveAlone => Scenario::SurviveAlone,
        ScenarioArg::Fight => Scenario::Fight,
    };
    let mut options = LoadOptions::new(args.server, args.count.into(), scenario);
    (options.view_radius, options.name, options.password) = (args.radius, args.name, args.password.unwrap_or_default());
    options.settle = Duration::from_secs(args.settle.into());
    if args.at_once {
        options.stagger = Duration::ZERO;
    }
    let until = async {
        let time = tokio::time::sleep(Duration::from_secs(args.seconds.into()));
        match signals::catch() {
            Ok(signal) => _ = tokio::time::timeout_at(time.deadline(), signal).await,
            Err(_) => time.await,
        }
    };
    // One thread leaves the other cores to a server on the same machine.
    let report = Builder::new_current_thread()
        .enable_all()
        .build()?
        .block_on(run_load(&options, until))
        .map_err(Failure::new)?;
    let text =
        if args.json { serde_json::to_string_pretty(&report).map_err(Failure::new)? } else { report.to_string() };
    writeln!(io::stdout(), "{text}")?;
    Ok(exit_code(report.failed == 0))
}

/// A name has at most 16 characters, of which the bot's number takes four.
fn name(text: &str) -> Result<String, &'static str> {
    let fits = text.len() <= 12 && text.bytes().all(|byte| byte.is_ascii_graphic());
    if fits { Ok(text.into()) } else { Err("a name has at most 12 ASCII letters, digits or signs") }
}
