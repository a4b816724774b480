//! Runs one case of a pack's test file, step by step, for a runner that owns the server.
//!
//! A test is a coroutine in a VM of its own, with the whole API of `@hylith`. What only the runner can do, such as
//! connecting a player or ticking, the module `@test` asks for by a [request](Step::Request).

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_server::Server;
use hylith_world::TICK;
use mlua::{Function, Table, Value};
use serde_json::Value as Json;

use crate::api::Binding;
use crate::program::{ModuleId, Program, Programs};
use crate::sandbox;
use crate::tasks::{self, Wake};
use crate::value::{self, Data};
use crate::vm::{Cause, Vm};

/// The source of the module `@test`, which is also its type definition.
pub(crate) const MODULE: &str = include_str!("luau/test.luau");
/// How the name of a test file ends, without its extension.
const SUFFIX: &str = ".test";

static REQUEST: Binding = Binding::new("test", "(name: string, args: any) -> any", "", |request| {
    let (name, args) = (request.text(0)?, value::to_json(request.get(1))?);
    let wake = Wake::park(request)?;
    request.vm.state.lock().test_request = Some(PendingRequest { name, args, wake });
    Ok(Data::Nil)
})
.waiting();

pub(crate) struct PendingRequest {
    name: String,
    args: Json,
    wake: Wake,
}

/// One case that is being run.
pub struct TestCase {
    vm: Arc<Vm>,
    /// The name of each case in the file.
    names: Vec<String>,
    wake: Option<Wake>,
}

/// Where a [`TestCase`] is.
#[derive(Debug)]
pub enum Step {
    /// It asks the runner to do something, and goes on after [`TestCase::answer`]. The request `finish` is its last.
    Request {
        /// What to do.
        name: String,
        /// The details.
        args: Json,
    },
    /// It waits for the server to tick.
    Waiting,
    /// It has raised this error.
    Failed(String),
}

/// The test files of a pack, as paths below `Scripts` without the extension.
pub fn files(server: &Server, pack: &str) -> Vec<String> {
    let Some(program) = program(server, pack) else { return Vec::new() };
    program.own_paths().filter(|path| path.ends_with(SUFFIX)).map(str::to_owned).collect()
}

fn program(server: &Server, pack: &str) -> Option<Arc<Program>> {
    server.shared::<Programs>()?.0.iter().find(|program| program.pack == pack).cloned()
}

impl TestCase {
    /// Runs one of the [`files`], and begins its case with this index if it has one.
    ///
    /// # Errors
    ///
    /// The error that the file raises outside its cases.
    pub fn start(world: &mut World, pack: &str, file: &str, index: usize) -> Result<Self, String> {
        let vm = Vm::new(program(world.resource(), pack).ok_or("the pack has no scripts")?, world);
        let (mut names, mut body) = (Vec::new(), None::<Function>);
        vm.call(world, Cause::Script, &mut |lua| {
            let request = sandbox::prepare(&vm)?.wrap(lua, &REQUEST)?;
            let environment = sandbox::environment(lua, ModuleId::own(file))?;
            let cases = lua.create_table()?;
            let module = lua.load(MODULE).set_name("=test").set_environment(environment).call((request, &cases))?;
            vm.state.lock().built_in_modules.push(("@test", module));
            sandbox::require(&vm, &ModuleId::own(file))?;
            for case in cases.sequence_values::<Table>() {
                let case = case?;
                if names.len() == index {
                    body = case.raw_get::<Value>("run")?.as_function().cloned();
                }
                names.push(case.raw_get("name")?);
            }
            Ok(())
        });
        let case = Self { vm, names, wake: None };
        if let Some(error) = case.failure() {
            return Err(error);
        }
        if let Some(body) = body {
            tasks::spawn(world, &case.vm, Cause::Script, &body, Data::Nil);
        }
        Ok(case)
    }

    /// The name of each case in the file.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// What the case needs next.
    pub fn step(&mut self) -> Step {
        if let Some(error) = self.failure() {
            return Step::Failed(error);
        }
        let Some(PendingRequest { name, args, wake }) = self.vm.state.lock().test_request.take() else {
            return Step::Waiting;
        };
        self.wake = Some(wake);
        Step::Request { name, args }
    }

    /// Goes on after a request. An error is raised in the test.
    pub fn answer(&mut self, world: &mut World, answer: Result<Json, String>) {
        self.vm.next_tick();
        if let Some(wake) = self.wake.take() {
            wake.resume_now(world, answer.map(Data::Json).map_err(Into::into));
        }
    }

    /// Runs the case's own timers, after the server has ticked.
    pub fn tick(&mut self, world: &mut World) {
        self.vm.next_tick();
        tasks::run_due(world, &self.vm, TICK);
    }

    fn failure(&self) -> Option<String> {
        let state = self.vm.state.lock();
        state.stopped.clone().or_else(|| state.last_error.clone())
    }
}
