//! The columns that a world holds.

mod bulk;
mod contents;
mod details;
mod documents;
mod edit;
mod frames;
mod lifecycle;
mod membership;
mod set_flag;
mod source;
pub(crate) mod staging;

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use bevy_ecs::prelude::*;
pub use bulk::SectionChanged;
use contents::Deferred;
use crossbeam_channel::{Receiver, Sender};
pub(crate) use documents::store_all_contents;
pub use edit::{CellChanged, EditError, SetBlockFlags};
pub(crate) use frames::publish;
use frames::{FrameCache, Rebuilt};
use hylith_content::{Content, ContentNames};
use hylith_protocol::Frames;
use hylith_storage::{Chunk, Switches};
use hylith_voxel::{ChunkPos, Column};
use hylith_worldgen::Generator;
pub(crate) use lifecycle::{collect, sweep};
pub use membership::BlockEntity;
use membership::LiveEntities;
pub(crate) use membership::settle;
use rustc_hash::{FxHashMap, FxHashSet};
pub use set_flag::{ChunkFlag, FlagError};
pub(crate) use source::Source;
pub use source::Unavailable;

use crate::Workers;

/// A world's columns. Loading, generating, encoding and saving happen on workers, so no method here blocks.
///
/// A column is *in memory* while someone holds it or it has unsaved changes, and for 7.5 seconds after its last use.
/// It *ticks* for 7.5 seconds after each [`Chunks::activate`], which players do for the columns near them. Only then
/// are its entities and block entities in the store.
#[derive(Resource)]
pub struct Chunks {
    source: Arc<Source>,
    workers: Workers,
    slots: FxHashMap<ChunkPos, Slot>,
    ticking: BTreeSet<ChunkPos>,
    /// The columns whose last load failed, with the time left until the next attempt.
    backing_off: FxHashMap<ChunkPos, Duration>,
    done: (Sender<Done>, Receiver<Done>),
    /// Counts changes to any column. A save has what was changed up to the count at which it began.
    revision: u64,
    /// The columns with changes that viewers have not been told of.
    edited: BTreeSet<ChunkPos>,
    updates: Vec<(ChunkPos, Frames)>,
    changed_cells: Vec<CellChanged>,
    changed_sections: Vec<SectionChanged>,
    deferred: Vec<Deferred>,
    stats: ChunkStats,
    staging: Option<staging::Staging>,
    /// The ticking columns that have, or have had, an entity that is no block entity.
    populated: BTreeSet<ChunkPos>,
    /// The ticking columns whose documents no longer list the entities and block entities that they have.
    regrouped: BTreeSet<ChunkPos>,
    /// The columns in memory that have changes which storage lacks.
    unsaved: FxHashSet<ChunkPos>,
    /// The columns that have changed or begun to tick since [`Chunks::take_flagged_columns`].
    flagged: FxHashSet<ChunkPos>,
    is_memory_low: bool,
}

/// On the entity of a column in memory. Plugins can add components to it, and saved ones are stored in the chunk.
#[derive(Component, Debug)]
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
    /// It cannot be had. A failed load is tried again while the column is wanted, after 1 ms at first and 10 s at most.
    Unavailable(&'a Unavailable),
}

/// Where a column is in its life. All is false for one that nobody has asked for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChunkFlags {
    /// It has been asked for.
    pub start_init: bool,
    /// It is in memory.
    pub init: bool,
    /// It came from the generator, not from storage.
    pub newly_generated: bool,
    /// Storage has it, though maybe not its latest changes.
    pub on_disk: bool,
    /// It ticks.
    pub ticking: bool,
    /// It has changes that storage lacks.
    pub needs_saving: bool,
    /// A save of it is under way.
    pub is_saving: bool,
    /// [`Chunks::set_keep_loaded`] is on.
    pub keep_loaded: bool,
}

/// What a world has loaded and generated since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ChunkStats {
    /// How many columns were read from storage.
    pub loaded: u64,
    /// How long workers took over that.
    pub load_time: Duration,
    /// How many columns were generated.
    pub generated: u64,
    /// How long workers took over that.
    pub generation_time: Duration,
}

type Callback = Box<dyn FnOnce(&mut World, Result<(), Unavailable>) + Send + Sync>;

