//! Finds entities by UUID, by network id and by area.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use glam::DVec3;
use hylith_ecs::{AddReason, EntityAdded, Raised};
use hylith_voxel::ChunkPos;
use rustc_hash::FxHashMap;
use uuid::Uuid;

use crate::Transform;

/// An entity's lasting identity. It is saved, and each new entity with a [`Transform`] is given one.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, clone_behavior = Ignore, on_insert = EntityUuid::enter, on_discard = EntityUuid::leave)]
pub struct EntityUuid(pub Uuid);

/// The number by which clients know an entity. Each entity with a [`Transform`] has one, and a new one in each world.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[component(immutable, clone_behavior = Ignore, on_discard = NetworkId::leave)]
pub struct NetworkId(i32);

/// The entities of a world that have a [`Transform`]. Positions are as of the end of the last tick, or of the insertion.
#[derive(Resource, Default)]
pub struct Entities {
    by_uuid: FxHashMap<Uuid, Entity>,
    by_network_id: FxHashMap<i32, Entity>,
    last_network_id: i32,
    cells: FxHashMap<ChunkPos, FxHashMap<Entity, DVec3>>,
    cell_of: FxHashMap<Entity, ChunkPos>,
}

impl Entities {
    /// The entity that has this [`EntityUuid`].
    pub fn by_uuid(&self, uuid: Uuid) -> Option<Entity> {
        self.by_uuid.get(&uuid).copied()
    }

    /// The entity that has this [`NetworkId`].
    pub fn by_network_id(&self, id: i32) -> Option<Entity> {
        self.by_network_id.get(&id).copied()
    }

    /// The entities whose feet are in a box, with their positions.
    pub fn in_box(&self, min: DVec3, max: DVec3) -> impl Iterator<Item = (Entity, DVec3)> {
        let (first, last) = (ChunkPos::containing(min), ChunkPos::containing(max));
        // A large box is searched by the cells that hold something, and a small one by its own.
        let is_small = (max.x - min.x + 32.0) * (max.z - min.z + 32.0) / 1024.0 < self.cells.len() as f64;
        let own = is_small.then(|| {
            (first.x..=last.x)
                .flat_map(move |x| (first.z..=last.z).filter_map(move |z| self.cells.get(&ChunkPos::new(x, z))))
        });
        let overlaps = move |pos: &ChunkPos| (first.x..=last.x).contains(&pos.x) && (first.z..=last.z).contains(&pos.z);
        let occupied =
            (!is_small).then(|| self.cells.iter().filter(move |(pos, _)| overlaps(pos)).map(|(_, cell)| cell));
        let found = own.into_iter().flatten().chain(occupied.into_iter().flatten()).flatten();
        found
            .map(|(&entity, &position)| (entity, position))
            .filter(move |(_, position)| position.cmpge(min).all() && position.cmple(max).all())
    }

    /// The entities whose feet are within `radius` of `centre`, with their positions.
    pub fn within(&self, centre: DVec3, radius: f64) -> impl Iterator<Item = (Entity, DVec3)> {
        self.in_box(centre - radius, centre + radius)
            .filter(move |(_, position)| position.distance_squared(centre) <= radius * radius)
    }

    pub(crate) fn place(&mut self, entity: Entity, position: DVec3) {
        let cell = ChunkPos::containing(position);
        if self.cell_of.get(&entity) != Some(&cell) {
            self.unplace(entity);
            self.cell_of.insert(entity, cell);
        }
        self.cells.entry(cell).or_default().insert(entity, position);
    }

    fn unplace(&mut self, entity: Entity) {
        let Some(cell) = self.cell_of.remove(&entity) else { return };
        let Some(entities) = self.cells.get_mut(&cell) else { return };
        entities.remove(&entity);
        if entities.is_empty() {
            self.cells.remove(&cell);
        }
    }
}

impl NetworkId {
    /// The number.
    pub fn get(self) -> i32 {
        self.0
    }

    fn leave(mut world: DeferredWorld<'_>, context: HookContext) {
        if let Some(&Self(id)) = world.get(context.entity) {
            world.resource_mut::<Entities>().by_network_id.remove(&id);
        }
    }
}

impl EntityUuid {
    /// Of two stored entities with one UUID, the first is the one that is found.
    fn enter(mut world: DeferredWorld<'_>, context: HookContext) {
        if let (Some(Self(uuid)), Some(mut index)) =
            (world.get(context.entity).copied(), world.get_resource_mut::<Entities>())
        {
            index.by_uuid.entry(uuid).or_insert(context.entity);
        }
    }

    fn leave(mut world: DeferredWorld<'_>, context: HookContext) {
        if let (Some(Self(uuid)), Some(mut index)) =
            (world.get(context.entity).copied(), world.get_resource_mut::<Entities>())
            && index.by_uuid(uuid) == Some(context.entity)
        {
            index.by_uuid.remove(&uuid);
        }
    }
}

/// A [`Transform`] is what makes an entity part of the game, however it was spawned.
pub(super) fn on_transform(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
    let position = world.get::<Transform>(entity).map(|transform| transform.position).unwrap_or_default();
    let Some(mut index) = world.get_resource_mut::<Entities>() else { return };
    index.place(entity, position);
    world.commands().queue(move |world: &mut World| {
        if world.get_entity(entity).is_ok_and(|entity| !entity.contains::<NetworkId>()) {
            let mut index = world.resource_mut::<Entities>();
            let id = index.last_network_id.checked_add(1).unwrap_or(1);
            index.last_network_id = id;
            index.by_network_id.insert(id, entity);
            world.entity_mut(entity).insert(NetworkId(id));
            hylith_ecs::adopt(world, entity);
        }
    });
}

pub(super) fn on_no_transform(mut world: DeferredWorld<'_>, context: HookContext) {
    if let Some(mut index) = world.get_resource_mut::<Entities>() {
        index.unplace(context.entity);
    }
}

/// Gives a new entity a UUID, unless it has one that no other has.
pub(crate) fn identify(world: &mut World, added: &mut Raised<EntityAdded>) {
    let owner = world.get::<EntityUuid>(added.entity).and_then(|uuid| world.resource::<Entities>().by_uuid(uuid.0));
    if added.reason == AddReason::Spawn && owner != Some(added.entity) {
        world.entity_mut(added.entity).insert(EntityUuid(Uuid::new_v4()));
    }
}
