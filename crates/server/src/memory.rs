//! The process's memory, beside its budget.

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::Server;

/// From this share of the memory budget, views are as short as they can be and no further player is admitted.
pub const MEMORY_FULL: f64 = 0.95;
/// The default budget under a cgroup's limit, in percent of it. The kernel's buffers and the page cache need the rest.
const CGROUP_PERCENT: u64 = 85;
/// The default budget without such a limit, in percent of the machine's memory, which other programs share.
const MACHINE_PERCENT: u64 = 50;

/// The resident memory of this process in bytes, where the system tells it.
pub fn resident_bytes() -> Option<usize> {
    memory_stats::memory_stats().map(|memory| memory.physical_mem)
}

impl Server {
    /// How much of its [memory budget](crate::ServerBuilder::memory_budget) the process uses, if it has one. 1 is all.
    pub fn memory_share(&self) -> Option<f64> {
        let budget = self.config().memory_budget?;
        Some(resident_bytes()? as f64 / budget as f64)
    }

    pub(crate) fn is_memory_full(&self) -> bool {
        self.memory_share().is_some_and(|share| share >= MEMORY_FULL)
    }
}

/// The budget that was given, or else the default for this process. It logs which.
pub(crate) fn choose_budget(given: Option<u64>) -> Option<u64> {
    if let Some(bytes) = given {
        tracing::info!("The memory budget is {} MiB.", bytes >> 20);
        return given;
    }
    let default = System::new().ok().and_then(|mut system| {
        system.refresh_memory();
        default_budget(system.total_memory(), cgroup_limit(&mut system))
    });
    let Some((bytes, origin)) = default else {
        tracing::warn!("The system does not tell how much memory it has, so there is no budget. Pass --memory-budget.");
        return None;
    };
    tracing::info!("The memory budget is {} MiB, {origin}. --memory-budget sets another.", bytes >> 20);
    Some(bytes)
}

/// The least limit on this process's cgroup and those above it. Without one it may be the machine's memory.
fn cgroup_limit(system: &mut System) -> Option<u64> {
    let pid = sysinfo::get_current_pid().ok()?;
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
    // Some containers show only their own cgroup, as the root, and not the path that the process is listed under.
    let limits = system.process(pid).and_then(|process| process.cgroup_limits()).or_else(|| system.cgroup_limits())?;
    Some(limits.total_memory)
}

/// The default budget, and the words for where it comes from. A `machine` of 0 bytes is unknown.
fn default_budget(machine: u64, cgroup: Option<u64>) -> Option<(u64, String)> {
    let (total, percent, owner) = match cgroup {
        Some(limit) if limit < machine => (limit, CGROUP_PERCENT, "cgroup"),
        _ if machine > 0 => (machine, MACHINE_PERCENT, "machine"),
        _ => return None,
    };
    Some((total / 100 * percent, format!("{percent}% of the {owner}'s {} MiB", total >> 20)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_budget_follows_a_cgroup_only_if_that_sets_a_limit() {
        const MIB: u64 = 1 << 20;
        let of_the_machine = Some((4000 * MIB, "50% of the machine's 8000 MiB".to_owned()));
        for cgroup in [None, Some(8000 * MIB), Some(u64::MAX)] {
            assert_eq!(default_budget(8000 * MIB, cgroup), of_the_machine);
        }
        let of_the_cgroup = Some((850 * MIB, "85% of the cgroup's 1000 MiB".to_owned()));
        assert_eq!(default_budget(8000 * MIB, Some(1000 * MIB)), of_the_cgroup);
        assert_eq!(default_budget(0, None), None);
    }
}
