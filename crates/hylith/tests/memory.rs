//! The heap over many visits and reloads. This is a binary of its own, since it counts what the whole process allocates.

#![allow(clippy::unwrap_used, reason = "a failed test names its line")]

use std::alloc::System;
use std::ops::Range;
use std::time::{Duration, Instant};

use hylith::scripts::ScriptPlugin;
use hylith_bot::{Bot, Connector, Profile};
use hylith_harness::Harness;
use hylith_net::AuthMode;
use hylith_server::Server;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use tokio::task::JoinSet;

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const AT_ONCE: usize = 10;
/// The names of the latest 1,024 logins, and tables that have grown to their working size.
const SLACK: usize = 512 << 10;
/// The first save opens the four region files round the origin, twice each.
const REGION_HANDLES: usize = 8;

/// Held by each test, so that none counts what another allocates.
static ONE_AT_A_TIME: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());

#[test]
fn a_thousand_reloads_of_a_script_keep_memory_flat_and_double_nothing() {
    const SCRIPT: &str = "local hylith = require('@hylith')
        hylith.events.on('Damage', function() hylith.memory.set('events', hylith.memory.get('events') + 1) end)
        hylith.task.every(0, function() hylith.memory.set('ticks', (hylith.memory.get('ticks') or 0) + 1) end)
        hylith.types.interaction('Mine', function() return true end)
        hylith.commands.add({name = 'probe'}, function(call)
            hylith.memory.set('events', 0)
            hylith.players.here()[1]:hurt(1)
            call:reply(`version VERSION, events {hylith.memory.get('events')}, ticks {hylith.memory.get('ticks')}`)
            hylith.memory.set('ticks', 0)
        end)";
    let _turn = ONE_AT_A_TIME.blocking_lock();
    let builder = Harness::minimal().flat().plugin(ScriptPlugin::default());
    let mut server =
        builder.file("mods/A/manifest.json", r#"{"Name": "A"}"#).file("mods/A/Scripts/main.luau", "").start();
    let player = server.join("Ada");
    let mut heaps = Vec::with_capacity(1000);
    for version in 1..=1000 {
        let script = SCRIPT.replace("VERSION", &version.to_string());
        std::fs::write(server.dir().join("mods/A/Scripts/main.luau"), script).unwrap();
        server.server().reload();
        server.tick(1);
        server[player].forget();
        let stats = ALLOCATOR.stats();
        heaps.push(stats.bytes_allocated - stats.bytes_deallocated);
    }
    server.console("probe");
    server.tick(10);
    assert_eq!(server.console("probe")[0].text, "version 1000, events 1, ticks 10");
    // By then the first save has been made.
    let (early, late) = (heaps[350], heaps[999]);
    assert!(late < early + (64 << 10), "the heap grew from {early} to {late} bytes");
}

#[tokio::test]
async fn memory_and_open_files_are_flat_over_joins_and_drops() {
    let _turn = ONE_AT_A_TIME.lock().await;
    let joins: usize = std::env::var("HYLITH_JOINS").map_or(200, |count| count.parse().unwrap());
    let dir = tempfile::tempdir().unwrap();
    let world = dir.path().join("universe/worlds/default");
    std::fs::create_dir_all(&world).unwrap();
    std::fs::write(
        world.join("config.json"),
        r#"{"Version": 4, "WorldGen": {"Type": "Flat"}, "IsSpawningNPC": false}"#,
    )
    .unwrap();
    std::fs::write(dir.path().join("permissions.json"), r#"{"groups": {"Default": ["*"]}}"#).unwrap();
    let booted = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).boot().unwrap();
    let running = booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let connector = Connector::new(running.addresses()[0]).unwrap();
    // The keeper holds the land in memory.
    let mut keeper = connector.join(profile("Keeper")).await.unwrap();

    let mut measure = async |visits| {
        tokio::select! {
            () = come_and_go(&connector, visits) => {}
            _ = async { while keeper.next().await.is_ok() {} } => unreachable!("the keeper was dropped"),
        }
        (settled_heap(running.server(), &mut keeper).await, open_files())
    };
    let (before, files) = measure(0..100).await;
    println!("at first: {} KiB, {files} open files", before >> 10);
    let (mut after, mut files_after) = (before, files);
    for start in (0..joins).step_by(1000) {
        let end = joins.min(start + 1000);
        (after, files_after) = measure(100 + start..100 + end).await;
        println!("after {end} joins: {} KiB, {files_after} open files", after >> 10);
    }
    assert!(after <= before + SLACK && files_after <= files + REGION_HANDLES);
    let (_, report) = tokio::join!(keeper.until_closed(), running.shut_down());
    assert_eq!(report.failures, [""; 0]);
}

fn profile(name: &str) -> Profile {
    let mut profile = Profile::named(name);
    (profile.view_radius, profile.observant) = (1, name == "Keeper");
    profile
}

async fn come_and_go(connector: &Connector, numbers: Range<usize>) {
    let mut visits = JoinSet::new();
    for number in numbers {
        if visits.len() == AT_ONCE {
            visits.join_next().await.unwrap().unwrap();
        }
        visits.spawn(visit(connector.clone(), number));
    }
    visits.join_all().await;
}

/// A new player joins, talks, and goes in one of five ways.
async fn visit(connector: Connector, number: usize) {
    let (name, line) = (format!("Guest{number}"), format!("I am number {number}."));
    let mut bot = connector.join(profile(&name)).await.unwrap();
    bot.say("/give Rock_Stone");
    bot.say(&line);
    bot.until(|seen| seen.heard(&line)).await.unwrap();
    match number % 5 {
        0 => bot.leave().await,
        1 => drop(bot),
        2 => {
            bot.send_bytes(&[0xff; 8]).unwrap();
            while bot.farewell().is_none() && bot.next().await.is_ok() {}
        }
        // A second login takes over, and gives up in the middle of the setup or while it enters the world.
        way => {
            let mut second = connector.open(profile(&name)).await.unwrap();
            second.send(Bot::greeting());
            while second.next().await.unwrap().info().name != ["WorldSettings", "JoinWorld"][way - 3] {}
        }
    }
}

/// The least heap once everyone else has gone, when 60 ticks in a row have not lowered it.
async fn settled_heap(server: &Server, keeper: &mut Bot) -> usize {
    let (began, mut least, mut calm) = (Instant::now(), usize::MAX, 0);
    while calm < 60 {
        assert!(began.elapsed() < Duration::from_secs(120), "the server does not come to rest");
        while keeper.next().await.unwrap().info().name != "NetworkTick" {}
        let stats = ALLOCATOR.stats();
        let heap = stats.bytes_allocated - stats.bytes_deallocated;
        let is_busy = heap + 4096 < least || server.players().len() > 1;
        (least, calm) = (least.min(heap), if is_busy { 0 } else { calm + 1 });
    }
    assert_eq!((keeper.players().len(), keeper.entities().len()), (1, 1));
    least
}

/// Zero where the system does not tell.
fn open_files() -> usize {
    std::fs::read_dir("/proc/self/fd").map_or(0, Iterator::count)
}
