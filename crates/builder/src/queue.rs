//! A world's requests, done one after another and a little in each tick.
//!
//! Every request goes through here, even one that only reads or sets the selection, so each sees what those before it
//! left. A request is a list of stages, and a stage may put further ones right behind itself.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use crossbeam_channel::TryRecvError;
use hylith_ecs::Raised;
use hylith_server::Server;
use hylith_storage::Prefab;
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, SaveJob, WorldHandle, WorldRng, WorldStopping};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edit::{Change, ColumnUsage, LargeBlocks};
use crate::history::HistoryMode;
use crate::requester::{Message, Requester};
use crate::session::{BuilderSession, BuilderSessions};

/// The work of one tick, in cells or runs of cells that are looked at.
const WORK_PER_TICK: usize = 150_000;
/// The work that each call of a stage counts for by itself.
const STAGE_COST: usize = 50;
/// The most requests that one builder has waiting.
const MAX_WAITING: usize = 256;
/// The ticks between two reports of progress.
const REPORT_TICKS: u32 = 15;

pub(crate) type Outcome = Result<(), Message>;
type Stage = Box<dyn FnMut(&mut World, &mut Request) -> Result<Step, Message> + Send + Sync>;

/// What a stage has come to.
pub(crate) enum Step {
    Done,
    /// It has more to do, in this tick if there is time.
    Again,
    /// Nothing more can be done in this tick.
    Wait,
}

#[derive(Resource, Default)]
pub(crate) struct Queue(VecDeque<Request>);

/// One request.
pub(crate) struct Request {
    pub(crate) requester: Requester,
    pub(crate) sessions: Arc<BuilderSessions>,
    pub(crate) rng: fastrand::Rng,
    /// The work done in this tick.
    pub(crate) spent: usize,
    /// What undoes the request so far.
    pub(crate) change: Change,
    /// How many cells it has changed.
    pub(crate) changed: u64,
    pub(crate) history_mode: HistoryMode,
    /// The blocks of several cells that were touched and not yet looked at.
    pub(crate) large: LargeBlocks,
    /// What was last read from the world.
    pub(crate) copied: Option<Prefab>,
    /// The entities that are in that copy.
    pub(crate) copied_entities: Vec<Entity>,
    /// The columns that it keeps in memory.
    pub(crate) held: FxHashSet<ChunkPos>,
    /// How many columns or sections are done, and how many are known of.
    pub(crate) progress: (usize, usize),
    /// The world stops or saves, so nothing can be waited for.
    pub(crate) is_ending: bool,
    /// How full each column is whose entities or block entities it has changed.
    pub(crate) usage: FxHashMap<ChunkPos, ColumnUsage>,
    /// Whether it puts back an earlier state, as an undo does.
    pub(crate) is_replaying: bool,
    /// Set by a stage that is about to fail, to have all that the request has changed undone.
    pub(crate) must_roll_back: bool,
    ticks: u32,
    stages: VecDeque<Stage>,
    /// The stages that the current one has added, which come before the rest.
    added: Vec<Stage>,
}

/// Queues a request, whose first stage is `first`.
pub(crate) fn submit(
    world: &mut World,
    requester: Requester,
    first: impl FnOnce(&mut World, &mut Request) -> Outcome + Send + Sync + 'static,
) {
    let parts = world.resource::<Server>().shared::<BuilderSessions>().zip(world.get_resource::<Queue>());
    let Some((sessions, queue)) = parts else {
        return requester.finish(Err("The builder plugin is not there to do it.".into()));
    };
    if requester.session.is_some()
        && queue.0.iter().filter(|request| request.requester.session == requester.session).count() >= MAX_WAITING
    {
        return requester.finish(Err("Too many of your edits are waiting.".into()));
    }
    let rng = world.resource_mut::<WorldRng>().0.fork();
    let (spent, change, changed, history_mode, large, copied, held, progress, ticks, stages, added) =
        Default::default();
    let mut request = Request {
        requester,
        sessions,
        rng,
        spent,
        change,
        changed,
        history_mode,
        large,
        copied,
        copied_entities: Vec::new(),
        held,
        progress,
        is_ending: false,
        usage: FxHashMap::default(),
        is_replaying: false,
        must_roll_back: false,
        ticks,
        stages,
        added,
    };
    request.then(first);
    world.resource_mut::<Queue>().0.push_back(request);
}

impl Request {
    pub(crate) fn session<T>(&self, work: impl FnOnce(&mut BuilderSession) -> T) -> T {
        self.sessions.with(self.requester.session, work)
    }

    /// Adds a stage that is called until it is done.
    pub(crate) fn repeat(
        &mut self,
        stage: impl FnMut(&mut World, &mut Self) -> Result<Step, Message> + Send + Sync + 'static,
    ) {
        self.added.push(Box::new(stage));
    }

    /// Adds a stage that is called once.
    pub(crate) fn then(&mut self, stage: impl FnOnce(&mut World, &mut Self) -> Outcome + Send + Sync + 'static) {
        let mut stage = Some(stage);
        self.repeat(move |world, request| {
            if let Some(stage) = stage.take() {
                stage(world, request)?;
            }
            Ok(Step::Done)
        });
    }

