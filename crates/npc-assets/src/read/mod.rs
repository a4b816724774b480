//! Reads roles and spawn rules from packs. Each type is read after those that it refers to.

mod beacon;
mod clashes;
mod companion;
mod conditions;
mod context;
mod curve;
mod entry;
mod flock;
mod group;
mod lints;
mod marker;
mod role;
mod suppression;
mod tables;
mod tree;
mod world_spawn;

use std::sync::Arc;

use context::Context;
use hylith_content::Content;
use hylith_content::reading::{self, AssetKind, Reference};
use hylith_packs::Diagnostics;
use hylith_packs::form::Form;

use tables::PackReader;
pub(crate) use tree::{Scrutiny, TreeSource};

use crate::{Bestiary, Table};

/// Why the assets are read, which decides what is kept.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// For a running server.
    Serve,
    /// For `check`. World spawns, beacons and markers are not kept, which saves much of its time.
    Check,
    /// For `check --world`, which needs the rules too.
    CheckAndKeepRules,
}

/// The JSON Schema of each type of asset that this crate reads.
pub fn schemas() -> Vec<(AssetKind, serde_json::Value)> {
    let context = &Context::default();
    vec![
        (AssetKind::WORLD_SPAWN, world_spawn::form(context).schema()),
        (AssetKind::BEACON, beacon::form(context).schema()),
        (AssetKind::MARKER, marker::form(context).schema()),
        (AssetKind::SUPPRESSION, suppression::form(context).schema()),
        (AssetKind::COMPANION, companion::form(context, |_, _| false).schema()),
        (AssetKind::ROLE, role::schema(context)),
        (AssetKind::FLOCK, flock::form(context).schema()),
        (AssetKind::GROUP, group::form(context, &Table::default()).schema()),
        (AssetKind::CURVE, curve::response_form().schema()),
    ]
}

/// Reads every role and spawn rule, with all diagnostics. For `check`, it also returns every reference between assets.
pub(crate) fn read_all(content: &Content, purpose: Purpose) -> (Bestiary, Vec<Reference>) {
    let is_checking = purpose != Purpose::Serve;
    let mut reader = PackReader { packs: content.packs(), diagnostics: Diagnostics::new() };
    let mut context = Context::new(content, is_checking);
    let (role_files, broken_roles) = role::load_files(&mut reader);
    context.groups = group::load(&mut reader, &context, &role_files);
    let curves = reader.load(AssetKind::CURVE, &context, curve::response_form());
    context.curves = reading::table(AssetKind::CURVE, curves, |asset| asset.value.0.into());
    let library = Arc::new(tree::Library::load(&mut reader, &context, role_files));
    context.roles = role::resolve_all(&mut reader, &context, &library, &broken_roles);
    role::compile_trees(&mut reader, &context, content);
    if is_checking {
        role::examine_unspawnable(&mut reader, &context, content, &library);
    }
    context.flocks = flock::load(&mut reader, &context);
    context.suppressions = suppression::load(&mut reader, &context);
    let (mut world_spawns, mut beacons, mut markers) = Default::default();
    let marker_files = if purpose == Purpose::Check {
        world_spawn::read(&mut reader, &context);
        reader.check_only(AssetKind::BEACON, &context, beacon::form(&context));
        reader.check_only(AssetKind::MARKER, &context, marker::form(&context))
    } else {
        world_spawns = world_spawn::load(&mut reader, &context);
        beacons = beacon::load(&mut reader, &context);
        markers = marker::load(&mut reader, &context);
        Table::ids(&markers).map(str::to_lowercase).collect()
    };
    if is_checking {
        let exists = |kind, id: &str| match kind {
            AssetKind::BLOCK => content.block_id(id).is_some(),
            _ => marker_files.contains(&id.to_lowercase()),
        };
        reader.check_only(AssetKind::COMPANION, &context, companion::form(&context, exists));
    }
    let Context { roles, suppressions, references, .. } = context;
    let diagnostics = reader.diagnostics.into_iter().collect();
    (Bestiary { roles, world_spawns, beacons, markers, suppressions, diagnostics }, references.into_inner())
}
