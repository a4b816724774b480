//! The part of the dashboard that runs on a world's thread.
//!
//! The HTTP thread cannot read a world, so the world publishes copies of its statistics and of what the map shows, and
//! runs queued queries within a time budget. Its work in a tick is thus bounded, however many browsers ask and however
//! slowly they read.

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

/// The time that queries may take in each tick. If one takes longer, the following ticks run fewer.
const BUDGET: Duration = Duration::from_millis(1);
/// How many queries may wait for one world.
const MAX_QUERIES: usize = 256;
/// The ticks between two published scenes.
const SCENE_TICKS: u64 = 6;
/// Scenes are no longer published once nobody has asked for one for this long.
const IDLE_TIMEOUT: Duration = Duration::from_secs(5);

type WorldQuery = Box<dyn FnOnce(&mut World) + Send>;

/// The open worlds' observers, by name.
#[derive(Default)]
pub(crate) struct Observers(Mutex<BTreeMap<String, Weak<Observer>>>);

/// What one world and the HTTP thread share. Each lock is held only to swap a pointer or to move a query.
#[derive(Default)]
pub(crate) struct Observer {
    stats: Mutex<Arc<Stats>>,
    scene: Mutex<Option<(Instant, Arc<Scene>)>>,
    last_request: Mutex<Option<Instant>>,
    queries: Mutex<VecDeque<WorldQuery>>,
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
        *self.last_request.lock() = Some(Instant::now());
        let recent = self.scene.lock().clone().filter(|(taken, _)| taken.elapsed() < Duration::from_secs(1));
        match recent {
            Some((_, scene)) => Some(scene),
            None => self.ask(|world| Arc::new(Scene::of(world))).await,
        }
    }

    /// Has the world answer a query when its budget allows. `None` means that too many wait, or that it has closed.
    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        query: impl FnOnce(&mut World) -> T + Send + 'static,
    ) -> Option<T> {
        let (done, answer) = oneshot::channel();
        let query = move |world: &mut World| {
            // A browser that has gone costs nothing more.
            if !done.is_closed() {
                _ = done.send(query(world));
            }
        };
        {
            let mut waiting = self.queries.lock();
            if waiting.len() >= MAX_QUERIES {
                return None;
            }
            waiting.push_back(Box::new(query));
        }
        answer.await.ok()
    }
}

fn observe(world: &mut World, loads: &mut scene::Loads, mut overrun: Local<Duration>) {
    scene::note_edits(world, loads);
    let observer = world.resource::<Observed>().0.clone();
    *overrun = overrun.saturating_sub(BUDGET);
    let (started, is_watched) =
        (Instant::now(), observer.last_request.lock().is_some_and(|then| then.elapsed() < IDLE_TIMEOUT));
    if is_watched && world.resource::<Tick>().number.is_multiple_of(SCENE_TICKS) {
        let scene = Some((started, Arc::new(Scene::of(world))));
        *observer.scene.lock() = scene;
    }
    let started = Instant::now();
    while *overrun + started.elapsed() < BUDGET {
        let Some(query) = observer.queries.lock().pop_front() else { return };
        _ = hylith_ecs::contain(|| query(world))
            .inspect_err(|cause| tracing::error!("A query of the dashboard failed: {cause}"));
    }
    *overrun += started.elapsed();
}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Poll, Waker};

    use super::*;

    #[test]
    fn questions_beyond_the_limit_are_refused_and_abandoned_ones_are_not_run() {
        let (observer, mut context) = (Observer::default(), Context::from_waker(Waker::noop()));
        for _ in 0..MAX_QUERIES {
            assert!(pin!(observer.ask(|world| world.spawn_empty().id())).poll(&mut context).is_pending());
        }
        assert_eq!(pin!(observer.ask(|_| ())).poll(&mut context), Poll::Ready(None));
        let mut world = World::new();
        let before = world.query::<Entity>().iter(&world).count();
        observer.queries.lock().drain(..).for_each(|query| query(&mut world));
        assert_eq!(world.query::<Entity>().iter(&world).count(), before);
    }
}
