//! An entity's saved document, and what each codec has made of it.
//!
//! Components that no codec knows, and keys that a codec does not know, are written back unchanged. Documents are kept
//! as BSON bytes, since a `Document` takes over ten times as much memory.

use std::sync::Arc;

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use bson::{Bson, Document, RawBsonRef, RawDocument, doc};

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
    holder: Box<[u8]>,
    /// One for each codec that has read or written the entity, or has failed to.
    states: Vec<CodecState>,
    /// When `holder` was last known to be up to date, and which components the entity had then.
    pub(crate) up_to_date_at: Option<(Tick, ArchetypeId)>,
    /// `holder` has changed since whoever stores the entity last asked.
    pub(crate) changed: bool,
    /// A codec has failed at some time. Each save asks every entity for its failures, and this spares reading `states`.
    has_ever_failed: bool,
}

#[derive(Clone, Debug)]
struct CodecState {
    id: Arc<Label>,
    /// Nearly all components are stored just as their codec encodes them, and have none.
    details: Option<Box<Details>>,
}

#[derive(Clone, Debug, Default)]
struct Details {
    decoded: Decoded,
    /// Why its latest encoding failed.
    failure: Option<String>,
}

/// What a codec would encode of the value that it last read or wrote. Comparing with this shows which keys have really
/// changed.
#[derive(Clone, Debug, Default, PartialEq)]
enum Decoded {
    /// The same as the stored component.
    #[default]
    AsStored,
    Other(Box<[u8]>),
    /// It has neither read nor written one.
    Nothing,
    /// It has refused the stored component, which is therefore never overwritten.
    Unreadable,
}

impl Stored {
    /// Whether an entity was loaded with a component of this id that could not be read. The stored one then stays,
    /// and a value that is inserted in its place is not saved, so players should not be let to change it.
    pub fn is_unread(world: &World, entity: Entity, id: &str) -> bool {
        world.get::<Self>(entity).is_some_and(|stored| !stored.has_read(id) && stored.has(id))
    }

    /// Whether a component with this id is stored, whether or not a codec knows it.
    pub fn has(&self, id: &str) -> bool {
        self.raw_component(id).is_some()
    }

    /// The stored document of the component with this id, whether or not a codec knows it.
    pub fn component(&self, id: &str) -> Option<Bson> {
        self.raw_component(id)?.try_into().ok()
    }

    /// The ids of the stored components that no codec has read.
    pub fn unread(&self) -> impl Iterator<Item = &str> {
        let ids = self.component_lists().flat_map(|list| list.iter().flatten()).map(|(id, _)| id.as_str());
        ids.filter(|id| *id != UNKNOWN && !self.has_read(id))
    }

    /// The ids of the components that could not be encoded when that was last tried, each with the cause. The document
    /// holds their last saved value.
    pub fn failures(&self) -> impl Iterator<Item = (&str, &str)> {
        let states = if self.has_ever_failed { &self.states[..] } else { &[] };
        states.iter().filter_map(|state| Some((&**state.id, state.details.as_ref()?.failure.as_deref()?)))
    }

    pub(crate) fn new(holder: &Document) -> Self {
        Self { holder: pack_holder(holder), ..Self::default() }
    }

    pub(crate) fn holder(&self) -> Document {
        unpack(&self.holder)
    }

    pub(crate) fn set_holder(&mut self, holder: &Document) {
        (self.holder, self.changed) = (pack_holder(holder), true);
    }

    /// Whether a codec has read or written a document, or has failed to.
    pub(crate) fn has_state_of(&self, codec: &Codec) -> bool {
        self.states.iter().any(|state| state.id == codec.id)
    }

    pub(crate) fn forget_codec(&mut self, id: &str) {
        self.states.retain(|state| *state.id != id);
    }

    /// Gives the entity what a codec makes of its part of `holder`, which is this one's.
    pub(crate) fn decode(&mut self, holder: &Document, codec: &Codec, entity: &mut EntityWorldMut<'_>) {
        let Some(document) = component_in(holder, &codec.id) else { return };
        let mut decode = || -> Result<Decoded, crate::CodecError> {
            (codec.decode)(document, entity)?;
            Ok(match (codec.encode)(entity.as_readonly(), true)? {
                Some(decoded) if decoded == *document => Decoded::AsStored,
                Some(decoded) => Decoded::Other(decoded.to_vec()?.into()),
                None => Decoded::Nothing,
            })
        };
        let decoded = contain(|| decode().map_err(|error| error.to_string())).flatten().unwrap_or_else(|error| {
            tracing::warn!("A stored {} cannot be read, and is kept as it is: {error}", codec.id);
            Decoded::Unreadable
        });
        self.set_state(codec, decoded, None);
    }

