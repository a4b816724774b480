//! Reads an object key by key, and describes it by the same calls.

use serde_json::{Map, Value as Json, json};

use super::Form;
use crate::{Diagnostic, Field, Value};

/// The keys of one JSON object, as a decoder asks for them.
///
/// A decoder must ask for every key before it gives up on any. That way one run reports all mistakes, and running the
/// decoder on an empty object lists all keys for the schema. Each `meaning` becomes the key's description there.
#[derive(Debug)]
pub struct Keys<'a> {
    field: Field<'a>,
    /// The keys that the decoder has asked for. Any other key gets a warning.
    requested: Vec<&'static str>,
    /// How many of the requested keys the object has.
    found_count: usize,
    allows_others: bool,
    /// Set while the decoder is run to build the schema.
    description: Option<Description>,
}

/// The `properties` and `required` of an object's schema.
#[derive(Debug, Default)]
struct Description {
    properties: Map<String, Json>,
    required: Vec<&'static str>,
}

impl<'a> Keys<'a> {
    /// The keys of the object at `field`, for a decoder that knows only some of them. The others get no warning.
    /// If the object is absent, so is each key.
    pub fn open(field: Field<'a>) -> Self {
        Self { field, requested: Vec::new(), found_count: 0, allows_others: true, description: None }
    }

    /// The value of a key, or `None` if it is absent or wrong.
    #[inline(never)]
    pub fn optional<F: Form>(&mut self, key: &'static str, form: F, meaning: &str) -> Option<F::Value> {
        if let Some(description) = &mut self.description {
            let mut schema = form.schema();
            schema["description"] = meaning.into();
            description.properties.insert(key.to_owned(), schema);
        }
        self.field.describe_key(key, || json!({"description": meaning}));
        let field = self.undocumented(key)?;
        field.describe(|| form.schema());
        form.read(field)
    }

    /// The value of a key, or `default` if it is absent or wrong.
    #[inline(never)]
    pub fn or<F>(&mut self, key: &'static str, form: F, default: F::Value, meaning: &str) -> F::Value
    where
        F: Form<Value: Clone + Into<Json>>,
    {
        let value = self.optional(key, form, meaning);
        if let Some(description) = &mut self.description {
            description.properties[key]["default"] = default.clone().into();
        }
        self.field.describe_key(key, || json!({"default": default.clone().into()}));
        value.unwrap_or(default)
    }

    /// The value of a key, or its type's default if it is absent or wrong.
    pub fn or_default<F: Form<Value: Default>>(&mut self, key: &'static str, form: F, meaning: &str) -> F::Value {
        self.optional(key, form, meaning).unwrap_or_default()
    }

    /// The value of a key whose absence is an error.
    pub fn required<F: Form>(&mut self, key: &'static str, form: F, meaning: &str) -> Option<F::Value> {
        let value = self.optional(key, form, meaning);
        if let Some(description) = &mut self.description {
            description.required.push(key);
        } else if value.is_none() && !self.at(key).is_present() {
            self.report_missing(key, &format!("add it: {meaning}"));
        }
        value
    }

    /// Decodes an inner object that may have other keys too. `decode` runs even if the object is absent, so that the
    /// defaults of its keys apply.
    pub fn nested<T>(&mut self, key: &'static str, meaning: &str, decode: impl FnOnce(&mut Keys<'a>) -> T) -> T {
        self.field.describe_key(key, || json!({"description": meaning}));
        let field = self.undocumented(key).unwrap_or_else(|| self.at(key));
        let mut inner = Keys::open(field);
        let Some(description) = &mut self.description else { return decode(&mut inner) };
        inner.description = Some(Description::default());
        let value = decode(&mut inner);
        let mut schema = inner.into_schema();
        schema["description"] = meaning.into();
        description.properties.insert(key.to_owned(), schema);
        value
    }

    /// Runs `decode` for keys that the asset can do without: their errors become warnings, and the asset still loads.
    pub fn forgiving<T>(&mut self, decode: impl FnOnce(&mut Self) -> T) -> T {
        let strict = self.field;
        self.field = strict.forgiving();
        let value = decode(self);
        self.field = strict;
        value
    }

    /// Accepts a key without a warning, but leaves it out of the schema. Returns its field if it is written.
    pub fn undocumented(&mut self, key: &'static str) -> Option<Field<'a>> {
        if !self.allows_others || self.description.is_some() {
            self.requested.push(key);
        }
        let field = self.at(key);
        if !field.is_written() {
            return None;
        }
        self.found_count += 1;
        Some(field)
    }

    /// Turns off the warning about keys that the decoder does not ask for.
    pub fn allow_others(&mut self) {
        self.allows_others = true;
    }

    /// The place of the whole object, for reporting a diagnostic there.
    pub fn field(&self) -> Field<'a> {
        self.field
    }

    /// The place of a key, for reporting a diagnostic there. This does not count as asking for the key.
    pub fn at(&self, key: &'static str) -> Field<'a> {
        self.field.get(key)
    }

    /// Whether the file is read without its parent, so that an absent key may have any inherited value.
    pub fn is_partial(&self) -> bool {
        self.field.is_partial()
    }

    /// Reports a missing key, for a key that is only required under some condition.
    pub fn report_missing(&self, key: &'static str, help: &str) {
        let finding = Diagnostic::error("missing-key", format!("the required key `{key}` is missing"));
        self.at(key).report(finding.with_help(help));
    }

    fn into_schema(self) -> Json {
        let Description { properties, required } = self.description.unwrap_or_default();
        let mut schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            if self.requested.contains(&"Parent") {
                schema["anyOf"] = json!([{"required": required}, {"required": ["Parent"]}]);
            } else {
                schema["required"] = required.into();
            }
        }
        if !self.allows_others {
            // Editors leave keys such as `$Comment` in any object.
            schema["patternProperties"] = json!({"^\\$": {}});
            schema["additionalProperties"] = false.into();
        }
        schema
    }
}

/// An object whose keys `decode` asks for. Any other key gets a warning.
pub fn object<T>(decode: impl Fn(&mut Keys<'_>) -> Option<T>) -> impl Form<Value = T> {
    Object { decode, allows_others: false }
}

/// An object of which `decode` knows only some keys. The others get no warning.
pub fn open_object<T>(decode: impl Fn(&mut Keys<'_>) -> Option<T>) -> impl Form<Value = T> {
    Object { decode, allows_others: true }
}

struct Object<D> {
    decode: D,
    allows_others: bool,
}

impl<T, D: Fn(&mut Keys<'_>) -> Option<T>> Form for Object<D> {
    type Value = T;

    fn read(&self, field: Field<'_>) -> Option<T> {
        // Listing the members reports a value that is not an object.
        let member_count = field.entries().len();
        field.value()?.as_object()?;
        let mut keys = Keys::open(field);
        if !self.allows_others {
            keys.allows_others = false;
            keys.requested.reserve(40);
        }
        let value = (self.decode)(&mut keys);
        if keys.found_count < member_count && !keys.allows_others {
            field.known_keys(&keys.requested);
        }
        value
    }

    fn schema(&self) -> Json {
        let mut schema = Json::Null;
        Value::from_json("", &json!({})).read(&mut crate::Diagnostics::new(), |empty| {
            let description = Some(Description::default());
            let mut keys = Keys { description, allows_others: self.allows_others, ..Keys::open(empty) };
            (self.decode)(&mut keys);
            schema = keys.into_schema();
            Some(())
        });
        schema
    }
}
