//! Looks over the parts of a role that are not run, such as `Instructions`, for what would make vanilla refuse it.

use hylith_packs::{Field, Value};

use super::Files;
use super::file::Class;
use super::scope::Scope;
use crate::read::context::Context;
use hylith_content::reading::AssetKind;
use hylith_content::reading::ReferenceStatus;

/// Tries every expression in and below `field`, and follows each `Reference` to a component.
pub(super) fn examine(field: Field<'_>, scope: &Scope<'_>, files: &Files, context: &Context) {
    let Some(value) = field.value() else { return };
    if value.as_array().is_some() {
        return field.items().for_each(|item| examine(item, scope, files, context));
    }
    if value.get("Compute").is_some() {
        scope.evaluate(field);
        return;
    }
    let is_local = value.get("Local").and_then(Value::as_bool) == Some(true);
    let reference = value.get("Reference").filter(|_| !is_local);
    if let Some(id) = reference.and_then(Value::as_str) {
        let is_found = files.index().find(id).is_some();
        context.mention(
            AssetKind::ROLE,
            reference,
            if is_found { ReferenceStatus::Found } else { ReferenceStatus::MissingRequired },
        );
        let component = files.get(id).ok().map(|file| &file.value).filter(|file| file.class == Class::Component);
        if component.is_some() {
            scope.modify(field.get("Modify"), id, component);
        }
    }
    if value.as_object().is_some() {
        field.entries().for_each(|(_, member)| examine(member, scope, files, context));
    }
}