    /// Brings one component's document up to date. If it has changed, that is done in `edited`, which is the unpacked
    /// holder from then on, and which the caller must [set](Self::set_holder) after the last codec.
    pub(crate) fn encode(&mut self, codec: &Codec, entity: EntityRef<'_>, edited: &mut Option<Document>) {
        let decoded = self.decoded(&codec.id).clone();
        let before = match &decoded {
            Decoded::AsStored => {
                self.raw_component(&codec.id).and_then(RawBsonRef::as_document).map(RawDocument::as_bytes)
            }
            Decoded::Other(bytes) => Some(&**bytes),
            Decoded::Nothing => None,
            Decoded::Unreadable => return,
        };
        let encode = || {
            let encoded = (codec.encode)(entity, before.is_some()).map_err(|error| error.to_string())?;
            let Some(document) = encoded else { return Ok(None) };
            check_storable(&document, 1)?;
            Ok(Some((document.to_vec().map_err(|error| error.to_string())?, document)))
        };
        let (bytes, current) = match contain(encode).flatten() {
            Ok(current) => current.unzip(),
            Err(error) => {
                tracing::error!("A {} cannot be saved, so its last saved value stays: {error}", codec.id);
                return self.set_state(codec, decoded, Some(error));
            }
        };
        if before == bytes.as_deref() {
            return self.set_state(codec, decoded, None);
        }
        // This is the usual change, as of a position: only values differ, and there are no foreign keys to keep.
        if let (Decoded::AsStored, None, Some(before), Some(bytes)) = (&decoded, &edited, before, &bytes)
            && has_same_layout(before, bytes)
        {
            let start = before.as_ptr().addr() - self.holder.as_ptr().addr();
            self.holder[start..start + bytes.len()].copy_from_slice(bytes);
            self.changed = true;
            return self.set_state(codec, decoded, None);
        }
        // Documents are also equal if their keys are in another order.
        let before = before.map(unpack);
        if before == current {
            return self.set_state(codec, decoded, None);
        }
        let holder = edited.get_or_insert_with(|| self.holder());
        let Some(components) = holder.entry(COMPONENTS).or_insert(doc! {}.into()).as_document_mut() else { return };
        let nested = components.get_document_mut(UNKNOWN).and_then(|unknown| unknown.get_document_mut(COMPONENTS));
        if let Some(moved) = nested.ok().and_then(|nested| nested.remove(&**codec.id)) {
            components.entry(&**codec.id).or_insert(moved);
        }
        let decoded = match (components.get_document_mut(&**codec.id).ok().zip(before), current.zip(bytes)) {
            (Some((stored, before)), Some((current, bytes))) => {
                carry_over(stored, &before, &current);
                if *stored == current { Decoded::AsStored } else { Decoded::Other(bytes.into()) }
            }
            (None, Some((current, _))) => {
                components.insert(&**codec.id, current);
                Decoded::AsStored
            }
            (_, None) => {
                components.remove(&**codec.id);
                Decoded::Nothing
            }
        };
        self.set_state(codec, decoded, None);
    }

    fn decoded(&self, id: &str) -> &Decoded {
        match self.states.iter().find(|state| *state.id == id) {
            Some(CodecState { details: Some(details), .. }) => &details.decoded,
            Some(_) => &Decoded::AsStored,
            None => &Decoded::Nothing,
        }
    }

    fn has_read(&self, id: &str) -> bool {
        matches!(self.decoded(id), Decoded::AsStored | Decoded::Other(_))
    }

    fn set_state(&mut self, codec: &Codec, decoded: Decoded, failure: Option<String>) {
        self.has_ever_failed |= failure.is_some();
        let details = match (decoded, failure) {
            (Decoded::Nothing, None) => return self.forget_codec(&codec.id),
            (Decoded::AsStored, None) => None,
            (decoded, failure) => Some(Box::new(Details { decoded, failure })),
        };
        if let Some(state) = self.states.iter_mut().find(|state| state.id == codec.id) {
            state.details = details;
        } else {
            self.states.reserve_exact(1);
            self.states.push(CodecState { id: codec.id.clone(), details });
        }
    }

    /// The holder's components, and then those inside [`UNKNOWN`].
    fn component_lists(&self) -> impl Iterator<Item = &RawDocument> {
        let own = RawDocument::from_bytes(&self.holder).and_then(|holder| holder.get_document(COMPONENTS)).ok();
        let nested = own.into_iter().filter_map(|own| own.get_document(UNKNOWN).ok()?.get_document(COMPONENTS).ok());
        own.into_iter().chain(nested)
    }

    fn raw_component(&self, id: &str) -> Option<RawBsonRef<'_>> {
        self.component_lists().find_map(|list| list.get(id).ok()?)
    }
}

fn component_in<'a>(holder: &'a Document, id: &str) -> Option<&'a Document> {
    let components = holder.get_document(COMPONENTS).ok()?;
    let nested = || components.get_document(UNKNOWN).ok()?.get_document(COMPONENTS).ok()?.get(id);
    components.get(id).or_else(nested)?.as_document()
}

/// A holder that was read from a file can always be written. One that was made of a pack's JSON may have a key with a NUL
/// character, and is kept without the components that have one.
fn pack_holder(holder: &Document) -> Box<[u8]> {
    let bytes = holder.to_vec().or_else(|error| {
        tracing::error!("An entity has components that cannot be saved, which are left out: {error}");
        let components = holder.get_document(COMPONENTS).cloned().unwrap_or_default().into_iter();
        let storable = components.filter(|(id, value)| doc! {id: value}.to_vec().is_ok());
        doc! {COMPONENTS: Document::from_iter(storable)}.to_vec()
    });
    bytes.unwrap_or_default().into()
}

/// Whether two documents are equally long, and have the same keys in the same order at every depth.
fn has_same_layout(first: &[u8], second: &[u8]) -> bool {
    let (Ok(one), Ok(other)) = (RawDocument::from_bytes(first), RawDocument::from_bytes(second)) else { return false };
    first.len() == second.len()
        && one.iter().zip(other).all(|pair| match pair {
            (Ok((key, RawBsonRef::Document(inner))), Ok((other_key, RawBsonRef::Document(other_inner)))) => {
                key == other_key && has_same_layout(inner.as_bytes(), other_inner.as_bytes())
            }
            (Ok((key, _)), Ok((other_key, _))) => key == other_key,
            _ => false,
        })
}

/// No bytes give an empty document.
fn unpack(bytes: &[u8]) -> Document {
    RawDocument::from_bytes(bytes).and_then(Document::try_from).unwrap_or_default()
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
