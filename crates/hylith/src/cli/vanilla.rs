//! The flags of the game's own server that check things, or that mean nothing here.

use std::ffi::OsString;

use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};

/// The ignored flags that take no value.
const SWITCHES: [&str; 10] = [
    "singleplayer",
    "bare",
    "bootstrap",
    "event-debug",
    "ignore-broken-mods",
    "accept-early-plugins",
    "disable-sentry",
    "disable-asset-compare",
    "disable-cpb-build",
    "validate-world-gen",
];
/// The ignored flags that may have a value.
const OPTIONS: [&str; 12] = [
    "world-gen",
    "prefab-cache",
    "early-plugins",
    "owner-name",
    "client-pid",
    "recovery-mode",
    "migrations",
    "migrate-worlds",
    "force-network-flush",
    "validate-prefabs",
    "generate-asset-schema",
    "generate-config-schema",
];

#[derive(clap::Args)]
#[command(next_help_heading = "Checks")]
pub(crate) struct Checks {
    /// Check the folder as `hylith doctor` does, and exit with 6 instead of serving if it has errors
    #[arg(long)]
    pub(crate) validate_assets: bool,
    /// Exit after that check, without serving
    #[arg(long)]
    pub(crate) shutdown_after_validate: bool,
    /// Read every chunk of every world and exit, with 6 if any is damaged
    #[arg(long)]
    pub(crate) verify_worlds: bool,
}

/// The flags without effect that were given. Start scripts pass them, so they are accepted.
#[derive(Default)]
pub(crate) struct Ignored(pub(crate) Vec<&'static str>);

/// What `--version` prints after the name. Panels look for the second line.
pub(crate) fn version() -> &'static str {
    format!("{}\nHytaleServer v{} (release)", env!("CARGO_PKG_VERSION"), hylith_net::GAME_VERSION).leak()
}

impl clap::Args for Ignored {
    fn augment_args(command: Command) -> Command {
        let flag = |name| Arg::new(name).long(name).hide(true).action(ArgAction::Append);
        let options = OPTIONS.map(|name| flag(name).num_args(0..=1).value_parser(clap::value_parser!(OsString)));
        command.args(SWITCHES.map(|name| flag(name).num_args(0).action(ArgAction::Count))).args(options)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Ignored {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let is_given = |name: &&str| matches.value_source(name) == Some(clap::parser::ValueSource::CommandLine);
        Ok(Self(SWITCHES.into_iter().chain(OPTIONS).filter(is_given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}
