//! What a server takes to start, to idle and to hold one player, and what it gives back.

use std::time::{Duration, Instant};

use hylith_bot::{LoadOptions, Scenario};

use crate::rows::{MEASURE, NPCS_A_BOT, measure, wait, wildlife};
use crate::served::{Served, Setup, game_assets};
use crate::table::Table;
use crate::{Result, process};

/// How many bots come and go.
const VISITORS: usize = 300;
/// The time in which a server saves and unloads the land of players who have left.
const UNLOADING: Duration = Duration::from_secs(30);

pub(crate) fn memory(table: &mut Table) -> Result<()> {
    let server = Served::start(&Setup { npcs: Some(NPCS_A_BOT * VISITORS), ..Setup::default() })?;
    let resident = async || process::resident_mib(server.id());
    let empty = process::resident_mib(server.id())?;
    let lone = LoadOptions::new(server.address, 1, Scenario::Crowd);
    let (.., with_one) = measure(&server, &lone, wait(Duration::from_secs(10)), resident())?;
    let visitors = LoadOptions::new(server.address, VISITORS, Scenario::Spread);
    let (.., with_all) = measure(&server, &visitors, wildlife(&server, VISITORS), resident())?;
    std::thread::sleep(UNLOADING);
    table.note(format!(
        "The server takes {empty} MiB without players, {with_one} MiB with one, {with_all} MiB with {VISITORS} of \
         `spread`, and {} MiB {} s after they have left.",
        process::resident_mib(server.id())?,
        UNLOADING.as_secs()
    ));
    server.stop().map(drop)
}

/// The median of nine starts in a folder that has a world, from the process's start to its log line.
pub(crate) fn boot(table: &mut Table) -> Result<()> {
    for (name, assets) in [("the starter pack", None), ("the game's assets", Some(game_assets()?))] {
        let (setup, mut times) = (Setup { assets, ..Setup::default() }, Vec::new());
        let mut server = Served::start(&setup)?;
        // A visit gives the world some land.
        measure(
            &server,
            &LoadOptions::new(server.address, 1, Scenario::Crowd),
            wait(Duration::ZERO),
            wait(MEASURE / 10),
        )?;
        for _ in 0..9 {
            server = Served::start_in(server.stop()?, &setup)?;
            times.push(server.boot);
        }
        std::thread::sleep(Duration::from_secs(2));
        let (started, before) = (Instant::now(), process::cpu_time(server.id())?);
        std::thread::sleep(MEASURE / 3);
        let idle = (process::cpu_time(server.id())? - before).div_duration_f64(started.elapsed());
        let [peak, resident] = [process::peak_mib(server.id())?, process::resident_mib(server.id())?];
        server.stop()?;
        times.sort();
        table.note(format!(
            "A boot on {name} takes {} ms, and {peak} MiB at its peak. Idle, the server takes {resident} MiB and {:.1}% \
             of a core.",
            times[4].as_millis(),
            idle * 100.0
        ));
    }
    Ok(())
}
