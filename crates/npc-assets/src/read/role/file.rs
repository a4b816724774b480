//! One role file before it is resolved: its type and its parameters.

use hylith_packs::form::{Form, Keys, boolean, choice, custom, list, non_empty_string, object, reject, string};
use std::collections::BTreeMap;

use hylith_packs::{Diagnostic, Field, Value};
use serde_json::json;

use hylith_packs::expression::{ScalarType, ValueType};

/// The values of a role file's `Type`.
const TYPES: &[(&str, RoleType)] = &[
    ("Generic", RoleType::Generic),
    ("Abstract", RoleType::Abstract),
    ("Variant", RoleType::Variant),
    ("Component", RoleType::Component),
];
/// The values of a parameter's `TypeHint`.
const HINTS: &[(&str, ScalarType)] =
    &[("String", ScalarType::String), ("Number", ScalarType::Number), ("Boolean", ScalarType::Boolean)];

/// A key of `Parameters` that is not a parameter. It holds a bare array of the state names that a component takes from
/// the role that uses it.
const IMPORT_STATES: &str = "_ImportStates";

/// A file's `Type`.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RoleType {
    Generic,
    Abstract,
    Variant,
    Component,
}

/// The part of a role file that is read before variants are resolved.
pub(crate) struct Header {
    pub(crate) role_type: RoleType,
    pub(super) parameters: BTreeMap<String, Parameter>,
    /// See [`inherited_size`].
    pub(super) inherited_size: u64,
}

#[derive(Clone)]
pub(super) struct Parameter {
    pub(super) value: Value,
    pub(super) value_type: ValueType,
    pub(super) is_private: bool,
}

impl Header {
    pub(crate) fn without_parameters() -> Self {
        Self { role_type: RoleType::Generic, parameters: BTreeMap::new(), inherited_size: 0 }
    }
}

pub(super) fn header(keys: &mut Keys<'_>) -> Option<Header> {
    keys.allow_others();
    let role_type =
        keys.required("Type", choice(TYPES), "`Generic`, `Variant`, `Abstract` for a template, or `Component`");
    let parameters = custom(
        |field| Some(parameters(field)),
        || {
            json!({
                "type": "object",
                "properties": {IMPORT_STATES: list(string()).schema()},
                "additionalProperties": object(parameter_keys).schema(),
            })
        },
    );
    let parameters = keys.optional("Parameters", parameters, "the values that expressions and variants can name");
    let reference = keys.optional("Reference", non_empty_string(), "the role or template that a `Variant` builds on");
    let modify = custom(|field| field.value().map(|_| field.entries().len()), || json!({"type": "object"}));
    keys.optional("Modify", modify, "the values that a `Variant` gives to the parameters of its `Reference`");
    if role_type == Some(RoleType::Variant) && reference.is_none() && !keys.at("Reference").is_present() {
        let inherits = keys.at("Parent").is_present();
        let help = if inherits { "roles have no `Parent`: rename that key" } else { "name the role that it builds on" };
        keys.report_missing("Reference", help);
    }
    Some(Header { role_type: role_type?, parameters: parameters.unwrap_or_default(), inherited_size: 0 })
}

/// How many bytes of a role file are read again for each variant that builds on it.
pub(super) fn inherited_size(file: &Value) -> u64 {
    /// The keys that are not read again for a variant.
    const NOT_READ: [&str; 3] = ["Instructions", "InteractionInstruction", "StateTransitions"];
    let members = file.as_object().unwrap_or_default().iter();
    let read = members.filter(|(key, _)| !NOT_READ.contains(&key.as_str().unwrap_or_default()));
    read.map(|(key, value)| key.decoded_size() + value.decoded_size()).sum()
}

pub(super) fn parameters(field: Field<'_>) -> BTreeMap<String, Parameter> {
    let mut parameters = BTreeMap::new();
    for (name, field) in field.entries() {
        if name == IMPORT_STATES {
            list(string()).read(field);
        } else if let Some(parameter) = parameter(field) {
            parameters.insert(name.to_owned(), parameter);
        }
    }
    parameters
}

fn parameter(field: Field<'_>) -> Option<Parameter> {
    match field.value() {
        Some(value) if value.as_object().is_some() => object(parameter_keys).read(field),
        value => {
            let help = format!(r#"write {{"Value": {:.60}}}"#, value.map_or("0", |value| value.span().text()));
            reject(field, "wrong-type", "is a parameter, so it must be an object", &help)
        }
    }
}

fn parameter_keys(keys: &mut Keys<'_>) -> Option<Parameter> {
    keys.allow_others();
    let constant = custom(
        |field| Some((field.value()?.clone(), type_of(field)?)),
        || json!({"type": ["number", "string", "boolean", "array"]}),
    );
    let value = keys.required("Value", constant, "a number, string or boolean, or an array of one of those");
    let hint = keys.optional("TypeHint", choice(HINTS), "what an empty array would hold");
    keys.optional("Description", string(), "what the parameter is for");
    let is_private = keys.or("Private", boolean(), false, "whether variants are kept from changing it");
    let (value, mut value_type) = value?;
    if value_type == ValueType::Array(None) {
        value_type = ValueType::Array(hint);
        if !keys.at("TypeHint").is_present() {
            let finding = Diagnostic::tolerated("missing-key", "an empty array needs a `TypeHint`");
            keys.at("Value").report(finding.with_help(r#"add "TypeHint": "String", "Number" or "Boolean""#));
        }
    }
    Some(Parameter { value, value_type, is_private })
}

/// The type of a constant, or else an error.
pub(super) fn type_of(field: Field<'_>) -> Option<ValueType> {
    field.value().and_then(ValueType::of).or_else(|| {
        let reason = "must be a number, string or boolean, or an array of one of those";
        reject(field, "wrong-type", reason, "write a constant of one type")
    })
}
