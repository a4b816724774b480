//! Records what readers do with a file.
//!
//! A reader is ordinary code that asks a [`Field`](crate::Field) for keys and values. While a file is *traced*, each
//! such request is recorded under the byte offset of the value that it concerns. Tools learn from the record which keys
//! nobody asked for, which strings name other assets, and what may be written at a place. So the checker, the language
//! server and the schemas follow the readers, and there is no second description of the formats to keep in step.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value as Json};

use crate::Value;

/// How much a [`Trace`] records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// The keys that are asked for, and the kinds of values. This is cheap enough for every file of a pack.
    Keys = 1,
    /// Also each key's meaning and default, and each value's type, bounds and options.
    Full = 2,
}

/// What the readers have asked of one file, between [`Source::start_trace`](crate::Source::start_trace) and
/// [`Source::finish_trace`](crate::Source::finish_trace). Every method takes values of that file.
#[derive(Debug, Default)]
pub struct Trace {
    /// The names of the requested keys, one after the other.
    names: String,
    /// Each request: the offset of the object, and where the key is in `names`.
    requests: Vec<(u32, Range<u32>)>,
    /// The offsets of the objects that were asked for a key.
    records: FxHashSet<u32>,
    /// The offsets of the keys that a request has found.
    used_keys: FxHashSet<u32>,
    /// The offsets of the objects that may have keys which no reader knows.
    open_objects: FxHashSet<u32>,
    kinds: FxHashMap<u32, Kind>,
    /// Parts of a JSON Schema, by the offset of an object and one of its keys.
    key_schemas: FxHashMap<(u32, String), Map<String, Json>>,
    /// Parts of a JSON Schema, by the offset of a value.
    value_schemas: FxHashMap<u32, Map<String, Json>>,
    /// What each object inherits from, by its offset.
    parents: FxHashMap<u32, Value>,
}

/// What a reader has said that a value is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kind {
    /// What messages call it, such as `interaction`.
    pub name: &'static str,
    /// Whether a string in this place is the id of such an asset.
    pub is_link: bool,
}

impl Trace {
    /// Whether a reader has asked an object for keys by name, as opposed to listing its members or ignoring it.
    pub fn is_record(&self, object: &Value) -> bool {
        self.records.contains(&object.offset())
    }

    /// Whether a reader has said that it does not know all keys of an object.
    pub fn is_open(&self, object: &Value) -> bool {
        self.open_objects.contains(&object.offset())
    }

    /// Whether a reader has asked for a key that is written.
    pub fn is_used(&self, key: &Value) -> bool {
        self.used_keys.contains(&key.offset())
    }

    /// The keys that an object was asked for, written or not, each once and in the order of the first request.
    pub fn requested_keys(&self, object: &Value) -> Vec<&str> {
        let (mut seen, mut keys) = (FxHashSet::default(), Vec::new());
        for (offset, name) in &self.requests {
            let key = &self.names[name.start as usize..name.end as usize];
            if *offset == object.offset() && seen.insert(key) {
                keys.push(key);
            }
        }
        keys
    }

    /// What a reader has said that a value is.
    pub fn kind(&self, value: &Value) -> Option<Kind> {
        self.kinds.get(&value.offset()).copied()
    }

    /// What is known of an object's key, as part of a JSON Schema. It needs [`Detail::Full`].
    pub fn key_schema(&self, object: &Value, key: &str) -> Option<&Map<String, Json>> {
        self.key_schemas.get(&(object.offset(), key.to_owned()))
    }

    /// What a value was read as, as part of a JSON Schema. It needs [`Detail::Full`].
    pub fn value_schema(&self, value: &Value) -> Option<&Map<String, Json>> {
        self.value_schemas.get(&value.offset())
    }

    /// The JSON that an object inherits from, after its own inheritance. It needs [`Detail::Full`].
    pub fn parent(&self, object: &Value) -> Option<&Value> {
        self.parents.get(&object.offset())
    }

    pub(crate) fn add_request(&mut self, object: u32, key: &str) {
        if self.requests.last().is_none_or(|(last, _)| *last != object) {
            self.records.insert(object);
        }
        // A file that is read very many times, as a template is, must not fill the memory.
        if self.requests.len() < crate::limits::TRACED_REQUESTS {
            let start = self.names.len() as u32;
            self.names.push_str(key);
            self.requests.push((object, start..self.names.len() as u32));
        }
    }

    pub(crate) fn add_use(&mut self, key: u32) {
        self.used_keys.insert(key);
    }

    pub(crate) fn add_open_object(&mut self, object: u32) {
        self.open_objects.insert(object);
    }

    pub(crate) fn add_kind(&mut self, value: u32, name: &'static str, is_link: bool) {
        let kind = self.kinds.entry(value).or_insert(Kind { name, is_link });
        kind.is_link |= is_link;
    }

    pub(crate) fn add_key_schema(&mut self, object: u32, key: &str, schema: Json) {
        fill(self.key_schemas.entry((object, key.to_owned())).or_default(), schema);
    }

    pub(crate) fn add_value_schema(&mut self, value: u32, schema: Json) {
        fill(self.value_schemas.entry(value).or_default(), schema);
    }

    pub(crate) fn add_parent(&mut self, object: u32, parent: &Value) {
        self.parents.insert(object, parent.clone());
    }
}

/// Adds the keywords that `known` lacks. A value may be read several times, and the first reading counts.
fn fill(known: &mut Map<String, Json>, schema: Json) {
    let Json::Object(keywords) = schema else { return };
    for (keyword, value) in keywords {
        known.entry(keyword).or_insert(value);
    }
}
