//! The values of expressions, and their types.

use std::fmt;

use hylith_packs::{Span, Value};

/// A value on its way through an expression. A number may be infinite until the end.
#[derive(Debug, Clone)]
pub(super) enum Constant {
    Number(f64),
    Flag(bool),
    /// A string or an array.
    Other(Value),
}

/// The type of a parameter or of an expression.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Type {
    Single(Element),
    /// `None` for `[]`, which fits any array.
    Array(Option<Element>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Element {
    Number,
    String,
    Boolean,
}

impl Constant {
    pub(super) fn of(value: &Value) -> Self {
        let plain = value.as_f64().map(Self::Number).or_else(|| value.as_bool().map(Self::Flag));
        plain.unwrap_or_else(|| Self::Other(value.clone()))
    }

    /// The constant as JSON that stands at `span`, unless it is a number that is not finite.
    pub(super) fn into_value(self, span: &Span) -> Option<Value> {
        match self {
            Self::Number(number) => Value::from_f64(span.clone(), number),
            Self::Flag(flag) => Some(Value::from_bool(span.clone(), flag)),
            Self::Other(value) => Some(value),
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Other(value) = self { value.as_str() } else { None }
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Number(_) => "a number",
            Self::Flag(_) => "a boolean",
            Self::Other(value) => value.kind(),
        }
    }
}

impl Type {
    /// The type of a number, string or boolean, or of an array of one of those.
    pub(crate) fn of(value: &Value) -> Option<Self> {
        let Some(items) = value.as_array() else { return Element::of(value).map(Self::Single) };
        let Some(first) = items.first() else { return Some(Self::Array(None)) };
        let element = Element::of(first)?;
        items.iter().all(|item| Element::of(item) == Some(element)).then_some(Self::Array(Some(element)))
    }

    pub(crate) fn fits(self, other: Self) -> bool {
        self == other
            || matches!((self, other), (Self::Array(None), Self::Array(_)) | (Self::Array(_), Self::Array(None)))
    }
}

impl Element {
    pub(super) fn of(value: &Value) -> Option<Self> {
        let number = value.as_f64().map(|_| Self::Number);
        number.or(value.as_str().map(|_| Self::String)).or(value.as_bool().map(|_| Self::Boolean))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::String => "string",
            Self::Boolean => "boolean",
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single(element) => write!(f, "a {}", element.name()),
            Self::Array(Some(element)) => write!(f, "an array of {}s", element.name()),
            Self::Array(None) => f.write_str("an array"),
        }
    }
}
