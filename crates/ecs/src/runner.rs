//! Runs the ticking systems.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use bevy_ecs::system::RunSystemError;

use crate::registry::Registry;
use crate::spec::Body;
use crate::{Label, Phase, Timing, Timings};

/// The real time since the running system last ran: one tick, or more for a system with an interval.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Delta(pub Duration);

/// Whether a world's Simulate phase runs. The other phases always do, so that players can still join, talk and leave.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunMode {
    /// Every system runs.
    #[default]
    Running,
    /// Of the Simulate phase, only systems that run [even when paused](crate::SystemSpec::even_when_paused) do.
    Paused,
    /// No system of the Simulate phase runs.
    Stopped,
}

/// An [essential](crate::SystemSpec::essential) system keeps failing, so the world cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the system {system} keeps failing: {cause}")]
#[non_exhaustive]
pub struct Fatal {
    /// The system's name.
    pub system: Label,
    /// Its latest failure.
    pub cause: String,
}

/// Runs one tick, as if `elapsed` had passed since the last. Each system's commands are applied before the next starts.
///
/// A system that panics is logged by name, and switched off if it keeps failing. The rest run on.
pub fn run_systems(world: &mut World, elapsed: Duration) -> Result<(), Fatal> {
    let entries_in_order = world.get_resource_or_init::<Registry>().ticking.clone();
    let mut timings = world.contains_resource::<Timings>().then(|| Vec::with_capacity(entries_in_order.len()));
    for entry in &*entries_in_order {
        let (Body::Tick(system), spec) = (&entry.spec.body, &entry.spec) else { continue };
        let is_paused = match world.get_resource::<RunMode>() {
            None | Some(RunMode::Running) => false,
            Some(mode) => spec.phase == Phase::Simulate && !(spec.when_paused && *mode == RunMode::Paused),
        };
        let mut state = entry.state.lock();
        if state.is_disabled || is_paused {
            continue;
        }
        state.time_since_last_run += elapsed;
        if state.time_since_last_run < spec.interval {
            continue;
        }
        *world.get_resource_or_init::<Delta>() = Delta(std::mem::take(&mut state.time_since_last_run));
        drop(state);
        let started = if timings.is_some() { Some(Instant::now()) } else { None };
        entry.run_guarded(world, |world| match system.lock().run((), world) {
            Err(RunSystemError::Failed(error)) => Err(error.to_string()),
            Ok(()) | Err(RunSystemError::Skipped(_)) => Ok(()),
        });
        if let (Some(timings), Some(started)) = (&mut timings, started) {
            timings.push(Timing { system: spec.name.clone(), phase: spec.phase, took: started.elapsed() });
        }
    }
    if let (Some(timings), Some(mut last)) = (timings, world.get_resource_mut::<Timings>()) {
        last.0 = timings;
    }
    // Change ticks are 32 bits wide, so old ones must be moved up before they wrap.
    if let Some(check) = world.check_change_ticks() {
        for entry in &*entries_in_order {
            if let Body::Tick(system) = &entry.spec.body {
                system.lock().check_change_tick(check);
            }
        }
    }
    world.clear_trackers();
    world.resource_mut::<Registry>().fatal.take().map_or(Ok(()), Err)
}

/// Runs `job`, and turns a panic into its message.
pub fn contain<T>(job: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(job)).map_err(|panic| {
        let text = panic.downcast_ref::<&str>().copied().or_else(|| panic.downcast_ref::<String>().map(String::as_str));
        format!("panic: {}", text.unwrap_or("no message"))
    })
}
