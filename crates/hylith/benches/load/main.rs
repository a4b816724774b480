//! Bots against a real server process, beside bare QUIC: `cargo bench -p hylith --bench load [-- PART...]`.
//!
//! The parts are `boot`, `spread`, `crowd`, `joins`, `explore` and `limit`, and all run if none is named. `spread=N` runs
//! one number of bots, `explore=S` flies for that many seconds, and `profile` adds the costliest systems and packets.

#![allow(clippy::print_stdout, reason = "the table is the result")]

mod bare;
mod process;
mod served;
mod window;

use std::time::{Duration, Instant};

use hylith_bot::{LoadOptions, LoadReport, Scenario, run_load};
use served::Served;
use window::{Sample, Window};

/// The one that the server has, so that the baseline has it too.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// The time that is measured. It has three automatic saves.
const MEASURE: Duration = Duration::from_secs(30);
const NPCS_A_BOT: usize = 4;

fn main() -> Result<()> {
    let mut parts: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    if let [role, bytes] = &parts[..]
        && role == bare::ROLE
    {
        return bare::serve(bytes.parse()?);
    }
    let has_profile = parts.extract_if(.., |part| part == "profile").count() > 0;
    if parts.is_empty() {
        parts = ["boot", "spread", "crowd", "joins", "explore", "limit"].map(String::from).into();
    }
    let (mut notes, table) = (Vec::new(), Table { has_profile });
    table.begin();
    for part in &parts {
        match part.split_once('=').map_or((part.as_str(), None), |(name, number)| (name, Some(number))) {
            ("boot", None) => notes.push(boot()?),
            ("spread", None) => {
                [50, 100, 200, 300, 400, 500]
                    .into_iter()
                    .try_for_each(|bots| table.walk(Scenario::Spread, bots).map(drop))?;
            }
            ("spread", Some(bots)) => _ = table.walk(Scenario::Spread, bots.parse()?)?,
            ("crowd", bots) => _ = table.walk(Scenario::Crowd, bots.unwrap_or("200").parse()?)?,
            ("joins", None) => notes.push(table.joins()?),
            ("explore", seconds) => notes.push(table.explore(seconds.unwrap_or("600").parse()?)?),
            ("limit", None) => {
                let mut bots = 600;
                while table.walk(Scenario::Spread, bots)? {
                    bots += 100;
                }
                notes.push(format!("`spread` breaks between {} and {bots} bots.", bots - 100));
            }
            _ => return Err(format!("{part:?} is none of boot, spread, crowd, joins, explore and limit").into()),
        }
    }
    notes
        .extend(served::store_program().is_none().then(|| "The network plugin was off: Valkey is not on PATH.".into()));
    notes.iter().for_each(|note| println!("\n{note}"));
    Ok(())
}

struct Table {
    has_profile: bool,
}

impl Table {
    fn begin(&self) {
        println!(
            "| Scenario | Bots | Failed | NPCs | Ticks a second | Tick: mean, 99%, longest | 99% of gaps | View cuts \
             | Memory | To a bot | Server CPU | Bare QUIC | Ratio | Bots' CPU |"
        );
        println!("{}|", "|---".repeat(14));
    }

    /// Measures walking bots and their baseline, and tells whether the server bore them without cutting views.
    fn walk(&self, scenario: Scenario, bots: usize) -> Result<bool> {
        let server = Served::start(Some(NPCS_A_BOT * bots), &[])?;
        let (report, window, ()) = measure(&server, scenario, bots, settle(bots), async || {
            tokio::time::sleep(MEASURE).await;
            Ok(())
        })?;
        server.stop()?;
        let bare = bare::measure(bots, window.bytes_a_tick(bots))?;
        self.row(&format!("{scenario:?}").to_lowercase(), &report, &window, Some(bare));
        Ok(report.failed == 0 && window.view_cuts() == 0)
    }

