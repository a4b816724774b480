//! `hylith new`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use hylith_check::{Template, TemplateError};

use crate::{Failure, Outcome, script_pack};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder to make. Its name becomes the mod's, and the start of each id
    dir: PathBuf,
    /// What the mod adds
    #[arg(long, value_enum, default_value = "creature")]
    template: TemplateArg,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum TemplateArg {
    /// A creature with its model, behaviour, spawn rule and drop
    Creature,
    /// A weapon, a block and their recipes
    Item,
    /// A biome of the node-graph generator, and a world structure that uses it
    Terrain,
    /// The smallest pack with a Luau script and a test
    Script,
    /// Homes, teleports, kits, announcements, restarts and land claims, in Luau
    Essentials,
    /// A game with a world for each match, in Luau
    Minigame,
}

pub(crate) fn run(Args { dir, template }: &Args) -> Outcome {
    let template = match template {
        TemplateArg::Creature => Template::Creature,
        TemplateArg::Item => Template::Item,
        TemplateArg::Terrain => Template::Terrain,
        TemplateArg::Script => return script_pack::create(dir, "script"),
        TemplateArg::Essentials => return script_pack::create(dir, "essentials"),
        TemplateArg::Minigame => return script_pack::create(dir, "minigame"),
    };
    let made = template.write(dir).map_err(|error| match error {
        TemplateError::Io { .. } => Failure::new(error),
        _ => Failure::wrong_call(error),
    })?;
    let mut out = io::stdout().lock();
    writeln!(out, "Made the mod {} in {}:\n", made.prefix, dir.display())?;
    for path in &made.files {
        writeln!(out, "  {path}")?;
    }
    let parent = dir
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .map_or(".".into(), |parent| parent.display().to_string());
    let (dir, prefix) = (dir.display(), &made.prefix);
    writeln!(out, "\nNext:\n\n  hylith check {dir}")?;
    match template {
        Template::Terrain => writeln!(out, "  hylith demo --mods {parent} --structure {prefix}_World")?,
        _ => writeln!(out, "  hylith demo --mods {parent}")?,
    }
    Ok(ExitCode::SUCCESS)
}
