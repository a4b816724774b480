//! Delivers the server's events to scripts.
//!
//! Building a table from Rust costs a protected call for each field. So an event's fields are passed as plain
//! arguments to a small Luau function, made for each handler, which builds the table, calls the handler, and returns
//! what the handler may have changed.
//!
//! A handler from `events.on` is a *guard* if its event can be cancelled. A guard fails closed: if it raises an error,
//! or its pack is stopped, the event is cancelled.

mod kinds;

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_ecs::Store;
pub(crate) use kinds::{EventKind, KINDS};
use mlua::{Function, Value, Variadic};

use crate::api::{Answer, Binding, Fault, Request, Section, unknown};
use crate::host::{self, Scripts};
use crate::limits;
use crate::value::Data;
use crate::vm::{Cause, Vm};

const ADD_SIGNATURE: &str = "<E>(event: EventName, handler: (event: E) -> ()) -> number";

pub(crate) const API: Section = Section::functions(
    "events",
    "Handlers run at once, in the packs' load order, and cannot wait. [Events](#event-types) lists them all.",
    &[
        Binding::new(
            "on",
            ADD_SIGNATURE,
            "Adds a handler that may cancel the event, and gives an id. If the handler fails or its pack is stopped, \
             the event is cancelled.",
            |request| add(request, true),
        ),
        Binding::new(
            "observe",
            ADD_SIGNATURE,
            "Adds a handler that runs after those of `on` unless they cancel, and gives an id. It may change the \
             event, but never cancels it.",
            |request| add(request, false),
        ),
        Binding::new("remove", "(id: number) -> ()", "Removes a handler.", remove),
    ],
);

/// One VM's handlers.
#[derive(Default)]
pub(crate) struct Handlers {
    /// By the index of their event in [`KINDS`]. A list is replaced when it changes, so that a delivery can hold on to it.
    by_kind: [Arc<[Handler]>; kinds::KIND_COUNT],
    last_id: u32,
}

#[derive(Clone)]
struct Handler {
    id: u32,
    /// Whether it came from `events.on`, and so runs in the first round.
    may_cancel: bool,
    /// A stopped pack has none.
    function: Option<Function>,
}

/// The kinds of event that this world hands to scripts. The others cost nothing.
#[derive(Resource, Default)]
pub(crate) struct Hooked([bool; kinds::KIND_COUNT]);

/// An event as scripts see it.
trait Subject {
    /// Its values, in the order of [`EventKind::fields`].
    fn fields(&self, world: &World) -> Vec<Data>;

    /// Takes the values that a handler has left in the [`EventKind::changeable`] fields.
    fn change(&mut self, _values: [&Value; 2]) -> Result<(), Fault> {
        Ok(())
    }
}

impl Handlers {
    /// The names of the events that have a guard.
    pub(crate) fn guarded_events(&self) -> Vec<String> {
        let has_guard = |(kind, list): &(&EventKind, &Arc<[Handler]>)| {
            kind.is_cancellable && list.iter().any(|handler| handler.may_cancel)
        };
        KINDS.iter().zip(&self.by_kind).filter(has_guard).map(|(kind, _)| kind.name.to_owned()).collect()
    }

    pub(crate) fn drop_functions(&mut self) {
        for list in &mut self.by_kind {
            *list = list.iter().map(|handler| Handler { function: None, ..*handler }).collect();
        }
    }

    fn push(&mut self, kind: usize, may_cancel: bool, function: Option<Function>) -> u32 {
        self.last_id = self.last_id.wrapping_add(1);
        let new = Handler { id: self.last_id, may_cancel, function };
        self.by_kind[kind] = self.by_kind[kind].iter().cloned().chain([new]).collect();
        self.last_id
    }
}

