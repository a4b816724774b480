//! The way into a world from other threads.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use crossbeam_channel::{Receiver, Sender};
use uuid::Uuid;

type Task = Box<dyn FnOnce(&mut World) + Send>;

/// A world's identity and its task queue. It is also a resource of that world.
#[derive(Resource, Clone)]
pub struct WorldHandle {
    name: Arc<str>,
    uuid: Uuid,
    tasks: Sender<Task>,
}

#[derive(Resource)]
pub(crate) struct Tasks(Receiver<Task>);

impl WorldHandle {
    pub(crate) fn new(name: &str, uuid: Uuid) -> (Self, Tasks) {
        let (tasks, queue) = crossbeam_channel::unbounded();
        (Self { name: name.into(), uuid, tasks }, Tasks(queue))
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
}

/// Runs the tasks that were queued before this tick. Those that they queue wait for the next.
pub(crate) fn run_tasks(world: &mut World) {
    for task in world.resource::<Tasks>().0.try_iter().collect::<Vec<_>>() {
        if let Err(panic) = hylith_ecs::contain(|| task(world)) {
            tracing::error!("A task failed: {panic}");
        }
    }
}
