//! `hylith schema`.

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use hylith_check::Schema;
use serde_json::json;

use crate::{Failure, Outcome};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to write them to
    #[arg(default_value = "schemas")]
    dir: PathBuf,
    /// Print only the settings for an editor, as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(Args { dir, json }: &Args) -> Outcome {
    let failed = |error| Failure::new(format!("cannot write to {}: {error}", dir.display()));
    fs::create_dir_all(dir).map_err(failed)?;
    let mut settings = Vec::new();
    for schema in Schema::all() {
        let path = dir.join(format!("{}.schema.json", schema.name));
        fs::write(&path, format!("{:#}\n", schema.json)).map_err(failed)?;
        let start = if !path.is_absolute() {
            "./"
        } else if cfg!(windows) {
            "file:///"
        } else {
            "file://"
        };
        let url = format!("{start}{}", path.to_string_lossy().replace('\\', "/").trim_start_matches("./"));
        settings.push(json!({"fileMatch": schema.patterns, "url": url}));
    }
    let mut out = io::stdout().lock();
    if !json {
        let count = settings.len();
        writeln!(out, "Wrote {count} schemas to {}. For VS Code, put this in .vscode/settings.json:\n", dir.display())?;
    }
    let lines: Vec<String> = settings.iter().map(|setting| format!("  {setting}")).collect();
    writeln!(out, "{{\"json.schemas\": [\n{}\n]}}", lines.join(",\n"))?;
    Ok(ExitCode::SUCCESS)
}
