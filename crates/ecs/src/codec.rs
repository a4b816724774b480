//! How a component becomes a document, and back.

use std::sync::Arc;

use bevy_ecs::component::ComponentId;
use bevy_ecs::prelude::*;
use bson::{Bson, Document};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Label, stale};

/// A document that is not the saved form of its component, or a component that has no saved form.
pub type CodecError = Box<dyn std::error::Error + Send + Sync>;

type Encode = Box<dyn Fn(EntityRef<'_>, bool) -> Result<Option<Document>, CodecError> + Send + Sync>;
type Decode = Box<dyn Fn(&Document, &mut EntityWorldMut<'_>) -> Result<(), CodecError> + Send + Sync>;

/// Makes one component a saved one, under an id.
pub struct Codec {
    /// Each saved entity points to this.
    pub(crate) id: Arc<Label>,
    /// The components whose change makes the saved document out of date.
    pub(crate) components: Vec<Watched>,
    pub(crate) encode: Encode,
    pub(crate) decode: Decode,
    pub(crate) is_motion: bool,
}

/// What saving needs of a component's type.
pub(crate) struct Watched {
    pub(crate) register: fn(&mut World) -> ComponentId,
    pub(crate) find_stale: fn(&mut World, &mut Vec<Entity>),
}

impl Watched {
    fn of<C: Component>() -> Self {
        Self { register: World::register_component::<C>, find_stale: stale::find_by_component::<C> }
    }
}

impl Codec {
    /// Saves a `C` in the form that `serde` gives it, which must be a map or nothing: a unit struct is a marker, and
    /// `#[serde(skip)]` makes a field transient.
    pub fn of<C: Component + Serialize + DeserializeOwned>(id: impl Into<Label>) -> Self {
        let encode = |entity: EntityRef<'_>, _| match entity.get::<C>().map(bson::serialize_to_bson).transpose()? {
            Some(Bson::Document(document)) => Ok(Some(document)),
            Some(Bson::Null) => Ok(Some(Document::new())),
            Some(_) => Err("a saved component must be a struct with named fields, or a unit struct".into()),
            None => Ok(None),
        };
        Self::custom::<C>(id, encode, |document, entity| {
            let value = match bson::deserialize_from_document::<C>(document.clone()) {
                Ok(value) => value,
                // A unit struct is stored as an empty document, but serde reads one only from null.
                Err(error) if size_of::<C>() == 0 => bson::deserialize_from_bson(Bson::Null).map_err(|_| error)?,
                Err(error) => return Err(error.into()),
            };
            entity.insert(value);
            Ok(())
        })
    }

    /// Saves a component in a form of your own. `encode` is called again whenever the entity's `C` has changed, and its
    /// second argument tells whether the entity was loaded with this id. `decode` inserts what a stored document holds
    /// into the entity.
    pub fn custom<C: Component>(
        id: impl Into<Label>,
        encode: impl Fn(EntityRef<'_>, bool) -> Result<Option<Document>, CodecError> + Send + Sync + 'static,
        decode: impl Fn(&Document, &mut EntityWorldMut<'_>) -> Result<(), CodecError> + Send + Sync + 'static,
    ) -> Self {
        Self {
            id: Arc::new(id.into()),
            components: vec![Watched::of::<C>()],
            encode: Box::new(encode),
            decode: Box::new(decode),
            is_motion: false,
        }
    }

    /// Encodes again when the entity's `C` has changed, too. It is for a document that is made from several components.
    #[must_use]
    pub fn also_when_changed<C: Component>(mut self) -> Self {
        self.components.push(Watched::of::<C>());
        self
    }

    /// Marks the component as one that changes all the time and holds nothing that could be doubled or lost, such as a
    /// position. Among many entities, a save may then have it as it was some seconds before.
    #[must_use]
    pub fn as_motion(self) -> Self {
        Self { is_motion: true, ..self }
    }
}
