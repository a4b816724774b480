//! Leads the worlds through the phases of each save.

use std::collections::BTreeMap;
use std::sync::Arc;

use hylith_storage::Journal;
use parking_lot::{Mutex, MutexGuard};

use super::writer::{Snapshot, Writer};
use super::{SaveKind, SaveReport, SaveStage, SaveStatus};
use crate::{Promise, Resolver, TICKS_PER_SECOND, Workers};

/// The ticks after which a save is logged as late.
const LATE_TICKS: u32 = 10 * TICKS_PER_SECOND;
/// The ticks between two reminders of a late save.
const REMINDER_TICKS: u32 = 60 * TICKS_PER_SECOND;
/// The ticks of other worlds for which a world may be silent before saves go on without it.
const STALLED_TICKS: u32 = 30 * TICKS_PER_SECOND;

/// Saves all the worlds of a universe together. Clones share it.
#[derive(Clone)]
pub struct Saver(Arc<Shared>);

struct Shared {
    workers: Workers,
    status: SaveStatus,
    state: Mutex<State>,
    writer: Writer,
}

#[derive(Default)]
struct State {
    /// The open worlds, by a number that is never used twice.
    members: BTreeMap<u64, Member>,
    next_member: u64,
    current: Option<Round>,
    /// What has been asked for since the current save began. One further save serves all of it.
    next: Option<Request>,
    /// Snapshots that came too late for the current save, and go with the next.
    late_snapshots: Vec<Snapshot>,
}

struct Request {
    kind: SaveKind,
    waiting: Vec<Resolver<SaveReport>>,
}

/// A save that is under way.
struct Round {
    request: Request,
    phase: Phase,
    snapshots: Vec<Snapshot>,
    /// The most ticks that any world has run since the save began. Ticks are the clock, so that tests can script it.
    age: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Preparing,
    Capturing,
    Writing,
}

struct Member {
    name: String,
    step: Step,
    /// The ticks that it has run since the current save began.
    ticks: u32,
    /// The age of the current save when it last ticked.
    last_seen: u32,
    /// It has stopped ticking, so no save waits for it.
    is_stalled: bool,
}

/// What a world has to do for the current save.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    Nothing,
    BeginPreparing(SaveKind),
    KeepPreparing,
    /// It is ready, and another world is not.
    Wait,
    Capture(SaveKind),
}

/// A world's place in the saves. Dropping it without [`Membership::leave`] saves nothing, as a crash would.
pub(super) struct Membership {
    saver: Saver,
    number: u64,
}

impl Saver {
    /// Makes a saver that writes on the disk's thread of `workers`, and commits to `journal`.
    pub fn new(workers: Workers, journal: Journal) -> Self {
        let (status, state) = Default::default();
        Self(Arc::new(Shared { workers, status, state, writer: Writer::new(journal) }))
    }

    /// Saves all that has changed up to now, and gives the report once that is on disk. The worlds must go on ticking.
    pub fn save(&self, kind: SaveKind) -> Promise<SaveReport> {
        let mut state = self.0.state.lock();
        let report = state.request(kind);
        self.advance(state);
        report
    }

    /// How saves are going.
    pub fn status(&self) -> &SaveStatus {
        &self.0.status
    }

    /// Calls `hook` on the disk's thread at one stage of each save. It gives a line for each failure.
    pub fn add_hook(&self, stage: SaveStage, hook: impl Fn() -> Vec<String> + Send + Sync + 'static) {
        self.0.writer.add_hook(stage, Arc::new(hook));
    }

    /// Whether a closed world, named in any letter case, has left something that its stores have not taken yet.
    pub fn has_unwritten(&self, world: &str) -> bool {
        self.0.writer.has_unwritten(world)
    }

    /// Has the report of the [last](SaveKind::Last) save cover all saves from now on.
    pub fn begin_stop(&self) {
        self.0.writer.begin_stop();
    }

    /// Lets saves go on without the worlds that are still open, until one of them ticks again.
    pub fn stop_waiting_for_worlds(&self) {
        let mut state = self.0.state.lock();
        state.members.values_mut().for_each(|member| member.is_stalled = true);
        self.advance(state);
    }

