//! The columns that a world holds, and their life cycle.

mod edit;
mod frames;
mod source;

use std::sync::{Arc, Weak};

use bevy_ecs::prelude::*;
use crossbeam_channel::{Receiver, Sender};
use hylith_protocol::Frames;
use hylith_storage::Chunk;
use hylith_voxel::{ChunkPos, Column};
use rustc_hash::FxHashMap;

pub use edit::EditError;
pub(crate) use frames::publish;
use frames::{FrameCache, Rebuilt};
pub(crate) use source::Source;
pub use source::Unavailable;

use crate::{TICKS_PER_SECOND, Tick, Workers};

/// Unused columns are looked for twice a second.
const SWEEP_TICKS: u64 = TICKS_PER_SECOND as u64 / 2;
/// An unused column is kept for this many sweeps.
const KEEP_ALIVE: u8 = 15;

/// A world's columns. Loading, generating, encoding and saving happen on workers, so no method here blocks.
///
/// A column stays in memory while someone holds it or it has unsaved changes, and for 7.5 seconds after its last use.
#[derive(Resource)]
pub struct Chunks {
    source: Arc<Source>,
    workers: Workers,
    slots: FxHashMap<ChunkPos, Slot>,
    done: (Sender<Done>, Receiver<Done>),
    /// Counts changes to any column. Each column remembers the count at its latest change and at its latest save.
    revision: u64,
    /// The columns with changes that viewers have not been told of.
    edited: Vec<ChunkPos>,
    updates: Vec<(ChunkPos, Frames)>,
}

/// On the entity of a loaded column, to which plugins can add components of their own.
#[derive(Component, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LoadedColumn {
    /// Which column this is.
    pub pos: ChunkPos,
}

/// Whether a column can be used.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum ColumnStatus<'a> {
    /// Nobody has asked for it, or it is on its way.
    Pending,
    /// It is in memory.
    Loaded(&'a Column),
    /// It cannot be had.
    Unavailable(&'a Unavailable),
}

type Callback = Box<dyn FnOnce(&mut World, Result<(), Unavailable>) + Send + Sync>;

struct Slot {
    holds: u32,
    idle_sweeps: u8,
    state: State,
}

enum State {
    /// The job looks at `wanted` before it starts, so dropping the slot cancels it.
    Loading {
        wanted: Arc<()>,
        waiting: Vec<Callback>,
    },
    Loaded(Box<Loaded>),
    Unavailable(Unavailable),
}

struct Loaded {
    entity: Entity,
    chunk: Chunk,
    frames: FrameCache,
    changed_at: u64,
    saved_at: u64,
}

enum Done {
    Load { pos: ChunkPos, wanted: Weak<()>, result: Result<Box<source::Fetched>, Unavailable> },
    Rebuild(ChunkPos, Rebuilt),
    Save { saved: Vec<ChunkPos>, revision: u64 },
}

impl Chunks {
    pub(crate) fn new(source: Arc<Source>, workers: Workers) -> Self {
        let (slots, edited, updates) = Default::default();
        Self { source, workers, slots, done: crossbeam_channel::unbounded(), revision: 0, edited, updates }
    }

    /// Whether the column at `pos` can be used.
    pub fn status(&self, pos: ChunkPos) -> ColumnStatus<'_> {
        match self.slots.get(&pos).map(|slot| &slot.state) {
            Some(State::Loaded(loaded)) => ColumnStatus::Loaded(&loaded.chunk.column),
            Some(State::Unavailable(why)) => ColumnStatus::Unavailable(why),
            Some(State::Loading { .. }) | None => ColumnStatus::Pending,
        }
    }

    /// The column at `pos`, if it is in memory.
    pub fn column(&self, pos: ChunkPos) -> Option<&Column> {
        self.loaded(pos).map(|loaded| &loaded.chunk.column)
    }

    /// The entity of the column at `pos`, if it is in memory.
    pub fn entity(&self, pos: ChunkPos) -> Option<Entity> {
        self.loaded(pos).map(|loaded| loaded.entity)
    }

    /// How many columns are in memory.
    pub fn loaded_count(&self) -> usize {
        self.slots.values().filter(|slot| matches!(slot.state, State::Loaded(_))).count()
    }

    /// Starts to load or generate a column if need be, and keeps it until a matching [`Chunks::release`].
    pub fn hold(&mut self, pos: ChunkPos) {
        self.request(pos).holds += 1;
    }

    /// Undoes one [`Chunks::hold`]. A load that nobody waits for any more is cancelled.
    pub fn release(&mut self, pos: ChunkPos) {
        let Some(slot) = self.slots.get_mut(&pos) else { return };
        slot.holds = slot.holds.saturating_sub(1);
        if slot.holds == 0 && matches!(&slot.state, State::Loading { waiting, .. } if waiting.is_empty()) {
            self.slots.remove(&pos);
        }
    }

    /// Calls `then` when the column is in memory or is known to be unavailable: at once if that is so already.
    pub fn when_loaded(
        world: &mut World,
        pos: ChunkPos,
        then: impl FnOnce(&mut World, Result<(), Unavailable>) + Send + Sync + 'static,
    ) {
        let outcome = match &mut world.resource_mut::<Self>().request(pos).state {
            State::Loading { waiting, .. } => return waiting.push(Box::new(then)),
            State::Loaded(_) => Ok(()),
            State::Unavailable(why) => Err(why.clone()),
        };
        then(world, outcome);
    }

    /// A job that saves the columns that have changed, as they are now. It gives their number and its failures.
    pub(crate) fn save_job(&self) -> impl FnOnce() -> (usize, Vec<String>) + Send + use<> {
        let unsaved = self.slots.iter().filter_map(|(&pos, slot)| match &slot.state {
            State::Loaded(loaded) if loaded.is_unsaved() && self.source.switches.is_saving_chunks => {
                Some((pos, loaded.chunk.clone()))
            }
            _ => None,
        });
        let unsaved = unsaved.collect();
        let (source, done, revision) = (self.source.clone(), self.done.0.clone(), self.revision);
        move || {
            let (saved, failures) = source.save(unsaved);
            let count = saved.len();
            _ = done.send(Done::Save { saved, revision });
            (count, failures)
        }
    }

    fn request(&mut self, pos: ChunkPos) -> &mut Slot {
        let slot = self.slots.entry(pos).or_insert_with(|| {
            let token = Arc::new(());
            let (source, done, wanted) = (self.source.clone(), self.done.0.clone(), Arc::downgrade(&token));
            self.workers.compute(move || {
                if wanted.strong_count() > 0 {
                    _ = done.send(Done::Load { pos, wanted, result: source.fetch(pos) });
                }
            });
            Slot { holds: 0, idle_sweeps: 0, state: State::Loading { wanted: token, waiting: Vec::new() } }
        });
        slot.idle_sweeps = 0;
        slot
    }

    fn loaded(&self, pos: ChunkPos) -> Option<&Loaded> {
        match &self.slots.get(&pos)?.state {
            State::Loaded(loaded) => Some(loaded),
            _ => None,
        }
    }

    fn loaded_mut(&mut self, pos: ChunkPos) -> Option<&mut Loaded> {
        match &mut self.slots.get_mut(&pos)?.state {
            State::Loaded(loaded) => Some(loaded),
            _ => None,
        }
    }
}

