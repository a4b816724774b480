//! Entities as documents: `{"Components": {id: document}}`, which the game calls a *holder*.
//!
//! Each entity keeps the holder that it was loaded from, and saving updates that holder in place. So components that no
//! codec knows, and keys that a codec does not know, are written back unchanged.

use std::sync::Arc;

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bson::{Bson, Document, doc};

use crate::{Codec, Label, carry_over, contain};

/// The key under which a holder has its components.
const COMPONENTS: &str = "Components";
/// Old saves keep the components that their writer did not know inside one of this name.
const UNKNOWN: &str = "Unknown";
/// How deep a component's document may be nested. A chunk may have 100 levels, and takes some for itself.
const MAX_DEPTH: usize = 80;

/// An entity's document as it was last loaded or saved. It carries the components that no codec knows.
#[derive(Component, Clone, Debug, Default)]
pub struct Stored {
    holder: Document,
    /// For each codec, what it would encode of the value that it last read or wrote. Comparing with this shows which
    /// keys have really changed.
    decoded: Vec<(Label, Document)>,
    /// The components that their codec has refused. They are never overwritten.
    unreadable: Vec<Label>,
    /// When `holder` was last known to be up to date, and which components the entity had then.
    up_to_date_at: Option<(Tick, ArchetypeId)>,
    /// `holder` has changed since [`take_changed`] was last asked.
    changed: bool,
    /// The components whose latest encoding failed, and why.
    failures: Vec<(Label, String)>,
}

/// Each codec with the components that it watches, in the order of registration, which is also the order of decoding.
#[derive(Resource, Clone, Default)]
struct Codecs(Arc<Vec<(Vec<ComponentId>, Arc<Codec>)>>);

impl Stored {
    /// Whether an entity was loaded with a component of this id that could not be read. The stored one then stays,
    /// and a value that is inserted in its place is not saved, so players should not be let to change it.
    pub fn is_unread(world: &World, entity: Entity, id: &str) -> bool {
        world.get::<Self>(entity).is_some_and(|stored| stored.unread().any(|own| own == id))
    }

    /// The stored document of the component with this id, whether or not a codec knows it.
    pub fn component(&self, id: &str) -> Option<&Bson> {
        let components = self.holder.get_document(COMPONENTS).ok()?;
        components.get(id).or_else(|| components.get_document(UNKNOWN).ok()?.get_document(COMPONENTS).ok()?.get(id))
    }

    /// The ids of the stored components that no codec has read.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        let components = self.holder.get_document(COMPONENTS).ok();
        let nested = components.and_then(|own| own.get_document(UNKNOWN).ok()?.get_document(COMPONENTS).ok());
        let ids = components.into_iter().chain(nested).flat_map(Document::keys).map(String::as_str);
        ids.filter(|id| *id != UNKNOWN && self.decoded.iter().all(|(read, _)| read != id))
    }

    /// The ids of the components that could not be encoded when that was last tried, each with the cause. The document
    /// holds their last saved value.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &str)> {
        self.failures.iter().map(|(id, cause)| (&**id, cause.as_str()))
    }

    /// Whether a codec has read or written a document, or has failed to write one.
    fn has_state_of(&self, codec: &Codec) -> bool {
        self.decoded.iter().any(|(id, _)| *id == codec.id) || self.failures.iter().any(|(id, _)| *id == codec.id)
    }

    fn components_mut(&mut self) -> Option<&mut Document> {
        self.holder.entry(COMPONENTS).or_insert(doc! {}.into()).as_document_mut()
    }

    fn decode(&mut self, codec: &Codec, entity: &mut EntityWorldMut<'_>) {
        let Some(document) = self.component(&codec.id).and_then(Bson::as_document) else { return };
        let outcome =
            contain(|| (codec.decode)(document, entity).and_then(|()| (codec.encode)(entity.as_readonly(), true)));
        match outcome.and_then(|result| result.map_err(|error| error.to_string())) {
            Ok(decoded) => self.decoded.extend(decoded.map(|decoded| (codec.id.clone(), decoded))),
            Err(error) => {
                tracing::warn!("A stored {} cannot be read, and is kept as it is: {error}", codec.id);
                self.unreadable.push(codec.id.clone());
            }
        }
    }

    /// Brings one component's document up to date, and tells whether it changed.
    fn encode(&mut self, codec: &Codec, entity: EntityRef<'_>) -> bool {
        if self.unreadable.contains(&codec.id) {
            return false;
        }
        let known = self.decoded.iter().position(|(id, _)| *id == codec.id);
        self.failures.retain(|(id, _)| *id != codec.id);
        let encode = || {
            let current = (codec.encode)(entity, known.is_some()).map_err(|error| error.to_string())?;
            if let Some(document) = &current {
                check_storable(document, 1)?;
            }
            Ok(current)
        };
        let current = match contain(encode).flatten() {
            Ok(current) => current,
            Err(error) => {
                tracing::error!("A {} cannot be saved, so its last saved value stays: {error}", codec.id);
                self.failures.push((codec.id.clone(), error));
                return false;
            }
        };
        if known.map(|at| &self.decoded[at].1) == current.as_ref() {
            return false;
        }
        let before = known.map(|at| self.decoded.swap_remove(at).1);
        let Some(components) = self.components_mut() else { return false };
        let nested = components.get_document_mut(UNKNOWN).and_then(|unknown| unknown.get_document_mut(COMPONENTS));
        if let Some(moved) = nested.ok().and_then(|nested| nested.remove(&codec.id)) {
            components.entry(&*codec.id).or_insert(moved);
        }
        match (components.get_document_mut(&codec.id).ok().zip(before), &current) {
            (Some((stored, before)), Some(current)) => carry_over(stored, &before, current),
            (None, Some(current)) => _ = components.insert(&*codec.id, current.clone()),
            (_, None) => _ = components.remove(&codec.id),
        }
        self.decoded.extend(current.map(|current| (codec.id.clone(), current)));
        true
    }
}

