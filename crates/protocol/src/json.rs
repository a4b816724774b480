//! The JSON form of values. [`Json`] is public only so that public traits can name it; the module is private.

use bytes::Bytes;
use serde_json::Value;
use uuid::Uuid;

use crate::JsonError;

/// Gives the JSON form. It is separate from [`Json`] so that it can be a trait object.
pub trait ToJson {
    /// The value as JSON.
    fn json(&self) -> Value;
}

/// Reads the JSON form.
pub trait Json: ToJson + Sized {
    /// The value that `value` stands for.
    fn parse(value: &Value) -> Result<Self, JsonError>;
}

impl JsonError {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { path: String::new(), message: message.into() }
    }

    /// Adds the enclosing key or index to the front of the error's path.
    #[inline(never)]
    pub(crate) fn inside(mut self, step: impl std::fmt::Display) -> Self {
        self.path.insert_str(0, &step.to_string());
        self
    }
}

#[inline(never)]
pub(crate) fn object(keys: &[&str], values: &[&dyn ToJson]) -> Value {
    keys.iter().zip(values).map(|(&key, value)| (key, value.json())).collect()
}

/// A field that can be set from JSON. As a trait object, it lets all records share the code that reads them.
pub(crate) trait SetFromJson {
    fn set(&mut self, value: &Value) -> Result<(), JsonError>;
}

impl<T: Json> SetFromJson for T {
    fn set(&mut self, value: &Value) -> Result<(), JsonError> {
        *self = T::parse(value)?;
        Ok(())
    }
}

/// Sets a record's fields from an object that has no key besides `keys`. An optional field may be left out.
#[inline(never)]
pub(crate) fn set_fields(value: &Value, keys: &[&str], fields: &mut [&mut dyn SetFromJson]) -> Result<(), JsonError> {
    let map = value.as_object().ok_or_else(|| JsonError::new("expected an object"))?;
    if let Some(key) = map.keys().find(|key| !keys.contains(&key.as_str())) {
        return Err(JsonError::new(format!("there is no field {key:?}; the fields are: {}", keys.join(", "))));
    }
    for (key, field) in keys.iter().zip(fields) {
        let outcome = match map.get(*key) {
            Some(value) => field.set(value),
            None => field.set(&Value::Null).map_err(|_| JsonError::new("this field is required")),
        };
        outcome.map_err(|error| error.inside(format_args!(".{key}")))?;
    }
    Ok(())
}

/// The record that a union holds under `key`.
pub(crate) fn union_value<T: Json>(key: &str, value: &Value) -> Result<T, JsonError> {
    T::parse(value).map_err(|error| error.inside(format_args!(".{key}")))
}

/// The position in `names` of the member that `name` names.
pub(crate) fn member(name: Option<&str>, names: &[&str]) -> Result<usize, JsonError> {
    let found = names.iter().position(|&member| Some(member) == name);
    found.ok_or_else(|| JsonError::new(format!("expected one of: {}", names.join(", "))))
}

/// The only member of a union's object.
pub(crate) fn union_member(value: &Value) -> Result<(&str, &Value), JsonError> {
    match value.as_object() {
        Some(map)
            if map.len() == 1
                && let Some((key, value)) = map.iter().next() =>
        {
            Ok((key, value))
        }
        _ => Err(JsonError::new("expected an object with one key, the member's name")),
    }
}

/// A list of `length` items.
#[inline(never)]
fn list(length: usize, item: &dyn Fn(usize) -> Value) -> Value {
    (0..length).map(item).collect()
}

/// Calls `add` with each item of a list.
#[inline(never)]
fn each_item(value: &Value, add: &mut dyn FnMut(&Value) -> Result<(), JsonError>) -> Result<(), JsonError> {
    for (index, item) in value.as_array().ok_or_else(|| JsonError::new("expected a list"))?.iter().enumerate() {
        add(item).map_err(|error| error.inside(format_args!("[{index}]")))?;
    }
    Ok(())
}

