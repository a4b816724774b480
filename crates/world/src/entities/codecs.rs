//! The built-in components in the form that the game stores them.

use bevy_ecs::prelude::*;
use bson::spec::BinarySubtype;
use bson::{Binary, Bson, Document, doc};
use hylith_ecs::{Codec, CodecError, Store};
use hylith_protocol::packets::Direction;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::*;

pub(crate) fn register(world: &mut World) {
    let codecs = [
        transform().as_motion(),
        head_rotation().as_motion(),
        uuid(),
        nested::<Model>("Model", &["Model"]),
        nested::<EntityScale>("EntityScale", &["Scale"]),
        nested::<DisplayName>("DisplayName", &["DisplayName", "RawText"]),
        nested::<Nameplate>("Nameplate", &["Text"]),
        Codec::of::<HiddenFromAdventurePlayers>("HiddenFromAdventurePlayer"),
    ];
    for codec in codecs {
        world.register_saved(codec);
    }
}

/// A component whose value lies at `path` in its document. A document with nothing there is carried along unread.
fn nested<C: Component + Serialize + DeserializeOwned>(id: &'static str, path: &'static [&'static str]) -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        let value = entity.get::<C>().map(bson::serialize_to_bson).transpose()?;
        Ok(value
            .and_then(|value| path.iter().rfold(value, |inner, key| doc! {*key: inner}.into()).as_document().cloned()))
    };
    Codec::custom::<C>(id, encode, |document, entity| {
        let first = document.get(path[0]);
        let value = path[1..]
            .iter()
            .fold(first, |value, key| value?.as_document()?.get(key))
            .filter(|value| **value != Bson::Null);
        if let Some(value) = value {
            entity.insert(bson::deserialize_from_bson::<C>(value.clone())?);
        }
        Ok(())
    })
}

fn transform() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        Ok(entity.get::<Transform>().map(|Transform { position, body, .. }| {
            doc! {"Position": {"X": position.x, "Y": position.y, "Z": position.z}, "Rotation": write_angles(*body)}
        }))
    };
    Codec::custom::<Transform>("Transform", encode, |document, entity| {
        let (position, body) =
            (numbers(document.get_document("Position")?, ["X", "Y", "Z"])?.into(), read_angles(document)?);
        entity.insert(Transform { position, body, look: body });
        Ok(())
    })
}

/// The game keeps the head apart from the body, and only for entities that have one.
fn head_rotation() -> Codec {
    let encode = |entity: EntityRef<'_>, was_stored| {
        let transform = entity.get::<Transform>().filter(|transform| was_stored || transform.look != transform.body);
        Ok(transform.map(|transform| doc! {"Rotation": write_angles(transform.look)}))
    };
    Codec::custom::<Transform>("HeadRotation", encode, |document, entity| {
        let look = read_angles(document)?;
        if let Some(mut transform) = entity.get_mut::<Transform>() {
            transform.look = look;
        }
        Ok(())
    })
}

fn uuid() -> Codec {
    let encode = |entity: EntityRef<'_>, _| {
        Ok(entity
            .get::<EntityUuid>()
            .map(|uuid| doc! {"UUID": Binary { subtype: BinarySubtype::Uuid, bytes: uuid.0.into() }}))
    };
    Codec::custom::<EntityUuid>("UUID", encode, |document, entity| match document.get("UUID") {
        Some(Bson::Binary(binary)) => {
            entity.insert(EntityUuid(uuid::Uuid::from_slice(&binary.bytes)?));
            Ok(())
        }
        _ => Err("UUID is not a byte string".into()),
    })
}

fn write_angles(Direction { yaw, pitch, roll }: Direction) -> Document {
    doc! {"Pitch": pitch, "Yaw": yaw, "Roll": roll}
}

/// The game stores an angle that is not set as NaN.
fn read_angles(component: &Document) -> Result<Direction, CodecError> {
    let Ok(rotation) = component.get_document("Rotation") else { return Ok(Direction::default()) };
    let [pitch, yaw, roll] = numbers(rotation, ["Pitch", "Yaw", "Roll"])?
        .map(|angle| if (angle as f32).is_finite() { angle as f32 } else { 0.0 });
    Ok(Direction { yaw, pitch, roll })
}

fn numbers(document: &Document, keys: [&str; 3]) -> Result<[f64; 3], CodecError> {
    let [a, b, c] = keys.map(|key| document.get(key).cloned().map_or(Ok(0.0), bson::deserialize_from_bson));
    Ok([a?, b?, c?])
}
