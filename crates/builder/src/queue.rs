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

use crate::desk::{Desk, Desks};
use crate::edit::{Change, ColumnUsage, Large};
use crate::history::Filing;
use crate::who::{Note, Who};

/// The work of one tick, in cells or runs of cells that are looked at. Each stage counts for some by itself.
const BUDGET: usize = 150_000;
const STAGE: usize = 50;
/// The most requests that one builder has waiting.
const MOST_WAITING: usize = 256;
/// The ticks between two reports of progress.
const REPORT_TICKS: u32 = 15;

pub(crate) type Outcome = Result<(), Note>;
type Stage = Box<dyn FnMut(&mut World, &mut Run) -> Result<Step, Note> + Send + Sync>;

pub(crate) enum Step {
    Done,
    Again,
    /// Nothing more can be done in this tick.
    Wait,
}

#[derive(Resource, Default)]
pub(crate) struct Queue(VecDeque<Run>);

/// One request.
pub(crate) struct Run {
    pub(crate) who: Who,
    pub(crate) desks: Arc<Desks>,
    pub(crate) rng: fastrand::Rng,
    /// The work done in this tick.
    pub(crate) spent: usize,
    /// What undoes the request so far, and how many cells it has changed.
    pub(crate) change: Change,
    pub(crate) changed: u64,
    pub(crate) filing: Filing,
    /// The blocks of several cells that were touched and not yet looked at.
    pub(crate) large: Large,
    /// What was last read from the world.
    pub(crate) copied: Option<Prefab>,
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
    added: Vec<Stage>,
}

