//! The world's side. What it does in a tick is bounded, however many browsers ask and however slowly they read.

mod scene;
mod stats;

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use bevy_ecs::prelude::*;
use hylith_ecs::{Phase, SystemSpec, Timings};
use hylith_server::WorldScope;
use hylith_world::{Tick, WorldHandle};
use parking_lot::Mutex;
pub(crate) use scene::Scene;
pub(crate) use stats::Stats;
use tokio::sync::oneshot;

use crate::systems;

/// The time that questions may take of each tick. One that takes longer is paid for by the following ticks.
const BUDGET: Duration = Duration::from_millis(1);
const MOST_QUESTIONS: usize = 256;
/// The ticks between two scenes, and how long after the last look they are still published.
const SCENE_TICKS: u64 = 6;
const ATTENTION: Duration = Duration::from_secs(5);

type Question = Box<dyn FnOnce(&mut World) + Send>;

/// The open worlds' observers, by name.
#[derive(Default)]
pub(crate) struct Observers(Mutex<BTreeMap<String, Weak<Observer>>>);

/// What one world and the HTTP thread share. Each lock is held only to swap a pointer or to move a question.
#[derive(Default)]
pub(crate) struct Observer {
    stats: Mutex<Arc<Stats>>,
    scene: Mutex<Option<(Instant, Arc<Scene>)>>,
    looked_at: Mutex<Option<Instant>>,
    questions: Mutex<VecDeque<Question>>,
}

#[derive(Resource)]
struct Observed(Arc<Observer>);

impl Observers {
    pub(crate) fn attach(&self, scope: &mut WorldScope<'_>) {
        let (world, observer) = (scope.world_mut(), Arc::<Observer>::default());
        let mut all = self.0.lock();
        all.retain(|_, observer| observer.strong_count() > 0);
        all.insert(world.resource::<WorldHandle>().name().into(), Arc::downgrade(&observer));
        world.insert_resource(Observed(observer));
        world.init_resource::<Timings>();
        world.init_resource::<scene::Edits>();
        scope.add_system(SystemSpec::new(systems::MEASURE, Phase::Receive, stats::measure).first());
        scope.add_system(SystemSpec::new(systems::OBSERVE, Phase::Send, observe).after(hylith_server::systems::FLUSH));
    }

    pub(crate) fn get(&self, world: &str) -> Option<Arc<Observer>> {
        self.0.lock().get(world)?.upgrade()
    }
}

impl Observer {
    /// The statistics as of the last whole second.
    pub(crate) fn stats(&self) -> Arc<Stats> {
        self.stats.lock().clone()
    }

    /// The latest scene. If nobody has looked for a while, the world is asked for one.
    pub(crate) async fn scene(&self) -> Option<Arc<Scene>> {
        *self.looked_at.lock() = Some(Instant::now());
        let recent = self.scene.lock().clone().filter(|(taken, _)| taken.elapsed() < Duration::from_secs(1));
        match recent {
            Some((_, scene)) => Some(scene),
            None => self.ask(|world| Arc::new(Scene::of(world))).await,
        }
    }

    /// Has the world answer a question when its budget allows. `None` means that too many wait, or that it has closed.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        question: impl FnOnce(&mut World) -> T + Send + 'static,
    ) -> Option<T> {
        let (done, answer) = oneshot::channel();
        let question = move |world: &mut World| {
            // A browser that has gone costs nothing more.
            if !done.is_closed() {
                _ = done.send(question(world));
            }
        };
        Some(self.questions.lock()).filter(|waiting| waiting.len() < MOST_QUESTIONS)?.push_back(Box::new(question));
        answer.await.ok()
    }
}

fn observe(world: &mut World, loads: &mut scene::Loads, mut debt: Local<Duration>) {
    scene::note_edits(world, loads);
    let observer = world.resource::<Observed>().0.clone();
    *debt = debt.saturating_sub(BUDGET);
    let (started, is_watched) =
        (Instant::now(), observer.looked_at.lock().is_some_and(|then| then.elapsed() < ATTENTION));
    if is_watched && world.resource::<Tick>().number.is_multiple_of(SCENE_TICKS) {
        let scene = Some((started, Arc::new(Scene::of(world))));
        *observer.scene.lock() = scene;
    }
    let started = Instant::now();
    while *debt + started.elapsed() < BUDGET {
        let Some(question) = observer.questions.lock().pop_front() else { return };
        _ = hylith_ecs::contain(|| question(world))
            .inspect_err(|cause| tracing::error!("A question of the dashboard failed: {cause}"));
    }
    *debt += started.elapsed();
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Poll, Waker};

    use super::*;

    #[test]
    fn questions_beyond_the_limit_are_refused_and_abandoned_ones_are_not_run() {
        let (observer, mut context) = (Observer::default(), Context::from_waker(Waker::noop()));
        for _ in 0..MOST_QUESTIONS {
            assert!(pin!(observer.ask(|world| world.spawn_empty().id())).poll(&mut context).is_pending());
        }
        assert_eq!(pin!(observer.ask(|_| ())).poll(&mut context), Poll::Ready(None));
        let mut world = World::new();
        let before = world.query::<Entity>().iter(&world).count();
        observer.questions.lock().drain(..).for_each(|question| question(&mut world));
        assert_eq!(world.query::<Entity>().iter(&world).count(), before);
    }
}
