//! Which column each entity and block entity belongs to, and so is saved with.

use std::collections::BTreeMap;

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use hylith_ecs::Store;
use hylith_voxel::{BlockPos, ChunkPos};

use super::Chunks;
use super::contents::{run_deferred, wake};
use crate::{Entities, NotSaved, Transform};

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
pub(super) struct OwningColumn(pub(super) ChunkPos);

/// The entities of a ticking column.
#[derive(Default)]
pub(super) struct LiveEntities {
    pub(super) entities: Vec<Entity>,
    pub(super) block_entities: BTreeMap<BlockPos, Entity>,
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
