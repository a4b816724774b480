//! One pack's scripts in one world: a Luau VM, what it has registered, and how it is called and stopped.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_world::WorldHandle;
use mlua::{Function, Lua, Value};
use parking_lot::Mutex;
use scoped_tls_hkt::scoped_thread_local;

use crate::commands::CommandSpec;
use crate::custom_types::CustomType;
use crate::events::Handlers;
use crate::meter::{self, Budget};
use crate::program::{ModuleId, Program};
use crate::tasks::Tasks;
use crate::{limits, testing};

/// The most characters of an error that are kept.
const MAX_ERROR_CHARS: usize = 500;

scoped_thread_local!(static mut WORLD: World);
scoped_thread_local!(static VM: Arc<Vm>);

pub(crate) struct Vm {
    pub(crate) program: Arc<Program>,
    world_name: String,
    /// It is never locked while Luau code runs.
    pub(crate) state: Mutex<State>,
    pub(crate) lua: Lua,
}

#[derive(Default)]
pub(crate) struct State {
    /// Why the pack is stopped, if it is.
    pub(crate) stopped: Option<String>,
    /// Whether `main.luau` has run to its end.
    pub(crate) has_started: bool,
    pub(crate) last_error: Option<String>,
    pub(crate) built_in_modules: Vec<(&'static str, Value)>,
    /// What each module has returned. One that is still running has `None`.
    pub(crate) modules: HashMap<ModuleId, Option<Value>>,
    pub(crate) handlers: Handlers,
    pub(crate) tasks: Tasks,
    pub(crate) commands: Vec<Arc<CommandSpec>>,
    pub(crate) types: Vec<CustomType>,
    /// The functions of commands, custom types and subscriptions, each under a key such as `command home`.
    pub(crate) functions: HashMap<String, Function>,
    /// What a test has asked its runner to do.
    pub(crate) test_request: Option<testing::PendingRequest>,
    /// The calls that count towards [`limits::COSTLY_CALLS`].
    pub(crate) costly_calls: u32,
    budget: Budget,
    nested_calls: u8,
    slow_ticks: u32,
    failure_score: u32,
    logged_lines: u32,
}

/// Who has set a call off, which decides how it is accounted for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The server, as with an event. The call adds to the budget.
    Server,
    /// A command. Its errors do not count towards a stop, since a player could repeat them at will.
    Command,
    /// The pack itself, as with a timer.
    Script,
}

/// The pack whose code is running on this thread.
pub(crate) fn running() -> Option<Arc<Vm>> {
    if VM.is_set() { Some(VM.with(Arc::clone)) } else { None }
}

/// Lends the world of the running script, unless it is lent already.
pub(crate) fn with_world<T>(borrow: impl FnOnce(&mut World) -> T) -> Option<T> {
    if WORLD.is_set() { Some(WORLD.with(borrow)) } else { None }
}

impl Vm {
    pub(crate) fn new(program: Arc<Program>, world: &World) -> Arc<Self> {
        let state = State { budget: Budget::new(limits::START_TIME), ..State::default() };
        let world_name = world.resource::<WorldHandle>().name().to_owned();
        Arc::new(Self { program, world_name, state: Mutex::new(state), lua: Lua::new() })
    }

    /// The pack's id.
    pub(crate) fn pack(&self) -> &str {
        &self.program.pack
    }

    pub(crate) fn stopped(&self) -> Option<String> {
        self.state.lock().stopped.clone()
    }

    /// Runs Luau code on the pack's budget, with `world` open to the bindings. It tells whether that succeeded, and
    /// has logged the error otherwise.
    pub(crate) fn call(
        self: &Arc<Self>,
        world: &mut World,
        cause: Cause,
        call: &mut dyn FnMut(&Lua) -> mlua::Result<()>,
    ) -> bool {
        let budget = {
            let mut state = self.state.lock();
            if state.stopped.is_some() {
                return false;
            }
            if state.nested_calls == limits::NESTED_CALLS {
                drop(state);
                self.fail(format!("handlers and tasks lie over {} deep in one another", limits::NESTED_CALLS), cause);
                return false;
            }
            if state.nested_calls == 0 && cause != Cause::Script {
                state.budget.allowance += limits::EVENT_ALLOWANCE;
            }
            state.nested_calls += 1;
            state.budget
        };
        let mut outcome = Ok(());
        let took = meter::measure(budget, &mut || {
            let contained = hylith_ecs::contain(|| VM.set(self, || WORLD.set(&mut *world, || call(&self.lua))));
            outcome = contained.unwrap_or_else(|panic| Err(mlua::Error::runtime(panic)));
        });
        let mut state = self.state.lock();
        state.nested_calls -= 1;
        state.budget.spent += took;
        let (budget, is_running) = (state.budget, state.stopped.is_none());
        drop(state);
        match outcome {
            _ if budget.is_overdrawn() => {
                let place = outcome.err().map(|error| format!(" ({})", describe(&error))).unwrap_or_default();
                self.stop(format!("it ran for over {} ms in one tick{place}", budget.limit.as_millis()));
            }
            Ok(()) => return is_running,
            Err(error) if is_out_of_memory(&error) => {
                self.stop(format!("it needs over {} MiB of memory", limits::MEMORY >> 20));
            }
            Err(error) => self.fail(describe(&error), cause),
        }
        false
    }

