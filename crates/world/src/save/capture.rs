//! One world's part in each save: its clock, its preparation and its snapshot.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_ecs::{Stored, contain};
use parking_lot::Mutex;

use super::saver::{Membership, Step};
use super::writer::Snapshot;
use super::{Outcome, SaveJob, SaveKind, SaveReport, Saver, Write};
use crate::chunks::staging;
use crate::config_writer::ConfigWriter;
use crate::{Chunks, GameClock, Promise, TICKS_PER_SECOND, WorldHandle, WorldStorage, chunks};

/// The ticks from one periodic save to the next.
const PERIOD: u32 = 10 * TICKS_PER_SECOND;
/// The last ticks of that time, in which the columns that have changed since they were encoded are encoded again.
const CATCH_UP: u32 = TICKS_PER_SECOND;
/// A periodic save writes the time of day only after this many ticks, since it is in a file that operators edit.
const CLOCK_PERIOD: u32 = 300 * TICKS_PER_SECOND;

type Hook<Job> = Arc<dyn Fn(&mut World) -> Job + Send + Sync>;

/// What a world needs for saving.
#[derive(Resource)]
pub(crate) struct Saving {
    pub(crate) storage: WorldStorage,
    pub(crate) saver: Saver,
    pub(crate) hooks: Vec<Hook<SaveJob>>,
    pub(crate) resources: Vec<Hook<Write>>,
    /// Only the disk's thread locks it.
    pub(crate) config: Arc<Mutex<ConfigWriter>>,
    /// There is none until the world is built.
    membership: Option<Arc<Membership>>,
    ticks_since_save: u32,
    ticks_since_clock: u32,
}

impl Saving {
    pub(crate) fn new(storage: WorldStorage, saver: Saver) -> Self {
        let config = Arc::new(Mutex::new(ConfigWriter::new(storage.config.clone())));
        let (hooks, resources) = Default::default();
        Self { storage, saver, hooks, resources, config, membership: None, ticks_since_save: 0, ticks_since_clock: 0 }
    }

    /// From now on, each save waits for this world.
    pub(crate) fn join(&mut self, name: &str) {
        self.membership = Some(Arc::new(self.saver.join(name)));
    }
}

/// Asks for a save every ten seconds, and does this tick's share of the one that is under way.
pub(crate) fn autosave(world: &mut World) {
    let mut saving = world.resource_mut::<Saving>();
    saving.ticks_since_save += 1;
    saving.ticks_since_clock += 1;
    let ticks = saving.ticks_since_save;
    let Some(membership) = saving.membership.clone() else { return };
    if ticks == 1 {
        staging::begin_period(world, PERIOD - CATCH_UP);
    } else if ticks == PERIOD - CATCH_UP {
        staging::catch_up(world, CATCH_UP);
    }
    match membership.tick(ticks >= PERIOD) {
        Step::BeginPreparing(kind) => {
            staging::begin_preparing(world, kind);
            membership.prepared(staging::keep_preparing(world));
        }
        Step::KeepPreparing => membership.prepared(staging::keep_preparing(world)),
        Step::Nothing | Step::Wait => staging::work_ahead(world),
        Step::Capture(_) => {}
    }
    capture_if_due(world);
}

/// Takes the world's snapshot if the current save is waiting for it.
pub(crate) fn capture_if_due(world: &mut World) {
    let Some(membership) = membership(world) else { return };
    if let Step::Capture(kind) = membership.step() {
        membership.captured(capture(world, kind));
    }
}

/// Takes the world's last snapshot, and gives the report of the save that writes it.
pub(crate) fn leave(world: &mut World) -> Option<Promise<SaveReport>> {
    let membership = membership(world)?;
    _ = contain(|| staging::end(world));
    Some(membership.leave(Snapshot { is_last: true, ..capture(world, SaveKind::Full) }))
}

fn membership(world: &World) -> Option<Arc<Membership>> {
    world.get_resource::<Saving>()?.membership.clone()
}

/// Each part is captured by itself, so that a panic in one costs only that.
fn capture(world: &mut World, kind: SaveKind) -> Snapshot {
    world.insert_resource(kind);
    let name = world.resource::<WorldHandle>().name().into();
    let mut snapshot =
        Snapshot { world: name, is_last: false, writes: Vec::new(), jobs: Vec::new(), unencodable: Vec::new() };
    let Saving { hooks, resources, .. } = world.resource();
    let (hooks, resources) = (hooks.clone(), resources.clone());
    for hook in hooks {
        match contain(|| hook(world)) {
            Ok(job) => snapshot.jobs.push(job),
            Err(panic) => snapshot.unencodable.push(panic),
        }
    }
    snapshot.unencodable.extend(contain(|| chunks::store_all_contents(world)).unwrap_or_else(|panic| vec![panic]));
    let own: [Hook<Write>; 2] = [Arc::new(|world| world.resource_mut::<Chunks>().save_job()), Arc::new(config)];
    for hook in own.into_iter().chain(resources) {
        match contain(|| hook(world)) {
            Ok(write) => snapshot.writes.push(write),
            Err(panic) => snapshot.unencodable.push(panic),
        }
    }
    for (id, cause) in world.query::<&Stored>().iter(world).flat_map(Stored::failures) {
        snapshot.unencodable.push(format!("a component {id} was not saved: {cause}"));
    }
    if kind >= SaveKind::Periodic {
        world.resource_mut::<Saving>().ticks_since_save = 0;
    }
    snapshot
}

/// Writes the changes to the config that have failed before, and now and then the time of day.
fn config(world: &mut World) -> Write {
    let (kind, now) = (*world.resource::<SaveKind>(), world.resource::<GameClock>().now);
    let mut saving = world.resource_mut::<Saving>();
    let is_clock_due = kind >= SaveKind::Full || kind == SaveKind::Periodic && saving.ticks_since_clock >= CLOCK_PERIOD;
    if is_clock_due {
        saving.ticks_since_clock = 0;
    }
    let config = saving.config.clone();
    Box::new(move || Outcome::refused(config.lock().write(is_clock_due.then_some(now))))
}
