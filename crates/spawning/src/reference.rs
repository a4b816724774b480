//! How NPCs, markers and beacons point at each other in a save, and what the invisible ones have in common.

use bevy_ecs::prelude::*;
use hylith_ecs::{AddReason, Store, Stored};
use hylith_npc::StoredUuid;
use hylith_server::WorldScope;
use hylith_world::{Entities, EntityUuid, HiddenFromAdventurePlayers, Model, Nameplate, Transform};
use serde::{Deserialize, Serialize};

/// What players in creative mode see of a marker, a beacon or a suppressor whose asset has no `Model`.
const DEFAULT_MODEL: &str = "NPC_Spawn_Marker";

/// A saved link to another entity. The game follows it only if its count equals the target's [`RefId`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct EntityReference {
    #[serde(rename = "UUID")]
    pub(crate) uuid: StoredUuid,
    #[serde(rename = "RefCount", default)]
    count: i32,
}

#[derive(Component, Clone, Copy, Default, Serialize, Deserialize)]
struct RefId {
    #[serde(rename = "Count", default)]
    count: i32,
}

pub(crate) fn register(scope: &mut WorldScope<'_>) {
    scope.save_component::<RefId>("RefId");
}

impl EntityReference {
    /// A reference to an entity. The entity gets a UUID and a [`RefId`] if it lacks them.
    pub(crate) fn to(world: &mut World, entity: Entity) -> Self {
        let Ok(mut entity) = world.get_entity_mut(entity) else { return Self { uuid: StoredUuid::new(), count: 0 } };
        let fresh = EntityUuid(uuid::Uuid::new_v4());
        let uuid = StoredUuid::from_bytes(entity.insert_if_new(fresh).get().unwrap_or(&fresh).0.into_bytes());
        Self { uuid, count: entity.entry::<RefId>().or_default().get().count }
    }

    /// The entity, if it is in the store.
    pub(crate) fn follow(&self, world: &World) -> Option<Entity> {
        world.resource::<Entities>().by_uuid(uuid::Uuid::from_bytes(self.uuid.bytes()))
    }

    pub(crate) fn is_to(&self, uuid: &EntityUuid) -> bool {
        self.uuid.bytes() == *uuid.0.as_bytes()
    }
}

/// Gives an entity a new UUID if another may have the same, as all copies of a prefab that the game has generated do.
pub(crate) fn make_unique(world: &mut World, entity: Entity) {
    let is_generated = world.get::<Stored>(entity).is_some_and(|stored| stored.has("FromWorldGen"));
    let may_be_shared = |uuid: &EntityUuid| {
        is_generated && uuid.0.get_version_num() == 3 || world.resource::<Entities>().by_uuid(uuid.0) != Some(entity)
    };
    if world.get(entity).is_none_or(may_be_shared) {
        world.entity_mut(entity).insert(EntityUuid(uuid::Uuid::new_v4()));
    }
}

/// Adds an entity that only players in creative mode see, with `label` above it.
pub(crate) fn add_invisible(
    world: &mut World,
    label: &str,
    model: Option<&str>,
    place: Transform,
    more: impl Bundle,
) -> Option<Entity> {
    let appearance = (Model::new(model.unwrap_or(DEFAULT_MODEL)), Nameplate(label.into()), HiddenFromAdventurePlayers);
    if !Transform::is_possible(place.position) {
        return None;
    }
    world.add_entity((place, appearance, more), AddReason::Spawn)
}