    /// Logs an error, unless it is the same as the last, and stops a pack that keeps failing.
    pub(crate) fn fail(&self, error: String, cause: Cause) {
        let mut state = self.state.lock();
        if state.stopped.is_some() {
            return;
        }
        if cause != Cause::Command {
            state.failure_score += limits::FAILURE_COST;
        }
        let is_new = state.last_error.replace(error.clone()).is_none_or(|last| last != error);
        // An error of `main.luau` is logged with what follows from it.
        if is_new && state.has_started && state.may_log() {
            tracing::error!("A script of {} failed in the world {:?}: {error}", self.pack(), self.world_name);
        }
        if state.failure_score >= limits::FAILURE_SCORE {
            drop(state);
            self.stop(format!("it keeps failing ({error})"));
        }
    }

    pub(crate) fn stop(&self, why: String) {
        let mut state = self.state.lock();
        if state.stopped.is_some() {
            return;
        }
        if state.has_started {
            tracing::error!(
                "The scripts of {0} are stopped in the world {1:?}: {why}. What they guard is denied until you save a \
                 fix, or run `scripts restart {0}`.",
                self.pack(),
                self.world_name
            );
        }
        state.stopped = Some(why);
    }

    /// Begins the budget of a new tick, and gives the time that the last one took.
    pub(crate) fn next_tick(&self) -> Duration {
        let mut state = self.state.lock();
        let Budget { spent, allowance, .. } = std::mem::replace(&mut state.budget, Budget::new(limits::TICK_TIME));
        state.slow_ticks = if spent > allowance + limits::SLOW_TICK { state.slow_ticks + 1 } else { 0 };
        state.failure_score = state.failure_score.saturating_sub(1);
        state.logged_lines = state.logged_lines.saturating_sub(1);
        state.costly_calls = state.costly_calls.saturating_sub(1);
        let is_too_slow = state.slow_ticks >= limits::SLOW_TICKS;
        let holds_garbage = state.stopped.is_some() && !state.built_in_modules.is_empty();
        drop(state);
        if is_too_slow {
            let (millis, ticks) = (limits::SLOW_TICK.as_millis(), limits::SLOW_TICKS);
            self.stop(format!("it ran for over {millis} ms in each of {ticks} ticks"));
        }
        if holds_garbage {
            self.free_memory();
        }
        spent
    }

    /// Lets go of every Luau value of a stopped pack. The names of what it has registered stay.
    fn free_memory(&self) {
        let mut state = self.state.lock();
        state.built_in_modules.clear();
        state.modules.clear();
        state.functions.clear();
        state.handlers.drop_functions();
        state.tasks = Tasks::default();
        drop(state);
        _ = self.lua.gc_collect();
    }

    /// Keeps the function of a command, a custom type or a subscription.
    pub(crate) fn keep_function(&self, key: String, function: Function) -> Result<(), String> {
        let mut state = self.state.lock();
        if state.has_started {
            Err("it can be called only while main.luau runs".into())
        } else if state.functions.contains_key(&key) {
            Err(format!("the {key} has been added already"))
        } else if state.functions.len() == limits::REGISTRATIONS {
            Err(format!("a pack may add {} commands, types and subscriptions", limits::REGISTRATIONS))
        } else {
            state.functions.insert(key, function);
            Ok(())
        }
    }

    pub(crate) fn function(&self, key: &str) -> Option<Function> {
        self.state.lock().functions.get(key).cloned()
    }
}

impl State {
    /// Counts a line of the log, and tells whether it is within the limit.
    pub(crate) fn may_log(&mut self) -> bool {
        let has_room = self.logged_lines < limits::LOG_LINES;
        self.logged_lines += u32::from(has_room);
        has_room
    }
}

fn is_out_of_memory(error: &mlua::Error) -> bool {
    match error {
        mlua::Error::MemoryError(_) => true,
        mlua::Error::CallbackError { cause, .. } => is_out_of_memory(cause),
        _ => false,
    }
}

/// An error on one line, which starts with a script's file and line wherever those are known.
fn describe(error: &mlua::Error) -> String {
    let (message, traceback) = match error {
        mlua::Error::CallbackError { cause, traceback } => (describe(cause), traceback.as_str()),
        mlua::Error::RuntimeError(text) => {
            let (message, traceback) = text.rsplit_once("\nstack traceback:").unwrap_or((text, ""));
            (one_line(message, MAX_ERROR_CHARS), traceback)
        }
        other => (one_line(&other.to_string(), MAX_ERROR_CHARS), ""),
    };
    let names_a_script = |text: &&str| text.to_ascii_lowercase().contains(".luau:");
    match traceback.lines().find(names_a_script) {
        Some(frame) if !names_a_script(&message.as_str()) => {
            let place = frame.trim().split(": in ").next().unwrap_or_default();
            format!("{}: {message}", one_line(place, MAX_ERROR_CHARS))
        }
        _ => message,
    }
}

/// A script's text in a form that cannot forge a line of the log.
pub(crate) fn one_line(text: &str, max_chars: usize) -> String {
    let mut line = String::new();
    for character in text.chars().take(max_chars) {
        if character.is_control() { line.extend(character.escape_default()) } else { line.push(character) }
    }
    line
}