/// Queues a request, whose first stage is `first`.
pub(crate) fn submit(
    world: &mut World,
    who: Who,
    first: impl FnOnce(&mut World, &mut Run) -> Outcome + Send + Sync + 'static,
) {
    let parts = world.resource::<Server>().shared::<Desks>().zip(world.get_resource::<Queue>());
    let Some((desks, queue)) = parts else {
        return who.finish(Err("The builder plugin is not there to do it.".into()));
    };
    if who.desk.is_some() && queue.0.iter().filter(|run| run.who.desk == who.desk).count() >= MOST_WAITING {
        return who.finish(Err("Too many of your edits are waiting.".into()));
    }
    let rng = world.resource_mut::<WorldRng>().0.fork();
    let (spent, change, changed, filing, large, copied, held, progress, ticks, stages, added) = Default::default();
    let mut run = Run {
        who,
        desks,
        rng,
        spent,
        change,
        changed,
        filing,
        large,
        copied,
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
    run.then(first);
    world.resource_mut::<Queue>().0.push_back(run);
}

impl Run {
    pub(crate) fn desk<T>(&self, work: impl FnOnce(&mut Desk) -> T) -> T {
        self.desks.with(self.who.desk, work)
    }

    /// Adds a stage that is called until it is done.
    pub(crate) fn repeat(
        &mut self,
        stage: impl FnMut(&mut World, &mut Self) -> Result<Step, Note> + Send + Sync + 'static,
    ) {
        self.added.push(Box::new(stage));
    }

    pub(crate) fn then(&mut self, stage: impl FnOnce(&mut World, &mut Self) -> Outcome + Send + Sync + 'static) {
        let mut stage = Some(stage);
        self.repeat(move |world, run| stage.take().map_or(Ok(()), |stage| stage(world, run)).map(|()| Step::Done));
    }

    /// Adds a stage that goes through some items, with the end of a tick between any two.
    pub(crate) fn each<T: Send + Sync + 'static>(
        &mut self,
        items: Vec<T>,
        mut work: impl FnMut(&mut World, &mut Self, T) -> Outcome + Send + Sync + 'static,
    ) {
        self.progress.1 += items.len();
        let mut items = items.into_iter();
        self.repeat(move |world, run| {
            let Some(item) = items.next() else { return Ok(Step::Done) };
            run.progress.0 += 1;
            work(world, run, item).map(|()| Step::Again)
        });
    }

    /// Adds a stage that waits for a job, which `lane` gives to a worker now, and then calls `then`.
    pub(crate) fn off_thread<T: Send + Sync + 'static>(
        &mut self,
        lane: impl FnOnce(Box<dyn FnOnce() + Send>),
        job: impl FnOnce() -> Result<T, Note> + Send + 'static,
        then: impl FnOnce(&mut World, &mut Self, T) -> Outcome + Send + Sync + 'static,
    ) {
        let ((done, result), mut then) = (crossbeam_channel::bounded(1), Some(then));
        lane(Box::new(move || _ = done.send(job())));
        self.repeat(move |world, run| match result.try_recv() {
            Ok(value) => then.take().map_or(Ok(()), |then| then(world, run, value?)).map(|()| Step::Done),
            Err(TryRecvError::Empty) => Ok(Step::Wait),
            Err(TryRecvError::Disconnected) => Err(failure()),
        });
    }

    /// Adds a stage that lets this tick end.
    pub(crate) fn rest(&mut self) {
        let mut has_rested = false;
        self.repeat(move |_, _| Ok(if std::mem::replace(&mut has_rested, true) { Step::Done } else { Step::Wait }));
    }

    /// Answers a command, once the stages so far are done, with the number of cells that they changed.
    pub(crate) fn report(&mut self, verb: &'static str) {
        self.then(move |_, run| {
            run.who.confirm(format!("{verb} {} blocks.", run.changed));
            Ok(())
        });
    }

    /// Puts what was changed so far into the history.
    pub(crate) fn file(&mut self, world: &World) {
        let (change, here) = (std::mem::take(&mut self.change), world.resource::<WorldHandle>().uuid());
        if !change.is_empty() {
            self.desk(|desk| desk.history.file(here, change, self.filing, self.desks.limits.max_history_bytes));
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
            self.spent += STAGE;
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
    fn roll_back(&mut self, note: Note) {
        self.must_roll_back = false;
        self.stages.clear();
        self.added.clear();
        std::mem::take(&mut self.change).replay(self);
        self.then(|_, run| {
            run.change = Change::default();
            Err(note)
        });
    }

    fn end(mut self, world: &mut World, outcome: Outcome) {
        self.file(world);
        self.release(world);
        world.remove_resource::<hylith_blocks::Reserved>();
        self.who.finish(outcome.map(|()| self.changed));
    }
}

fn failure() -> Note {
    "That failed. The server's log has the cause.".into()
}

pub(crate) fn run(world: &mut World) {
    let mut spent = 0;
    while let Some(mut run) = world.resource_mut::<Queue>().0.pop_front() {
        run.spent = spent;
        let Some(outcome) = run.advance(world, BUDGET) else {
            run.ticks += 1;
            if run.ticks.is_multiple_of(REPORT_TICKS) {
                run.who.show_progress(format!("Working: {}%.", 100 * run.progress.0 / run.progress.1.max(1)));
            }
            return world.resource_mut::<Queue>().0.push_front(run);
        };
        spent = run.spent;
        run.end(world, outcome);
    }
}

/// Finishes a move that is under way before the world is saved, since a save of half of it would lose what it carries.
pub(crate) fn finish_move(world: &mut World) -> SaveJob {
    if let Some(mut run) = world.resource_mut::<Queue>().0.pop_front_if(|run| run.change.is_move) {
        run.is_ending = true;
        match run.advance(world, usize::MAX) {
            Some(outcome) => run.end(world, outcome),
            // An undo of several edits has gone on to the next one, and waits for its land.
            None => {
                run.is_ending = false;
                world.resource_mut::<Queue>().0.push_front(run);
            }
        }
    }
    Box::new(Vec::new)
}

/// An edit writes nothing before all its land is loaded, so one that has begun to write can be finished at once.
pub(crate) fn finish(world: &mut World, _: &mut Raised<WorldStopping>) {
    for (place, mut run) in std::mem::take(&mut world.resource_mut::<Queue>().0).into_iter().enumerate() {
        run.is_ending = true;
        let outcome = (place == 0).then(|| run.advance(world, usize::MAX)).flatten();
        run.end(world, outcome.unwrap_or_else(|| Err("The world has stopped.".into())));
    }
}
