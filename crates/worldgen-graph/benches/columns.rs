//! The time for a column on one thread, compiled and by the scalar evaluator.
//!
//! `cargo bench -p hylith-worldgen-graph [-- PACK STRUCTURE [SEED [CHUNK_X CHUNK_Z]]]`. Without arguments it runs the
//! crate's sample pack. Both evaluators make the same square of columns from empty caches, so the figures include the
//! neighbouring tiles that props read.

#![allow(clippy::print_stdout, reason = "a benchmark prints its results")]

use std::error::Error;
use std::time::{Duration, Instant};

use hylith_content::Content;
use hylith_packs::{Diagnostics, PackOptions};
use hylith_voxel::{ChunkPos, Column};
use hylith_worldgen::Generator;
use hylith_worldgen_graph::{Evaluation, GraphGenerator, Settings};

/// The columns along one side of the square.
const SIDE: i32 = 6;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let arg = |index: usize, default| args.get(index).map_or(default, String::as_str);
    let mut options = PackOptions::default();
    options.assets = Some(arg(0, concat!(env!("CARGO_MANIFEST_DIR"), "/sample")).into());
    let content = Content::open(&options)?;
    let mut settings = Settings::new(arg(1, "Sample"), arg(2, "1").parse()?);
    let corner = ChunkPos::new(arg(3, "0").parse()?, arg(4, "0").parse()?);

    let (mut compiled, columns) = measure(&content, &settings, corner)?;
    for _ in 0..4 {
        compiled = compiled.min(measure(&content, &settings, corner)?.0);
    }
    (settings.evaluation, settings.max_steps) = (Evaluation::Scalar, u64::MAX);
    let (scalar, expected) = measure(&content, &settings, corner)?;
    if columns != expected {
        return Err("the two evaluators give different land".into());
    }
    let ratio = scalar.div_duration_f64(compiled);
    println!("{}: {compiled:.2?} a column compiled, {scalar:.1?} scalar: {ratio:.1} times as fast", settings.structure);
    Ok(())
}

/// The time for one column, and all columns.
fn measure(
    content: &Content,
    settings: &Settings,
    corner: ChunkPos,
) -> Result<(Duration, Vec<Column>), Box<dyn Error>> {
    let mut findings = Diagnostics::new();
    let Some(generator) = GraphGenerator::load(content, settings, &mut findings) else {
        return Err(findings.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n").into());
    };
    let (started, cpu_before, mut columns) = (Instant::now(), cpu_time(), Vec::new());
    for index in 0..SIDE * SIDE {
        columns.push(generator.try_generate(ChunkPos::new(corner.x + index % SIDE, corner.z + index / SIDE))?.column);
    }
    let time = match (cpu_before, cpu_time()) {
        (Some(before), Some(after)) => after - before,
        _ => started.elapsed(),
    };
    Ok((time / columns.len() as u32, columns))
}

/// The time that this thread has run, which other programs do not add to. Only Linux tells it.
fn cpu_time() -> Option<Duration> {
    // The count is brought up to date when the thread gives way.
    std::thread::yield_now();
    let counts = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    Some(Duration::from_nanos(counts.split(' ').next()?.parse().ok()?))
}
