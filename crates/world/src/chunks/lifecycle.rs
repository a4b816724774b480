//! The life of a column: it is loaded, may tick for a while, is saved, and is unloaded.
//!
//! 1. **Requested.** A hold, an activation or a callback makes a slot for the column, and a worker loads or generates
//!    it. If the last of those goes away first, the job is cancelled. A load that fails is tried again, ever more slowly.
//! 2. **In memory.** Its blocks can be read, edited and sent. Its entities are still only documents, which costs far
//!    less: most of what players see is in this state.
//! 3. **Ticking.** Each activation, which players do for the columns near them, lasts 7.5 seconds. Meanwhile its entities
//!    and block entities are in the store. Afterwards they are turned back into documents.
//! 4. **Unloaded.** A sweep, twice a second, drops each column that nobody has wanted for 7.5 seconds. One with unsaved
//!    changes stays until a save has them, so unloading never writes and never loses anything.
//!
//! The delays keep a player who walks to and fro from loading the same columns again and again.

use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use hylith_ecs::{AddReason, RemoveReason, Store};
use hylith_voxel::ChunkPos;

use super::contents::{self, Deferred};
use super::documents::{self, Motion};
use super::frames::{FrameCache, KEEP_FRAMES_SWEEPS};
use super::source::Fetched;
use super::{Chunks, Done, Loaded, LoadedColumn, Slot, Unavailable};
use crate::save::Write;
use crate::{TICKS_PER_SECOND, Tick};

/// Unused columns are looked for twice a second.
const SWEEP_TICKS: u64 = TICKS_PER_SECOND as u64 / 2;
/// An unused column ticks, and is kept, for this many sweeps.
const KEEP_SWEEPS: u8 = 15;
/// The same while memory is short.
const KEEP_SWEEPS_LOW_MEMORY: u8 = 3;
/// The wait after a first failed load. It doubles with each further one.
const MIN_BACK_OFF: Duration = Duration::from_millis(1);
/// The longest that this wait gets.
const MAX_BACK_OFF: Duration = Duration::from_secs(10);

impl Chunks {
    /// Starts to load or generate a column if need be, and keeps it until a matching [`Chunks::release`].
    pub fn hold(&mut self, pos: ChunkPos) {
        self.request(pos).holds += 1;
    }

    /// Undoes one [`Chunks::hold`]. A load that nobody waits for any more is cancelled.
    pub fn release(&mut self, pos: ChunkPos) {
        let Some(slot) = self.slots.get_mut(&pos) else { return };
        slot.holds = slot.holds.saturating_sub(1);
        if slot.outcome.is_none() && !slot.is_wanted() && slot.active_sweeps == 0 {
            self.slots.remove(&pos);
        }
    }

    /// Loads a column and keeps it in memory, or stops doing so.
    pub fn set_keep_loaded(&mut self, pos: ChunkPos, keep: bool) {
        if keep || self.slots.contains_key(&pos) {
            self.request(pos).keep_loaded = keep;
        }
    }

    /// Sets whether memory is short. A column that nobody holds then stops ticking after a second, and not 7.5, and
    /// goes as soon as it is saved.
    pub fn set_memory_low(&mut self, is_memory_low: bool) {
        self.is_memory_low = is_memory_low;
    }

    /// Loads a column if need be, and has it tick for the next 7.5 seconds.
    pub fn activate(&mut self, pos: ChunkPos) {
        self.request(pos).active_sweeps = KEEP_SWEEPS;
        if self.loaded(pos).is_some() && !self.is_ticking(pos) {
            self.deferred.push(Deferred::Wake(pos));
        }
    }

    /// Ends a column's ticking at once, without the 7.5 seconds of grace. They are counted in ticks, so a simulation
    /// with longer ticks counts them itself.
    pub fn deactivate(world: &mut World, pos: ChunkPos) {
        world.resource_mut::<Self>().slots.entry(pos).and_modify(|slot| slot.active_sweeps = 0);
        contents::stop_ticking(world, pos);
    }

    /// Calls `then` when the column is in memory or is known to be unavailable: at once if that is so already.
    pub fn when_loaded(
        world: &mut World,
        pos: ChunkPos,
        then: impl FnOnce(&mut World, Result<(), Unavailable>) + Send + Sync + 'static,
    ) {
        let slot = world.resource_mut::<Self>().into_inner().request(pos);
        let outcome = match (&slot.outcome, &slot.job) {
            (Some(Ok(_)), None) => Ok(()),
            (Some(Err(why)), None) => Err(why.clone()),
            _ => return slot.waiting.push(Box::new(then)),
        };
        then(world, outcome);
    }

    /// Whether a callback of [`Chunks::when_loaded`] has yet to run.
    pub fn is_anyone_waiting(&self) -> bool {
        self.slots.values().any(|slot| !slot.waiting.is_empty())
    }

