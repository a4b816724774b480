//! Reads the `NPCs` of world spawns and beacons.

use hylith_packs::form::{
    Form, Keys, at_least, boolean, enum_map, non_empty_list, non_empty_string, object, positive, reject, string,
};
use std::sync::Arc;

use hylith_packs::{Diagnostic, Field};

use super::context::Context;
use super::{flock, lints};
use crate::{BlockSet, MovementMode, SpawnEntry, limits};
use hylith_content::reading::AssetKind;

/// The keys of `MovementModes`.
const MODES: &[(&str, MovementMode)] = &[
    ("Walk", MovementMode::Walk),
    ("Wade", MovementMode::Wade),
    ("UnderwaterWalk", MovementMode::UnderwaterWalk),
    ("Dive", MovementMode::Dive),
    ("Fly", MovementMode::Fly),
];

pub(super) fn entries(keys: &mut Keys<'_>, context: &Context) -> Option<Vec<SpawnEntry>> {
    keys.required(
        "NPCs",
        non_empty_list(object(|keys| entry(keys, context))),
        "the roles that it spawns, and their weights",
    )
}

fn entry(keys: &mut Keys<'_>, context: &Context) -> Option<SpawnEntry> {
    let id = keys.required("Id", non_empty_string(), "the role");
    let role = id.as_ref().and_then(|_| context.find(AssetKind::ROLE, &context.roles, keys.at("Id")));
    let fluid_tag = string().then(|field, tag| {
        if tag.is_empty() {
            let finding = Diagnostic::warning("empty-tag", "no fluid has an empty tag, so this entry spawns in none");
            field.report(finding.with_help("remove the key, or name a tag such as `Water`"));
        } else {
            context.record_optional_reference(AssetKind::FLUID_TAG, field.value(), context.fluid_tags.contains(&tag));
        }
        Some(tag)
    });
    let modes = enum_map(MODES, at_least(0.0, limits::WEIGHT)).then(|field, modes| {
        if !modes.is_empty() && modes.iter().all(|&(_, weight)| weight == 0.0) {
            return reject(field, "out-of-range", "must not add up to 0", "give a mode a weight, or remove the key");
        }
        Some(modes)
    });
    let entry = SpawnEntry {
        weight: weight(keys),
        block_set: keys.optional(
            "SpawnBlockSet",
            non_empty_string().then(|field, id| Some(block_set(field, id, context))),
            "the block set that the ground must be in",
        ),
        fluid_tag: keys.optional("SpawnFluidTag", fluid_tag, "the tag that the fluid must have, such as `Water`"),
        flock: flock::key(keys, context),
        modes: keys.optional("MovementModes", modes, "the weight of each way of being placed").unwrap_or_default(),
        is_safe: keys.or(
            "EnableSafeSpawning",
            boolean(),
            true,
            "whether modes in which it cannot breathe are left out",
        ),
        role: id?,
    };
    if let Some(role) = role {
        lints::movement_modes(keys, &entry, role);
    }
    Some(entry)
}

pub(super) fn weight(keys: &mut Keys<'_>) -> f64 {
    let meaning = "its chance, relative to the others; without one it is never drawn";
    let weight = keys.optional("Weight", positive(limits::WEIGHT), meaning);
    if weight.is_none() {
        lints::no_weight(keys);
    }
    weight.unwrap_or(0.0)
}

fn block_set(field: Field<'_>, id: String, context: &Context) -> Arc<BlockSet> {
    let Some(set) = context.find(AssetKind::BLOCK_SET, &context.block_sets, field) else {
        return Arc::new(BlockSet::empty(id));
    };
    if let Some(block) = &set.missing_block
        && set.is_empty()
    {
        context.note_missing(AssetKind::BLOCK.name, block);
    }
    if set.is_from_starter_pack {
        context.note_difference(format!("the block set `{id}` is the starter pack's, and the base game's may differ"));
    }
    Arc::clone(set)
}
