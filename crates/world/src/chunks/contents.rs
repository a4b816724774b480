//! A column's entities and block entities: in the store while it ticks, and documents in the chunk otherwise.

use std::collections::BTreeMap;

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use bson::Document;
use hylith_ecs::{AddReason, RemoveReason, Store};
use hylith_storage::{Contents, json_to_bson};
use hylith_voxel::{BlockId, BlockPos, ChunkPos, HEIGHT};

use super::{Chunks, LoadedColumn, SetBlockFlags, lifecycle};
use crate::{BlockEntityChanged, Entities, NotSaved, Transform};

/// On the entity that holds a block's components. Saved ones are stored in the chunk, and it goes with its block.
#[derive(Component, Debug)]
#[component(on_insert = BlockEntity::enter, on_discard = BlockEntity::leave)]
#[non_exhaustive]
pub struct BlockEntity {
    /// The block's origin.
    pub pos: BlockPos,
}

/// The column that an entity is saved with.
#[derive(Component)]
#[component(on_insert = OwningColumn::enter, on_discard = OwningColumn::leave)]
struct OwningColumn(ChunkPos);

/// The entities of a ticking column.
#[derive(Default)]
pub(super) struct LiveEntities {
    entities: Vec<Entity>,
    pub(super) block_entities: BTreeMap<BlockPos, Entity>,
}

/// Whether it is worth encoding a column's entities when they have only moved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Motion {
    Include,
    Skip,
}

/// What an edit leaves for the world to do, since [`Chunks`] alone cannot reach the store.
pub(super) enum Deferred {
    /// Start a column's ticking.
    Wake(ChunkPos),
    /// Give a column its entity back, since its unload was called off.
    Return(ChunkPos),
    /// Give a new block the block entity of its type.
    Make(BlockPos, BlockId, SetBlockFlags),
    /// Remove the block entity of a block that has gone.
    Remove(BlockPos, Option<Entity>, SetBlockFlags),
    /// A block entity that went with its block while it was only a document. It is loaded and then removed, so that
    /// handlers see the same as in a ticking column, and a chest drops its items.
    RemoveStored(BlockPos, Document, SetBlockFlags),
}

impl Chunks {
    /// Whether the block whose origin is at `pos` has a block entity, in the store or as a document.
    pub fn has_block_entity(&self, pos: BlockPos) -> bool {
        self.loaded(pos.chunk()).is_some_and(|loaded| match &loaded.live {
            Some(live) => live.block_entities.contains_key(&pos),
            None => loaded.chunk.extras.has_block_entity(pos),
        })
    }

    /// The block entities of a ticking column, each with its block's origin.
    pub fn block_entities_in(&self, column: ChunkPos) -> impl Iterator<Item = (BlockPos, Entity)> {
        let live = self.loaded(column).and_then(|loaded| loaded.live.as_ref());
        live.into_iter().flat_map(|live| &live.block_entities).map(|(&pos, &entity)| (pos, entity))
    }

    /// The block entity of the block that covers `pos`. Its column must be in memory, and is made to tick.
    pub fn block_entity(world: &mut World, pos: BlockPos) -> Option<Entity> {
        run_deferred(world);
        let origin = world.resource::<Self>().block(pos)?.filler.origin(pos);
        wake(world, origin.chunk());
        world.resource::<Self>().loaded(origin.chunk())?.live.as_ref()?.block_entities.get(&origin).copied()
    }

    /// As [`Chunks::block_entity`], and makes an empty one if there is none.
    pub fn ensure_block_entity(world: &mut World, pos: BlockPos) -> Option<Entity> {
        Self::block_entity(world, pos).or_else(|| {
            let chunks = world.resource::<Self>();
            let pos = chunks.block(pos)?.filler.origin(pos);
            if !(0..HEIGHT).contains(&pos.y) || !chunks.has_live_entities(pos.chunk()) {
                return None;
            }
            world.add_entity(BlockEntity { pos }, AddReason::Spawn)
        })
    }

