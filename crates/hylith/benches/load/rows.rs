//! The scenarios that each make a row of the table.

use std::time::{Duration, Instant};

use hylith_bot::{LoadOptions, LoadReport, Scenario, run_load_after};
use tokio::time::sleep;

use crate::process::Pinned;
use crate::served::{Served, Setup, game_assets};
use crate::table::Table;
use crate::window::{Sample, Window};
use crate::{Result, bare, runtime};

/// The time that is measured. It has three automatic saves.
pub(crate) const MEASURE: Duration = Duration::from_secs(30);
pub(crate) const NPCS_A_BOT: usize = 4;
/// The time that the last bots to join get to receive their land.
const MIN_SETTLE: Duration = Duration::from_secs(15);
/// After this long the measurement begins, even if land or wildlife is still missing.
const MAX_SETTLE: Duration = Duration::from_secs(1800);
/// How many columns are within a view radius of 8.
const COLUMNS_AT_RADIUS_8: usize = 197;
const SWORD: &str = "Weapon_Sword_Iron";

pub(crate) fn spread(table: &mut Table, bots: usize, is_pinned: bool) -> Result<()> {
    let pinned = if is_pinned { Some(Pinned::new()?) } else { None };
    let setup = Setup { npcs: Some(NPCS_A_BOT * bots), ..Setup::default() };
    let server = Pinned::start_server(pinned.as_ref(), || Served::start(&setup))?;
    let options = LoadOptions::new(server.address, bots, Scenario::Spread);
    let (report, window, ()) = measure(&server, &options, wildlife(&server, bots), wait(MEASURE))?;
    server.stop()?;
    let bare = bare::measure(bots, window.bytes_a_tick(bots), pinned.as_ref())?;
    table.row(if is_pinned { "spread, a core each" } else { "spread" }, &report, &window, Some(bare));
    Ok(())
}

pub(crate) fn crowd(table: &mut Table, bots: usize) -> Result<()> {
    let server = Served::start(&Setup::default())?;
    server.command("world set default IsPvpEnabled on")?;
    let settle = async {
        give(&server, bots, &[SWORD])?;
        wait(MIN_SETTLE).await
    };
    let options = LoadOptions::new(server.address, bots, Scenario::Fight);
    let (report, window, ()) = measure(&server, &options, settle, wait(MEASURE))?;
    server.stop()?;
    table.row("crowd, fighting", &report, &window, Some(bare::measure(bots, window.bytes_a_tick(bots), None)?));
    table.note(format!("The crowd starts {:.0} chains a second.", window.per_second(report.chains)));
    Ok(())
}

/// The row is that of 100 who play on, while 200 more connect from a third process, get their land, and leave.
pub(crate) fn joins(table: &mut Table) -> Result<()> {
    let server = Served::start(&Setup { npcs: Some(NPCS_A_BOT * 100), ..Setup::default() })?;
    let mut crowd = std::process::Command::new(env!("CARGO_BIN_EXE_hylith"));
    crowd.args(["bot", "--count", "200", "--at-once", "--scenario", "crowd", "--name", "New", "--json"]);
    crowd.args(["--server", &server.address.to_string(), "--seconds", &MIN_SETTLE.as_secs().to_string()]);
    let join = move || Ok(serde_json::from_slice::<serde_json::Value>(&crowd.output()?.stdout)?);
    let options = LoadOptions::new(server.address, 100, Scenario::Spread);
    let (report, window, new) =
        measure(&server, &options, wildlife(&server, 100), async { tokio::task::spawn_blocking(join).await? })?;
    let seconds = |key: &str| new["join_ms"][key].as_f64().unwrap_or(f64::NAN) / 1000.0;
    server.stop()?;
    table.row("spread, as 200 join", &report, &window, None);
    table.note(format!(
        "Of 200 who connect at once, {} get in and {} fail. The median join takes {:.1} s, and the slowest {:.1} s. \
         The longest gap between two ticks that any of the 100 sees is {:.0} ms.",
        new["joined"],
        new["failed"],
        seconds("p50"),
        seconds("max"),
        report.tick_gap_ms.max
    ));
    Ok(())
}