/// A column that has been asked for.
#[derive(Default)]
struct Slot {
    /// How many times it is [held](Chunks::hold).
    holds: u32,
    keep_loaded: bool,
    /// The sweeps since anyone wanted it.
    idle_sweeps: u8,
    /// The sweeps for which the column goes on ticking.
    active_sweeps: u8,
    /// The sweeps for which its frames are still kept.
    frame_sweeps: u8,
    /// How many loads in a row have failed.
    failures: u32,
    /// A job is under way. It looks at this token between its steps, so dropping the slot cancels it.
    job: Option<Arc<()>>,
    waiting: Vec<Callback>,
    outcome: Option<Result<Box<Loaded>, Unavailable>>,
}

/// A column in memory.
struct Loaded {
    /// Tells this stay in memory from earlier ones of the same column.
    serial: u64,
    entity: Option<Entity>,
    /// The entity was removed for an unload, which then had to wait.
    is_leaving: bool,
    /// It is in [`Chunks::ticking`].
    is_ticking: bool,
    chunk: Chunk,
    frames: FrameCache,
    /// The entities, while they are in the store.
    live: Option<LiveEntities>,
    is_new: bool,
    saves_under_way: u32,
    /// The [revision](Chunks::revision) of its latest change.
    changed_at: u64,
    has_been_saved: bool,
}

/// What a worker has finished.
enum Done {
    Load { pos: ChunkPos, job: Weak<()>, result: Result<Box<source::Fetched>, Unavailable> },
    Rebuild(ChunkPos, Rebuilt),
    Save { tried: Vec<ChunkPos>, saved: Vec<ChunkPos>, revision: u64 },
}

impl Chunks {
    pub(crate) fn new(source: Source, workers: Workers) -> Self {
        let (slots, ticking, backing_off, revision, edited, updates, changed_cells, deferred, stats) =
            Default::default();
        let (source, done) = (Arc::new(source), crossbeam_channel::unbounded());
        Self {
            source,
            workers,
            slots,
            ticking,
            backing_off,
            done,
            revision,
            edited,
            updates,
            changed_cells,
            deferred,
            stats,
            changed_sections: Vec::new(),
            staging: None,
            populated: BTreeSet::new(),
            regrouped: BTreeSet::new(),
            unsaved: FxHashSet::default(),
            flagged: FxHashSet::default(),
            is_memory_low: false,
        }
    }

    /// The registries that the columns' ids belong to.
    pub fn content(&self) -> Arc<Content> {
        self.source.content.clone()
    }

