//! What scripts cost, each beside the same work without them.
//!
//! `cargo bench -p hylith-script [event] [essentials]`

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints its figures, and stops at a fault")]

use std::time::{Duration, Instant};

use glam::DVec3;
use hylith_ecs::{Raised, Store, SystemSpec, Timings};
use hylith_harness::{Harness, HarnessBuilder, Profile};
use hylith_interactions::InteractBlock;
use hylith_server::ScriptUsages;
use hylith_voxel::{BlockPos, Rotation};
use hylith_world::{Chunks, Entities, Transform};
use serde_json::{Map, json};

/// The server's own allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const PLAYERS: usize = 500;
/// How many players see each other.
const GROUP: usize = 10;
const PLOTS_PER_PLAYER: usize = 10;
/// The ticks between two blocks that a player breaks.
const DIG_TICKS: usize = 15;
/// The ticks between two lines or commands that a player types.
const TYPING_TICKS: usize = 900;
const MEASURED_TICKS: usize = 300;
const JOINING_AT_ONCE: usize = 25;

const GUARD: &str = "require('@hylith').events.on('InteractBlock', function(event)
    if event.x < 0 then event:cancel() end
end)";

fn main() {
    let rows: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, row) in [("event", event as fn()), ("essentials", essentials)] {
        if rows.is_empty() || rows.iter().any(|own| own == name) {
            row();
        }
    }
}

fn builder() -> HarnessBuilder {
    let config = json!({"Version": 4, "WorldGen": {"Type": "Flat"}, "IsSpawningNPC": false});
    Harness::builder().world_config(&config).file("config.json", json!({"MaxPlayers": PLAYERS}))
}

/// The same guard in Rust and in Luau. The two take turns, and each figure is the median of its batches.
fn event() {
    const BATCH: i32 = 1000;
    let mut rust = builder().start();
    let guard = SystemSpec::on("bench::guard", |_, event: &mut Raised<InteractBlock>| {
        if event.pos.x < 0 {
            event.cancel();
        }
    });
    rust.world().add_systems([guard]).unwrap();
    let manifest = json!({"Group": "Bench", "Name": "Guard"});
    let luau = builder().file("mods/Guard/manifest.json", manifest).file("mods/Guard/Scripts/main.luau", GUARD).start();
    let mut servers = [rust, luau].map(|mut server| {
        server.join("Ada");
        (server, Vec::new())
    });
    for _ in 0..500 {
        for (server, times) in &mut servers {
            server.tick(1);
            let world = server.world();
            let player = world.resource::<Entities>().by_uuid(Profile::named("Ada").uuid).unwrap();
            let started = Instant::now();
            let allowed =
                (0..BATCH).filter(|n| InteractBlock::ask(world, player, BlockPos::new(n % 2 - 1, 0, 0))).count();
            times.push(started.elapsed().as_secs_f64() * 1e6 / f64::from(BATCH));
            assert_eq!(allowed, BATCH as usize / 2);
        }
    }
    let [rust, luau] = servers.map(|(_, mut times)| {
        times.sort_by(f64::total_cmp);
        times[times.len() / 2]
    });
    println!("one event: Rust {rust:.2} µs, Luau {luau:.2} µs, which is {:.2} µs more", luau - rust);
}

fn essentials() {
    crowd("without scripts", builder());
    let mut with_pack = builder().file("universe/worlds/default/resources/HylithScripts.json", claims());
    for (path, text) in hylith_script::templates::files("essentials", "Bench", "Essentials").unwrap() {
        with_pack = with_pack.file(&format!("mods/Essentials/{path}"), text);
    }
    crowd("with the essentials", with_pack);
}

/// Where a player stands, in the middle of the first of their plots.
fn stand(number: usize) -> BlockPos {
    BlockPos::new((256 + number / GROUP * 256 + number % GROUP * 16 + 8) as i32, 1, 8)
}

/// The saved claims. Every other player stands on a plot of their own, and the rest on a neighbour's.
fn claims() -> serde_json::Value {
    let mut values = Map::new();
    for number in 0..PLAYERS {
        let name = format!("Player{}", number & !1);
        let owner = Profile::named(&name).uuid.to_string();
        values.insert(format!("owner {owner}"), json!({"name": name, "trusted": {}}).to_string().into());
        for plot in 0..PLOTS_PER_PLAYER {
            values.insert(format!("plot {} {}", stand(number).x - 8, plot * 16), json!(owner).to_string().into());
        }
    }
    json!({"Version": 1, "Packs": {"Bench:Essentials": values}, "Guards": {}})
}

/// Every player walks, breaks two blocks a second, and types something twice a minute.
fn crowd(name: &str, builder: HarnessBuilder) {
    let (mut server, mut players) = (builder.start(), Vec::new());
    for first in (0..PLAYERS).step_by(JOINING_AT_ONCE) {
        let batch = first..first + JOINING_AT_ONCE;
        for number in batch.clone() {
            let mut profile = Profile::named(&format!("Player{number}"));
            profile.view_radius = 1;
            players.push(server.connect(profile, [127, 0, 0, 1].into()).unwrap());
        }
        server.tick_until(|server| players[first..].iter().all(|&player| server[player].position().is_some()));
        server.tick(10);
        for number in batch {
            let uuid = server[players[number]].profile().uuid;
            let entity = server.world().resource::<Entities>().by_uuid(uuid).unwrap();
            hylith_play::teleport(server.world(), entity, Transform::at(stand(number).center().with_y(1.0)));
        }
        for &player in &players {
            server[player].forget();
        }
    }
    server.tick(90);
    server.world().init_resource::<Timings>();
    let plant = server.server().content().block_id("Plant_Grass_Lush").unwrap();
    let (mut total, mut in_scripts, mut longest, mut broken) = (Duration::ZERO, Duration::ZERO, Duration::ZERO, 0);
    for tick in 0..MEASURED_TICKS {
        for (number, &player) in players.iter().enumerate() {
            let (turn, target) = (tick + number * 7, BlockPos { z: 10, ..stand(number) });
            server[player].forget();
            server[player].move_to(stand(number).center().with_y(1.0) + DVec3::X * (turn as f64 / 10.0).sin());
            if turn.is_multiple_of(DIG_TICKS) && !server[player].is_clicking() {
                let mut chunks = server.world().resource_mut::<Chunks>();
                broken += usize::from(tick >= DIG_TICKS && chunks.block(target).unwrap().is_empty());
                chunks.set_block(target, plant, Rotation::NONE).unwrap();
                server[player].hit_block(target);
            }
            if turn.is_multiple_of(TYPING_TICKS) {
                server[player].say(["Hello", "/sethome", "/claims", "/kit starter", "/msg Player0 hello"][number % 5]);
            }
        }
        server.tick(1);
        total += server.world().resource::<Timings>().last_tick().iter().map(|system| system.took).sum::<Duration>();
        for usage in server.server().shared::<ScriptUsages>().unwrap().all() {
            assert_eq!((usage.stopped, usage.last_error), (None, None));
            (in_scripts, longest) = (in_scripts + usage.mean, longest.max(usage.longest));
        }
    }
    let [total, in_scripts] = [total, in_scripts].map(|time| time.as_secs_f64() * 1e3 / MEASURED_TICKS as f64);
    println!(
        "{PLAYERS} players {name}: {total:.2} ms a tick, of which scripts {in_scripts:.3} (longest {:.2}); {broken} \
         blocks broken",
        longest.as_secs_f64() * 1e3
    );
}
