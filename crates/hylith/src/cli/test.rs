//! `hylith test`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use hylith_harness::{CaseResult, Harness, run_pack_tests};
use hylith_packs::{Diagnostics, OpenError, PackOptions, Packs};
use serde_json::json;

use crate::{Failure, Outcome, exit_code};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A folder or a zip with files `Scripts/**/*.test.luau`
    pack: PathBuf,
    /// The base game, in place of the starter pack alone
    #[arg(long, value_name = "PATH")]
    assets: Option<PathBuf>,
    /// A further pack to load, such as a dependency. May be repeated
    #[arg(long, value_name = "PACK")]
    with: Vec<PathBuf>,
    /// Print the report as JSON, on one line
    #[arg(long)]
    json: bool,
    /// Show the test servers' logs, with what the scripts print
    #[arg(long)]
    log: bool,
}

pub(crate) fn run(args: &Args) -> Outcome {
    let id = checked_pack_id(&args.pack)?;
    if args.log {
        tracing_subscriber::fmt().with_writer(io::stderr).without_time().with_target(false).init();
    }
    let builder = || {
        let mut builder = Harness::builder().pack(&args.pack);
        for other in &args.with {
            builder = builder.pack(other);
        }
        match &args.assets {
            Some(assets) => builder.assets(assets),
            None => builder,
        }
    };
    let mut results = Vec::new();
    let mut report = |result: CaseResult| {
        if !args.json {
            _ = print(&result);
        }
        results.push(result);
    };
    run_pack_tests(&builder, &id, &mut report).map_err(Failure::new)?;
    if results.is_empty() {
        return Err(Failure::new(format!("{id} has no tests: add a file such as Scripts/main.test.luau")));
    }
    let failed = results.iter().filter(|result| result.failure.is_some()).count();
    let passed = results.len() - failed;
    if args.json {
        let case = |result: &CaseResult| json!({"file": result.file, "name": result.name, "failure": result.failure});
        let cases: Vec<_> = results.iter().map(case).collect();
        writeln!(io::stdout(), "{}", json!({"passed": passed, "failed": failed, "cases": cases}))?;
    } else {
        writeln!(io::stdout(), "{passed} passed, {failed} failed.")?;
    }
    Ok(exit_code(failed == 0))
}

/// What is wrong with the scripts of the pack at `path`, if that can be opened.
pub(crate) fn script_findings(path: &Path) -> Diagnostics {
    let mut findings = Diagnostics::new();
    if let Ok(packs) = open(path) {
        hylith_script::check(&packs, &mut findings);
    }
    findings
}

/// Opens one pack, without its dependencies.
fn open(path: &Path) -> Result<Packs, OpenError> {
    let mut options = PackOptions::default();
    (options.packs, options.allow_missing_dependencies) = (vec![path.into()], true);
    Packs::open(Vec::new(), &options)
}

/// The id of the pack at `path`, if its scripts compile.
fn checked_pack_id(path: &Path) -> Result<String, Failure> {
    let packs = open(path).map_err(Failure::wrong_call)?;
    let mut findings = Diagnostics::new();
    findings.extend(packs.diagnostics().iter().cloned());
    hylith_script::check(&packs, &mut findings);
    match packs.mods().first() {
        Some(pack) if !findings.has_errors() => Ok(pack.id().to_owned()),
        _ => {
            for finding in findings.iter() {
                writeln!(io::stderr(), "{}\n", finding.render(false))?;
            }
            Err(Failure::new(format!("no test was run, since {} cannot be loaded", path.display())))
        }
    }
}

fn print(CaseResult { file, name, failure, .. }: &CaseResult) -> io::Result<()> {
    let (file, name) = (file.escape_debug(), name.replace(char::is_control, " "));
    match failure {
        None => writeln!(io::stdout(), "ok      {file}: {name}"),
        Some(why) => writeln!(io::stdout(), "FAILED  {file}: {name}\n        {}", why.replace('\n', "\n        ")),
    }
}
