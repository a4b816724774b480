//! What a block does when it ticks.

use hylith_packs::{Field, Value};

/// A block's `TickProcedure` or `RandomTickProcedure`. A plugin supplies the code for each kind.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Procedure {
    /// Its `Type`.
    pub kind: String,
    /// The whole object from the asset.
    pub settings: serde_json::Value,
}

impl Procedure {
    pub(crate) fn decode(field: Field<'_>) -> Option<Self> {
        let kind = field.get("Type").required().str()?.to_owned();
        Some(Self { kind, settings: object(field)? })
    }
}

/// An object that is kept as it is written.
pub(crate) fn object(field: Field<'_>) -> Option<serde_json::Value> {
    // Listing the members reports a value of any other type.
    _ = field.entries();
    field.value().filter(|value| value.as_object().is_some()).map(json)
}

fn json(value: &Value) -> serde_json::Value {
    if let Some(members) = value.as_object() {
        members.iter().map(|(key, value)| (key.as_str().unwrap_or_default(), json(value))).collect()
    } else if let Some(items) = value.as_array() {
        items.iter().map(json).collect()
    } else if let Some(number) = value.as_f64() {
        value.span().text().parse::<i64>().map_or_else(|_| number.into(), Into::into)
    } else {
        value.as_str().map_or_else(|| value.as_bool().into(), Into::into)
    }
}
