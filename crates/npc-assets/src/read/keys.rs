//! Reads objects key by key. The calls that decode an object also describe it, so a schema cannot fall behind.

use hylith_packs::{Diagnostic, Diagnostics, Field, Source, Value};
use serde_json::{Map, Value as Json, json};

/// A form of value: how it is read, and its JSON Schema.
pub(crate) trait Form {
    type Value;

    /// Reads a field that is written. It gives `None` for a mistake, which it reports, and for a `null` that clears.
    fn read(&self, field: Field<'_>) -> Option<Self::Value>;

    fn schema(&self) -> Json;

    /// The same form, with a further step that may report a mistake.
    fn then<T>(self, step: impl Fn(Field<'_>, Self::Value) -> Option<T>) -> impl Form<Value = T>
    where
        Self: Sized,
    {
        Then(self, step)
    }
}

struct Then<F, S>(F, S);

impl<T, F: Form, S: Fn(Field<'_>, F::Value) -> Option<T>> Form for Then<F, S> {
    type Value = T;

    fn read(&self, field: Field<'_>) -> Option<T> {
        (self.1)(field, self.0.read(field)?)
    }

    fn schema(&self) -> Json {
        self.0.schema()
    }
}

/// One object under a decoder, which must ask for every key before it gives up on any.
pub(crate) struct Keys<'a> {
    field: Field<'a>,
    asked: Vec<&'static str>,
    /// How many of those the object has.
    found: usize,
    is_open: bool,
    /// The schema's `properties` and `required`, when the object is described instead of read.
    description: Option<(Map<String, Json>, Vec<&'static str>)>,
}

impl<'a> Keys<'a> {
    pub(crate) fn optional<F: Form>(&mut self, key: &'static str, form: F, meaning: &str) -> Option<F::Value> {
        if let Some((properties, _)) = &mut self.description {
            let mut schema = form.schema();
            schema["description"] = meaning.into();
            properties.insert(key.to_owned(), schema);
        }
        form.read(self.tolerated(key)?)
    }

    pub(crate) fn or<F>(&mut self, key: &'static str, form: F, default: F::Value, meaning: &str) -> F::Value
    where
        F: Form<Value: Clone + Into<Json>>,
    {
        let value = self.optional(key, form, meaning);
        if let Some((properties, _)) = &mut self.description {
            properties[key]["default"] = default.clone().into();
        }
        value.unwrap_or(default)
    }

    pub(crate) fn required<F: Form>(&mut self, key: &'static str, form: F, meaning: &str) -> Option<F::Value> {
        let value = self.optional(key, form, meaning);
        if let Some((_, required)) = &mut self.description {
            required.push(key);
        } else if value.is_none() && !self.at(key).is_present() {
            self.report_missing(key, &format!("add it: {meaning}"));
        }
        value
    }

    /// A key that the schema leaves out and that gets no warning here, if it is written.
    pub(crate) fn tolerated(&mut self, key: &'static str) -> Option<Field<'a>> {
        self.asked.push(key);
        let field = Some(self.at(key)).filter(|field| field.is_written());
        self.found += usize::from(field.is_some());
        field
    }

    /// Lets keys pass that the decoder does not ask for.
    pub(crate) fn allow_others(&mut self) {
        self.is_open = true;
    }

    pub(crate) fn at(&self, key: &'static str) -> Field<'a> {
        self.field.get(key)
    }

    /// Whether absent keys may be inherited from a parent that is not at hand.
    pub(crate) fn is_partial(&self) -> bool {
        self.field.is_partial()
    }

    pub(crate) fn report_missing(&self, key: &'static str, help: &str) {
        let finding = Diagnostic::error("missing-key", format!("the required key `{key}` is missing"));
        self.at(key).report(finding.with_help(help));
    }
}

/// An object whose keys `decode` asks for. Others get a warning.
pub(crate) fn object<T>(decode: impl Fn(&mut Keys<'_>) -> Option<T>) -> impl Form<Value = T> {
    Object(decode)
}

struct Object<D>(D);

impl<T, D: Fn(&mut Keys<'_>) -> Option<T>> Form for Object<D> {
    type Value = T;

    fn read(&self, field: Field<'_>) -> Option<T> {
        let member_count = field.entries().len();
        field.value()?.as_object()?;
        let mut keys = Keys { field, asked: Vec::with_capacity(40), found: 0, is_open: false, description: None };
        let value = self.0(&mut keys);
        if keys.found < member_count && !keys.is_open {
            field.known_keys(&keys.asked);
        }
        value
    }

    fn schema(&self) -> Json {
        let mut ignored = Diagnostics::new();
        let mut schema = json!({"type": "object"});
        let describe = |field: Field<'_>| {
            let description = Some(Default::default());
            let mut keys = Keys { field, asked: Vec::new(), found: 0, is_open: false, description };
            self.0(&mut keys);
            let (properties, required) = keys.description?;
            schema["properties"] = properties.into();
            match (required.is_empty(), keys.asked.contains(&"Parent")) {
                (true, _) => {}
                (false, true) => schema["anyOf"] = json!([{"required": required}, {"required": ["Parent"]}]),
                (false, false) => schema["required"] = required.into(),
            }
            if !keys.is_open {
                schema["patternProperties"] = json!({"^\\$": {}});
                schema["additionalProperties"] = false.into();
            }
            Some(())
        };
        Value::parse(&Source::new("", "{}"), &mut ignored).and_then(|empty| empty.read(&mut ignored, describe));
        schema
    }
}