    /// Whether a column's entities are in the store. They are not if it does not tick, or if they cannot be read.
    pub(super) fn has_live_entities(&self, pos: ChunkPos) -> bool {
        self.loaded(pos).is_some_and(|loaded| loaded.live.is_some())
    }

    fn set_regrouped(&mut self, pos: ChunkPos, is_regrouped: bool) {
        if is_regrouped {
            self.regrouped.insert(pos);
        } else {
            self.regrouped.remove(&pos);
        }
    }

    fn live_mut(&mut self, pos: ChunkPos) -> Option<&mut LiveEntities> {
        self.loaded_mut(pos)?.live.as_mut()
    }
}

impl LiveEntities {
    pub(super) fn entity_count(&self) -> usize {
        self.entities.len()
    }
}

/// Changes the list of a column's entities from a component's hook.
fn change_membership(world: &mut DeferredWorld<'_>, pos: Option<ChunkPos>, change: impl FnOnce(&mut LiveEntities)) {
    let Some(pos) = pos else { return };
    let chunks = world.resource_mut::<Chunks>().into_inner();
    if let Some(live) = chunks.live_mut(pos) {
        change(live);
        if !live.entities.is_empty() {
            chunks.populated.insert(pos);
        }
        chunks.regrouped.insert(pos);
    }
}

impl OwningColumn {
    fn enter(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
        let pos = world.get::<Self>(entity).map(|owner| owner.0);
        change_membership(&mut world, pos, |live| live.entities.push(entity));
    }

    fn leave(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
        let pos = world.get::<Self>(entity).map(|owner| owner.0);
        change_membership(&mut world, pos, |live| live.entities.retain(|&other| other != entity));
    }
}

impl BlockEntity {
    fn enter(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
        let Some(pos) = world.get::<Self>(entity).map(|block| block.pos) else { return };
        change_membership(&mut world, Some(pos.chunk()), |live| _ = live.block_entities.insert(pos, entity));
    }

    fn leave(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
        let pos = world.get::<Self>(entity).map(|block| block.pos.chunk());
        change_membership(&mut world, pos, |live| live.block_entities.retain(|_, other| *other != entity));
    }
}

/// Does what edits have left to do, and assigns each entity that has moved to the column that it is saved with.
pub(crate) fn settle(world: &mut World) {
    run_deferred(world);
    for (entity, pos) in world.run_system_cached(find_misplaced).unwrap_or_default() {
        match pos {
            Some(pos) if postpone_crossing(world, entity, pos) => {}
            Some(pos) => assign_column(world, entity, pos),
            None => _ = world.handle(entity).remove::<OwningColumn>(world),
        }
    }
}

/// Tells whether an entity's move into another column waits for the save that is being staged.
fn postpone_crossing(world: &mut World, entity: Entity, pos: ChunkPos) -> bool {
    let may_wait = world.get::<OwningColumn>(entity).is_some() && world.resource::<Chunks>().is_ticking(pos);
    if may_wait && let Some(staging) = &mut world.resource_mut::<Chunks>().staging {
        staging.crossed.insert(entity);
        return true;
    }
    false
}

/// Makes a change of column that was postponed.
pub(super) fn assign_column_now(world: &mut World, entity: Entity) {
    let parts =
        world.get_entity(entity).ok().and_then(|entity| entity.get_components::<(&Transform, &OwningColumn)>().ok());
    let Some((transform, owner)) = parts.filter(|(transform, _)| Transform::is_possible(transform.position)) else {
        return;
    };
    let pos = ChunkPos::containing(transform.position);
    if pos != owner.0 && world.resource::<Chunks>().is_ticking(pos) {
        assign_column(world, entity, pos);
    }
}

type Placement = (Entity, &'static Transform, Option<&'static OwningColumn>, Has<NotSaved>);
type Moved = Or<(Changed<Transform>, Added<NotSaved>)>;

