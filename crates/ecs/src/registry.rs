//! The systems of one world, in order.

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::spec::Body;
use crate::{Fatal, Label, OrderError, SystemSpec, order};

/// What a failure adds to a system's failure score. Each successful run takes 1 off.
const FAILURE_COST: u32 = 30;
/// The score at which a system is switched off: ten failures in a row, or somewhat more among successful runs.
const FAILURE_LIMIT: u32 = 10 * FAILURE_COST;

/// Systems in running order. It is shared, so that a tick can go through it while systems are added or removed.
pub(crate) type EntryList = Arc<[Arc<Entry>]>;

#[derive(Resource, Default)]
pub(crate) struct Registry {
    /// In the order of registration.
    entries: Vec<Arc<Entry>>,
    pub(crate) ticking: EntryList,
    pub(crate) handlers: FxHashMap<TypeId, EntryList>,
    /// The system that is running.
    pub(crate) running: Option<Label>,
    /// How many events are being handled, one inside the other.
    pub(crate) depth: u32,
    pub(crate) fatal: Option<Fatal>,
}

pub(crate) struct Entry {
    pub(crate) spec: SystemSpec,
    pub(crate) state: Mutex<State>,
}

#[derive(Default)]
pub(crate) struct State {
    /// It has been removed, or has failed too often.
    pub(crate) is_disabled: bool,
    pub(crate) time_since_last_run: Duration,
    failure_score: u32,
}

pub(crate) fn add(world: &mut World, specs: Vec<SystemSpec>) -> Result<(), OrderError> {
    let new: Vec<_> = specs.into_iter().map(|spec| Arc::new(Entry { spec, state: Mutex::default() })).collect();
    let mut registry = world.get_resource_or_init::<Registry>();
    let entries = [&registry.entries[..], &new].concat();
    registry.set_entries(entries)?;
    for entry in new {
        if let Body::Tick(system) = &entry.spec.body {
            system.lock().initialize(world);
        }
        entry.spec.on_add.iter().for_each(|hook| hook(world));
    }
    Ok(())
}

pub(crate) fn remove(world: &mut World, name: &str) -> Result<(), OrderError> {
    let mut registry = world.get_resource_or_init::<Registry>();
    let (removed, kept): (Vec<_>, _) = registry.entries.iter().cloned().partition(|entry| entry.spec.name == name);
    let entry = removed.first().ok_or_else(|| OrderError::NotRegistered(name.into()))?;
    registry.set_entries(kept)?;
    entry.state.lock().is_disabled = true;
    entry.spec.on_remove.iter().for_each(|hook| hook(world));
    Ok(())
}

impl Registry {
    /// Takes `entries` as the new set, if they can be put in order.
    fn set_entries(&mut self, entries: Vec<Arc<Entry>>) -> Result<(), OrderError> {
        let (mut ticking, mut handlers) = (Vec::new(), FxHashMap::<_, Vec<_>>::default());
        for index in order::sort(&entries.iter().map(|entry| &entry.spec).collect::<Vec<_>>())? {
            match entries[index].spec.body {
                Body::Tick(_) => ticking.push(entries[index].clone()),
                Body::Handler(event, _) => handlers.entry(event).or_default().push(entries[index].clone()),
                Body::Group => {}
            }
        }
        self.handlers =
            handlers.into_iter().map(|(event, entries_in_order)| (event, entries_in_order.into())).collect();
        (self.entries, self.ticking) = (entries, ticking.into());
        Ok(())
    }
}

impl Entry {
    /// Runs the system or handler through `call`, catches its panic, and tells whether it succeeded.
    ///
    /// A ticking system that keeps failing is switched off. A handler never is, since it may be all that cancels an
    /// event that must not happen.
    pub(crate) fn run_guarded(&self, world: &mut World, call: impl FnOnce(&mut World) -> Result<(), String>) -> bool {
        let name = &self.spec.name;
        let outer = world.resource_mut::<Registry>().running.replace(name.clone());
        let outcome = crate::contain(|| call(world).map(|()| world.flush())).flatten();
        let (mut registry, mut state) = (world.resource_mut::<Registry>(), self.state.lock());
        registry.running = outer;
        let Err(cause) = outcome else {
            state.failure_score = state.failure_score.saturating_sub(1);
            return true;
        };
        let was_below_limit = state.failure_score < FAILURE_LIMIT;
        if was_below_limit {
            state.failure_score += FAILURE_COST;
            tracing::error!("The system {name} failed: {cause}");
        }
        if state.failure_score < FAILURE_LIMIT {
            return false;
        }
        if self.spec.essential {
            registry.fatal = Some(Fatal { system: name.clone(), cause });
        } else if matches!(self.spec.body, Body::Tick(_)) {
            state.is_disabled = true;
            tracing::error!("The system {name} keeps failing, and is switched off.");
        } else if was_below_limit {
            tracing::error!("The handler {name} keeps failing. Its failures are not logged until it recovers.");
        }
        false
    }
}
