//! Entities as documents: `{"Components": {id: document}}`, which the game calls a *holder*.
//!
//! Each entity keeps the holder that it was loaded from, in its [`Stored`], and saving updates that holder. This file
//! decides when a codec has to run.

use std::sync::Arc;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bson::Document;

use crate::stored::Stored;
use crate::{Codec, stale};

/// Each codec with the components that it watches, in the order of registration, which is also the order of decoding.
#[derive(Resource, Clone, Default)]
struct Codecs(Arc<Vec<(Vec<ComponentId>, Arc<Codec>)>>);

pub(crate) fn register(world: &mut World, codec: Codec) {
    let components = codec.components.iter().map(|watched| (watched.register)(world)).collect();
    let codec = Arc::new(codec);
    let mut codecs = world.get_resource_or_init::<Codecs>();
    assert!(codecs.0.iter().all(|(_, other)| other.id != codec.id), "two saved components have the id {}", codec.id);
    Arc::make_mut(&mut codecs.0).push((components, codec.clone()));
    for entity in world.query_filtered::<Entity, With<Stored>>().iter(world).collect::<Vec<_>>() {
        with_stored(world, entity, |stored, entity| {
            stored.decode(&stored.holder(), &codec, entity);
            stored.up_to_date_at = None;
        });
    }
}

/// Removes a codec. Each entity's current value is encoded first, and is from then on carried like any stored component
/// that no codec knows.
pub(crate) fn unregister(world: &mut World, id: &str) -> bool {
    let codecs = world.get_resource_or_init::<Codecs>().clone();
    let Some(index) = codecs.0.iter().position(|(_, codec)| *codec.id == id) else { return false };
    let (components, _) = &codecs.0[index];
    let stored = world.register_component::<Stored>();
    let mut entities = Vec::new();
    for archetype in world.archetypes().iter() {
        if archetype.contains(stored) || components.iter().any(|&component| archetype.contains(component)) {
            entities.extend(archetype.entities().iter().map(|entity| entity.id()));
        }
    }
    for entity in entities {
        refresh(world, entity);
        if let Some(mut stored) = world.get_mut::<Stored>(entity) {
            stored.forget_codec(id);
        }
    }
    Arc::make_mut(&mut world.resource_mut::<Codecs>().0).remove(index);
    true
}

pub(crate) fn load(world: &mut World, entity: Entity, holder: Document) {
    let codecs = world.get_resource_or_init::<Codecs>().clone();
    with_stored(world, entity, |stored, entity| {
        *stored = Stored::new(&holder);
        for (_, codec) in codecs.0.iter() {
            stored.decode(&holder, codec, entity);
        }
    });
}

pub(crate) fn take_changed(world: &mut World, entity: Entity) -> bool {
    world.get_mut::<Stored>(entity).is_some_and(|mut stored| std::mem::take(&mut stored.changed))
}

/// Brings the entity's document up to date. An entity that is as it was costs little.
pub(crate) fn refresh(world: &mut World, entity: Entity) {
    let now = world.increment_change_tick();
    let (Ok(current), Some(codecs)) = (world.get_entity(entity), world.get_resource::<Codecs>()) else { return };
    let components = codecs.0.iter().flat_map(|(components, _)| components);
    let present = components.filter(|component| current.contains_id(**component));
    let mut ticks = present.filter_map(|component| current.get_change_ticks_by_id(*component));
    let is_stale = match current.get::<Stored>().map(|stored| stored.up_to_date_at) {
        Some(Some((since, archetype))) => {
            archetype != current.archetype().id() || ticks.any(|ticks| ticks.is_changed(since, now))
        }
        Some(None) => true,
        None => ticks.next().is_some(),
    };
    if is_stale {
        let codecs = codecs.clone();
        with_stored(world, entity, |stored, entity| {
            let archetype = entity.archetype().id();
            let before = stored.up_to_date_at.replace((now, archetype));
            let mut edited = None;
            for (components, codec) in codecs.0.iter() {
                let mut ticks = components.iter().filter_map(|component| entity.get_change_ticks_by_id(*component));
                let is_due = match before {
                    Some((since, same)) if same == archetype => ticks.any(|ticks| ticks.is_changed(since, now)),
                    // Most codecs are for other kinds of entity.
                    _ => ticks.next().is_some() || stored.has_state_of(codec),
                };
                if is_due || stored.failures().any(|(id, _)| *codec.id == id) {
                    stored.encode(codec, entity.as_readonly(), &mut edited);
                }
            }
            if let Some(holder) = edited {
                stored.set_holder(&holder);
            }
        });
    }
}

pub(crate) fn stale_entities(world: &mut World) -> Vec<Entity> {
    let mut found = Vec::new();
    stale::find_by_document(world, &mut found);
    for (_, codec) in world.get_resource_or_init::<Codecs>().clone().0.iter() {
        for watched in &codec.components {
            (watched.find_stale)(world, &mut found);
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// Errs towards `true`: a component that was only borrowed for writing counts as changed, and so does any change to
/// which components the entity has.
pub(crate) fn has_more_than_motion(world: &World, entity: Entity) -> bool {
    let (Ok(current), Some(codecs)) = (world.get_entity(entity), world.get_resource::<Codecs>()) else { return false };
    let Some(Stored { up_to_date_at: Some((since, archetype)), changed: false, .. }) = current.get::<Stored>() else {
        return true;
    };
    let not_motion = codecs.0.iter().filter(|(_, codec)| !codec.is_motion).flat_map(|(components, _)| components);
    let mut ticks = not_motion.filter_map(|component| current.get_change_ticks_by_id(*component));
    *archetype != current.archetype().id() || ticks.any(|ticks| ticks.is_changed(*since, world.read_change_tick()))
}

pub(crate) fn holder(world: &World, entity: Entity) -> Option<Document> {
    let stored = world.get_entity(entity).ok()?.get::<Stored>();
    Some(stored.map_or_else(|| bson::doc! {"Components": {}}, Stored::holder))
}

/// Calls `work` with an entity's [`Stored`], which is added if need be, and the entity. The component is taken out
/// meanwhile, so that both can be changed.
fn with_stored<T>(
    world: &mut World,
    id: Entity,
    work: impl FnOnce(&mut Stored, &mut EntityWorldMut<'_>) -> T,
) -> Option<T> {
    let mut stored = std::mem::take(&mut *world.get_entity_mut(id).ok()?.entry::<Stored>().or_default().get_mut());
    let outcome = work(&mut stored, &mut world.get_entity_mut(id).ok()?);
    *world.get_mut(id)? = stored;
    Some(outcome)
}
