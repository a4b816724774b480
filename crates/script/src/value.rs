//! Values on their way between Rust and Luau.

use bevy_ecs::prelude::*;
use glam::DVec3;
use mlua::{IntoLua, LightUserData, Lua, Table, Value};
use serde_json::Value as Json;

use crate::api::Fault;
use crate::limits;

const _: () = assert!(usize::BITS == 64, "an entity is kept in a pointer's bits");

/// What the server gives to a script. It needs no VM until it is converted, so it can come from any thread.
#[derive(Clone, Debug, Default)]
pub(crate) enum Data {
    #[default]
    Nil,
    Bool(bool),
    Number(f64),
    Text(String),
    Entity(Entity),
    List(Vec<Data>),
    Record(Vec<(&'static str, Data)>),
    Map(Vec<(String, Data)>),
    Json(Json),
    Lua(Value),
}

impl Data {
    pub(crate) fn position(DVec3 { x, y, z }: DVec3) -> Self {
        Self::Record(vec![("x", x.into()), ("y", y.into()), ("z", z.into())])
    }
}

impl IntoLua for &Data {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        Ok(match self {
            Data::Nil => Value::Nil,
            Data::Bool(value) => Value::Boolean(*value),
            Data::Number(value) => Value::Number(*value),
            Data::Text(text) => Value::String(lua.create_string(text)?),
            Data::Entity(entity) => {
                Value::LightUserData(LightUserData(std::ptr::without_provenance_mut(entity.to_bits() as usize)))
            }
            Data::List(items) => Value::Table(lua.create_sequence_from(items)?),
            Data::Record(fields) => Value::Table(lua.create_table_from(fields.iter().map(|(key, own)| (*key, own)))?),
            Data::Map(fields) => Value::Table(lua.create_table_from(fields.iter().map(|(key, own)| (&**key, own)))?),
            Data::Json(json) => from_json(lua, json)?,
            Data::Lua(value) => value.clone(),
        })
    }
}

impl IntoLua for Data {
    fn into_lua(self, lua: &Lua) -> mlua::Result<Value> {
        (&self).into_lua(lua)
    }
}

/// The entity that a script's value stands for. It need not exist any more.
pub(crate) fn entity(value: &Value) -> Option<Entity> {
    Entity::try_from_bits(value.as_light_userdata()?.0.addr() as u64)
}

pub(crate) fn number(value: &Value) -> Option<f64> {
    match *value {
        Value::Integer(integer) => Some(integer as f64),
        Value::Number(number) if number.is_finite() => Some(number),
        _ => None,
    }
}

fn from_json(lua: &Lua, json: &Json) -> mlua::Result<Value> {
    Ok(match json {
        Json::Null => Value::Nil,
        Json::Bool(value) => Value::Boolean(*value),
        Json::Number(number) => Value::Number(number.as_f64().unwrap_or_default()),
        Json::String(text) => Value::String(lua.create_string(text)?),
        Json::Array(items) => {
            let table = lua.create_table_with_capacity(items.len(), 0)?;
            for (index, item) in items.iter().enumerate() {
                table.raw_seti(index + 1, from_json(lua, item)?)?;
            }
            Value::Table(table)
        }
        Json::Object(fields) => {
            let table = lua.create_table_with_capacity(0, fields.len())?;
            for (key, field) in fields {
                table.raw_set(key.as_str(), from_json(lua, field)?)?;
            }
            Value::Table(table)
        }
    })
}

/// A script's value as JSON, if that loses nothing. No code of the script runs meanwhile.
pub(crate) fn to_json(value: &Value) -> Result<Json, Fault> {
    Encoder { bytes_left: limits::VALUE_BYTES }.encode(value, 0)
}

/// Counts the size as it goes, since a small table can hold the same large one many times over.
struct Encoder {
    bytes_left: usize,
}

impl Encoder {
    fn encode(&mut self, value: &Value, depth: usize) -> Result<Json, Fault> {
        self.spend(2)?;
        match value {
            Value::Nil => Ok(Json::Null),
            Value::Boolean(value) => Ok((*value).into()),
            Value::Integer(integer) => Ok((*integer).into()),
            Value::Number(number) if number.is_finite() => Ok((*number).into()),
            Value::Number(_) => Err("an infinite number or NaN cannot be stored".into()),
            Value::String(text) => {
                self.spend(text.as_bytes().len())?;
                Ok((&*text.to_str().map_err(|_| "a string that is not UTF-8 cannot be stored")?).into())
            }
            Value::Table(_) if depth == limits::VALUE_DEPTH => {
                Err(format!("the value holds itself, or tables over {} deep", limits::VALUE_DEPTH).into())
            }
            Value::Table(table) => self.encode_table(table, depth + 1),
            Value::LightUserData(_) => Err("an entity cannot be stored; store its uuid()".into()),
            other => Err(format!("a {} cannot be stored", other.type_name()).into()),
        }
    }

    fn encode_table(&mut self, table: &Table, depth: usize) -> Result<Json, Fault> {
        const MIXED: &str = "a stored table must be a list without gaps, or have only strings as keys";
        let (length, mut items, mut fields) = (table.raw_len(), Vec::new(), serde_json::Map::new());
        for pair in table.pairs::<Value, Value>() {
            let (key, value) = pair?;
            match (self.encode(&key, depth)?, self.encode(&value, depth)?) {
                (Json::String(key), value) if length == 0 => _ = fields.insert(key, value),
                (key, value) => match key.as_u64().map(|index| index as usize) {
                    Some(index) if (1..=length).contains(&index) => items.push((index, value)),
                    _ => return Err(MIXED.into()),
                },
            }
        }
        if length == 0 {
            fields.sort_keys();
            return Ok(fields.into());
        }
        if items.len() != length {
            return Err(MIXED.into());
        }
        items.sort_by_key(|(index, _)| *index);
        Ok(items.into_iter().map(|(_, value)| value).collect())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes_left = self.bytes_left.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }
}

/// A script's value as the text of its JSON.
pub(crate) fn to_text(value: &Value) -> Result<String, Fault> {
    let text = to_json(value)?.to_string();
    if text.len() > limits::VALUE_BYTES { Err(too_large()) } else { Ok(text) }
}

fn too_large() -> Fault {
    format!("a value may have {} KiB; store it under several keys", limits::VALUE_BYTES >> 10).into()
}

impl From<bool> for Data {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<f64> for Data {
    fn from(value: f64) -> Self {
        Self::Number(value)
    }
}

impl From<f32> for Data {
    fn from(value: f32) -> Self {
        Self::Number(value.into())
    }
}

impl From<i32> for Data {
    fn from(value: i32) -> Self {
        Self::Number(value.into())
    }
}

impl From<&str> for Data {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Data {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<Entity> for Data {
    fn from(entity: Entity) -> Self {
        Self::Entity(entity)
    }
}

impl<T: Into<Data>> From<Option<T>> for Data {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Nil, Into::into)
    }
}
