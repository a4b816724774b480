//! Child processes, the cores that they run on, and what Linux says that a process has used.

use std::process::{Child, Command};
use std::time::Duration;

use crate::Result;

/// A child that is killed when this is dropped.
pub(crate) struct Owned(pub(crate) Child);

impl Drop for Owned {
    fn drop(&mut self) {
        _ = self.0.kill().and(self.0.wait());
    }
}

/// While this exists, what the main thread starts is held to the second core, except for servers, which get the first.
pub(crate) struct Pinned {
    /// The cores that it had before, as `taskset` lists them.
    before: String,
}

impl Pinned {
    pub(crate) fn new() -> Result<Self> {
        let before = field(std::process::id(), "Cpus_allowed_list:")?;
        hold_to("1")?;
        Ok(Self { before })
    }

    pub(crate) fn start_server<T>(pinned: Option<&Self>, start: impl FnOnce() -> Result<T>) -> Result<T> {
        if pinned.is_none() {
            return start();
        }
        hold_to("0")?;
        let server = start();
        hold_to("1").and(server)
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        _ = hold_to(&self.before);
    }
}

/// Holds the main thread to some cores. Threads and processes inherit that from the thread that starts them.
fn hold_to(cores: &str) -> Result<()> {
    let output = Command::new("taskset").args(["-pc", cores, &std::process::id().to_string()]).output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

/// The time of all its threads, in the kernel too.
pub(crate) fn cpu_time(pid: u32) -> Result<Duration> {
    let stat = read(pid, "stat")?;
    let fields = stat.rsplit_once(')').ok_or("stat has no name")?.1.split_whitespace();
    let hundredths = fields.skip(11).take(2).map(str::parse::<u64>).sum::<std::result::Result<u64, _>>()?;
    Ok(Duration::from_millis(10 * hundredths))
}

/// The most resident memory that it has had.
pub(crate) fn peak_mib(pid: u32) -> Result<u64> {
    Ok(field(pid, "VmHWM:")?.parse::<u64>()?.div_ceil(1024))
}

pub(crate) fn resident_mib(pid: u32) -> Result<u64> {
    Ok(field(pid, "VmRSS:")?.parse::<u64>()?.div_ceil(1024))
}

/// The word after `name` in a process's status.
fn field(pid: u32, name: &str) -> Result<String> {
    let status = read(pid, "status")?;
    let word = status.split_once(name).and_then(|(_, rest)| rest.split_whitespace().next());
    Ok(word.ok_or_else(|| format!("the status has no {name}"))?.into())
}

fn read(pid: u32, name: &str) -> Result<String> {
    Ok(std::fs::read_to_string(format!("/proc/{pid}/{name}")).map_err(|error| format!("this needs Linux: {error}"))?)
}