fn add(request: &mut Request<'_>, may_cancel: bool) -> Answer {
    let (name, handler) = (request.text(0)?, request.function(1)?);
    let kind = index_of(&name).ok_or_else(|| unknown("event", &name, KINDS.iter().map(|kind| kind.name)))?;
    if request.vm.state.lock().handlers.by_kind[kind].len() >= limits::REGISTRATIONS {
        return Err(format!("a pack may have {} handlers of one event", limits::REGISTRATIONS).into());
    }
    let source = adapter_source(&KINDS[kind], may_cancel);
    let function = request.vm.lua.load(source).set_name("=event").call(handler)?;
    hook(request.world, kind);
    let id = request.vm.state.lock().handlers.push(kind, may_cancel, Some(function));
    update_guards(request);
    Ok(Data::Number(id.into()))
}

fn remove(request: &mut Request<'_>) -> Answer {
    let id = request.number(0)? as u32;
    for list in &mut request.vm.state.lock().handlers.by_kind {
        *list = list.iter().filter(|handler| handler.id != id).cloned().collect();
    }
    update_guards(request);
    Ok(Data::Nil)
}

fn update_guards(request: &mut Request<'_>) {
    if Scripts::of_pack(request.world, request.vm.pack()).is_some_and(|in_use| Arc::ptr_eq(&in_use, request.vm)) {
        host::remember_guards(request.world, request.vm);
    }
}

/// Has a pack that could not start deny the events with these names.
pub(crate) fn deny(world: &mut World, vm: &Vm, names: &[String]) {
    for kind in names.iter().filter_map(|name| index_of(name)) {
        hook(world, kind);
        vm.state.lock().handlers.push(kind, true, None);
    }
}

fn index_of(name: &str) -> Option<usize> {
    KINDS.iter().position(|kind| kind.name == name)
}

fn hook(world: &mut World, kind: usize) {
    if !std::mem::replace(&mut world.resource_mut::<Hooked>().0[kind], true)
        && let Err(error) = world.add_systems([(KINDS[kind].system)(kind)])
    {
        tracing::error!("Scripts are not told of {}: {error}", KINDS[kind].name);
    }
}

/// A chunk that takes a handler, and returns the function that the server calls for it.
fn adapter_source(kind: &EventKind, may_cancel: bool) -> String {
    let names: Vec<_> = kind.fields.iter().map(|(name, _)| *name).collect();
    let fields: String = names.iter().map(|name| format!("{name} = {name}, ")).collect();
    let changed: String = kind.changeable.iter().map(|name| format!(", event.{name}")).collect();
    let cancel = match (kind.is_cancellable, may_cancel) {
        (true, true) => "event.cancelled = true",
        (true, false) => "error('only a handler from events.on can cancel', 2)",
        (false, _) => "error('this event cannot be cancelled', 2)",
    };
    format!(
        "local handler = ...
        local function cancel(event) {cancel} end
        return function({})
            local event = {{ {fields}cancel = cancel, cancelled = false }}
            handler(event)
            return event.cancelled{changed}
        end",
        names.join(", ")
    )
}

/// Calls every pack's handlers of an event, and tells whether it is cancelled.
fn deliver(world: &mut World, kind: usize, event: &mut dyn Subject) -> bool {
    let (vms, mut observers) = (world.resource::<Scripts>().vms.clone(), Vec::new());
    for vm in &*vms {
        let handlers = vm.state.lock().handlers.by_kind[kind].clone();
        for handler in &*handlers {
            if !handler.may_cancel {
                observers.push((vm, handler.clone()));
            } else if !allows(world, vm, handler, event) && KINDS[kind].is_cancellable {
                return true;
            }
        }
    }
    for (vm, handler) in observers {
        allows(world, vm, &handler, event);
    }
    false
}

/// Calls one handler, and tells whether it has run to its end without cancelling.
fn allows(world: &mut World, vm: &Arc<Vm>, handler: &Handler, event: &mut dyn Subject) -> bool {
    let Some(function) = &handler.function else { return false };
    let (fields, mut is_cancelled) = (event.fields(world), false);
    let has_run = vm.call(world, Cause::Server, &mut |_| {
        let (cancelled, first, second): (bool, Value, Value) = function.call(Variadic::from_iter(&fields))?;
        is_cancelled = cancelled;
        event.change([&first, &second]).map_err(|Fault(problem)| {
            mlua::Error::runtime(format!("a handler has left a wrong value in its event: {problem}"))
        })
    });
    has_run && !is_cancelled
}