/// Keeps the index by area up to date, and gives the entities that are assigned to the wrong column, each with the right one.
fn find_misplaced(
    moved: Query<Placement, Moved>,
    all: Query<Placement>,
    mut saved_again: RemovedComponents<NotSaved>,
    mut index: ResMut<Entities>,
) -> Vec<(Entity, Option<ChunkPos>)> {
    let if_misplaced = |(entity, transform, owner, unsaved): (Entity, &Transform, Option<&OwningColumn>, bool)| {
        index.place(entity, transform.position);
        let pos = (!unsaved).then(|| ChunkPos::containing(transform.position));
        (pos != owner.map(|owner| owner.0) && Transform::is_possible(transform.position)).then_some((entity, pos))
    };
    moved.iter().chain(saved_again.read().filter_map(|entity| all.get(entity).ok())).filter_map(if_misplaced).collect()
}

/// An entity that leaves the loaded land stays assigned to its last column. For a new one, its column is loaded.
fn assign_column(world: &mut World, entity: Entity, pos: ChunkPos) {
    let is_new = world.get::<OwningColumn>(entity).is_none();
    if world.resource::<Chunks>().loaded(pos).is_none() {
        if is_new {
            Chunks::when_loaded(world, pos, move |world, loaded| {
                // Meanwhile it may have gone, have been assigned elsewhere, or have been marked as not to be saved.
                let is_unassigned =
                    |entity: EntityRef<'_>| !entity.contains::<OwningColumn>() && !entity.contains::<NotSaved>();
                if loaded.is_ok() && world.get_entity(entity).is_ok_and(is_unassigned) {
                    assign_column(world, entity, pos);
                }
            });
        }
        return;
    }
    if is_new || !world.resource::<Chunks>().is_ticking(pos) {
        wake(world, pos);
    }
    if world.resource_mut::<Chunks>().live_mut(pos).is_some() {
        _ = world.handle(entity).insert(world, OwningColumn(pos));
    }
}

pub(super) fn run_deferred(world: &mut World) {
    for work in std::mem::take(&mut world.resource_mut::<Chunks>().deferred) {
        let (pos, entity, flags) = match work {
            Deferred::Wake(pos) => {
                start_ticking(world, pos);
                continue;
            }
            Deferred::Return(pos) => {
                lifecycle::restore_entity(world, pos);
                continue;
            }
            Deferred::Remove(pos, entity, flags) => {
                if let Some(entity) = entity {
                    world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
                }
                (pos, None, flags)
            }
            Deferred::RemoveStored(pos, holder, flags) => {
                wake(world, pos.chunk());
                if let Some(entity) = world.load_entity(holder, BlockEntity { pos }, AddReason::Load) {
                    world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
                }
                (pos, None, flags)
            }
            Deferred::Make(pos, id, flags) => {
                let Some(entity) = make_block_entity(world, pos, id) else { continue };
                (pos, Some(entity), flags)
            }
        };
        if !flags.contains(SetBlockFlags::NO_NOTIFY) {
            world.raise(BlockEntityChanged { pos, entity });
        }
    }
}

fn make_block_entity(world: &mut World, pos: BlockPos, id: BlockId) -> Option<Entity> {
    wake(world, pos.chunk());
    let chunks = world.resource::<Chunks>();
    // A later edit in the same tick may have replaced the block, or given it an entity.
    if !chunks.has_live_entities(pos.chunk()) || chunks.block(pos)?.id != id || chunks.has_block_entity(pos) {
        return None;
    }
    let holder = json_to_bson(chunks.source.content.block(id).block_entity.as_ref()?).as_document()?.clone();
    world.load_entity(holder, BlockEntity { pos }, AddReason::Spawn)
}

/// Has a column that is in memory tick, from now and for its full time.
pub(super) fn wake(world: &mut World, pos: ChunkPos) {
    if world.resource::<Chunks>().loaded(pos).is_some() {
        world.resource_mut::<Chunks>().activate(pos);
        start_ticking(world, pos);
    }
}

