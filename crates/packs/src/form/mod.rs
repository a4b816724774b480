//! The typed reader for assets.
//!
//! A [`Form`] says what a JSON value must look like. It reads such a value, reports each mistake with its place and a
//! fix, and gives the JSON Schema for editors. All three come from one definition, so they cannot disagree. The
//! functions of this module make forms for plain values and lists, and [`object`] makes one from a decoder that asks
//! [`Keys`] for each key.
//!
//! ```
//! use hylith_packs::form::{self, Form};
//! use hylith_packs::{Diagnostics, Source, Value};
//!
//! let bell = form::object(|keys| {
//!     let pitch = keys.required("Pitch", form::between(20.0, 20_000.0), "its pitch in hertz");
//!     let metal = keys.or("Metal", form::string(), "Iron".into(), "what it is made of");
//!     Some((pitch?, metal))
//! });
//! assert_eq!(bell.schema()["required"][0], "Pitch");
//!
//! let mut diagnostics = Diagnostics::new();
//! let source = Source::new("Bell.json", r#"{"Pitch": 440, "Metall": "Bronze"}"#);
//! let json = Value::parse(&source, &mut diagnostics).ok_or("it is not JSON")?;
//! assert_eq!(json.read(&mut diagnostics, |file| bell.read(file)), Some((440.0, "Iron".to_owned())));
//! assert_eq!(diagnostics[0].help.as_deref(), Some("did you mean `Metal`?"));
//! # Ok::<(), &str>(())
//! ```

mod collections;
mod keys;
mod scalars;
mod settings;
mod time;

pub use collections::{
    any_list, distinct, entries, enum_map, list, long_list, non_empty_list, pair, range, raw_object, swap_advice, tags,
};
pub use keys::{Keys, object, open_object};
pub use scalars::{
    NumberForm, at_least, between, boolean, choice, float, integer, limited_integer, limited_unsigned,
    non_empty_string, number, positive, string,
};
use serde_json::Value as Json;
pub use settings::{SettingProblem, read_settings};
pub use time::{duration, parse_duration, positive_seconds, seconds, seconds_range};

use crate::{Diagnostic, Diagnostics, Field, Value};

/// The shape of a JSON value: how it is read, and its JSON Schema.
pub trait Form {
    /// What reading gives.
    type Value;

    /// Reads a field that is written. Returns `None` for a mistake, which it reports, and for a `null` that clears an
    /// inherited value.
    fn read(&self, field: Field<'_>) -> Option<Self::Value>;

    /// The JSON Schema (draft 7) of the values that [`read`](Self::read) accepts.
    fn schema(&self) -> Json;

    /// Adds a step that checks or converts the value. The step gets the field, to report mistakes at.
    fn then<T>(self, step: impl Fn(Field<'_>, Self::Value) -> Option<T>) -> impl Form<Value = T>
    where
        Self: Sized,
    {
        Wrapped { inner: self, read: move |inner: &Self, field: Field<'_>| step(field, inner.read(field)?) }
    }

    /// Turns errors in the value into warnings, so that they cost only this value and not the whole asset.
    fn forgiving(self) -> impl Form<Value = Self::Value>
    where
        Self: Sized,
    {
        Wrapped { inner: self, read: |inner: &Self, field: Field<'_>| inner.read(field.forgiving()) }
    }

    /// Reports nothing about the value, for one that is only looked at here and is checked elsewhere or not at all.
    fn silent(self) -> impl Form<Value = Self::Value>
    where
        Self: Sized,
    {
        let read = |inner: &Self, field: Field<'_>| {
            field.value()?.read(&mut Diagnostics::new(), |detached| inner.read(detached.forgiving()))
        };
        Wrapped { inner: self, read }
    }
}

impl<F: Form> Form for &F {
    type Value = F::Value;

    fn read(&self, field: Field<'_>) -> Option<F::Value> {
        F::read(self, field)
    }

    fn schema(&self) -> Json {
        F::schema(self)
    }
}

/// A form with the schema of `inner`, and its own way to read.
struct Wrapped<F, R> {
    inner: F,
    read: R,
}

impl<T, F: Form, R: Fn(&F, Field<'_>) -> Option<T>> Form for Wrapped<F, R> {
    type Value = T;

    fn read(&self, field: Field<'_>) -> Option<T> {
        (self.read)(&self.inner, field)
    }

    fn schema(&self) -> Json {
        self.inner.schema()
    }
}

/// A form made of a function that reads and a function that gives the schema.
pub fn custom<T>(read: impl Fn(Field<'_>) -> Option<T>, schema: impl Fn() -> Json) -> impl Form<Value = T> {
    Custom { read, schema }
}

struct Custom<R, S> {
    read: R,
    schema: S,
}

impl<T, R: Fn(Field<'_>) -> Option<T>, S: Fn() -> Json> Form for Custom<R, S> {
    type Value = T;

    fn read(&self, field: Field<'_>) -> Option<T> {
        (self.read)(field)
    }

    fn schema(&self) -> Json {
        (self.schema)()
    }
}

/// Reports a vector that is written as an array of three numbers, with the object to write instead. Returns whether it
/// is one.
pub fn reject_array_as_vector(field: Field<'_>) -> bool {
    let Some([x, y, z]) = field.value().and_then(Value::as_array) else { return false };
    if [x, y, z].iter().any(|axis| axis.as_f64().is_none()) {
        return false;
    }
    let [x, y, z] = [x, y, z].map(|axis| axis.span().text());
    let object = format!(r#"{{"X": {x}, "Y": {y}, "Z": {z}}}"#);
    let finding = Diagnostic::error("wrong-type", format!("`{}` must be an object, but is an array", field.key()));
    field.report(finding.with_help(format!("write {object}")).replacing(&field.span(), object));
    true
}

/// Reports an error whose message is the field's key followed by `reason`, and returns `None`.
pub fn reject<T>(field: Field<'_>, code: &'static str, reason: &str, help: &str) -> Option<T> {
    field.report(Diagnostic::error(code, format!("`{}` {reason}", field.key())).with_help(help));
    None
}
