//! What a reader can tell a [`Trace`](crate::Trace) beyond its requests. None of it has an effect on a file that is not
//! traced.

use serde_json::Value as Json;

use super::Field;
use crate::Detail;

impl Field<'_> {
    /// Whether a checker is examining the file that the field is in, and so wants findings that a server has no use
    /// for.
    pub fn is_checked(self) -> bool {
        self.value.or(self.owner).unwrap_or(self.root).is_checked()
    }

    /// Says that the value is an object of a kind that also stands in other places, such as `recipe`.
    pub fn is_a(self, kind: &'static str) {
        if let Some(value) = self.value {
            value.trace(Detail::Keys, |trace, offset| trace.add_kind(offset, kind, false));
        }
    }

    /// Says that the value is the id of an asset of this kind, or such an asset written in its place.
    pub fn links_to(self, kind: &'static str) {
        if let Some(value) = self.value {
            value.trace(Detail::Keys, |trace, offset| trace.add_kind(offset, kind, true));
        }
    }

    /// Says that the object may have keys that the reader does not ask for, as one of a plugin's type may.
    pub fn has_other_keys(self) {
        if let Some(value) = self.value {
            value.trace(Detail::Keys, |trace, offset| trace.add_open_object(offset));
        }
    }

    /// Describes one of the object's keys with keywords of JSON Schema, such as `description` and `default`.
    pub fn describe_key(self, key: &str, schema: impl FnOnce() -> Json) {
        if let Some(object) = self.value.filter(|value| value.span.source().is_traced(Detail::Full)) {
            // Building a schema may run readers, so it must not happen while the trace is locked.
            let schema = schema();
            object.trace(Detail::Full, |trace, offset| trace.add_key_schema(offset, key, schema));
        }
    }

    /// As [`describe_key`](Self::describe_key), for a key that the reader asks for only if it is written.
    pub fn offer_key(self, key: &str, schema: impl FnOnce() -> Json) {
        if let Some(object) = self.value {
            object.trace(Detail::Full, |trace, offset| trace.add_request(offset, key));
        }
        self.describe_key(key, schema);
    }

    /// Describes the value with keywords of JSON Schema, such as `type` and `enum`.
    pub fn describe(self, schema: impl FnOnce() -> Json) {
        if let Some(value) = self.value.filter(|value| value.span.source().is_traced(Detail::Full)) {
            let schema = schema();
            value.trace(Detail::Full, |trace, offset| trace.add_value_schema(offset, schema));
        }
    }
}
