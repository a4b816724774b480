//! `hylith world`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use hylith_storage::{Damage, WorldError, WorldStats};
use serde_json::{Value, json};

use crate::{Failure, Outcome, exit_code, preview, world_care, world_compare, world_map};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Count a world's chunks, blocks and entities. Nothing is changed
    Stats(Target),
    /// Read every chunk, the config, the resources and the players, and report what is damaged or lost. Nothing is changed
    Verify(world_care::VerifyArgs),
    /// Set damaged chunks aside, and take damaged and lost ones from backups where there is a sound copy
    Repair {
        #[command(flatten)]
        args: world_care::VerifyArgs,
        /// The chunks that backups have and the world lacks were deleted on purpose: stop reporting them
        #[arg(long)]
        accept_missing: bool,
    },
    /// Generate and store the chunks of an area that are not stored yet
    Pregen(world_care::PregenArgs),
    /// Draw the stored land from above, as a PNG. Nothing in the world is changed
    Map(world_map::Args),
    /// Generate some of the stored chunks anew, and say how much is equal. Nothing in the world is changed
    Compare(world_compare::Args),
    /// Draw the land of a node-graph world structure, without a world
    Preview(preview::Args),
}

#[derive(clap::Args)]
pub(crate) struct Target {
    /// The world's folder, such as universe/worlds/default
    pub(crate) dir: PathBuf,
    /// Print the report as JSON
    #[arg(long)]
    pub(crate) json: bool,
}

pub(crate) fn run(command: &Command) -> Outcome {
    let target = match command {
        Command::Stats(target) => Some(target),
        Command::Verify(args) | Command::Repair { args, .. } => Some(&args.target),
        Command::Pregen(args) => Some(&args.target),
        Command::Map(args) => Some(&args.target),
        Command::Compare(args) => Some(&args.target),
        Command::Preview(_) => None,
    };
    if let Some(target) = target {
        require_world(&target.dir)?;
    }
    match command {
        Command::Stats(target) => stats(target),
        Command::Verify(args) => world_care::verify(args),
        Command::Repair { args, accept_missing } => world_care::repair(args, *accept_missing),
        Command::Pregen(args) => world_care::pregen(args),
        Command::Map(args) => world_map::run(args),
        Command::Compare(args) => world_compare::run(args),
        Command::Preview(args) => preview::run(args),
    }
}

fn stats(Target { dir, json }: &Target) -> Outcome {
    let stats = hylith_storage::stats(dir).map_err(|error| match error {
        WorldError::NotFound { .. } => Failure::wrong_call(error),
        _ => Failure::new(error),
    })?;
    for damage in &stats.damaged {
        _ = writeln!(io::stderr(), "error: {damage}");
    }
    let mut out = BufWriter::new(io::stdout().lock());
    if *json { write_json(&mut out, &stats) } else { write_table(&mut out, &stats) }?;
    out.flush()?;
    Ok(exit_code(stats.damaged.is_empty()))
}

/// Refuses a folder that has worlds below it, and names the likely one.
pub(crate) fn require_world(dir: &Path) -> Result<(), Failure> {
    if let Some(world) = default_world_below(dir) {
        return Err(Failure::wrong_call(format!(
            "{} is not a world's folder. Did you mean {}?",
            dir.display(),
            world.display()
        )));
    }
    Ok(())
}

/// The default world, if `dir` is a server's or a universe's folder. A server's has a `config.json` too.
fn default_world_below(dir: &Path) -> Option<PathBuf> {
    let worlds = ["universe/worlds/default", "worlds/default", "default"].map(|below| dir.join(below));
    worlds.into_iter().find(|world| world.is_dir() && !dir.join("chunks").exists())
}

pub(crate) fn damage_json(damage: &Damage) -> Value {
    let chunk = damage.chunk.map(|pos| [pos.x, pos.z]);
    json!({"file": damage.file.display().to_string(), "chunk": chunk, "offset": damage.offset, "cause": damage.cause})
}

fn write_json(out: &mut impl Write, stats: &WorldStats) -> io::Result<()> {
    let mut report = json!({"chunks": stats.chunks, "blocks": stats.blocks, "entities": stats.entities});
    if !stats.damaged.is_empty() {
        report["damaged"] = stats.damaged.iter().map(damage_json).collect();
    }
    writeln!(out, "{report:#}")
}

fn write_table(out: &mut impl Write, stats: &WorldStats) -> io::Result<()> {
    let (cells, kinds) = (stats.blocks.values().sum::<u64>(), stats.blocks.len());
    writeln!(out, "{} chunks, {} entities, {cells} blocks of {kinds} kinds", stats.chunks, stats.entities)?;
    let mut blocks: Vec<_> = stats.blocks.iter().collect();
    blocks.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    blocks.into_iter().try_for_each(|(name, count)| writeln!(out, "{count:>12}  {}", name.escape_debug()))
}