    /// The row is that of 100 who play on, while 200 more connect from a third process, get their land, and leave.
    fn joins(&self) -> Result<String> {
        let server = Served::start(Some(NPCS_A_BOT * 100), &[])?;
        let mut crowd = std::process::Command::new(env!("CARGO_BIN_EXE_hylith"));
        crowd.args(["bot", "--count", "200", "--at-once", "--scenario", "crowd", "--name", "New", "--json"]);
        crowd.args(["--server", &server.address.to_string(), "--seconds", &settle(0).as_secs().to_string()]);
        let join = move || Ok(serde_json::from_slice::<serde_json::Value>(&crowd.output()?.stdout)?);
        let (report, window, new) =
            measure(&server, Scenario::Spread, 100, settle(100), async || tokio::task::spawn_blocking(join).await?)?;
        let seconds = |key: &str| new["join_ms"][key].as_f64().unwrap_or(f64::NAN) / 1000.0;
        server.stop()?;
        self.row("spread, as 200 join", &report, &window, None);
        Ok(format!(
            "Of 200 who connect at once, {} get in and {} fail. The median join takes {:.1} s, and the slowest {:.1} s. \
             The longest gap between two ticks that any of the 100 sees is {:.0} ms.",
            new["joined"],
            new["failed"],
            seconds("p50"),
            seconds("max"),
            report.tick_gap_ms.max
        ))
    }

    fn explore(&self, seconds: u64) -> Result<String> {
        let server = Served::start(None, &["--memory-budget", "512M"])?;
        let (report, window, ()) = measure(&server, Scenario::Explore, 20, Duration::ZERO, async || {
            tokio::time::sleep(Duration::from_secs(seconds)).await;
            Ok(())
        })?;
        server.stop()?;
        self.row("explore", &report, &window, None);
        Ok(format!("In {seconds} s under a budget of 512 MiB, the explorers have {} columns made.", window.generated()))
    }

    fn row(&self, name: &str, report: &LoadReport, window: &Window, bare: Option<f64>) {
        let (cpu, bots) = (window.server_cpu(), report.joined.max(1));
        let cells = [
            name.into(),
            report.joined.to_string(),
            report.failed.to_string(),
            window.npcs().to_string(),
            format!("{:.1}", report.tps),
            format!("{:.1}, {}, {} ms", window.mean_ms(), window.percentile_ms(99), window.percentile_ms(100)),
            format!("{:.0} ms", report.tick_gap_ms.p99),
            window.view_cuts().to_string(),
            format!("{} MiB", window.peak_mib()),
            format!("{:.0} kB/s", window.bytes_a_tick(bots)[0] as f64 * 0.03),
            format!("{:.0}%", cpu * 100.0),
            bare.map_or(String::new(), |bare| format!("{:.0}%", bare * 100.0)),
            bare.map_or(String::new(), |bare| format!("{:.1}", cpu / bare)),
            format!("{:.0}%", window.own_cpu() * 100.0),
        ];
        println!("| {} |", cells.join(" | "));
        report.errors.iter().for_each(|(error, count)| eprintln!("{count} failed: {error}"));
        if self.has_profile {
            eprintln!("{}", window.profile());
        }
    }
}

/// The time that land and wildlife get to arrive after the last join.
fn settle(bots: usize) -> Duration {
    Duration::from_secs(15) + Duration::from_millis(50) * bots as u32
}

/// Runs bots in this process, and measures the server for as long as `during` takes once they have settled.
fn measure<T>(
    server: &Served,
    scenario: Scenario,
    bots: usize,
    settle: Duration,
    during: impl AsyncFnOnce() -> Result<T>,
) -> Result<(LoadReport, Window, T)> {
    let (mut options, mut outcome) = (LoadOptions::new(server.address, bots, scenario), Err("all bots failed".into()));
    options.settle = settle;
    let watch = async || -> Result<_> {
        let first = Sample::take(server).await?;
        let result = during().await?;
        Ok((Window { first, last: Sample::take(server).await? }, result))
    };
    let report = runtime()?.block_on(run_load(&options, async { outcome = watch().await }))?;
    outcome.map(|(window, result)| (report, window, result))
}

/// The median of nine starts in an empty folder, from the process's start to its log line, and the last one at rest.
fn boot() -> Result<String> {
    let mut times = (0..8).map(|_| Served::start(None, &[])?.stop()).collect::<Result<Vec<_>>>()?;
    let server = Served::start(None, &[])?;
    std::thread::sleep(Duration::from_secs(1));
    let (started, before) = (Instant::now(), process::cpu_time(server.id())?);
    std::thread::sleep(MEASURE);
    let idle = (process::cpu_time(server.id())? - before).div_duration_f64(started.elapsed());
    let memory = process::peak_mib(server.id())?;
    times.push(server.stop()?);
    times.sort();
    Ok(format!(
        "A boot takes {} ms and {memory} MiB. Idle, it uses {:.1}% of a core.",
        times[4].as_millis(),
        idle * 100.0
    ))
}

/// One thread, which leaves the rest of the machine to the server.
fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
