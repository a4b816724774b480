//! The functions that scripts can call.
//!
//! Each is one [`Binding`], which holds its code, its Luau type and its description. The VM's module `@hylith`, the
//! type definitions and the reference page are all made from [`SECTIONS`], so they cannot disagree about what exists.

mod entities;
mod items;
mod network;
mod npcs;
mod players;
mod request;
mod server;
mod world;

use std::sync::Arc;

use bevy_ecs::prelude::*;
use mlua::MultiValue;
pub(crate) use players::describe as describe_player;
pub(crate) use request::{Request, amount, boolean, field, optional, position, text};
pub(crate) use server::PRINT;

use crate::value::Data;
use crate::{Shared, commands, custom_types, events, meter, store, tasks, vm};

/// The whole API, in the order of the reference page.
pub(crate) static SECTIONS: &[Section] = &[
    commands::API,
    events::API,
    tasks::API,
    server::API,
    players::API,
    world::API,
    world::WORLDS_API,
    entities::API,
    npcs::API,
    store::WORLD_API,
    store::SERVER_API,
    store::MEMORY_API,
    network::API,
    custom_types::API,
    entities::METHODS,
    entities::LIVING_METHODS,
    players::METHODS,
    items::METHODS,
    npcs::METHODS,
    store::ENTITY_API,
];

/// A table of functions in the module `@hylith`, or a group of the methods of an entity.
pub(crate) struct Section {
    pub(crate) name: &'static str,
    pub(crate) about: &'static str,
    pub(crate) is_methods: bool,
    pub(crate) bindings: &'static [Binding],
}

pub(crate) struct Binding {
    pub(crate) name: &'static str,
    /// Its type in Luau's syntax.
    pub(crate) signature: &'static str,
    pub(crate) about: &'static str,
    /// Whether the calling coroutine is suspended once `run` has succeeded, until the server resumes it.
    pub(crate) waits: bool,
    run: fn(&mut Request<'_>) -> Answer,
}

/// Why a call did nothing. The script gets it as an ordinary error.
#[derive(Debug)]
pub(crate) struct Fault(pub(crate) String);

pub(crate) type Answer = Result<Data, Fault>;

#[derive(Resource)]
pub(crate) struct SharedHandle(pub(crate) Arc<Shared>);

impl Section {
    pub(crate) const fn functions(name: &'static str, about: &'static str, bindings: &'static [Binding]) -> Self {
        Self { name, about, is_methods: false, bindings }
    }

    pub(crate) const fn methods(name: &'static str, about: &'static str, bindings: &'static [Binding]) -> Self {
        Self { name, about, is_methods: true, bindings }
    }
}

impl Binding {
    pub(crate) const fn new(
        name: &'static str,
        signature: &'static str,
        about: &'static str,
        run: fn(&mut Request<'_>) -> Answer,
    ) -> Self {
        Self { name, signature, about, waits: false, run }
    }

    pub(crate) const fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    /// Runs it for the script that is running, and gives its value and its error.
    pub(crate) fn invoke(&self, args: MultiValue) -> (Data, Option<String>) {
        meter::read_soon();
        let answer = vm::running().filter(|vm| vm.stopped().is_none()).and_then(|vm| {
            vm::with_world(|world| {
                // A panic would pass through the script as a value that it could catch and ignore.
                let run = || (self.run)(&mut Request { world, vm: &vm, args });
                hylith_ecs::contain(run).unwrap_or_else(|panic| Err(panic.into()))
            })
        });
        match answer.unwrap_or_else(|| Err("the server cannot be called now".into())) {
            Ok(value) => (value, None),
            Err(Fault(problem)) => (Data::Nil, Some(format!("{}: {problem}", self.name))),
        }
    }
}

impl From<&str> for Fault {
    fn from(problem: &str) -> Self {
        Self(problem.to_owned())
    }
}

impl From<String> for Fault {
    fn from(problem: String) -> Self {
        Self(problem)
    }
}

impl From<mlua::Error> for Fault {
    fn from(error: mlua::Error) -> Self {
        Self(error.to_string())
    }
}

/// The error for a name that no pack defines, with the nearest one that is defined.
pub(crate) fn unknown<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Fault {
    let hint = hylith_packs::nearest(name, known).map(|near| format!("; did you mean {near:?}?")).unwrap_or_default();
    Fault(format!("there is no {kind} {name:?}{hint}"))
}