    /// A job that saves the columns that have changed, as they are now. When it is run again, it tries those that
    /// failed.
    pub(crate) fn save_job(&mut self) -> Write {
        let mut unsaved = Vec::new();
        for &pos in &self.unsaved {
            if self.source.switches.is_saving_chunks
                && let Some(Slot { outcome: Some(Ok(loaded)), .. }) = self.slots.get_mut(&pos)
            {
                loaded.saves_under_way += 1;
                unsaved.push((pos, loaded.chunk.clone()));
            }
        }
        let (source, done, revision) = (self.source.clone(), self.done.0.clone(), self.revision);
        Box::new(move || {
            let tried = unsaved.iter().map(|(pos, _)| *pos).collect();
            let (mut saved, outcome) = source.save(unsaved.clone());
            saved.sort_unstable();
            unsaved.retain(|(pos, _)| saved.binary_search(pos).is_err());
            _ = done.send(Done::Save { tried, saved, revision });
            outcome
        })
    }

    fn request(&mut self, pos: ChunkPos) -> &mut Slot {
        if !self.slots.contains_key(&pos) {
            self.start_load(pos);
        }
        let slot = self.slots.entry(pos).or_default();
        slot.idle_sweeps = 0;
        if let Some(Ok(loaded)) = &mut slot.outcome
            && std::mem::take(&mut loaded.is_leaving)
        {
            self.deferred.push(Deferred::Return(pos));
        }
        slot
    }

    pub(super) fn start_load(&mut self, pos: ChunkPos) {
        let job = Arc::downgrade(self.slots.entry(pos).or_default().job.insert(Arc::new(())));
        let (source, done) = (self.source.clone(), self.done.0.clone());
        self.backing_off.remove(&pos);
        self.workers.compute(move || {
            if let Some(result) = source.fetch(pos, || job.strong_count() > 0) {
                _ = done.send(Done::Load { pos, job, result });
            }
        });
    }

    fn retry_failed(&mut self, elapsed: Duration) {
        self.backing_off.values_mut().for_each(|left| *left = left.saturating_sub(elapsed));
        let due: Vec<_> = self.backing_off.iter().filter(|(_, left)| left.is_zero()).map(|(&pos, _)| pos).collect();
        for pos in due {
            self.start_load(pos);
        }
    }

    fn finish_save(&mut self, tried: Vec<ChunkPos>, saved: Vec<ChunkPos>, revision: u64) {
        for pos in tried {
            if let Some(loaded) = self.loaded_mut(pos) {
                loaded.saves_under_way = loaded.saves_under_way.saturating_sub(1);
            }
        }
        for pos in saved {
            if let Some(loaded) = self.loaded_mut(pos) {
                loaded.has_been_saved = true;
                if loaded.changed_at <= revision {
                    self.unsaved.remove(&pos);
                }
            }
        }
    }
}

impl Slot {
    fn is_wanted(&self) -> bool {
        self.holds > 0 || self.keep_loaded || !self.waiting.is_empty()
    }
}

/// Takes in what the workers have finished.
pub(crate) fn collect(world: &mut World) {
    let elapsed = world.resource::<Tick>().elapsed;
    let mut chunks = world.resource_mut::<Chunks>();
    chunks.updates.clear();
    chunks.retry_failed(elapsed);
    for done in chunks.done.1.try_iter().collect::<Vec<_>>() {
        let mut chunks = world.resource_mut::<Chunks>();
        match done {
            Done::Load { job, .. } if job.strong_count() == 0 => {}
            Done::Load { pos, result, .. } => finish_load(world, pos, result),
            Done::Rebuild(pos, rebuilt) => chunks.finish_rebuild(pos, rebuilt),
            Done::Save { tried, saved, revision } => chunks.finish_save(tried, saved, revision),
        }
    }
}

fn finish_load(world: &mut World, pos: ChunkPos, result: Result<Box<Fetched>, Unavailable>) {
    let chunks = world.resource_mut::<Chunks>().into_inner();
    let Some(slot) = chunks.slots.get_mut(&pos) else { return };
    slot.job = None;
    let (waiting, outcome) = (std::mem::take(&mut slot.waiting), result.as_ref().map(drop).map_err(Clone::clone));
    match result {
        Ok(fetched) => add_column(world, pos, *fetched),
        Err(why) => {
            if let Unavailable::Failed(cause) = &why {
                if slot.failures == 0 {
                    tracing::error!("{cause}. It is left as it is, and players are kept out of it.");
                }
                chunks
                    .backing_off
                    .insert(pos, MIN_BACK_OFF.saturating_mul(1 << slot.failures.min(16)).min(MAX_BACK_OFF));
                slot.failures += 1;
            }
            slot.outcome = Some(Err(why));
        }
    }
    for then in waiting {
        if let Err(panic) = hylith_ecs::contain(|| then(world, outcome.clone())) {
            tracing::error!("What waited for the column {pos} failed: {panic}");
        }
    }
}

