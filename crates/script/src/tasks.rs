//! Timers, and coroutines that wait for a time or for the server.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_world::WorldHandle;
use mlua::{Function, Thread};

use crate::api::{Answer, Binding, Fault, Request, Section};
use crate::limits;
use crate::value::Data;
use crate::vm::{Cause, Vm};

pub(crate) const API: Section = Section::functions(
    "task",
    "Timers count real seconds, and fire at the start of a tick. They end when the pack is reloaded.",
    &[
        Binding::new(
            "spawn",
            "(run: () -> ()) -> ()",
            "Runs a function at once, as a task that can wait.",
            |request| {
                spawn(request.world, request.vm, Cause::Script, &request.function(0)?, Data::Nil);
                Ok(Data::Nil)
            },
        ),
        Binding::new(
            "wait",
            "(seconds: number) -> ()",
            "Goes on after that time, and at the earliest in the next tick.",
            wait,
        )
        .waiting(),
        Binding::new(
            "delay",
            "(seconds: number, run: () -> ()) -> number",
            "Runs a function once, later. It gives an id for `task.cancel`.",
            |request| add_timer(request, false),
        ),
        Binding::new(
            "every",
            "(seconds: number, run: () -> ()) -> number",
            "Runs a function again and again, at most once a tick. It gives an id for `task.cancel`.",
            |request| add_timer(request, true),
        ),
        Binding::new("cancel", "(id: number) -> ()", "Ends a timer.", |request| {
            let (id, tasks) = (request.number(0)? as u64, &mut request.vm.state.lock().tasks);
            if let Some(due) = tasks.due_by_id.remove(&id) {
                tasks.timers.remove(&(due, id));
            }
            Ok(Data::Nil)
        }),
    ],
);

#[derive(Default)]
pub(crate) struct Tasks {
    /// The time since the VM started.
    now: Duration,
    last_id: u64,
    /// By when they are due, and then by id.
    timers: BTreeMap<(Duration, u64), Timer>,
    due_by_id: HashMap<u64, Duration>,
    /// The coroutines that wait for a [`Wake`].
    parked: HashMap<u64, Thread>,
}

#[derive(Clone)]
enum Timer {
    Resume(Thread),
    Once(Function),
    Every(Duration, Function),
}

/// Resumes a waiting coroutine. It can be sent to any thread, and does nothing once the pack has been reloaded.
pub(crate) struct Wake {
    world: WorldHandle,
    vm: Weak<Vm>,
    id: u64,
}

impl Tasks {
    fn next_id(&mut self) -> Result<u64, Fault> {
        if self.timers.len() + self.parked.len() >= limits::TASKS {
            return Err(format!("a pack may have {} timers and waiting tasks", limits::TASKS).into());
        }
        self.last_id += 1;
        Ok(self.last_id)
    }

    fn schedule(&mut self, id: u64, due: Duration, timer: Timer) {
        // Never due at once, so that a timer which makes another cannot keep a tick from ending.
        let due = due.max(self.now + Duration::from_nanos(1));
        self.timers.insert((due, id), timer);
        self.due_by_id.insert(id, due);
    }

    fn pop_due(&mut self) -> Option<Timer> {
        let entry = self.timers.first_entry().filter(|entry| entry.key().0 <= self.now)?;
        let ((due, id), timer) = entry.remove_entry();
        self.due_by_id.remove(&id);
        if let Timer::Every(period, _) = timer {
            // Turns that were missed are not made up.
            let next = if due + period > self.now { due + period } else { self.now + period };
            self.schedule(id, next, timer.clone());
        }
        Some(timer)
    }
}

fn add_timer(request: &mut Request<'_>, repeats: bool) -> Answer {
    let (time, function) = (request.duration(0)?, request.function(1)?);
    let tasks = &mut request.vm.state.lock().tasks;
    let id = tasks.next_id()?;
    tasks.schedule(id, tasks.now + time, if repeats { Timer::Every(time, function) } else { Timer::Once(function) });
    Ok(Data::Number(id as f64))
}

fn wait(request: &mut Request<'_>) -> Answer {
    let (time, thread) = (request.duration(0)?, request.vm.lua.current_thread());
    let tasks = &mut request.vm.state.lock().tasks;
    let id = tasks.next_id()?;
    tasks.schedule(id, tasks.now + time, Timer::Resume(thread));
    Ok(Data::Nil)
}

pub(crate) fn run_due(world: &mut World, vm: &Arc<Vm>, elapsed: Duration) {
    vm.state.lock().tasks.now += elapsed;
    loop {
        let Some(timer) = vm.state.lock().tasks.pop_due() else { return };
        match timer {
            Timer::Resume(thread) => resume(world, vm, &thread, Ok(Data::Nil)),
            Timer::Once(function) | Timer::Every(_, function) => {
                spawn(world, vm, Cause::Script, &function, Data::Nil);
            }
        }
    }
}

/// Runs a function in a new coroutine until it ends or waits, and tells whether that went well.
pub(crate) fn spawn(world: &mut World, vm: &Arc<Vm>, cause: Cause, function: &Function, argument: Data) -> bool {
    vm.call(world, cause, &mut |lua| lua.create_thread(function.clone())?.resume(&argument))
}

fn resume(world: &mut World, vm: &Arc<Vm>, thread: &Thread, answer: Answer) {
    // The script may have resumed or closed the coroutine itself.
    if thread.is_resumable() {
        vm.call(world, Cause::Script, &mut |_| match &answer {
            Ok(value) => thread.resume(value),
            Err(Fault(problem)) => thread.resume((mlua::Nil, problem.as_str())),
        });
    }
}

impl Wake {
    /// Parks the coroutine that has made a request. Its binding must be one that [waits](Binding::waiting).
    pub(crate) fn park(request: &Request<'_>) -> Result<Self, Fault> {
        let thread = request.vm.lua.current_thread();
        let tasks = &mut request.vm.state.lock().tasks;
        let id = tasks.next_id()?;
        tasks.parked.insert(id, thread);
        Ok(Self { world: request.world.resource::<WorldHandle>().clone(), vm: Arc::downgrade(request.vm), id })
    }

    /// Resumes it in its world's next tick.
    pub(crate) fn send(self, answer: Answer) {
        self.world.clone().run(move |world| self.resume_now(world, answer));
    }

    pub(crate) fn resume_now(self, world: &mut World, answer: Answer) {
        let Some(vm) = self.vm.upgrade() else { return };
        let Some(thread) = vm.state.lock().tasks.parked.remove(&self.id) else { return };
        resume(world, &vm, &thread, answer);
    }
}