impl Loaded {
    fn is_unsaved(&self) -> bool {
        self.changed_at > self.saved_at
    }
}

/// Takes in what the workers have finished.
pub(crate) fn collect(world: &mut World) {
    let mut chunks = world.resource_mut::<Chunks>();
    chunks.updates.clear();
    for done in chunks.done.1.try_iter().collect::<Vec<_>>() {
        let mut chunks = world.resource_mut::<Chunks>();
        match done {
            Done::Load { wanted, .. } if wanted.strong_count() == 0 => {}
            Done::Load { pos, result, .. } => finish_load(world, pos, result),
            Done::Rebuild(pos, rebuilt) => chunks.finish_rebuild(pos, rebuilt),
            Done::Save { saved, revision } => {
                for pos in saved {
                    if let Some(loaded) = chunks.loaded_mut(pos) {
                        loaded.saved_at = loaded.saved_at.max(revision);
                    }
                }
            }
        }
    }
}

fn finish_load(world: &mut World, pos: ChunkPos, result: Result<Box<source::Fetched>, Unavailable>) {
    let (state, outcome) = match result {
        Ok(fetched) => {
            let entity = world.spawn(LoadedColumn { pos }).id();
            let mut chunks = world.resource_mut::<Chunks>();
            chunks.revision += 1;
            let changed_at = if fetched.needs_saving { chunks.revision } else { 0 };
            let frames = FrameCache::new(fetched.frames);
            (State::Loaded(Box::new(Loaded { entity, chunk: fetched.chunk, frames, changed_at, saved_at: 0 })), Ok(()))
        }
        Err(why) => (State::Unavailable(why.clone()), Err(why)),
    };
    let before =
        world.resource_mut::<Chunks>().slots.get_mut(&pos).map(|slot| std::mem::replace(&mut slot.state, state));
    if let Some(State::Loading { wanted, waiting }) = before {
        drop(wanted);
        for then in waiting {
            if let Err(panic) = hylith_ecs::contain(|| then(world, outcome.clone())) {
                tracing::error!("What waited for the column {pos} failed: {panic}");
            }
        }
    }
}

/// Unloads the columns that nobody has used for a while, once they are saved.
pub(crate) fn sweep(mut chunks: ResMut<Chunks>, tick: Res<Tick>, mut commands: Commands) {
    if !tick.number.is_multiple_of(SWEEP_TICKS) {
        return;
    }
    let unloads = chunks.source.switches.is_unloading_chunks;
    chunks.slots.retain(|_, slot| {
        slot.idle_sweeps = if slot.holds > 0 { 0 } else { slot.idle_sweeps.saturating_add(1) };
        match &slot.state {
            _ if slot.idle_sweeps < KEEP_ALIVE => true,
            State::Loaded(loaded) if unloads && !loaded.is_unsaved() => {
                commands.entity(loaded.entity).try_despawn();
                false
            }
            State::Loaded(_) | State::Loading { .. } => true,
            State::Unavailable(_) => false,
        }
    });
}