fn add_column(
    world: &mut World,
    pos: ChunkPos,
    Fetched { chunk, frames, components, is_new, needs_saving, took }: Fetched,
) {
    let chunks = world.resource_mut::<Chunks>().into_inner();
    let stats = &mut chunks.stats;
    let (count, time) = if is_new {
        (&mut stats.generated, &mut stats.generation_time)
    } else {
        (&mut stats.loaded, &mut stats.load_time)
    };
    (*count, *time) = (*count + 1, *time + took);
    let slot = chunks.slots.entry(pos).or_default();
    // Those who were told that the column is absent get it now.
    if slot.outcome.is_some() {
        chunks.updates.push((pos, frames.clone()));
    }
    let (serial, frames) = (chunks.stats.generated + chunks.stats.loaded, FrameCache::new(frames));
    slot.frame_sweeps = KEEP_FRAMES_SWEEPS;
    slot.outcome = Some(Ok(Box::new(Loaded {
        serial,
        entity: None,
        is_leaving: false,
        is_ticking: false,
        chunk,
        frames,
        live: None,
        is_new,
        saves_under_way: 0,
        changed_at: 0,
        has_been_saved: false,
    })));
    if slot.active_sweeps > 0 {
        chunks.deferred.push(Deferred::Wake(pos));
    }
    if needs_saving {
        chunks.mark_unsaved(pos);
    }
    add_entity(world, pos, components, if is_new { AddReason::Spawn } else { AddReason::Load });
}

/// Gives a column its entity back, because it is wanted again before its unload went through.
pub(super) fn restore_entity(world: &mut World, pos: ChunkPos) {
    match world.resource::<Chunks>().loaded(pos).map(|loaded| loaded.chunk.extras.components()) {
        Some(Ok(components)) => add_entity(world, pos, components, AddReason::Load),
        Some(Err(error)) => tracing::error!("The components of the column {pos} cannot be read: {error}"),
        None => {}
    }
}

fn add_entity(world: &mut World, pos: ChunkPos, components: bson::Document, reason: AddReason) {
    let entity = if components.is_empty() {
        world.add_entity(LoadedColumn { pos }, reason)
    } else {
        world.load_entity(bson::doc! {"Components": components}, LoadedColumn { pos }, reason)
    };
    if let Some(loaded) = world.resource_mut::<Chunks>().loaded_mut(pos) {
        loaded.entity = entity;
    }
}

/// Stops the ticking of columns that nobody activates, and unloads those that nobody holds, once they are saved.
pub(crate) fn sweep(world: &mut World) {
    if !world.resource::<Tick>().number.is_multiple_of(SWEEP_TICKS) {
        return;
    }
    let chunks = world.resource_mut::<Chunks>().into_inner();
    let keep = if chunks.is_memory_low { KEEP_SWEEPS_LOW_MEMORY } else { KEEP_SWEEPS };
    let (mut inactive, mut unused) = (Vec::new(), Vec::new());
    for (&pos, slot) in &mut chunks.slots {
        slot.age_frames();
        slot.active_sweeps = slot.active_sweeps.saturating_sub(1);
        slot.idle_sweeps = if slot.is_wanted() { 0 } else { slot.idle_sweeps.saturating_add(1) };
        if slot.idle_sweeps >= keep && chunks.source.switches.is_unloading_chunks {
            slot.active_sweeps = 0;
            unused.push(pos);
        }
        if slot.active_sweeps == 0 && matches!(&slot.outcome, Some(Ok(loaded)) if loaded.is_ticking) {
            inactive.push(pos);
        }
    }
    inactive.sort_unstable();
    for pos in inactive {
        contents::stop_ticking(world, pos);
    }
    for pos in unused {
        unload(world, pos);
    }
}

fn unload(world: &mut World, pos: ChunkPos) {
    let can_unload = |world: &World| {
        let chunks = world.resource::<Chunks>();
        !chunks.is_ticking(pos) && !chunks.unsaved.contains(&pos)
    };
    if documents::store(world, pos, Motion::Include).is_err() || !can_unload(world) {
        return;
    }
    // A handler of the column's removal may still change it. It then stays, without an entity, until that is saved.
    if let Some(entity) = world.resource::<Chunks>().entity(pos) {
        world.remove_entity_with(entity, RemoveReason::Unload, |world| documents::store(world, pos, Motion::Include));
        if let Some(loaded) = world.resource_mut::<Chunks>().loaded_mut(pos) {
            (loaded.entity, loaded.is_leaving) = (None, true);
        }
    }
    let (can_unload, mut chunks) = (can_unload(world), world.resource_mut::<Chunks>());
    if chunks.slots.get(&pos).is_some_and(Slot::is_wanted) {
        chunks.request(pos);
    } else if can_unload {
        chunks.slots.remove(&pos);
        chunks.backing_off.remove(&pos);
        chunks.flagged.remove(&pos);
    }
}
