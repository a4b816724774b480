//! Checks the expressions and the references of a template or a component. Its other keys are read with the parameters
//! of each role that uses it, since its defaults may be dummy values.

use hylith_packs::{Field, Value};

use super::Files;
use super::file::RoleType;
use super::scope::Scope;
use crate::read::context::Context;
use hylith_content::reading::AssetKind;
use hylith_content::reading::ReferenceStatus;

/// Tries every expression in and below `field`, and follows each `Reference` to a component.
pub(super) fn examine(field: Field<'_>, scope: &Scope<'_>, files: &Files, context: &Context) {
    let Some(value) = field.value() else { return };
    if value.as_array().is_some() {
        for item in field.items() {
            examine(item, scope, files, context);
        }
        return;
    }
    if value.get("Compute").is_some() {
        scope.evaluate(field);
        return;
    }
    let is_local = value.get("Local").and_then(Value::as_bool) == Some(true);
    let reference = if is_local { None } else { value.get("Reference") };
    if let Some(id) = reference.and_then(Value::as_str) {
        let is_found = files.index().find(id).is_some();
        context.record_reference(
            AssetKind::ROLE,
            reference,
            if is_found { ReferenceStatus::Found } else { ReferenceStatus::MissingRequired },
        );
        let component = files.get(id).ok().map(|file| &file.value).filter(|file| file.role_type == RoleType::Component);
        if component.is_some() {
            scope.modify(field.get("Modify"), id, component);
        }
    }
    if value.as_object().is_some() {
        for (_, member) in field.entries() {
            examine(member, scope, files, context);
        }
    }
}