    /// Drops what closed worlds could not write, which may hold handles to the server.
    pub fn close(&self) {
        self.0.writer.close();
        let mut state = self.0.state.lock();
        let unfinished = (state.current.take(), state.next.take(), std::mem::take(&mut state.late_snapshots));
        drop(state);
        drop(unfinished);
    }

    pub(crate) fn workers(&self) -> &Workers {
        &self.0.workers
    }

    pub(super) fn join(&self, name: &str) -> Membership {
        let mut state = self.0.state.lock();
        let (number, step) = (state.next_member, state.step_for_newcomer());
        state.next_member += 1;
        let last_seen = state.current.as_ref().map_or(0, |round| round.age);
        state.members.insert(number, Member { name: name.into(), step, ticks: 0, last_seen, is_stalled: false });
        Membership { saver: self.clone(), number }
    }

    /// Begins a save or its next phase, for as long as no world has to be waited for.
    fn advance(&self, mut guard: MutexGuard<'_, State>) {
        let state = &mut *guard;
        if state.current.is_none()
            && let Some(request) = state.next.take()
        {
            for member in state.members.values_mut() {
                (member.step, member.ticks, member.last_seen) = (Step::BeginPreparing(request.kind), 0, 0);
            }
            let snapshots = std::mem::take(&mut state.late_snapshots);
            state.current = Some(Round { request, phase: Phase::Preparing, snapshots, age: 0 });
            self.0.status.begin();
        }
        let Some(round) = &mut state.current else { return };
        let kind = round.request.kind;
        if round.phase == Phase::Preparing && !state.members.values().any(Member::is_awaited) {
            round.phase = Phase::Capturing;
            state.members.values_mut().for_each(|member| member.step = Step::Capture(kind));
        }
        if round.phase == Phase::Capturing && !state.members.values().any(Member::is_awaited) {
            round.phase = Phase::Writing;
            let mut missing = Vec::new();
            for member in state.members.values_mut().filter(|member| member.step != Step::Nothing) {
                member.step = Step::Nothing;
                missing
                    .push(format!("the world {:?} does not tick any more, and is saved as it was before", member.name));
            }
            let (saver, snapshots) = (self.clone(), std::mem::take(&mut round.snapshots));
            // Inline workers run the job at once, and it takes the lock.
            drop(guard);
            self.0.workers.write(move || saver.write(kind, snapshots, missing));
        }
    }

    fn write(&self, kind: SaveKind, snapshots: Vec<Snapshot>, missing: Vec<String>) {
        let report = hylith_ecs::contain(|| self.0.writer.write(kind, snapshots, missing));
        let report = report.unwrap_or_else(SaveReport::failure);
        let was_failing = self.0.status.last().is_some_and(|(_, before)| !before.failures.is_empty());
        // Quick saves can come many times a second.
        if kind > SaveKind::Quick || was_failing == report.failures.is_empty() {
            log(&report, was_failing);
        }
        self.0.status.finish(&report);
        let Some(round) = self.0.state.lock().current.take() else { return };
        if round.age >= LATE_TICKS {
            tracing::info!("The late save has finished, after {} seconds.", round.age / TICKS_PER_SECOND);
        }
        for waiter in round.request.waiting {
            if let Err(panic) = hylith_ecs::contain(|| waiter.resolve(report.clone())) {
                tracing::error!("What waited for a save failed: {panic}");
            }
        }
        self.advance(self.0.state.lock());
    }
}

impl State {
    fn request(&mut self, kind: SaveKind) -> Promise<SaveReport> {
        let (done, report) = Promise::pair();
        let next = self.next.get_or_insert(Request { kind, waiting: Vec::new() });
        next.kind = next.kind.max(kind);
        next.waiting.push(done);
        report
    }

    /// A world that comes while the others capture counts as having captured, since it has done nothing before.
    fn step_for_newcomer(&self) -> Step {
        match &self.current {
            Some(round) if round.phase == Phase::Preparing => Step::BeginPreparing(round.request.kind),
            _ => Step::Nothing,
        }
    }