/// Starts a column's ticking, and puts its documents into the store.
fn start_ticking(world: &mut World, pos: ChunkPos) {
    let chunks = world.resource_mut::<Chunks>().into_inner();
    if chunks.loaded(pos).is_none() || !chunks.ticking.insert(pos) {
        return;
    }
    chunks.flagged.insert(pos);
    let Some(loaded) = chunks.loaded_mut(pos) else { return };
    loaded.is_ticking = true;
    let contents = match loaded.chunk.extras.contents() {
        Ok(contents) => contents,
        Err(error) => {
            return tracing::error!(
                "The entities of the column {pos} cannot be read, and are kept as they are: {error}"
            );
        }
    };
    loaded.live = Some(LiveEntities::default());
    let stored = contents.entities.len() + contents.block_entities.len();
    for (local, holder) in contents.block_entities {
        world.load_entity(holder, BlockEntity { pos: pos.block(local.x, local.y, local.z) }, AddReason::Load);
    }
    for holder in contents.entities {
        world.load_entity(holder, OwningColumn(pos), AddReason::Load);
    }
    let mut chunks = world.resource_mut::<Chunks>();
    if let Some(live) = chunks.live_mut(pos) {
        let is_regrouped = live.entities.len() + live.block_entities.len() != stored;
        chunks.set_regrouped(pos, is_regrouped);
    }
}

/// Ends a column's ticking, and turns its entities into documents. If they cannot be stored, it ticks on.
pub(super) fn stop_ticking(world: &mut World, pos: ChunkPos) {
    let crossed = world.resource::<Chunks>().staging.iter().flat_map(|staging| &staging.crossed).copied();
    let own: Vec<_> =
        crossed.filter(|&entity| world.get::<OwningColumn>(entity).is_some_and(|owner| owner.0 == pos)).collect();
    for entity in own {
        assign_column_now(world, entity);
    }
    if store(world, pos, Motion::Include).is_err() {
        return;
    }
    let live = world.resource_mut::<Chunks>().loaded_mut(pos).and_then(|loaded| loaded.live.take());
    if let Some(LiveEntities { entities, block_entities, .. }) = live {
        let contents = gather(&entities, &block_entities, |entity| world.remove_entity(entity, RemoveReason::Unload));
        if !is_stored(world, pos, &contents)
            && let Err(error) = put(world, pos, contents)
        {
            tracing::error!("{error}");
        }
    }
    let mut chunks = world.resource_mut::<Chunks>();
    chunks.ticking.remove(&pos);
    chunks.populated.remove(&pos);
    chunks.regrouped.remove(&pos);
    if let Some(loaded) = chunks.loaded_mut(pos) {
        loaded.is_ticking = false;
    }
}

/// Brings every chunk's documents up to date, and gives a line for each failure.
pub(crate) fn store_all_contents(world: &mut World) -> Vec<String> {
    settle(world);
    let mut positions = world.resource::<Chunks>().regrouped.clone();
    for entity in world.stale_entities() {
        positions.extend(columns_that_store(world.entity(entity)));
    }
    let motion = if world.resource::<Chunks>().staging.is_some() { Motion::Skip } else { Motion::Include };
    positions.into_iter().filter_map(|pos| store(world, pos, motion).err()).collect()
}

/// The columns whose block entities may have changed since they were stored, each with the number of those.
pub(super) fn stale_block_entities(world: &mut World) -> BTreeMap<ChunkPos, usize> {
    let mut counts = BTreeMap::new();
    for entity in world.stale_entities() {
        if let Some(block) = world.get::<BlockEntity>(entity) {
            *counts.entry(block.pos.chunk()).or_default() += 1;
        }
    }
    counts
}

/// The columns whose chunks hold an entity's document. A player has none.
fn columns_that_store(entity: EntityRef<'_>) -> impl Iterator<Item = ChunkPos> {
    let as_entity = entity.get::<OwningColumn>().map(|owner| owner.0);
    let as_block_entity = entity.get::<BlockEntity>().map(|block| block.pos.chunk());
    let as_column = entity.get::<LoadedColumn>().map(|column| column.pos);
    [as_entity, as_block_entity, as_column].into_iter().flatten()
}

