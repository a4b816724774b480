//! Edits of ten million blocks, beside a `set_block` loop: `cargo bench -p hylith-builder --bench edits`.

#![allow(clippy::print_stdout, reason = "the table is the result")]

use std::error::Error;
use std::time::{Duration, Instant};

use hylith_blocks::BlocksPlugin;
use hylith_builder::BuilderPlugin;
use hylith_net::AuthMode;
use hylith_npc::NpcPlugin;
use hylith_play::PlayPlugin;
use hylith_server::{Booted, Sender, ServerBuilder};
use hylith_voxel::{BlockPos, Region, Rotation};
use hylith_world::{Chunks, TICK};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A box of 250 x 160 x 250 that lines up with no section, and holds ground, caves, trees and air.
const LOW: [i32; 3] = [3, 5, 7];
const HIGH: [i32; 3] = [252, 164, 256];

fn main() -> Result<()> {
    let dir = tempfile::tempdir()?;
    let server = ServerBuilder::new(dir.path()).auth_mode(AuthMode::Insecure).seed(1).plugin(PlayPlugin::default());
    let server = server.plugin(BlocksPlugin::default()).plugin(NpcPlugin::default());
    let mut server = server.plugin(BuilderPlugin::default()).boot()?;
    let land = Region::new([0, 0, 0], [560, 0, 290]);
    for pos in land.columns() {
        world(&mut server)?.resource_mut::<Chunks>().hold(pos);
    }
    while world(&mut server)?.resource::<Chunks>().loaded_count() < land.columns().count() {
        tick(&mut server);
    }
    for (corner, [x, y, z]) in [(1, LOW), (2, HIGH)] {
        command(&mut server, &format!("pos{corner} {x} {y} {z}"))?;
    }
    let lines = [
        "copy",
        "set Rock_Marble",
        "undo",
        "set 3%Rock_Marble,1%Rock_Basalt",
        "undo",
        "paste 411 9 140",
        "undo",
        "rotate 90",
        "paste 411 9 140",
    ];
    let timed: Vec<_> = lines.iter().map(|line| command(&mut server, line)).collect::<Result<_>>()?;
    let baseline = one_by_one(&mut server)?;

    println!("{} blocks of loaded terrain with the seed 1, at 30 ticks a second.", Region::new(LOW, HIGH).volume());
    println!("| edit | time in ticks | times faster | ticks | slowest tick | until done |\n|---|---|---|---|---|---|");
    println!("| `set_block` loop | {:.0} ms | 1 | | | |", millis(baseline));
    for (line, (ticks, wall)) in lines.iter().zip(timed).filter(|(line, _)| !line.starts_with("rotate")) {
        let (work, slowest) = (ticks.iter().sum(), ticks.iter().max().copied().unwrap_or_default());
        let (faster, count) = (baseline.div_duration_f64(work), ticks.len());
        let [work, slowest, wall] = [work, slowest, wall].map(millis);
        println!("| `{line}` | {work:.0} ms | {faster:.0} | {count} | {slowest:.1} ms | {wall:.0} ms |");
    }
    server.finish();
    Ok(())
}

fn millis(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

fn world(server: &mut Booted) -> Result<&mut bevy_ecs::world::World> {
    Ok(server.world_mut("default").ok_or("there is no world")?.world_mut())
}

/// Runs a tick, waits out the rest of its time, and gives how long it took.
fn tick(server: &mut Booted) -> Duration {
    let start = Instant::now();
    server.tick(TICK);
    let took = start.elapsed();
    std::thread::sleep(TICK.saturating_sub(took));
    took
}

/// The time of each tick until a command has finished, and the time from its start to its end.
fn command(server: &mut Booted, line: &str) -> Result<(Vec<Duration>, Duration)> {
    let (handle, start, mut ticks) = (server.server().clone(), Instant::now(), Vec::new());
    let (failed, failures) = std::sync::mpsc::channel();
    let call = handle.dispatch(world(server)?, Sender::Console, line, move |reply| {
        _ = reply.is_error.then(|| failed.send(reply.text));
    });
    while !call.is_finished() {
        ticks.push(tick(server));
    }
    let wall = start.elapsed();
    for _ in 0..15 {
        tick(server);
    }
    failures.try_recv().map_or(Ok((ticks, wall)), |failure| Err(failure.into()))
}

/// Fills the box with `set_block`, with a tick after each layer to send the changes.
fn one_by_one(server: &mut Booted) -> Result<Duration> {
    let (marble, start) = (server.server().content().block_id("Rock_Marble").ok_or("no marble")?, Instant::now());
    let mut ticking = Duration::ZERO;
    for y in LOW[1]..=HIGH[1] {
        let mut chunks = world(server)?.resource_mut::<Chunks>();
        for (z, x) in (LOW[2]..=HIGH[2]).flat_map(|z| (LOW[0]..=HIGH[0]).map(move |x| (z, x))) {
            chunks.set_block(BlockPos::new(x, y, z), marble, Rotation::NONE)?;
        }
        let before = Instant::now();
        server.tick(TICK);
        ticking += before.elapsed();
    }
    // The ticks are left out, which favours the loop.
    Ok(start.elapsed() - ticking)
}
