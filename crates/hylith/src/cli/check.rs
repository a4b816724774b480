//! `hylith check`.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::PathBuf;

use hylith_check::{self as check, Options, Report};
use hylith_packs::Severity;

use crate::{Failure, Outcome, check_watch, exit_code};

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
    /// Print the report as JSON, on one line
    #[arg(long)]
    json: bool,
    /// Check again whenever a file changes, until Ctrl-C
    #[arg(long)]
    watch: bool,
}

pub(crate) fn run(args: Args) -> Outcome {
    let mut options = Options::default();
    (options.packs, options.assets, options.with, options.world) = (args.packs, args.assets, args.with, args.world);
    // The watch starts first, so that a change during the first check is not missed.
    let changes = args.watch.then(|| check_watch::Changes::of(&options));
    let report = check::run(&options).map_err(Failure::wrong_call)?;
    print(&report, args.json)?;
    let Some(changes) = changes.transpose()? else { return Ok(exit_code(report.count(Severity::Error) == 0)) };
    loop {
        _ = writeln!(io::stderr(), "Watching for changes. Ctrl-C ends it.");
        changes.wait()?;
        if !args.json && io::stdout().is_terminal() {
            write!(io::stdout(), "\x1b[2J\x1b[H")?;
        }
        match check::run(&options) {
            Ok(report) => print(&report, args.json)?,
            // A build removes an archive before it writes the next.
            Err(error) => _ = writeln!(io::stderr(), "error: {error}"),
        }
    }
}

fn print(report: &Report, json: bool) -> io::Result<()> {
    let color = io::stdout().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let mut out = BufWriter::new(io::stdout().lock());
    if json {
        writeln!(out, "{}", report.to_json())?;
        return out.flush();
    }
    for finding in &report.findings {
        writeln!(out, "{}\n", finding.render(color))?;
    }
    let counts = report.counts;
    let files = tally(&[
        (counts.world_spawns, "world spawn"),
        (counts.beacons, "beacon"),
        (counts.markers, "marker"),
        (counts.suppressions, "suppression"),
        (counts.roles, "role"),
    ]);
    let findings = tally(&[
        (report.count(Severity::Error), "error"),
        (report.count(Severity::Warning), "warning"),
        (report.count(Severity::Note), "note"),
    ]);
    writeln!(out, "Checked {files}: {findings}.")?;
    out.flush()
}

fn tally(counts: &[(usize, &str)]) -> String {
    let phrase = |&(count, noun): &(usize, &str)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    counts.iter().map(phrase).collect::<Vec<_>>().join(", ")
}