    /// Adds a stage that goes through some items, with the end of a tick between any two.
    pub(crate) fn each<T: Send + Sync + 'static>(
        &mut self,
        items: Vec<T>,
        mut work: impl FnMut(&mut World, &mut Self, T) -> Outcome + Send + Sync + 'static,
    ) {
        self.progress.1 += items.len();
        let mut items = items.into_iter();
        self.repeat(move |world, request| {
            let Some(item) = items.next() else { return Ok(Step::Done) };
            request.progress.0 += 1;
            work(world, request, item).map(|()| Step::Again)
        });
    }

    /// Adds a stage that waits for a job, which `submit` gives to a worker now, and then calls `then`.
    pub(crate) fn off_thread<T: Send + Sync + 'static>(
        &mut self,
        submit: impl FnOnce(Box<dyn FnOnce() + Send>),
        job: impl FnOnce() -> Result<T, Message> + Send + 'static,
        then: impl FnOnce(&mut World, &mut Self, T) -> Outcome + Send + Sync + 'static,
    ) {
        let ((done, result), mut then) = (crossbeam_channel::bounded(1), Some(then));
        submit(Box::new(move || _ = done.send(job())));
        self.repeat(move |world, request| match result.try_recv() {
            Ok(value) => {
                if let Some(then) = then.take() {
                    then(world, request, value?)?;
                }
                Ok(Step::Done)
            }
            Err(TryRecvError::Empty) => Ok(Step::Wait),
            Err(TryRecvError::Disconnected) => Err(failure()),
        });
    }

    /// Adds a stage that lets this tick end.
    pub(crate) fn wait_a_tick(&mut self) {
        let mut has_rested = false;
        self.repeat(move |_, _| Ok(if std::mem::replace(&mut has_rested, true) { Step::Done } else { Step::Wait }));
    }

    /// Answers a command, once the stages so far are done, with the number of cells that they changed.
    pub(crate) fn report(&mut self, verb: &'static str) {
        self.then(move |_, request| {
            request.requester.confirm(format!("{verb} {} blocks.", request.changed));
            Ok(())
        });
    }

    /// Puts what was changed so far into the history.
    pub(crate) fn add_to_history(&mut self, world: &World) {
        let (change, here) = (std::mem::take(&mut self.change), world.resource::<WorldHandle>().uuid());
        if !change.is_empty() {
            self.session(|session| {
                session.history.add(here, change, self.history_mode, self.sessions.limits.max_history_bytes)
            });
        }
    }

    pub(crate) fn release(&mut self, world: &mut World) {
        let mut chunks = world.resource_mut::<Chunks>();
        self.held.drain().for_each(|pos| chunks.release(pos));
    }

    /// Works until `budget` is spent, and gives the outcome if that was enough.
    fn advance(&mut self, world: &mut World, budget: usize) -> Option<Outcome> {
        loop {
            self.added.drain(..).rev().for_each(|stage| self.stages.push_front(stage));
            if self.spent >= budget && !self.stages.is_empty() {
                return None;
            }
            let Some(mut stage) = self.stages.pop_front() else { return Some(Ok(())) };
            self.spent += STAGE_COST;
            let step = hylith_ecs::contain(|| stage(world, self)).unwrap_or_else(|panic| {
                tracing::error!("An edit failed: {panic}");
                Err(failure())
            });
            match step {
                Ok(Step::Done) => {}
                Ok(Step::Again) => self.stages.push_front(stage),
                Ok(Step::Wait) => {
                    self.stages.push_front(stage);
                    return None;
                }
                Err(note) if self.must_roll_back => self.roll_back(note),
                Err(note) => return Some(Err(note)),
            }
        }
    }

    /// Replaces the remaining stages by ones that undo the request and then fail with `note`.
    fn roll_back(&mut self, note: Message) {
        self.must_roll_back = false;
        self.stages.clear();
        self.added.clear();
        std::mem::take(&mut self.change).replay(self);
        self.then(|_, request| {
            request.change = Change::default();
            Err(note)
        });
    }

    fn end(mut self, world: &mut World, outcome: Outcome) {
        self.add_to_history(world);
        self.release(world);
        world.remove_resource::<hylith_blocks::Reserved>();
        self.requester.finish(outcome.map(|()| self.changed));
    }
}

fn failure() -> Message {
    "That failed. The server's log has the cause.".into()
}

pub(crate) fn run(world: &mut World) {
    let mut spent = 0;
    while let Some(mut request) = world.resource_mut::<Queue>().0.pop_front() {
        request.spent = spent;
        let Some(outcome) = request.advance(world, WORK_PER_TICK) else {
            request.ticks += 1;
            if request.ticks.is_multiple_of(REPORT_TICKS) {
                request
                    .requester
                    .show_progress(format!("Working: {}%.", 100 * request.progress.0 / request.progress.1.max(1)));
            }
            return world.resource_mut::<Queue>().0.push_front(request);
        };
        spent = request.spent;
        request.end(world, outcome);
    }
}

/// Finishes a move that is under way before the world is saved, since a save of half of it would lose what it carries.
pub(crate) fn finish_move(world: &mut World) -> SaveJob {
    if let Some(mut request) = world.resource_mut::<Queue>().0.pop_front_if(|request| request.change.is_move) {
        request.is_ending = true;
        match request.advance(world, usize::MAX) {
            Some(outcome) => request.end(world, outcome),
            // An undo of several edits has gone on to the next one, and waits for its land.
            None => {
                request.is_ending = false;
                world.resource_mut::<Queue>().0.push_front(request);
            }
        }
    }
    Box::new(Vec::new)
}

/// An edit writes nothing before all its land is loaded, so one that has begun to write can be finished at once.
pub(crate) fn finish(world: &mut World, _: &mut Raised<WorldStopping>) {
    for (place, mut request) in std::mem::take(&mut world.resource_mut::<Queue>().0).into_iter().enumerate() {
        request.is_ending = true;
        let outcome = if place == 0 { request.advance(world, usize::MAX) } else { None };
        request.end(world, outcome.unwrap_or_else(|| Err("The world has stopped.".into())));
    }
}
