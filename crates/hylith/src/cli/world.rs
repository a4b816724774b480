//! `hylith world`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use hylith::storage::{WorldError, WorldStats};
use serde_json::json;

use crate::{Failure, Outcome, exit_code};

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Count a world's chunks, blocks and entities. Nothing is changed
    Stats {
        /// The world's folder, such as universe/worlds/default
        dir: PathBuf,
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
    },
}

pub(crate) fn run(Command::Stats { dir, json }: &Command) -> Outcome {
    if let Some(world) = default_world_below(dir) {
        return Err(Failure::wrong_call(format!(
            "{} is not a world's folder. Did you mean {}?",
            dir.display(),
            world.display()
        )));
    }
    let stats = hylith::storage::stats(dir).map_err(|error| match error {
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

/// The default world, if `dir` is a server's or a universe's folder. A server's has a `config.json` too.
fn default_world_below(dir: &Path) -> Option<PathBuf> {
    let worlds = ["universe/worlds/default", "worlds/default", "default"].map(|below| dir.join(below));
    worlds.into_iter().find(|world| world.is_dir() && !dir.join("chunks").exists())
}

fn write_json(out: &mut impl Write, stats: &WorldStats) -> io::Result<()> {
    let mut report = json!({"chunks": stats.chunks, "blocks": stats.blocks, "entities": stats.entities});
    if !stats.damaged.is_empty() {
        let damaged = stats.damaged.iter().map(|damage| {
            let chunk = damage.chunk.map(|pos| [pos.x, pos.z]);
            json!({"file": damage.file.display().to_string(), "chunk": chunk, "offset": damage.offset, "cause": damage.cause})
        });
        report["damaged"] = damaged.collect();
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
