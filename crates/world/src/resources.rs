//! Resources that are saved with their world.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use bson::Document;
use hylith_storage::{bson_to_json, json_to_bson};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::StoreError;
use crate::save::{Outcome, Saving, Write};

/// Loads a resource from `resources/<id>.json`, or starts from its default, and saves it whenever it has changed. Keys
/// that `R` does not know are kept. This reads the disk, so call it while the world is being built.
///
/// If the file cannot be read, that is logged, the default is used, and the file is never overwritten. The result is
/// then `false`.
pub fn register_saved_resource<R: Resource + Default + Serialize + DeserializeOwned>(
    world: &mut World,
    id: &'static str,
) -> bool {
    let store = world.resource::<Saving>().storage.resources.clone();
    let read = || -> Result<_, StoreError> {
        let stored = store.load(id)?;
        let resource: R = stored.as_ref().map(R::deserialize).transpose()?.unwrap_or_default();
        let understood = encode(&resource)?;
        Ok((resource, stored.map_or_else(|| understood.clone(), |stored| document(&stored)), understood))
    };
    let (resource, stored, understood) = match read() {
        Ok(read) => read,
        Err(error) => {
            tracing::error!("The resource {id} cannot be read, so it starts empty and is not saved: {error}");
            world.insert_resource(R::default());
            return false;
        }
    };
    world.insert_resource(resource);
    let saved = Arc::new(Mutex::new((stored, understood)));
    world.resource_mut::<Saving>().resources.push(Arc::new(move |world| -> Write {
        let (current, store, saved) = (world.get_resource::<R>().map(encode).transpose(), store.clone(), saved.clone());
        let current = match current {
            Ok(current) => current,
            Err(error) => {
                let line = format!("the resource {id} was not saved: {error}");
                return Box::new(move || Outcome::unencodable(line.clone()));
            }
        };
        let write = move || -> Result<(), StoreError> {
            let (stored, understood) = &mut *saved.lock();
            let Some(current) = current.clone().filter(|current| current != understood) else { return Ok(()) };
            let mut merged = stored.clone();
            hylith_ecs::carry_over(&mut merged, understood, &current);
            store.save(id, &bson_to_json(&merged.clone().into()))?;
            (*stored, *understood) = (merged, current);
            Ok(())
        };
        Box::new(move || {
            Outcome::refused(write().err().map(|error| format!("the resource {id} was not saved: {error}")))
        })
    }));
    true
}

fn encode(resource: &impl Serialize) -> Result<Document, StoreError> {
    let value = serde_json::to_value(resource)?;
    if !value.is_object() {
        return Err("a saved resource must be a struct with named fields, or a map".into());
    }
    Ok(document(&value))
}

fn document(value: &Value) -> Document {
    json_to_bson(value).as_document_mut().map(std::mem::take).unwrap_or_default()
}
