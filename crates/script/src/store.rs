//! The data that scripts keep: with an entity, with a world, with the server, or in memory.
//!
//! Each value is kept as the text of its JSON, under its pack's id and its key. A binding only ever passes the id of
//! the pack that is running, so no pack reaches another's data. The data of a pack that is gone stays in the save.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_ecs::Stored;
use hylith_server::{Server, WorldScope};
use hylith_world::{WorldHandle, register_saved_resource};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::api::{Answer, Binding, Fault, Request, Section};
use crate::value::{self, Data};
use crate::{Shared, limits};

/// The id of the component of an entity, and of the resource of a world.
const ID: &str = "HylithScripts";
/// The id of the default world's resource that holds the server's data.
const SERVER_ID: &str = "HylithScriptsServer";

const GET: &str = "A copy of the value under a key, or `nil`.";
const SET: &str = "Stores a copy of a value. `nil` removes the key.";
const KEYS: &str = "All keys, sorted.";

pub(crate) const WORLD_API: Section = Section::functions(
    "worldData",
    "The pack's data that is saved with this world.",
    &[
        Binding::new("get", "(key: string) -> any", GET, |request| get(request, Place::World)),
        Binding::new("set", "(key: string, value: any) -> ()", SET, |request| set(request, Place::World)),
        Binding::new("keys", "() -> { string }", KEYS, |request| keys(request, Place::World)),
    ],
);

pub(crate) const SERVER_API: Section = Section::functions(
    "packData",
    "The pack's data that all worlds share. It is saved with the default world.",
    &[
        Binding::new("get", "(key: string) -> any", GET, |request| get(request, Place::Server)),
        Binding::new("set", "(key: string, value: any) -> ()", SET, |request| set(request, Place::Server)),
        Binding::new("keys", "() -> { string }", KEYS, |request| keys(request, Place::Server)),
    ],
);

pub(crate) const MEMORY_API: Section = Section::functions(
    "memory",
    "The pack's data that all worlds share, and that outlasts a reload but is not saved.",
    &[
        Binding::new("get", "(key: string) -> any", GET, |request| get(request, Place::Memory)),
        Binding::new("set", "(key: string, value: any) -> ()", SET, |request| set(request, Place::Memory)),
        Binding::new("keys", "() -> { string }", KEYS, |request| keys(request, Place::Memory)),
    ],
);

pub(crate) const ENTITY_API: Section = Section::methods(
    "Saved data",
    "The pack's data that is saved with an entity. A player's follows them to other worlds, and within a group of \
     servers.",
    &[
        Binding::new("getData", "(self: Entity, key: string) -> any", GET, |request| get(request, Place::Entity)),
        Binding::new("setData", "(self: Entity, key: string, value: any) -> ()", SET, |request| {
            set(request, Place::Entity)
        }),
    ],
);

/// The version of the saved form. Any other is refused, which leaves what is stored as it is.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(try_from = "i32", into = "i32")]
struct Version;

/// Every pack's values in one place, by pack id.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct PackValues(BTreeMap<String, Values>);

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
struct Values {
    by_key: BTreeMap<String, String>,
    /// The size of all keys and values, once it has been counted.
    #[serde(skip)]
    bytes: Option<usize>,
}

#[derive(Component, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct EntityData {
    version: Version,
    packs: PackValues,
}

#[derive(Resource, Default, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct WorldData {
    version: Version,
    packs: PackValues,
    /// The events that each pack guarded when it last ran.
    pub(crate) guards: BTreeMap<String, Vec<String>>,
    #[serde(skip)]
    is_unreadable: bool,
}

/// The default world's view of the server's data, through which that is saved.
#[derive(Resource, Clone, Default, Deserialize)]
#[serde(from = "EntityData")]
pub(crate) struct ServerData(Arc<Mutex<Option<PackValues>>>);

#[derive(Clone, Copy)]
enum Place {
    Entity,
    World,
    Server,
    Memory,
}

pub(crate) fn add_to_world(scope: &mut WorldScope<'_>, shared: &Shared) {
    scope.save_component::<EntityData>(ID);
    let world = scope.world_mut();
    let is_read = register_saved_resource::<WorldData>(world, ID);
    world.resource_mut::<WorldData>().is_unreadable = !is_read;
    let default_world = world.resource::<Server>().config().default_world.to_lowercase();
    if world.resource::<WorldHandle>().name().to_lowercase() == default_world
        && register_saved_resource::<ServerData>(world, SERVER_ID)
    {
        let stored = world.resource::<ServerData>().0.lock().take().unwrap_or_default();
        // If the default world is opened again after a fault, what is in memory is the newer.
        shared.server_data.0.lock().get_or_insert(stored);
        world.insert_resource(shared.server_data.clone());
    }
}

