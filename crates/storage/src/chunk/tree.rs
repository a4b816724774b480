//! A BSON document that can be edited while its values stay borrowed, untouched bytes.

use std::borrow::Cow;

use bson::RawDocument;
use bson::spec::ElementType;

use super::{DecodeError, Limits, invalid};

/// How deeply documents may nest, which bounds the recursion here.
const MAX_DEPTH: usize = 100;

/// A document or an array.
#[derive(Debug, Default)]
pub(super) struct Doc<'a>(pub(super) Vec<(&'a str, Value<'a>)>);

#[derive(Debug)]
pub(super) enum Value<'a> {
    Doc(Doc<'a>),
    Array(Doc<'a>),
    /// A byte string of the plain subtype.
    Bytes(Cow<'a, [u8]>),
    Int(i32),
    Other(ElementType, &'a [u8]),
    /// One that `bson` refuses, such as text that is not UTF-8. It can be carried, but not given out.
    Malformed(ElementType, &'a [u8]),
}

impl Value<'_> {
    pub(super) const NULL: Self = Self::Other(ElementType::Null, &[]);

    pub(super) fn is_null(&self) -> bool {
        matches!(self, Self::Other(ElementType::Null, _))
    }
}

impl<'a> Doc<'a> {
    pub(super) fn parse(bytes: &'a [u8], limits: Limits) -> Result<Self, DecodeError> {
        if bytes.len() > limits.bytes {
            return Err(invalid(format_args!("the document has more than {} bytes", limits.bytes)));
        }
        Self::parse_nested(bytes, 0, &mut 0, limits.values).map_err(|error| error.within("BSON"))
    }

    fn parse_nested(bytes: &'a [u8], depth: usize, values: &mut usize, max_values: usize) -> Result<Self, DecodeError> {
        if depth == MAX_DEPTH {
            return Err(invalid(format_args!("nested more than {MAX_DEPTH} deep")));
        }
        let (mut fields, mut end) = (Vec::new(), 4);
        for element in RawDocument::from_bytes(bytes).map_err(invalid)?.iter_elements() {
            let element = element.map_err(invalid)?;
            *values += 1;
            if *values > max_values {
                return Err(invalid(format_args!("more than {max_values} values")));
            }
            let key = element.key().as_str();
            let start = end + key.len() + 2;
            end = start + element.size();
            let body = bytes.get(start..end).ok_or_else(|| invalid("a value passes the end of its document"))?;
            let value = match (element.element_type(), body) {
                (ElementType::EmbeddedDocument, _) => {
                    Value::Doc(Self::parse_nested(body, depth + 1, values, max_values)?)
                }
                (ElementType::Array, _) => Value::Array(Self::parse_nested(body, depth + 1, values, max_values)?),
                (ElementType::Binary, [_, _, _, _, 0, data @ ..]) => Value::Bytes(data.into()),
                (ElementType::Int32, &[a, b, c, d]) => Value::Int(i32::from_le_bytes([a, b, c, d])),
                // It holds a document, whose depth would go unchecked.
                (ElementType::JavaScriptCodeWithScope, _) => return Err(invalid("a value is JavaScript with a scope")),
                (kind, _) if element.value().is_err() => Value::Malformed(kind, body),
                (kind, _) => Value::Other(kind, body),
            };
            fields.push((key, value));
        }
        Ok(Self(fields))
    }

    /// Refuses a key that a document has twice, at any depth. Readers differ on which value counts, and a save would
    /// lose the other.
    pub(super) fn check_keys(&self) -> Result<(), DecodeError> {
        if self.0.len() > 1 {
            let mut keys: Vec<_> = self.0.iter().map(|field| field.0).collect();
            keys.sort_unstable();
            if let Some(pair) = keys.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(invalid(format_args!("BSON: a document has the key {:?} twice", pair[0])));
            }
        }
        self.check_nested_keys()
    }

    fn check_nested_keys(&self) -> Result<(), DecodeError> {
        self.0.iter().try_for_each(|(_, value)| match value {
            Value::Doc(doc) => doc.check_keys(),
            Value::Array(items) => items.check_nested_keys(),
            _ => Ok(()),
        })
    }

    /// The key of the first [malformed](Value::Malformed) value, at any depth.
    pub(super) fn malformed_key(&self) -> Option<&'a str> {
        self.0.iter().find_map(|(key, value)| match value {
            Value::Doc(doc) | Value::Array(doc) => doc.malformed_key(),
            value => matches!(value, Value::Malformed(..)).then_some(*key),
        })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.size());
        self.write(&mut out);
        out
    }

    /// The number of values at any depth, as [`parse`](Self::parse) counts them.
    pub(super) fn value_count(&self) -> usize {
        let nested = self.0.iter().map(|(_, value)| match value {
            Value::Doc(doc) | Value::Array(doc) => doc.value_count(),
            _ => 0,
        });
        self.0.len() + nested.sum::<usize>()
    }

    fn size(&self) -> usize {
        let size = |value: &Value<'_>| match value {
            Value::Doc(doc) | Value::Array(doc) => doc.size(),
            Value::Bytes(data) => 5 + data.len(),
            Value::Int(_) => 4,
            Value::Other(_, body) | Value::Malformed(_, body) => body.len(),
        };
        5 + self.0.iter().map(|(key, value)| key.len() + 2 + size(value)).sum::<usize>()
    }

    fn write(&self, out: &mut Vec<u8>) {
        let start = out.len();
        out.extend([0; 4]);
        for (key, value) in &self.0 {
            out.push(match value {
                Value::Doc(_) => ElementType::EmbeddedDocument,
                Value::Array(_) => ElementType::Array,
                Value::Bytes(_) => ElementType::Binary,
                Value::Int(_) => ElementType::Int32,
                Value::Other(kind, _) | Value::Malformed(kind, _) => *kind,
            } as u8);
            out.extend_from_slice(key.as_bytes());
            out.push(0);
            match value {
                Value::Doc(doc) | Value::Array(doc) => doc.write(out),
                Value::Bytes(data) => {
                    out.extend((data.len() as u32).to_le_bytes());
                    out.push(0);
                    out.extend_from_slice(data);
                }
                Value::Int(number) => out.extend(number.to_le_bytes()),
                Value::Other(_, body) | Value::Malformed(_, body) => out.extend_from_slice(body),
            }
        }
        out.push(0);
        let size = (out.len() - start) as u32;
        out[start..start + 4].copy_from_slice(&size.to_le_bytes());
    }

    /// Finds a value. Null counts as absent.
    pub(super) fn get(&self, key: &str) -> Option<&Value<'a>> {
        self.0.iter().find(|field| field.0 == key).map(|field| &field.1).filter(|value| !value.is_null())
    }

    pub(super) fn get_mut(&mut self, key: &str) -> Option<&mut Value<'a>> {
        self.0.iter_mut().find(|field| field.0 == key).map(|field| &mut field.1).filter(|value| !value.is_null())
    }

    pub(super) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub(super) fn has_text(&self, key: &str, text: &str) -> bool {
        matches!(self.get(key), Some(Value::Other(ElementType::String, [_, _, _, _, body @ .., 0])) if body == text.as_bytes())
    }

    /// Finds a nested document. Any other value under that key is an error.
    pub(super) fn doc(&mut self, key: &str) -> Result<Option<&mut Self>, DecodeError> {
        match self.get_mut(key) {
            None => Ok(None),
            Some(Value::Doc(doc)) => Ok(Some(doc)),
            Some(_) => Err(invalid(format_args!("{key} is not a document"))),
        }
    }

    /// Takes a byte string out, and leaves an empty one in its place.
    pub(super) fn take_bytes(&mut self, key: &str) -> Result<Cow<'a, [u8]>, DecodeError> {
        match self.get_mut(key) {
            Some(Value::Bytes(data)) => Ok(std::mem::take(data)),
            _ => Err(invalid(format_args!("{key} is missing or not a byte string"))),
        }
    }

    /// The `Version`, which is 0 where none is given. One above `newest` is an error.
    pub(super) fn version(&self, newest: i32) -> Result<i32, DecodeError> {
        let version = match self.get("Version") {
            None => 0,
            Some(Value::Int(version)) => i64::from(*version),
            Some(Value::Other(ElementType::Int64, body)) => body.first_chunk().copied().map_or(0, i64::from_le_bytes),
            Some(_) => return Err(invalid("Version is not a whole number")),
        };
        if version > newest.into() {
            return Err(invalid(format_args!("Version {version} is newer than {newest}; it needs a newer Hylith")));
        }
        Ok(version.max(0) as i32)
    }

    /// The value under `key`, which is added as null if there is none.
    pub(super) fn slot(&mut self, key: &'a str) -> &mut Value<'a> {
        let at = self.0.iter().position(|field| field.0 == key).unwrap_or_else(|| {
            self.0.push((key, Value::NULL));
            self.0.len() - 1
        });
        &mut self.0[at].1
    }

    pub(super) fn set_bytes(&mut self, key: &'a str, data: Vec<u8>) {
        *self.slot(key) = Value::Bytes(data.into());
    }

    /// The document under `key`, which is added if there is none.
    pub(super) fn make_doc(&mut self, key: &'a str) -> &mut Self {
        self.slot(key).make(Value::Doc)
    }

    /// The array under `key`, which is added if there is none.
    pub(super) fn make_array(&mut self, key: &'a str) -> &mut Self {
        self.slot(key).make(Value::Array)
    }
}

impl<'a> Value<'a> {
    /// The fields of this value, which becomes an empty `kind` if it has none.
    pub(super) fn make(&mut self, kind: fn(Doc<'a>) -> Self) -> &mut Doc<'a> {
        match self {
            Self::Doc(doc) | Self::Array(doc) => doc,
            _ => {
                *self = kind(Doc::default());
                self.make(kind)
            }
        }
    }
}
