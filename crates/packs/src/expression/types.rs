//! The values of expressions, and their types.

use std::fmt;

use crate::{Span, Value};

/// An intermediate result. Unlike a [`Value`], it may be a number that is not finite.
#[derive(Debug, Clone)]
pub(super) enum Operand {
    Number(f64),
    Boolean(bool),
    /// A string or an array.
    Other(Value),
}

/// The type of a parameter or of an expression.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ValueType {
    /// A number, string or boolean.
    Scalar(ScalarType),
    /// An array. The type of its items is `None` for `[]`, which is compatible with any array.
    Array(Option<ScalarType>),
}

/// The type of a value that is not an array.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ScalarType {
    /// A number.
    Number,
    /// A string.
    String,
    /// `true` or `false`.
    Boolean,
}

impl Operand {
    pub(super) fn of(value: &Value) -> Self {
        let plain = value.as_f64().map(Self::Number).or_else(|| value.as_bool().map(Self::Boolean));
        plain.unwrap_or_else(|| Self::Other(value.clone()))
    }

    /// Converts it to a value at `span`. Returns `None` for a number that is not finite.
    pub(super) fn into_value(self, span: &Span) -> Option<Value> {
        match self {
            Self::Number(number) => Value::from_f64(span.clone(), number),
            Self::Boolean(boolean) => Some(Value::from_bool(span.clone(), boolean)),
            Self::Other(value) => Some(value),
        }
    }

    pub(super) fn text(&self) -> Option<&str> {
        if let Self::Other(value) = self { value.as_str() } else { None }
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Number(_) => "a number",
            Self::Boolean(_) => "a boolean",
            Self::Other(value) => value.kind(),
        }
    }
}

impl ValueType {
    /// The type of a number, string or boolean, or of an array of one of those.
    pub fn of(value: &Value) -> Option<Self> {
        let Some(items) = value.as_array() else { return ScalarType::of(value).map(Self::Scalar) };
        let Some(first) = items.first() else { return Some(Self::Array(None)) };
        let element = ScalarType::of(first)?;
        items.iter().all(|item| ScalarType::of(item) == Some(element)).then_some(Self::Array(Some(element)))
    }

    /// Whether a value of this type can be used where `other` is expected.
    pub fn fits(self, other: Self) -> bool {
        self == other
            || matches!((self, other), (Self::Array(None), Self::Array(_)) | (Self::Array(_), Self::Array(None)))
    }
}

impl ScalarType {
    pub(super) fn of(value: &Value) -> Option<Self> {
        if value.as_f64().is_some() {
            Some(Self::Number)
        } else if value.as_str().is_some() {
            Some(Self::String)
        } else if value.as_bool().is_some() {
            Some(Self::Boolean)
        } else {
            None
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::String => "string",
            Self::Boolean => "boolean",
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(element) => write!(f, "a {}", element.name()),
            Self::Array(Some(element)) => write!(f, "an array of {}s", element.name()),
            Self::Array(None) => f.write_str("an array"),
        }
    }
}
