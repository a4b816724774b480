//! JSON values that know where they were written.

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::Value as Json;

use crate::parse::Dialect;
use crate::{Detail, Diagnostics, Field, Source, Span, Trace};

/// A JSON value and its place. Cloning is cheap. After inheritance, the members of one object may lie in several files.
///
/// The accessors here are silent. [`Value::read`] gives a [`Field`], whose accessors report mistakes.
#[derive(Debug, Clone)]
pub struct Value {
    pub(crate) span: Span,
    pub(crate) data: Data,
}

#[derive(Debug, Clone)]
pub(crate) enum Data {
    Null,
    Bool(bool),
    Number(f64),
    /// A string without escapes, which is the span's text less its quotes.
    Quoted,
    String(Arc<str>),
    Array(Arc<[Value]>),
    /// Keys are strings, and each occurs once.
    Object(Arc<[(Value, Value)]>),
}

impl Value {
    /// Parses a file leniently. What vanilla would refuse is a warning; a file that cannot be read is an error.
    pub fn parse(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Option<Self> {
        crate::parse::parse(source, Dialect::Strict, diagnostics)
    }

    /// As [`parse`](Self::parse), for a file that vanilla reads with its lenient parser: comments and words without quotes
    /// are accepted in silence.
    pub fn parse_lenient(source: &Arc<Source>, diagnostics: &mut Diagnostics) -> Option<Self> {
        crate::parse::parse(source, Dialect::Lenient, diagnostics)
    }

    /// A number that was computed from the text at `span`, unless it is not finite.
    pub fn from_f64(span: Span, number: f64) -> Option<Self> {
        number.is_finite().then_some(Self { span, data: Data::Number(number) })
    }

    /// A boolean that was computed from the text at `span`.
    pub fn from_bool(span: Span, value: bool) -> Self {
        Self { span, data: Data::Bool(value) }
    }

    /// A string that was computed from the text at `span`.
    pub fn from_text(span: Span, text: &str) -> Self {
        Self { span, data: Data::String(text.into()) }
    }

    /// An array that was computed from the text at `span`.
    pub fn from_items(span: Span, items: Vec<Self>) -> Self {
        Self { span, data: Data::Array(items.into()) }
    }

    /// Converts JSON that is already parsed, leaving out `null` members. Each value's span is named by its key path
    /// below `path`, so diagnostics name that path in place of a file.
    pub(crate) fn from_json(path: &str, json: &Json) -> Self {
        let path = format!("{path:.200}");
        let text = if json.is_number() { json.to_string() } else { String::new() };
        let span = Source::new(&path, text).span(0..usize::MAX);
        let data = match json {
            Json::Null => Data::Null,
            Json::Bool(value) => Data::Bool(*value),
            Json::Number(number) => number.as_f64().map_or(Data::Null, Data::Number),
            Json::String(text) => Data::String(text.as_str().into()),
            Json::Array(items) => {
                let convert = |(index, item)| Self::from_json(&format!("{path}[{index}]"), item);
                Data::Array(items.iter().enumerate().map(convert).collect())
            }
            Json::Object(members) => {
                let dot = if path.is_empty() { "" } else { "." };
                let convert = |(key, member): (&String, &Json)| {
                    let value = Self::from_json(&format!("{path}{dot}{key}"), member);
                    (Self::from_text(value.span.clone(), key), value)
                };
                Data::Object(members.iter().filter(|(_, member)| !member.is_null()).map(convert).collect())
            }
        };
        Self { span, data }
    }

    /// The value without its places. A number that is written as an integer stays one.
    pub fn to_json(&self) -> Json {
        match &self.data {
            Data::Null => Json::Null,
            Data::Bool(value) => (*value).into(),
            Data::Number(number) => self.span.text().parse::<i64>().map_or_else(|_| (*number).into(), Into::into),
            Data::Quoted | Data::String(_) => self.as_str().into(),
            Data::Array(items) => items.iter().map(Self::to_json).collect(),
            Data::Object(members) => members.iter().map(|(key, value)| (key.key(), value.to_json())).collect(),
        }
    }

    /// Runs a decoder on the value. The result is `None` if the decoder reported an error.
    pub fn read<T>(&self, diagnostics: &mut Diagnostics, decode: impl FnOnce(Field<'_>) -> Option<T>) -> Option<T> {
        crate::field::read(self, false, diagnostics, decode)
    }

    /// Where the value was written.
    pub fn span(&self) -> &Span {
        &self.span
    }

    /// Whether the value is `null`.
    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    /// The value, if it is a boolean.
    pub fn as_bool(&self) -> Option<bool> {
        if let Data::Bool(value) = self.data { Some(value) } else { None }
    }

    /// The value, if it is a number. It is finite.
    pub fn as_f64(&self) -> Option<f64> {
        if let Data::Number(value) = self.data { Some(value) } else { None }
    }

    /// The value, if it is a string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Quoted => {
                let text = self.span.text();
                text.get(1..text.len() - 1)
            }
            Data::String(text) => Some(text),
            _ => None,
        }
    }

    /// The elements, if the value is an array.
    pub fn as_array(&self) -> Option<&[Value]> {
        if let Data::Array(items) = &self.data { Some(items) } else { None }
    }

    /// The keys and values in their order, if the value is an object. Each key is a string and occurs once.
    pub fn as_object(&self) -> Option<&[(Value, Value)]> {
        if let Data::Object(members) = &self.data { Some(members) } else { None }
    }

    /// The member with exactly this key, if the value is an object that has one.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.as_object()?
            .iter()
            .find(|(name, _)| name.has_length(key.len()) && name.key() == key)
            .map(|(_, value)| value)
    }

    /// An estimate of the memory that a decoder makes of the value: 128 bytes for each object, 16 for any other value
    /// or key, and the length of each text. This visits the whole value.
    pub fn decoded_size(&self) -> u64 {
        /// What an object counts for, besides its members.
        const OBJECT_BYTES: u64 = 128;
        /// What any other value or key counts for, besides its text.
        const VALUE_BYTES: u64 = 16;
        match &self.data {
            Data::Object(members) => {
                OBJECT_BYTES + members.iter().map(|(key, value)| key.decoded_size() + value.decoded_size()).sum::<u64>()
            }
            Data::Array(items) => VALUE_BYTES + items.iter().map(Self::decoded_size).sum::<u64>(),
            _ => VALUE_BYTES + self.key_length() as u64,
        }
    }

    /// Where the value starts in its file, by which a [`Trace`] knows it.
    pub(crate) fn offset(&self) -> u32 {
        self.span.range().start as u32
    }

    /// Calls `record` with the trace of the value's file and the value's offset, if the file is traced in such detail.
    #[inline]
    pub(crate) fn trace(&self, detail: Detail, record: impl FnOnce(&mut Trace, u32)) {
        let source = self.span.source();
        if source.is_traced(detail)
            && let Some(trace) = &mut *source.lock_trace()
        {
            record(trace, self.offset());
        }
    }

    /// Whether a checker is examining the file that the value is in.
    pub fn is_checked(&self) -> bool {
        self.span.source().is_traced(Detail::Keys)
    }

    pub(crate) fn key(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// Whether a key has this many bytes. It is far cheaper than a look at the key's text, and rules most keys out.
    #[inline]
    pub(crate) fn has_length(&self, length: usize) -> bool {
        self.key_length() == length
    }

    #[inline]
    fn key_length(&self) -> usize {
        match &self.data {
            Data::Quoted => self.span.range().len() - 2,
            Data::String(text) => text.len(),
            _ => 0,
        }
    }

    /// An object in which a repeated key keeps its first position and its last value.
    pub(crate) fn object(span: Span, members: impl IntoIterator<Item = (Value, Value)>) -> Self {
        let mut members: Arc<[_]> = members.into_iter().collect();
        let same = |a: &(Value, Value), b: &(Value, Value)| a.0.has_length(b.0.key_length()) && a.0.key() == b.0.key();
        let is_small_and_distinct = members.len() <= 16
            && members.iter().enumerate().all(|(at, member)| !members[..at].iter().any(|other| same(member, other)));
        if !is_small_and_distinct {
            let mut positions = HashMap::with_capacity(members.len());
            let mut distinct: Vec<&(Value, Value)> = Vec::with_capacity(members.len());
            for member in members.iter() {
                let at = *positions.entry(member.0.key()).or_insert(distinct.len());
                if at == distinct.len() { distinct.push(member) } else { distinct[at] = member }
            }
            if distinct.len() < members.len() {
                members = distinct.into_iter().cloned().collect();
            }
        }
        Self { span, data: Data::Object(members) }
    }

    /// The kind of value, with its article, for messages.
    pub fn kind(&self) -> &'static str {
        match self.data {
            Data::Null => "null",
            Data::Bool(_) => "a boolean",
            Data::Number(_) => "a number",
            Data::Quoted | Data::String(_) => "a string",
            Data::Array(_) => "an array",
            Data::Object(_) => "an object",
        }
    }
}
