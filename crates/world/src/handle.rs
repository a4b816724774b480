//! The way into a world from other threads.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy_ecs::prelude::*;
use crossbeam_channel::{Receiver, Sender};
use hylith_voxel::{ChunkPos, Column};
use uuid::Uuid;

use crate::pace::RecentTicks;
use crate::{Chunks, Promise, Unavailable};

type Task = Box<dyn FnOnce(&mut World) + Send>;

/// A world's identity and its task queue. It is also a resource of that world.
#[derive(Resource, Clone)]
pub struct WorldHandle {
    name: Arc<str>,
    uuid: Uuid,
    tasks: Sender<Task>,
    stopping: Arc<AtomicBool>,
    pub(crate) ticks: Arc<RecentTicks>,
}

#[derive(Resource)]
pub(crate) struct Tasks {
    queue: Receiver<Task>,
    stopping: Arc<AtomicBool>,
}

impl WorldHandle {
    pub(crate) fn new(name: &str, uuid: Uuid) -> (Self, Tasks) {
        let (tasks, queue) = crossbeam_channel::unbounded();
        let stopping = Arc::<AtomicBool>::default();
        (
            Self { name: name.into(), uuid, tasks, stopping: stopping.clone(), ticks: Arc::default() },
            Tasks { queue, stopping },
        )
    }

    /// The name of the world's folder.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The world's lasting identity.
    pub fn uuid(&self) -> Uuid {
        self.uuid
    }

    /// Runs `task` on the world's thread early in its next tick. If the world has stopped, the task is dropped.
    pub fn run(&self, task: impl FnOnce(&mut World) + Send + 'static) {
        _ = self.tasks.send(Box::new(task));
    }

    /// As [`WorldHandle::run`], and gives the task's result.
    pub fn call<T: Send + 'static>(&self, task: impl FnOnce(&mut World) -> T + Send + 'static) -> Promise<T> {
        let (result, promise) = Promise::pair();
        self.run(move |world| result.resolve(task(world)));
        promise
    }

    /// A snapshot of a column, which is loaded or generated if need be. Any number of callers share one load.
    pub fn column(&self, pos: ChunkPos) -> Promise<Result<Column, Unavailable>> {
        let (result, promise) = Promise::pair();
        self.run(move |world| {
            Chunks::when_loaded(world, pos, move |world, loaded| {
                result.resolve(loaded.map(|()| world.resource::<Chunks>().column(pos).cloned().unwrap_or_default()));
            });
        });
        promise
    }

    /// Asks the world to save and end after its current tick.
    pub fn stop(&self) {
        self.stopping.store(true, Ordering::Relaxed);
    }

    /// Whether the world is ending or has ended.
    pub fn is_stopping(&self) -> bool {
        self.stopping.load(Ordering::Relaxed)
    }
}

/// A world that is dropped without a stop counts as stopped, so that the tasks dropped with it are not sent to it again.
impl Drop for Tasks {
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
    }
}

/// Runs the tasks that were queued before this tick. Those that they queue wait for the next.
pub(crate) fn run_tasks(world: &mut World) {
    let tasks: Vec<_> = world.resource::<Tasks>().queue.try_iter().collect();
    // A task may bring something from a world that has already been captured for the current save.
    crate::save::capture_if_due(world);
    for task in tasks {
        if let Err(panic) = hylith_ecs::contain(|| task(world)) {
            tracing::error!("A task failed: {panic}");
        }
    }
}
