//! The scripts of one world: starting, reloading and ticking each pack's VM.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_server::{ScriptUsage, ScriptUsages, Server};
use hylith_world::{TICKS_PER_SECOND, Tick, WorldHandle};

use crate::program::{MAIN, ModuleId, Program, Programs};
use crate::store::WorldData;
use crate::vm::{Cause, Vm};
use crate::{commands, custom_types, events, sandbox, tasks};

#[derive(Resource, Default)]
pub(crate) struct Scripts {
    /// In load order.
    pub(crate) vms: Arc<[Arc<Vm>]>,
    has_loaded: bool,
    /// Each pack's time in the ticks since the last report.
    times: BTreeMap<String, Vec<Duration>>,
}

impl Scripts {
    pub(crate) fn of_pack(world: &World, pack: &str) -> Option<Arc<Vm>> {
        world.resource::<Self>().vms.iter().find(|vm| vm.pack() == pack).cloned()
    }
}

/// Starts the scripts in a world's first tick, and runs their timers.
pub(crate) fn tick(world: &mut World) {
    if !world.resource::<Scripts>().has_loaded {
        world.resource_mut::<Scripts>().has_loaded = true;
        load(world, None);
    }
    let vms = world.resource::<Scripts>().vms.clone();
    if vms.is_empty() {
        return;
    }
    let tick = world.resource::<Tick>();
    let (elapsed, is_report_due) = (tick.elapsed, tick.number.is_multiple_of(TICKS_PER_SECOND.into()));
    for vm in &*vms {
        let took = vm.next_tick();
        world.resource_mut::<Scripts>().times.entry(vm.pack().to_owned()).or_default().push(took);
        // A world that closes gets one last tick, in which nothing new should begin.
        if !world.resource::<WorldHandle>().is_stopping() {
            tasks::run_due(world, vm, elapsed);
        }
    }
    if is_report_due {
        report(world);
    }
}

/// Brings the running scripts in line with the packs. The pack `restarted` starts anew even if it has not changed.
pub(crate) fn load(world: &mut World, restarted: Option<&str>) {
    let programs = world.resource::<Server>().shared::<Programs>().unwrap_or_default();
    let programs: Vec<_> = programs.0.iter().filter(|program| program.module(&ModuleId::own(MAIN)).is_some()).collect();
    let old = world.resource::<Scripts>().vms.clone();
    for gone in old.iter().filter(|vm| programs.iter().all(|program| program.pack != vm.pack())) {
        commands::publish(world, gone.pack(), &[]);
        custom_types::remove(world, gone);
    }
    let mut vms = Vec::new();
    for program in programs {
        vms.push(match old.iter().find(|vm| vm.pack() == program.pack) {
            Some(vm) if vm.program == *program && restarted != Some(vm.pack()) => vm.clone(),
            old => start(world, program, old),
        });
    }
    world.resource_mut::<Scripts>().vms = vms.into();
    report(world);
}

/// Runs a pack's `main.luau` in a new VM, and gives the VM that is to be used from now on.
///
/// What a VM registers takes effect only once it is in use. So if `main.luau` fails halfway, the old VM goes on as it
/// was, and no handler is doubled or lost.
fn start(world: &mut World, program: &Arc<Program>, old: Option<&Arc<Vm>>) -> Arc<Vm> {
    let vm = Vm::new(program.clone(), world);
    let has_run = vm.call(world, Cause::Script, &mut |_| {
        sandbox::prepare(&vm)?;
        sandbox::require(&vm, &ModuleId::own(MAIN)).map(drop)
    });
    let mut state = vm.state.lock();
    state.has_started = true;
    if has_run {
        let commands = state.commands.clone();
        drop(state);
        vm.next_tick();
        if let Some(old) = old {
            custom_types::remove(world, old);
        }
        custom_types::add(world, &vm);
        commands::publish(world, vm.pack(), &commands);
        remember_guards(world, &vm);
        return vm;
    }
    let error = state.stopped.take().or(state.last_error.clone()).unwrap_or_default();
    drop(state);
    if let Some(old) = old {
        let (pack, name) = (vm.pack(), world.resource::<WorldHandle>().name());
        let mut old_state = old.state.lock();
        let outcome = if old_state.stopped.is_none() { "the last good version runs on" } else { "they stay stopped" };
        tracing::error!("The scripts of {pack} did not start in the world {name:?}, so {outcome}: {error}");
        old_state.last_error = Some(error);
        return old.clone();
    }
    let guarded = world.resource::<WorldData>().guards.get(vm.pack()).cloned().unwrap_or_default();
    events::deny(world, &vm, &guarded);
    vm.stop(format!("they did not start ({error})"));
    vm
}

/// Saves which events a pack guards. If it then fails to start at a later boot, those events are denied.
pub(crate) fn remember_guards(world: &mut World, vm: &Vm) {
    let guarded = vm.state.lock().handlers.guarded_events();
    let guards = &mut world.resource_mut::<WorldData>().into_inner().guards;
    if guarded.is_empty() {
        guards.remove(vm.pack());
    } else {
        guards.insert(vm.pack().to_owned(), guarded);
    }
}

/// Takes a closing world's commands and figures out of the server's lists.
pub(crate) fn leave(world: &mut World) {
    for vm in &*world.resource::<Scripts>().vms {
        commands::publish(world, vm.pack(), &[]);
    }
    set_usages(world, Vec::new());
}

fn report(world: &mut World) {
    let times = std::mem::take(&mut world.resource_mut::<Scripts>().times);
    let usage_of = |vm: &Arc<Vm>| {
        let (mut usage, state) = (ScriptUsage::default(), vm.state.lock());
        (usage.pack, usage.world) = (vm.pack().into(), world.resource::<WorldHandle>().name().into());
        (usage.stopped, usage.last_error) = (state.stopped.clone(), state.last_error.clone());
        usage.memory = vm.lua.used_memory();
        if let Some(times) = times.get(vm.pack()) {
            usage.mean = times.iter().sum::<Duration>() / times.len() as u32;
            usage.longest = times.iter().copied().max().unwrap_or_default();
        }
        usage
    };
    set_usages(world, world.resource::<Scripts>().vms.iter().map(usage_of).collect());
}

fn set_usages(world: &World, usages: Vec<ScriptUsage>) {
    if let Some(shared) = world.resource::<Server>().shared::<ScriptUsages>() {
        shared.set(world.resource::<WorldHandle>().name(), usages);
    }
}
