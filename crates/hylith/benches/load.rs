//! Walking bots against a real server process, beside one bot alone: `cargo bench -p hylith --bench load [BOTS [SECONDS]]`.

#![allow(clippy::print_stdout, reason = "the table is the result")]

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hylith::bot::{LoadOptions, Scenario, run_load};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let mut numbers = std::env::args().filter_map(|arg| arg.parse::<u16>().ok());
    let (bots, seconds) = (numbers.next().unwrap_or(100), numbers.next().unwrap_or(30));
    println!("View radius 6, new terrain with the seed 1, {seconds} s of walking after the last join.");
    println!(
        "| scenario | bots | failed | ticks/s | 99% tick gap | slowest join | columns sent | server CPU | server memory |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    for (scenario, count) in [(Scenario::Spread, 1), (Scenario::Spread, bots), (Scenario::Crowd, bots)] {
        measure(scenario, count, seconds)?;
    }
    Ok(())
}

fn measure(scenario: Scenario, count: u16, seconds: u16) -> Result<()> {
    let dir = tempfile::tempdir()?;
    std::fs::write(dir.path().join("config.json"), r#"{"MaxPlayers": 0}"#)?;
    let mut server = Command::new(env!("CARGO_BIN_EXE_hylith"));
    server.args(["serve", "--auth-mode", "insecure", "--bind", "127.0.0.1:0", "--seed", "1"]).current_dir(dir.path());
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut log = BufReader::new(server.stdout.take().ok_or("the server has no output")?)
        .lines()
        .map_while(std::result::Result::ok);
    let address =
        log.find_map(|line| line.split_once("Listening on ")?.1.parse().ok()).ok_or("the server did not start")?;
    std::thread::spawn(move || log.for_each(drop));

    let (options, started) = (LoadOptions::new(address, count.into(), scenario), Instant::now());
    let walking = run_load(&options, async { tokio::time::sleep(Duration::from_secs(seconds.into())).await });
    let report = tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(walking);
    let usage = usage(server.id(), started.elapsed()).unwrap_or_else(|| "not known | not known".into());
    writeln!(server.stdin.as_mut().ok_or("the server has no input")?, "stop")?;
    server.wait()?;
    let report = report?;
    let (gap, join) = (report.tick_gap_ms.p99, report.join_ms.max);
    println!(
        "| {scenario:?} | {count} | {} | {:.2} | {gap:.0} ms | {join:.0} ms | {} | {usage} |",
        report.failed, report.tps, report.columns
    );
    Ok(())
}

/// A process's share of one core and its peak resident memory, on Linux.
fn usage(pid: u32, elapsed: Duration) -> Option<String> {
    let read = |name| std::fs::read_to_string(format!("/proc/{pid}/{name}")).ok();
    let (stat, status) = (read("stat")?, read("status")?);
    let hundredths: f64 = stat
        .rsplit_once(')')?
        .1
        .split_whitespace()
        .skip(11)
        .take(2)
        .filter_map(|field| field.parse::<f64>().ok())
        .sum();
    let peak_kib: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(format!("{:.0}% | {} MiB", hundredths / elapsed.as_secs_f64(), peak_kib >> 10))
}
