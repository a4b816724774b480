//! Finds the entities whose documents may be out of date.
//!
//! A world may have 100,000 crops of which a save needs a few. Each query here reads its components in the order in which
//! they lie in memory, which is many times faster than asking about one entity after another.

use bevy_ecs::archetype::Archetype;
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;

use crate::stored::Stored;

/// Adds the entities that have gained or lost a component, have never been encoded, or have a change that whoever stores
/// them has not yet been told of.
pub(crate) fn find_by_document(world: &mut World, found: &mut Vec<Entity>) {
    let mut all = world.query_filtered::<(Entity, &Stored, &Archetype), Allow<Disabled>>();
    for (entity, stored, archetype) in all.iter(world) {
        let has_same_components = stored.up_to_date_at.is_some_and(|(_, then)| then == archetype.id());
        if stored.changed || !has_same_components {
            found.push(entity);
        }
    }
}

/// Adds the entities whose `C` has changed since they were last encoded.
pub(crate) fn find_by_component<C: Component>(world: &mut World, found: &mut Vec<Entity>) {
    let now = world.read_change_tick();
    let mut all = world.query_filtered::<(Entity, Ref<'_, C>, Option<&Stored>), Allow<Disabled>>();
    for (entity, component, stored) in all.iter(world) {
        let encoded_at = stored.and_then(|stored| stored.up_to_date_at);
        if encoded_at.is_none_or(|(since, _)| component.last_changed().is_newer_than(since, now)) {
            found.push(entity);
        }
    }
}