    /// Whether the column at `pos` can be used.
    pub fn status(&self, pos: ChunkPos) -> ColumnStatus<'_> {
        match self.slots.get(&pos).and_then(|slot| slot.outcome.as_ref()) {
            Some(Ok(loaded)) => ColumnStatus::Loaded(&loaded.chunk.column),
            Some(Err(why)) => ColumnStatus::Unavailable(why),
            None => ColumnStatus::Pending,
        }
    }

    /// Where the column at `pos` is in its life.
    pub fn flags(&self, pos: ChunkPos) -> ChunkFlags {
        let has = |test: fn(&Loaded) -> bool| self.loaded(pos).is_some_and(test);
        ChunkFlags {
            start_init: self.slots.contains_key(&pos),
            init: has(|_| true),
            newly_generated: has(|loaded| loaded.is_new),
            on_disk: has(|loaded| !loaded.is_new || loaded.has_been_saved),
            ticking: self.is_ticking(pos),
            needs_saving: self.unsaved.contains(&pos),
            is_saving: has(|loaded| loaded.saves_under_way > 0),
            keep_loaded: self.slots.get(&pos).is_some_and(|slot| slot.keep_loaded),
        }
    }

    /// The column at `pos`, if it is in memory.
    pub fn column(&self, pos: ChunkPos) -> Option<&Column> {
        self.loaded(pos).map(|loaded| &loaded.chunk.column)
    }

    /// A job for a worker, which gives the column as it is now: from memory, or else from storage. It never generates
    /// one, and gives none that is damaged.
    pub fn peek(&self, pos: ChunkPos) -> impl FnOnce() -> Option<Column> + Send + use<> {
        let (loaded, source) = (self.column(pos).cloned(), self.source.clone());
        move || loaded.or_else(|| Some(source.store.load(pos, &ContentNames(&source.content)).ok()??.column))
    }

    /// A job for a worker, which gives the position of the loaded or stored column that is nearest to `pos`.
    pub fn find_nearest(&self, pos: ChunkPos) -> impl FnOnce() -> Option<ChunkPos> + Send + use<> {
        let (loaded, source) = (Vec::from_iter(self.positions()), self.source.clone());
        move || {
            let stored = source.store.positions().unwrap_or_default();
            loaded.into_iter().chain(stored).min_by_key(|other| other.distance_squared(pos))
        }
    }

    /// The column at `pos`, if it ticks.
    pub fn ticking_column(&self, pos: ChunkPos) -> Option<&Column> {
        self.loaded(pos).filter(|loaded| loaded.is_ticking).map(|loaded| &loaded.chunk.column)
    }

    /// The column at `pos`, if it is in memory but does not tick.
    pub fn cold_column(&self, pos: ChunkPos) -> Option<&Column> {
        if self.is_ticking(pos) { None } else { self.column(pos) }
    }

    /// Whether the column at `pos` ticks.
    pub fn is_ticking(&self, pos: ChunkPos) -> bool {
        self.loaded(pos).is_some_and(|loaded| loaded.is_ticking)
    }

    /// The columns that tick, in order.
    pub fn ticking_columns(&self) -> impl ExactSizeIterator<Item = ChunkPos> {
        self.ticking.iter().copied()
    }

    /// The columns in memory.
    pub fn positions(&self) -> impl Iterator<Item = ChunkPos> {
        self.slots.iter().filter(|(_, slot)| matches!(slot.outcome, Some(Ok(_)))).map(|(&pos, _)| pos)
    }

    /// The entity of the column at `pos`, if it is in memory.
    pub fn entity(&self, pos: ChunkPos) -> Option<Entity> {
        self.loaded(pos)?.entity
    }

    /// How many columns are in memory.
    pub fn loaded_count(&self) -> usize {
        self.positions().count()
    }

    /// How many columns have changes that storage lacks.
    pub fn unsaved_count(&self) -> usize {
        self.unsaved.len()
    }

    /// What has been loaded and generated so far.
    pub fn stats(&self) -> ChunkStats {
        self.stats
    }

    /// The time until a column whose load failed is tried again.
    pub fn back_off(&self, pos: ChunkPos) -> Option<Duration> {
        self.backing_off.get(&pos).copied()
    }

    /// The generator, if the world has one.
    pub fn generator(&self) -> Option<Arc<dyn Generator>> {
        self.source.generator.clone()
    }

    /// Has `generator` make all columns from now on. With `None`, the world ends where its stored land ends.
    pub fn set_generator(&mut self, generator: Option<Arc<dyn Generator>>) {
        Arc::make_mut(&mut self.source).generator = generator;
        let missing = self.slots.iter().filter(|(_, slot)| !matches!(slot.outcome, Some(Ok(_))));
        for pos in missing.map(|(&pos, _)| pos).collect::<Vec<_>>() {
            self.start_load(pos);
        }
    }

    /// Calls `hook` on a worker with each column before it is added, and with whether it is newly generated. It returns
    /// whether it changed the column, and must then have kept the heightmap right.
    pub fn before_add(&mut self, hook: impl Fn(ChunkPos, &mut Column, bool) -> bool + Send + Sync + 'static) {
        Arc::make_mut(&mut self.source).hooks.push(Arc::new(hook));
    }

    /// Has a column in memory saved, though nothing that this resource knows of has changed.
    pub fn mark_unsaved(&mut self, pos: ChunkPos) {
        self.revision += 1;
        let revision = self.revision;
        if let Some(loaded) = self.loaded_mut(pos) {
            loaded.changed_at = revision;
            self.unsaved.insert(pos);
            self.flagged.insert(pos);
        }
    }

    pub(crate) fn set_content(&mut self, content: Arc<Content>) {
        Arc::make_mut(&mut self.source).content = content;
    }

    pub(crate) fn set_switches(&mut self, switches: Switches) {
        Arc::make_mut(&mut self.source).switches = switches;
    }

    fn loaded(&self, pos: ChunkPos) -> Option<&Loaded> {
        self.slots.get(&pos)?.outcome.as_ref()?.as_deref().ok()
    }

    fn loaded_mut(&mut self, pos: ChunkPos) -> Option<&mut Loaded> {
        self.slots.get_mut(&pos)?.outcome.as_mut()?.as_deref_mut().ok()
    }
}
