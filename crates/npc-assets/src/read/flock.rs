//! Reads flocks, in files of their own and inline.

use hylith_packs::form::{
    Form, Keys, choice, custom, distinct, limited_unsigned, list, non_empty_list, non_empty_string, object, positive,
    range, reject,
};
use std::sync::Arc;

use hylith_packs::{Diagnostic, Field, Value};
use serde_json::json;

use super::context::Context;
use super::tables::PackReader;
use crate::{Flock, Table, limits};
use hylith_content::reading::AssetKind;
use hylith_content::reading::{self, common_keys};

/// Each `Type`, and whether it is weighted.
const TYPES: &[(&str, bool)] = &[("Default", false), ("Weighted", true)];

/// A flock in a file of its own, with the JSON from which an inline one may inherit.
pub(crate) struct NamedFlock {
    flock: Arc<Flock>,
    json: Value,
    /// The [`Value::decoded_size`] of `json`.
    size: u64,
}

pub(super) fn load(reader: &mut PackReader<'_>, context: &Context) -> Table<NamedFlock> {
    let assets = reader.load(AssetKind::FLOCK, context, form(context));
    reading::table(AssetKind::FLOCK, assets, |asset| {
        Arc::new(NamedFlock { flock: asset.value.0.into(), size: asset.json.decoded_size(), json: asset.json })
    })
}

pub(crate) fn form(context: &Context) -> impl Form<Value = Flock> {
    object(|keys| decode(keys, context))
}

/// The `Flock` of an entry.
pub(super) fn key(keys: &mut Keys<'_>, context: &Context) -> Option<Arc<Flock>> {
    let read = |field: Field<'_>| {
        let own = field.value()?;
        if own.as_object().is_none() {
            non_empty_string().read(field)?;
            return Some(Arc::clone(&context.find(AssetKind::FLOCK, &context.flocks, field)?.flock));
        }
        if own.get("Parent").and_then(Value::as_str).is_none() {
            return form(context).read(field).map(Arc::new);
        }
        let parent = context.find(AssetKind::FLOCK, &context.flocks, field.get("Parent"))?;
        if let Err(finding) = context.inherited.spend(parent.size, "roles and flocks") {
            field.get("Parent").report(*finding);
            return None;
        }
        let merged = AssetKind::FLOCK.asset_type().inherit(&[], &parent.json, own);
        form(context).read(field.with_value(&merged)).map(Arc::new)
    };
    let schema = || json!({"anyOf": [non_empty_string().schema(), form(context).schema()]});
    keys.optional("Flock", custom(read, schema), "the group in which it appears: a flock's id, or a flock")
}

fn decode(keys: &mut Keys<'_>, context: &Context) -> Option<Flock> {
    common_keys(keys);
    let is_weighted = keys.optional("Type", choice(TYPES), "whether sizes are even over `Size`, or by `SizeWeights`");
    let size =
        keys.or("Size", range(limited_unsigned(1..=limits::GROUP_SIZE)), [1, 1], "the least and the greatest size");
    let least =
        keys.or("MinSize", limited_unsigned(0..=limits::GROUP_SIZE), 0, "the size that the first weight is for");
    let weights = keys.optional("SizeWeights", non_empty_list(positive(limits::WEIGHT)), "the chance of each size");
    let max_grow_size =
        keys.or("MaxGrowSize", limited_unsigned(0..=i32::MAX), 8, "the size up to which others may join later");
    let role = non_empty_string().then(|field, id| {
        context.record_optional_reference(AssetKind::ROLE, field.value(), context.roles.index().find(&id).is_some());
        Some(id)
    });
    let blocked_roles = keys.optional("BlockedRoles", list(role).then(distinct), "the roles that may not join later");

    let is_weighted = is_weighted.unwrap_or(false);
    let (unused, other_type): (&[_], _) =
        if is_weighted { (&["Size"], "Default") } else { (&["MinSize", "SizeWeights"], "Weighted") };
    // Keys of the other type are no mistake if they may have been inherited.
    if !keys.at("Parent").is_present() {
        for field in unused.iter().filter_map(|key| keys.at(key).present()) {
            let finding =
                Diagnostic::warning("unknown-key", format!("this type of flock does not use `{}`", field.key()));
            field.report(finding.with_help(format!(r#"remove it, or write "Type": "{other_type}""#)));
        }
    }
    if is_weighted && !keys.at("SizeWeights").is_present() {
        keys.report_missing("SizeWeights", "add the chance of each size from `MinSize` upwards, as in [60, 25, 15]");
    }
    let (min_size, size_weights) =
        if is_weighted { (least.max(1), weights?) } else { (size[0], vec![1.0; (size[1] - size[0] + 1) as usize]) };
    if min_size as usize + size_weights.len() - 1 > limits::GROUP_SIZE as usize {
        let reason = format!("reaches beyond Hylith's limit of {} members", limits::GROUP_SIZE);
        return reject(keys.at("SizeWeights"), "limit", &reason, "shorten it, or lower `MinSize`");
    }
    Some(Flock { min_size, size_weights, max_grow_size, blocked_roles: blocked_roles.unwrap_or_default() })
}