/// Nearly all of this row's time goes into generating the land beforehand.
pub(crate) fn survive(table: &mut Table, bots: usize) -> Result<()> {
    let server = Served::start(&Setup { assets: Some(game_assets()?), ..Setup::default() })?;
    let mut options = LoadOptions::new(server.address, bots, Scenario::SurviveAlone);
    options.view_radius = 8;
    let settle = async {
        give(&server, bots, &["Tool_Pickaxe_Crude", SWORD])?;
        until(&server, |sample| sample.columns() >= bots * COLUMNS_AT_RADIUS_8).await?;
        wait(MIN_SETTLE).await
    };
    let (report, window, ()) = measure(&server, &options, settle, wait(MEASURE))?;
    server.stop()?;
    table.row("survive", &report, &window, None);
    table.note(format!(
        "The survivors hold {} columns and take {:.1} MiB each, with the server's own memory shared among them. They \
         start {:.0} chains a second.",
        window.last.columns(),
        window.peak_mib() as f64 / bots as f64,
        window.per_second(report.chains)
    ));
    Ok(())
}

pub(crate) fn explore(table: &mut Table, seconds: usize) -> Result<()> {
    let setup = Setup { assets: Some(game_assets()?), flags: &["--memory-budget", "512M"], ..Setup::default() };
    let server = Served::start(&setup)?;
    let (options, flight) =
        (LoadOptions::new(server.address, 20, Scenario::Explore), Duration::from_secs(seconds as u64));
    let (report, window, ()) = measure(&server, &options, wait(Duration::ZERO), wait(flight))?;
    server.stop()?;
    table.row("explore", &report, &window, None);
    table.note(format!(
        "In {seconds} s under a budget of 512 MiB, the explorers have {} columns made. {} of their steps are over land \
         that has not arrived.",
        window.generated(),
        report.steps_without_land
    ));
    Ok(())
}

/// Runs bots in this process. Once all have joined and `settle` is done, it measures the server for as long as `during`
/// takes.
pub(crate) fn measure<T>(
    server: &Served,
    options: &LoadOptions,
    settle: impl Future<Output = Result<()>>,
    during: impl Future<Output = Result<T>>,
) -> Result<(LoadReport, Window, T)> {
    let (mut settled, mut outcome) = (Ok(()), Err("all bots failed".into()));
    let watch = async {
        let first = Sample::take(server).await?;
        let result = during.await?;
        Ok((Window { first, last: Sample::take(server).await? }, result))
    };
    let run = run_load_after(options, async { settled = settle.await }, async { outcome = watch.await });
    let report = runtime()?.block_on(run)?;
    settled.and(outcome).map(|(window, result)| (report, window, result))
}

pub(crate) async fn wait(time: Duration) -> Result<()> {
    sleep(time).await;
    Ok(())
}

/// Waits until the bots have their land, and their share of NPCs has spawned.
pub(crate) async fn wildlife(server: &Served, bots: usize) -> Result<()> {
    sleep(MIN_SETTLE).await;
    // A server that is overloaded may never get there.
    let spawning = until(server, |sample| sample.npcs() >= NPCS_A_BOT * bots);
    tokio::time::timeout(4 * MIN_SETTLE, spawning).await.unwrap_or(Ok(()))
}

async fn until(server: &Served, is_ready: impl Fn(&Sample) -> bool) -> Result<()> {
    let started = Instant::now();
    while !is_ready(&Sample::take(server).await?) && started.elapsed() < MAX_SETTLE {
        sleep(Duration::from_secs(1)).await;
    }
    Ok(())
}

fn give(server: &Served, bots: usize, items: &[&str]) -> Result<()> {
    (0..bots).try_for_each(|bot| items.iter().try_for_each(|item| server.command(&format!("give Bot{bot} {item}"))))
}
