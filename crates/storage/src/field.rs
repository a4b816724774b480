//! Typed views of JSON values, with errors that name the key.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use glam::DVec3;
use serde_json::{Map, Value, json};
use uuid::Uuid;

/// A key of a JSON document holds something that it must not.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` {problem}")]
#[non_exhaustive]
pub struct KeyError {
    /// The path to the key, such as `SpawnProvider.SpawnPoint.X`.
    pub key: String,
    /// What it holds, and what it should hold.
    pub problem: String,
}

/// Which way something faces, in radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Angles {
    /// The turn about X: looking up or down.
    pub pitch: f32,
    /// The turn about Y: the compass direction.
    pub yaw: f32,
    /// The turn about Z.
    pub roll: f32,
}

/// A place in a document, which may hold nothing. Null counts as nothing.
#[derive(Clone, Debug)]
pub(crate) struct Field<'a> {
    pub(crate) value: Option<&'a Value>,
    key: String,
}

impl<'a> Field<'a> {
    pub(crate) fn root(value: &'a Value) -> Self {
        Self { value: Some(value), key: String::new() }
    }

    /// Goes down into an object. It is an error if something else is here.
    pub(crate) fn at(&self, key: &str) -> Result<Self, KeyError> {
        let value = self.object()?.and_then(|object| object.get(key)).filter(|value| !value.is_null());
        let dot = if self.key.is_empty() { "" } else { "." };
        Ok(Self { value, key: format!("{}{dot}{}", self.key, key.escape_debug()) })
    }

    pub(crate) fn path(&self, keys: &[&str]) -> Result<Self, KeyError> {
        keys.iter().try_fold(self.clone(), |field, key| field.at(key))
    }

    pub(crate) fn exists(&self) -> bool {
        self.value.is_some()
    }

    pub(crate) fn error(&self, problem: impl ToString) -> KeyError {
        KeyError { key: self.key.clone(), problem: problem.to_string() }
    }

    pub(crate) fn must_be(&self, expected: &str) -> KeyError {
        let found = match self.value {
            None => "missing".to_owned(),
            Some(Value::Object(_)) => "an object".to_owned(),
            Some(Value::Array(_)) => "a list".to_owned(),
            Some(other) => format!("{:.80}", other.to_string()),
        };
        self.error(format_args!("is {found}, but must be {expected}"))
    }

    /// Converts the value if there is one. `expected` says what `convert` accepts.
    pub(crate) fn get<T>(
        &self,
        expected: &str,
        convert: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Result<Option<T>, KeyError> {
        self.value.map(|value| convert(value).ok_or_else(|| self.must_be(expected))).transpose()
    }

    pub(crate) fn object(&self) -> Result<Option<&'a Map<String, Value>>, KeyError> {
        self.get("an object, in { and }", Value::as_object)
    }

    pub(crate) fn items(&self) -> Result<Vec<Self>, KeyError> {
        let items = self.get("a list, in [ and ]", Value::as_array)?.into_iter().flatten().enumerate();
        Ok(items.map(|(at, value)| Self { value: Some(value), key: format!("{}[{at}]", self.key) }).collect())
    }

    pub(crate) fn text(&self) -> Result<Option<&'a str>, KeyError> {
        self.get("text in double quotes", Value::as_str)
    }

    pub(crate) fn flag(&self) -> Result<Option<bool>, KeyError> {
        self.get("true or false, without quotes", Value::as_bool)
    }

    pub(crate) fn number(&self) -> Result<Option<f64>, KeyError> {
        self.get("a number, without quotes", |value| value.as_f64().filter(|&number| (number as f32).is_finite()))
    }

    pub(crate) fn required_number(&self) -> Result<f64, KeyError> {
        self.number()?.ok_or_else(|| self.must_be("a number"))
    }

    pub(crate) fn integer(&self) -> Result<Option<i64>, KeyError> {
        // Editors and scripts write 4.0 for 4. Beyond 2^53 a float has lost digits, so it is refused.
        let whole = |number: &f64| number.fract() == 0.0 && number.abs() < (1u64 << 53) as f64;
        self.get("a whole number of at most 64 bits, without quotes", |value| {
            value.as_i64().or_else(|| value.as_f64().filter(whole).map(|number| number as i64))
        })
    }

    /// Reads the `Version` of this object, and refuses one above `newest`.
    pub(crate) fn version(&self, newest: i64) -> Result<i64, KeyError> {
        let field = self.at("Version")?;
        match field.integer()?.unwrap_or(0) {
            ..0 => Err(field.must_be("0 or more")),
            version if version > newest => {
                Err(field.error(format_args!("is {version}, but this Hylith reads up to {newest}; use a newer Hylith")))
            }
            version => Ok(version),
        }
    }

    pub(crate) fn uuid(&self) -> Result<Option<Uuid>, KeyError> {
        self.get(r#"a UUID, as {"$binary": "<16 bytes in base64>", "$type": "04"}"#, |value| match value {
            Value::String(text) => text.parse().ok(),
            _ => {
                let binary = value.get("$binary")?;
                Uuid::from_slice(&STANDARD.decode(binary.get("base64").unwrap_or(binary).as_str()?).ok()?).ok()
            }
        })
    }

    /// Reads `X`, `Y` and `Z`.
    pub(crate) fn position(&self) -> Result<DVec3, KeyError> {
        let part = |key| self.at(key)?.required_number();
        Ok(DVec3::new(part("X")?, part("Y")?, part("Z")?))
    }

    /// Reads `Pitch`, `Yaw` and `Roll`, each times `unit`. The game writes NaN for one that is unset.
    pub(crate) fn angles(&self, unit: f64) -> Result<Angles, KeyError> {
        let part = |key| {
            let field = self.at(key)?;
            let unset = field.value.is_some_and(|value| value["$numberDouble"] == "NaN");
            Ok(if unset { 0.0 } else { (field.number()?.unwrap_or(0.0) * unit) as f32 })
        };
        Ok(Angles { pitch: part("Pitch")?, yaw: part("Yaw")?, roll: part("Roll")? })
    }
}

pub(crate) fn uuid_value(uuid: Uuid) -> Value {
    json!({"$binary": STANDARD.encode(uuid.as_bytes()), "$type": "04"})
}

/// The value at a path, with objects made on the way where there are none.
pub(crate) fn make<'a>(value: &'a mut Value, keys: &[&str]) -> &'a mut Value {
    keys.iter().fold(value, |value, key| {
        if !value.is_object() {
            *value = json!({});
        }
        &mut value[key]
    })
}

/// Sets `X`, `Y` and `Z`, and leaves other keys.
pub(crate) fn set_position(object: &mut Value, position: DVec3) {
    for (key, number) in [("X", position.x), ("Y", position.y), ("Z", position.z)] {
        *make(object, &[key]) = storable(number);
    }
}

/// Sets `Pitch`, `Yaw` and `Roll` in multiples of `unit`, and leaves other keys.
pub(crate) fn set_angles(object: &mut Value, angles: Angles, unit: f64) {
    for (key, angle) in [("Pitch", angles.pitch), ("Yaw", angles.yaw), ("Roll", angles.roll)] {
        *make(object, &[key]) = storable(((f64::from(angle) / unit) as f32).into());
    }
}

/// A number that [`Field::number`] would refuse is stored as 0, so that the file stays readable.
fn storable(number: f64) -> Value {
    if (number as f32).is_finite() { number } else { 0.0 }.into()
}
