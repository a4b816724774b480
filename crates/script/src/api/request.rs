//! One call from a script, and the checks of its arguments.
//!
//! Tables are read without their metamethods, so no code of the script runs while a binding has the world.

use std::sync::Arc;
use std::time::Duration;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::Store;
use hylith_play::Player;
use hylith_server::Server;
use hylith_voxel::BlockPos;
use hylith_world::Transform;
use mlua::{Function, MultiValue, Value};

use super::{Fault, SharedHandle};
use crate::vm::Vm;
use crate::{Shared, limits, value};

pub(crate) struct Request<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) vm: &'a Arc<Vm>,
    pub(crate) args: MultiValue,
}

impl Request<'_> {
    pub(crate) fn server(&self) -> &Server {
        self.world.resource()
    }

    pub(crate) fn shared(&self) -> &Shared {
        &self.world.resource::<SharedHandle>().0
    }

    /// An argument, counted from 0. One that was left out is `nil`.
    pub(crate) fn get(&self, index: usize) -> &Value {
        self.args.get(index).unwrap_or(&Value::Nil)
    }

    /// An argument as `read` takes it. An error names the argument.
    pub(crate) fn read<T>(&self, index: usize, read: fn(&Value) -> Result<T, Fault>) -> Result<T, Fault> {
        read(self.get(index)).map_err(|fault| format!("argument {}: {}", index + 1, fault.0).into())
    }

    /// As [`Request::read`], for an argument that may be left out.
    pub(crate) fn optional<T>(&self, index: usize, read: fn(&Value) -> Result<T, Fault>) -> Result<Option<T>, Fault> {
        if self.get(index).is_nil() { Ok(None) } else { self.read(index, read).map(Some) }
    }

    pub(crate) fn text(&self, index: usize) -> Result<String, Fault> {
        self.read(index, text)
    }

    pub(crate) fn number(&self, index: usize) -> Result<f64, Fault> {
        self.read(index, number)
    }

    pub(crate) fn function(&self, index: usize) -> Result<Function, Fault> {
        self.read(index, |value| value.as_function().cloned().ok_or_else(|| expected("a function", value)))
    }

    pub(crate) fn duration(&self, index: usize) -> Result<Duration, Fault> {
        Ok(Duration::from_secs_f64(self.number(index)?.clamp(0.0, limits::WAIT_SECONDS)))
    }

    pub(crate) fn position(&self, index: usize) -> Result<DVec3, Fault> {
        self.read(index, position)
    }

    pub(crate) fn cell(&self, index: usize) -> Result<BlockPos, Fault> {
        self.position(index).map(BlockPos::containing)
    }

    /// An entity that is in this world now.
    pub(crate) fn entity(&self, index: usize) -> Result<Entity, Fault> {
        let entity = self.read(index, |value| value::entity(value).ok_or_else(|| expected("an entity", value)))?;
        self.world.handle(entity).resolve(self.world).map_err(|stale| stale.to_string().into())
    }

    /// As [`Request::entity`], for an argument that may be left out.
    pub(crate) fn optional_entity(&self, index: usize) -> Result<Option<Entity>, Fault> {
        if self.get(index).is_nil() { Ok(None) } else { self.entity(index).map(Some) }
    }

    pub(crate) fn player(&self, index: usize) -> Result<Entity, Fault> {
        let entity = self.entity(index)?;
        if self.world.get::<Player>(entity).is_some() { Ok(entity) } else { Err("the entity is no player".into()) }
    }

    /// Counts calls that cost the server more than the time that they take now.
    pub(crate) fn charge(&self, calls: u32) -> Result<(), Fault> {
        let mut state = self.vm.state.lock();
        if state.costly_calls + calls > limits::COSTLY_CALLS {
            return Err("the pack has asked for too much at once; spread it over more ticks".into());
        }
        state.costly_calls += calls;
        Ok(())
    }
}

fn expected(what: &str, found: &Value) -> Fault {
    let found = match found {
        Value::LightUserData(_) => "an entity",
        Value::Integer(_) => "number",
        Value::Number(number) if !number.is_finite() => "infinity or NaN",
        other => other.type_name(),
    };
    format!("expected {what}, got {found}").into()
}

pub(crate) fn text(value: &Value) -> Result<String, Fault> {
    let text = value.as_string().ok_or_else(|| expected("a string", value))?;
    if text.as_bytes().len() > limits::TEXT_BYTES {
        return Err(format!("a text may have {} bytes", limits::TEXT_BYTES).into());
    }
    Ok(text.to_string_lossy())
}

pub(crate) fn number(value: &Value) -> Result<f64, Fault> {
    value::number(value).ok_or_else(|| expected("a number", value))
}

/// A number that also fits an `f32`.
pub(crate) fn amount(value: &Value) -> Result<f32, Fault> {
    Ok(number(value)?.clamp(-1e9, 1e9) as f32)
}

pub(crate) fn boolean(value: &Value) -> Result<bool, Fault> {
    value.as_boolean().ok_or_else(|| expected("true or false", value))
}

/// A field of a table, as `read` takes it.
pub(crate) fn field<T>(table: &Value, key: &str, read: fn(&Value) -> Result<T, Fault>) -> Result<T, Fault> {
    let value = table.as_table().ok_or_else(|| expected("a table", table))?.raw_get(key)?;
    read(&value).map_err(|fault| format!("{key}: {}", fault.0).into())
}

/// As [`field`], for one that may be left out.
pub(crate) fn optional<T>(table: &Value, key: &str, read: fn(&Value) -> Result<T, Fault>) -> Result<Option<T>, Fault> {
    if field(table, key, |value| Ok(value.is_nil()))? { Ok(None) } else { field(table, key, read).map(Some) }
}

pub(crate) fn position(value: &Value) -> Result<DVec3, Fault> {
    let position = DVec3::new(field(value, "x", number)?, field(value, "y", number)?, field(value, "z", number)?);
    if Transform::is_possible(position) {
        Ok(position)
    } else {
        Err("the position lies beyond the world's edge".into())
    }
}

/// A `Location`: the name of its world if it has one, and the place there.
pub(crate) fn location(value: &Value) -> Result<(Option<String>, Transform), Fault> {
    let mut place = Transform::at(position(value)?);
    place.look.yaw = optional(value, "yaw", amount)?.unwrap_or_default();
    place.look.pitch = optional(value, "pitch", amount)?.unwrap_or_default();
    place.body.yaw = place.look.yaw;
    Ok((optional(value, "world", text)?, place))
}
