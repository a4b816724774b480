//! Reads roles and spawn rules from packs. Each type is read after those that it refers to.

pub(crate) mod beacon;
pub(crate) mod block_set;
mod clashes;
pub(crate) mod companion;
mod conditions;
pub(crate) mod context;
pub(crate) mod curve;
mod entry;
pub(crate) mod flock;
mod forms;
pub(crate) mod group;
pub(crate) mod keys;
pub(crate) mod kind;
pub(crate) mod marker;
mod nesting;
pub(crate) mod role;
pub(crate) mod suppression;
mod tables;
mod time;
mod traps;
pub(crate) mod world_spawn;

use context::{Context, Mention};
use hylith_content::Content;
use hylith_packs::{Diagnostic, Diagnostics, Severity};
use kind::Kind;
use rustc_hash::FxHashSet;
use tables::Reader;

use crate::{Bestiary, Table};

/// What a reading is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    Serving,
    /// For `check`. World spawns, beacons and markers are not kept, which saves much of its time.
    Findings,
    FindingsAndRules,
}

/// Reads for a server's log: a broken file gives its first error alone, and the base game gives only errors.
pub(crate) fn for_server(content: &Content) -> Bestiary {
    let (mut bestiary, _) = everything(content, Purpose::Serving);
    let is_error = |finding: &Diagnostic| finding.severity == Severity::Error;
    let errors = bestiary.diagnostics.iter().filter(|finding| is_error(finding));
    let broken: FxHashSet<_> = errors.map(|finding| finding.file.clone()).collect();
    let base_game = content.packs().base_game().map(|pack| format!("{}/", pack.location()));
    let mut named = FxHashSet::default();
    bestiary.diagnostics.retain(|finding| {
        let is_base_games =
            finding.file.as_ref().zip(base_game.as_ref()).is_some_and(|(file, root)| file.starts_with(root));
        match finding.severity {
            Severity::Error => named.insert(finding.file.clone()),
            Severity::Warning => !is_base_games && !broken.contains(&finding.file),
            Severity::Note => false,
        }
    });
    bestiary
}

/// The bestiary with every finding, and for `check` the places where files name things.
pub(crate) fn everything(content: &Content, purpose: Purpose) -> (Bestiary, Vec<Mention>) {
    let is_checking = purpose != Purpose::Serving;
    let mut reader = Reader { packs: content.packs(), diagnostics: Diagnostics::new() };
    let mut context = Context::new(content, is_checking);
    context.roles = role::load(&mut reader, &context);
    context.groups = group::load(&mut reader, &context);
    context.block_sets = block_set::load(&mut reader, &context, content);
    context.flocks = flock::load(&mut reader, &context);
    let curves = reader.load(Kind::CURVE, &context, curve::response_form());
    context.curves = tables::table(Kind::CURVE, curves, |asset| asset.value.0.into());
    context.suppressions = suppression::load(&mut reader, &context);
    let (mut world_spawns, mut beacons, mut markers) = Default::default();
    let marker_files = if purpose == Purpose::Findings {
        world_spawn::read(&mut reader, &context);
        reader.skim(Kind::BEACON, &context, beacon::form(&context));
        reader.skim(Kind::MARKER, &context, marker::form(&context))
    } else {
        world_spawns = world_spawn::load(&mut reader, &context);
        beacons = beacon::load(&mut reader, &context);
        markers = marker::load(&mut reader, &context);
        Table::ids(&markers).map(str::to_lowercase).collect()
    };
    if is_checking {
        let exists = |kind, id: &str| match kind {
            Kind::BLOCK => content.block_id(id).is_some(),
            _ => marker_files.contains(&id.to_lowercase()),
        };
        reader.skim(Kind::COMPANION, &context, companion::form(&context, exists));
    }
    let Context { roles, suppressions, mentions, .. } = context;
    let diagnostics = reader.diagnostics.into_iter().collect();
    (Bestiary { roles, world_spawns, beacons, markers, suppressions, diagnostics }, mentions.into_inner())
}
