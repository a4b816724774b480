//! What a block does when it ticks.

use hylith_packs::form::{Form, open_object, string};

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
    pub(crate) fn form() -> impl Form<Value = Self> {
        open_object(|keys| {
            keys.field().has_other_keys();
            let kind = keys.required("Type", string(), "the kind of procedure")?;
            Some(Self { kind, settings: keys.field().value()?.to_json() })
        })
    }
}