macro_rules! scalars {
    ($($ty:ty, $wanted:literal, $json:expr, $parse:expr;)*) => {$(
        impl ToJson for $ty {
            fn json(&self) -> Value {
                let json: fn(&Self) -> Value = $json;
                json(self)
            }
        }

        impl Json for $ty {
            fn parse(value: &Value) -> Result<Self, JsonError> {
                let parse: fn(&Value) -> Option<Self> = $parse;
                parse(value).ok_or_else(|| JsonError::new(concat!("expected ", $wanted)))
            }
        }
    )*};
}

// `i8` and `i16` often carry unsigned values, so both readings are accepted.
scalars! {
    bool, "true or false", |&v| v.into(), Value::as_bool;
    i8, "an integer from -128 to 255", |&v| v.into(), |v| integer(v, -128..=255).map(|n| n as i8);
    i16, "an integer from -32768 to 65535", |&v| v.into(), |v| integer(v, -32768..=65535).map(|n| n as i16);
    i32, "a 32-bit integer", |&v| v.into(), |v| v.as_i64()?.try_into().ok();
    i64, "a 64-bit integer", |&v| v.into(), Value::as_i64;
    f32, "a number that fits 32 bits", |&v| f64::from(v).into(), |v| Some(v.as_f64()? as f32).filter(|n| n.is_finite());
    f64, "a number", |&v| v.into(), Value::as_f64;
    String, "a string", |v| v.as_str().into(), |v| v.as_str().map(str::to_owned);
    Uuid, "a UUID", |v| v.to_string().into(), |v| v.as_str()?.parse().ok();
    Bytes, "a list of bytes", |v| v[..].into(), |v| v.as_array()?.iter().map(|b| Some(i8::parse(b).ok()? as u8)).collect();
}

fn integer(value: &Value, range: std::ops::RangeInclusive<i64>) -> Option<i64> {
    value.as_i64().filter(|number| range.contains(number))
}

impl<T: ToJson> ToJson for Option<T> {
    fn json(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::json)
    }
}

impl<T: Json> Json for Option<T> {
    fn parse(value: &Value) -> Result<Self, JsonError> {
        if value.is_null() { Ok(None) } else { T::parse(value).map(Some) }
    }
}

impl<T: ToJson> ToJson for Box<T> {
    fn json(&self) -> Value {
        T::json(self)
    }
}

impl<T: Json> Json for Box<T> {
    fn parse(value: &Value) -> Result<Self, JsonError> {
        T::parse(value).map(Self::new)
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn json(&self) -> Value {
        list(self.len(), &|index| self[index].json())
    }
}

impl<T: Json> Json for Vec<T> {
    fn parse(value: &Value) -> Result<Self, JsonError> {
        let mut items = Self::new();
        each_item(value, &mut |item| T::parse(item).map(|item| items.push(item)))?;
        Ok(items)
    }
}

impl<T: ToJson, const N: usize> ToJson for [T; N] {
    fn json(&self) -> Value {
        list(self.len(), &|index| self[index].json())
    }
}

impl<T: Json, const N: usize> Json for [T; N] {
    fn parse(value: &Value) -> Result<Self, JsonError> {
        Vec::parse(value)?.try_into().map_err(|_| JsonError::new(format!("expected a list of {N} items")))
    }
}

impl<K: ToJson, V: ToJson> ToJson for (K, V) {
    fn json(&self) -> Value {
        list(2, &|index| if index == 0 { self.0.json() } else { self.1.json() })
    }
}

impl<K: Json, V: Json> Json for (K, V) {
    fn parse(value: &Value) -> Result<Self, JsonError> {
        let Some([key, value]) = value.as_array().map(Vec::as_slice) else {
            return Err(JsonError::new("expected a [key, value] pair"));
        };
        Ok((K::parse(key).map_err(|e| e.inside("[0]"))?, V::parse(value).map_err(|e| e.inside("[1]"))?))
    }
}
