//! Measures the generator beside its plain evaluator, on the assets whose path is given.

#![allow(clippy::print_stdout, reason = "the table is the result")]

use std::error::Error;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Instant;

use hylith_content::{Content, PackOptions};
use hylith_packs::Diagnostics;
use hylith_voxel::{ChunkPos, SIZE};
use hylith_worldgen::Generator;
use hylith_worldgen_zones::{Settings, ZoneGenerator};

/// The server's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const SEED: i64 = 1_768_338_854_295;
/// The low corners of the squares, in chunks: round the spawn point, and in five other landscapes.
const CORNERS: [(i32, i32); 6] = [(-27, -7), (-13, 34), (10, -60), (0, 70), (90, 90), (-140, 20)];
/// The side of a square, in chunks. It is what a player with a view radius of 8 has round them.
const SIDE: i32 = 17;

fn main() -> Result<(), Box<dyn Error>> {
    let assets = std::env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut options = PackOptions::default();
    options.assets = Some(root.join(assets.as_deref().unwrap_or("../shared/data/base-game")));
    let content = Content::open(&options)?;
    let load = |is_plain| {
        let (mut settings, mut findings) = (Settings::new(SEED), Diagnostics::new());
        settings.is_plain = is_plain;
        let generator = ZoneGenerator::load(&content, &settings, &mut findings);
        generator.ok_or_else(|| findings.last().map(ToString::to_string).unwrap_or_default())
    };
    let plain = load(true)?;
    let started = milliseconds();
    let batched = load(false)?;
    println!("Loading takes {:.0} ms.", milliseconds() - started);

    println!("Milliseconds a column on one thread, in squares of {SIDE} x {SIDE} that begin with cold caches");
    println!("{:<40}{:>10}{:>10}{:>8}", "", "Hylith", "plain", "ratio");
    let mut totals = [0.0; 2];
    for (left, top) in CORNERS {
        let mut times = [0.0; 2];
        // The two take turns row by row, so that a busy machine slows both alike.
        for z in top..top + SIDE {
            let mut rows = [Vec::new(), Vec::new()];
            for ((generator, time), row) in [&batched, &plain].into_iter().zip(&mut times).zip(&mut rows) {
                let started = milliseconds();
                for x in left..left + SIDE {
                    row.push(generator.try_generate(ChunkPos::new(x, z))?.column);
                }
                *time += (milliseconds() - started) / f64::from(SIDE * SIDE);
            }
            if rows[0] != rows[1] {
                return Err(format!("the two evaluators differ in the row {z}").into());
            }
        }
        let (zone, biome) = batched.biome_at((left + SIDE / 2) * SIZE, (top + SIDE / 2) * SIZE);
        print_row(&format!("{zone}, {biome}"), times);
        totals = [0, 1].map(|index| totals[index] + times[index] / CORNERS.len() as f64);
    }
    print_row("mean", totals);
    Ok(())
}

fn print_row(name: &str, [batched, plain]: [f64; 2]) {
    println!("{name:<40}{batched:>10.2}{plain:>10.2}{:>8.1}", plain / batched);
}

/// The thread's CPU time where the system tells it, and otherwise the time on the clock.
fn milliseconds() -> f64 {
    static STARTED: LazyLock<Instant> = LazyLock::new(Instant::now);
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap_or_default();
    match statistics.split(' ').next().and_then(|nanoseconds| nanoseconds.parse::<f64>().ok()) {
        Some(nanoseconds) => nanoseconds / 1e6,
        None => STARTED.elapsed().as_secs_f64() * 1e3,
    }
}