/// Whether entities have come to or gone from a column, or changed in more than their motion, since it was stored.
pub(super) fn has_more_than_motion(world: &World, pos: ChunkPos) -> bool {
    let chunks = world.resource::<Chunks>();
    let Some(live) = chunks.loaded(pos).and_then(|loaded| loaded.live.as_ref()) else { return false };
    chunks.regrouped.contains(&pos) || live.entities.iter().any(|&entity| world.has_more_than_motion(entity))
}

/// Brings a chunk's documents up to date with the store, and marks it for saving if any changed.
pub(super) fn store(world: &mut World, pos: ChunkPos, motion: Motion) -> Result<(), String> {
    let Some(loaded) = world.resource::<Chunks>().loaded(pos) else { return Ok(()) };
    let column = loaded.entity;
    let live = loaded.live.as_ref().map(|live| (live.entities.clone(), live.block_entities.clone()));
    if let Some(column) = column
        && world.refresh_saved(column)
        && let Some(own) = world.save_entity(column).and_then(|holder| holder.get_document("Components").ok().cloned())
        && let Some(loaded) = world.resource_mut::<Chunks>().loaded_mut(pos)
    {
        loaded
            .chunk
            .extras
            .set_components(own)
            .map_err(|error| format!("the components of the column {pos} were not saved: {error}"))
            // This is not tried again until they change, and no report is made of a column that stops ticking or unloads.
            .inspect_err(|failure| tracing::error!("{failure}"))?;
        world.resource_mut::<Chunks>().mark_unsaved(pos);
    }
    let Some((entities, block_entities)) = live else { return Ok(()) };
    let is_regrouped = world.resource::<Chunks>().regrouped.contains(&pos);
    let mut has_changed = false;
    for &entity in block_entities.values() {
        has_changed |= world.refresh_saved(entity);
    }
    if has_changed || is_regrouped || motion == Motion::Include || has_more_than_motion(world, pos) {
        for &entity in &entities {
            has_changed |= world.refresh_saved(entity);
        }
    }
    if has_changed || is_regrouped {
        let contents = gather(&entities, &block_entities, |entity| world.save_entity(entity));
        // Comparing is costly. It is needed only where the same entities may have left and come back.
        let outcome = if has_changed || !is_stored(world, pos, &contents) { put(world, pos, contents) } else { Ok(()) };
        world.resource_mut::<Chunks>().set_regrouped(pos, outcome.is_err());
        outcome?;
    }
    Ok(())
}

fn gather(
    entities: &[Entity],
    block_entities: &BTreeMap<BlockPos, Entity>,
    mut save: impl FnMut(Entity) -> Option<Document>,
) -> Contents {
    let mut contents = Contents::default();
    contents.entities.extend(entities.iter().filter_map(|&entity| save(entity)));
    let local = |pos: &BlockPos| BlockPos::new(pos.x & 31, pos.y, pos.z & 31);
    contents
        .block_entities
        .extend(block_entities.iter().filter_map(|(pos, &entity)| Some((local(pos), save(entity)?))));
    contents
}

/// Whether the chunk has these contents already.
fn is_stored(world: &World, pos: ChunkPos, contents: &Contents) -> bool {
    let Some(loaded) = world.resource::<Chunks>().loaded(pos) else { return false };
    let extras = &loaded.chunk.extras;
    extras.block_entity_count() >= contents.block_entities.len() && extras.contents().is_ok_and(|own| own == *contents)
}

fn put(world: &mut World, pos: ChunkPos, contents: Contents) -> Result<(), String> {
    let mut chunks = world.resource_mut::<Chunks>();
    if let Some(loaded) = chunks.loaded_mut(pos) {
        loaded
            .chunk
            .extras
            .set_contents(contents)
            .map_err(|error| format!("the entities of the column {pos} were not saved: {error}"))?;
        chunks.mark_unsaved(pos);
    }
    Ok(())
}