/// Refuses what would make the whole chunk that holds a component unwritable.
fn check_storable(document: &Document, depth: usize) -> Result<(), String> {
    fn check_value(value: &Bson, depth: usize) -> Result<(), String> {
        match value {
            _ if depth > MAX_DEPTH => Err(format!("it is nested more than {MAX_DEPTH} deep")),
            Bson::Document(document) => check_storable(document, depth + 1),
            Bson::Array(items) => items.iter().try_for_each(|item| check_value(item, depth + 1)),
            Bson::JavaScriptCodeWithScope(_) => Err("it holds JavaScript with a scope".into()),
            _ => Ok(()),
        }
    }
    for (key, value) in document {
        if key.contains('\0') {
            return Err(format!("its key {key:?} holds a NUL character"));
        }
        check_value(value, depth)?;
    }
    Ok(())
}

pub(crate) fn register(world: &mut World, codec: Codec) {
    let components = codec.components.iter().map(|register| register(world)).collect();
    let codec = Arc::new(codec);
    let mut codecs = world.get_resource_or_init::<Codecs>();
    assert!(codecs.0.iter().all(|(_, other)| other.id != codec.id), "two saved components have the id {}", codec.id);
    Arc::make_mut(&mut codecs.0).push((components, codec.clone()));
    for entity in world.query_filtered::<Entity, With<Stored>>().iter(world).collect::<Vec<_>>() {
        with_stored(world, entity, |stored, entity| {
            stored.decode(&codec, entity);
            stored.up_to_date_at = None;
        });
    }
}

/// Removes a codec. Each entity's current value is encoded first, and is from then on carried like any stored component
/// that no codec knows.
pub(crate) fn unregister(world: &mut World, id: &str) -> bool {
    let codecs = world.get_resource_or_init::<Codecs>().clone();
    let Some(index) = codecs.0.iter().position(|(_, codec)| codec.id == id) else { return false };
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
            stored.decoded.retain(|(other, _)| other != id);
            stored.failures.retain(|(other, _)| other != id);
            stored.unreadable.retain(|other| other != id);
        }
    }
    Arc::make_mut(&mut world.resource_mut::<Codecs>().0).remove(index);
    true
}

pub(crate) fn load(world: &mut World, entity: Entity, holder: Document) {
    let codecs = world.get_resource_or_init::<Codecs>().clone();
    with_stored(world, entity, |stored, entity| {
        *stored = Stored { holder, ..Stored::default() };
        codecs.0.iter().for_each(|(_, codec)| stored.decode(codec, entity));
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
            stored.up_to_date_at = Some((now, entity.archetype().id()));
            for (components, codec) in codecs.0.iter() {
                // Most codecs are for other kinds of entity.
                if components.iter().any(|component| entity.contains_id(*component)) || stored.has_state_of(codec) {
                    let has_changed = stored.encode(codec, entity.as_readonly());
                    stored.changed |= has_changed;
                }
            }
        });
    }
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
    Some(stored.map_or_else(|| doc! {COMPONENTS: {}}, |stored| stored.holder.clone()))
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
