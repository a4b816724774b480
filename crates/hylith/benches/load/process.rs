//! Child processes, and what Linux says that a process has used.

use std::process::Child;
use std::time::Duration;

use crate::Result;

/// A child that is killed when this is dropped.
pub(crate) struct Owned(pub(crate) Child);

impl Drop for Owned {
    fn drop(&mut self) {
        _ = self.0.kill().and(self.0.wait());
    }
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
    let status = read(pid, "status")?;
    let kib = status.split_once("VmHWM:").and_then(|(_, rest)| rest.split_whitespace().next()).ok_or("no VmHWM")?;
    Ok(kib.parse::<u64>()?.div_ceil(1024))
}

fn read(pid: u32, name: &str) -> Result<String> {
    Ok(std::fs::read_to_string(format!("/proc/{pid}/{name}")).map_err(|error| format!("this needs Linux: {error}"))?)
}