    /// Adds a world's snapshot to the current save if that still lacks one from it, and otherwise to the next.
    fn add_snapshot(&mut self, number: u64, snapshot: Snapshot) {
        let step = self.members.get_mut(&number).map(|member| std::mem::replace(&mut member.step, Step::Nothing));
        match &mut self.current {
            Some(round) if step.is_some_and(|step| step != Step::Nothing) => round.snapshots.push(snapshot),
            _ => self.late_snapshots.push(snapshot),
        }
    }

    /// Counts one tick of a world. A save that takes too long is logged, and stops waiting for worlds that are silent.
    fn count_tick(&mut self, number: u64) {
        let Some(member) = self.members.get_mut(&number) else { return };
        member.is_stalled = false;
        let Some(round) = &mut self.current else { return };
        member.ticks += 1;
        let has_aged = member.ticks > round.age;
        round.age = round.age.max(member.ticks);
        member.last_seen = round.age;
        if !has_aged {
            return;
        }
        if round.age % REMINDER_TICKS == LATE_TICKS {
            let awaited = self.members.values().find(|member| member.is_awaited());
            let cause = awaited.map_or("the disk".into(), |member| format!("the world {:?}", member.name));
            tracing::warn!(
                "A save is late: it began {} seconds ago, and waits for {cause}.",
                round.age / TICKS_PER_SECOND
            );
        }
        for member in self.members.values_mut() {
            member.is_stalled |= member.is_awaited() && round.age - member.last_seen >= STALLED_TICKS;
        }
    }
}

impl Member {
    fn is_awaited(&self) -> bool {
        !self.is_stalled && !matches!(self.step, Step::Nothing | Step::Wait)
    }
}

impl Membership {
    /// Call this once in each tick. With `is_save_due`, a periodic save is asked for unless one is on its way.
    pub(super) fn tick(&self, is_save_due: bool) -> Step {
        let mut state = self.saver.0.state.lock();
        state.count_tick(self.number);
        let own_step = state.members.get(&self.number).map(|member| member.step);
        let coming =
            if own_step == Some(Step::Nothing) { None } else { state.current.as_ref().map(|round| &round.request) };
        if is_save_due && coming.into_iter().chain(&state.next).all(|request| request.kind < SaveKind::Periodic) {
            state.request(SaveKind::Periodic);
        }
        self.saver.advance(state);
        self.step()
    }

    pub(super) fn step(&self) -> Step {
        self.saver.0.state.lock().members.get(&self.number).map_or(Step::Nothing, |member| member.step)
    }

    /// Reports how far the world's preparation has come.
    pub(super) fn prepared(&self, is_ready: bool) {
        let mut state = self.saver.0.state.lock();
        if let Some(member) = state.members.get_mut(&self.number)
            && matches!(member.step, Step::BeginPreparing(_) | Step::KeepPreparing)
        {
            member.step = if is_ready { Step::Wait } else { Step::KeepPreparing };
        }
        self.saver.advance(state);
    }

    pub(super) fn captured(&self, snapshot: Snapshot) {
        let mut state = self.saver.0.state.lock();
        state.add_snapshot(self.number, snapshot);
        self.saver.advance(state);
    }

    /// Hands in the world's last snapshot, and gives the report of a save that has it.
    pub(super) fn leave(&self, snapshot: Snapshot) -> Promise<SaveReport> {
        let mut state = self.saver.0.state.lock();
        state.add_snapshot(self.number, snapshot);
        state.members.remove(&self.number);
        let report = state.request(SaveKind::Full);
        self.saver.advance(state);
        report
    }
}

impl Drop for Membership {
    fn drop(&mut self) {
        self.saver.0.state.lock().members.remove(&self.number);
    }
}

fn log(report: &SaveReport, was_failing: bool) {
    match &report.failures[..] {
        [] if was_failing => tracing::info!("The universe is fully saved again."),
        [] => {}
        [only] => tracing::error!("The universe is not fully saved: {only}"),
        [first, others @ ..] => {
            tracing::error!("The universe is not fully saved: {first} (and {} more failures)", others.len())
        }
    }
}