fn get(request: &mut Request<'_>, place: Place) -> Answer {
    let key = request.text(place.key_index())?;
    read(request, place, &|values| match values.by_key.get(&key) {
        Some(text) => {
            Ok(Data::Json(serde_json::from_str(text).map_err(|error| format!("{key:?} is damaged: {error}"))?))
        }
        None => Ok(Data::Nil),
    })
}

fn keys(request: &mut Request<'_>, place: Place) -> Answer {
    read(request, place, &|values| Ok(Data::List(values.by_key.keys().map(|key| key.as_str().into()).collect())))
}

fn read(request: &Request<'_>, place: Place, read: &dyn Fn(&Values) -> Answer) -> Answer {
    let of_pack = |all: &PackValues| read(all.0.get(request.vm.pack()).unwrap_or(&Values::default()));
    place.check(request)?;
    match place {
        Place::Entity => match request.world.get::<EntityData>(request.entity(0)?) {
            Some(data) => of_pack(&data.packs),
            None => read(&Values::default()),
        },
        Place::World => of_pack(&request.world.resource::<WorldData>().packs),
        Place::Server => of_pack(request.shared().server_data.0.lock().get_or_insert_default()),
        Place::Memory => of_pack(&request.shared().memory.lock()),
    }
}

fn set(request: &mut Request<'_>, place: Place) -> Answer {
    let (key, value) = (request.text(place.key_index())?, request.get(place.key_index() + 1));
    // In a stored document, a key that starts with `$` would be read as the mark of a special type.
    if key.len() > limits::KEY_BYTES || key.starts_with('$') || key.contains(char::is_control) {
        return Err(
            format!("a key has up to {} bytes, no control character, and no `$` first", limits::KEY_BYTES).into()
        );
    }
    let text = if value.is_nil() { None } else { Some(value::to_text(value)?) };
    let pack = request.vm.pack();
    place.check(request)?;
    match place {
        Place::Entity => {
            let entity = request.entity(0)?;
            let mut entity = request.world.entity_mut(entity);
            entity.entry::<EntityData>().or_default().get_mut().packs.set(pack, key, text, limits::ENTITY_DATA_BYTES)
        }
        Place::World => request.world.resource_mut::<WorldData>().packs.set(pack, key, text, limits::DATA_BYTES),
        Place::Server => {
            request.shared().server_data.0.lock().get_or_insert_default().set(pack, key, text, limits::DATA_BYTES)
        }
        Place::Memory => request.shared().memory.lock().set(pack, key, text, limits::DATA_BYTES),
    }
}

impl Place {
    /// Which argument is the key.
    fn key_index(self) -> usize {
        usize::from(matches!(self, Self::Entity))
    }

    /// Refuses a place whose saved form could not be read. It must look neither empty nor writable to a script.
    fn check(self, request: &Request<'_>) -> Result<(), Fault> {
        let is_unreadable = match self {
            Self::Entity => {
                let entity = request.entity(0)?;
                request.world.get::<EntityData>(entity).is_none() && Stored::is_unread(request.world, entity, ID)
            }
            Self::World => request.world.resource::<WorldData>().is_unreadable,
            Self::Server => request.shared().server_data.0.lock().is_none(),
            Self::Memory => false,
        };
        if is_unreadable { Err("the saved data cannot be read; the log says why".into()) } else { Ok(()) }
    }
}

impl PackValues {
    fn set(&mut self, pack: &str, key: String, text: Option<String>, limit: usize) -> Answer {
        let values = self.0.entry(pack.to_owned()).or_default();
        let size = |text: Option<&String>| text.map_or(0, |text| key.len() + text.len());
        let before =
            values.bytes.unwrap_or_else(|| values.by_key.iter().map(|(key, text)| key.len() + text.len()).sum());
        let after = before - size(values.by_key.get(&key)) + size(text.as_ref());
        if after > limit && after > before {
            return Err(format!("a pack may store {} KiB here", limit >> 10).into());
        }
        values.bytes = Some(after);
        match text {
            Some(text) => values.by_key.insert(key, text),
            None => values.by_key.remove(&key),
        };
        Ok(Data::Nil)
    }
}

impl From<EntityData> for ServerData {
    fn from(stored: EntityData) -> Self {
        Self(Arc::new(Mutex::new(Some(stored.packs))))
    }
}

/// The server's data has the same saved form as an entity's.
impl Serialize for ServerData {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let packs = self.0.lock().clone().unwrap_or_default();
        EntityData { version: Version, packs }.serialize(serializer)
    }
}

impl From<Version> for i32 {
    fn from(_: Version) -> Self {
        1
    }
}

impl TryFrom<i32> for Version {
    type Error = String;

    fn try_from(version: i32) -> Result<Self, String> {
        if version == 1 { Ok(Self) } else { Err(format!("it has version {version}, and this release reads 1")) }
    }
}
