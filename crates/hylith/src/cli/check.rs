//! `hylith check`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;

use hylith_check::{self as check, Options, Report};
use hylith_packs::Severity;

use crate::check_output::{Format, print, tally};
use crate::{Failure, Outcome, check_watch, exit_code};

/// How often `--fix` checks again, because one fix can uncover another mistake.
const MAX_FIX_ROUNDS: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Folders, zips, jars or mods' source trees. They are loaded together, as a server would load them
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// The base game, so that references to it and overrides of it are checked too
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// A further pack to load without reporting on it, such as a dependency. May be repeated
    #[arg(long, value_name = "PACK")]
    with: Vec<PathBuf>,
    /// A world's folder, to learn which rules its switches leave idle
    #[arg(long, value_name = "DIR")]
    world: Option<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// The same as `--format json`
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// Apply the fixes that are certain to packs that are folders, and report what is left
    #[arg(long, conflicts_with = "watch")]
    fix: bool,
    /// Check again whenever a file changes, until Ctrl-C
    #[arg(long)]
    watch: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    let format = if args.json { Format::Json } else { args.format };
    let mut options = Options::default();
    (options.packs, options.assets, options.with, options.world) = (args.packs, args.assets, args.with, args.world);
    // The watch starts first, so that a change during the first check is not missed.
    let changes = args.watch.then(|| check_watch::Changes::of(&options));
    let report = check(&options, args.fix)?;
    print(&report, format)?;
    let Some(changes) = changes.transpose()? else { return Ok(exit_code(report.count(Severity::Error) == 0)) };
    loop {
        _ = writeln!(io::stderr(), "Watching for changes. Ctrl-C ends it.");
        changes.wait()?;
        if format == Format::Text && io::stdout().is_terminal() {
            write!(io::stdout(), "\x1b[2J\x1b[H")?;
        }
        match examine(&options) {
            Ok(report) => print(&report, format)?,
            // A build removes an archive before it writes the next.
            Err(error) => _ = writeln!(io::stderr(), "error: {error}"),
        }
    }
}

/// Checks, and with `fix` applies the certain fixes and gives the report of what is left.
fn check(options: &Options, fix: bool) -> Result<Report, Failure> {
    let mut report = examine(options).map_err(Failure::wrong_call)?;
    for _ in 0..if fix { MAX_FIX_ROUNDS } else { 0 } {
        let fixed = check::apply_fixes(&report).map_err(|error| Failure::new(format!("cannot fix {error}")))?;
        if fixed.is_empty() {
            break;
        }
        for file in fixed {
            _ = writeln!(io::stderr(), "Fixed {} in {}", tally(&[(file.count, "finding")]), file.path.display());
        }
        report = examine(options).map_err(Failure::wrong_call)?;
    }
    Ok(report)
}

fn examine(options: &Options) -> Result<Report, check::Error> {
    let mut report = check::run(options)?;
    for pack in &options.packs {
        report.findings.extend(crate::test::script_findings(pack));
    }
    Ok(report)
}
