//! Reads world spawns.

use hylith_packs::form::{Form, between, list, non_empty_list, object};
use hylith_packs::{Assets, Diagnostic, Field};
use rustc_hash::FxHashSet;

use super::context::Context;
use super::tables::{Decoded, PackReader};
use super::{clashes, conditions, entry, lints};
use crate::{Clash, Origin, SpawnEntry, Table, WorldSpawn};
use hylith_content::reading::AssetKind;
use hylith_content::reading::common_keys;

pub(super) fn load(reader: &mut PackReader<'_>, context: &Context) -> Table<WorldSpawn> {
    let (assets, clashes) = read(reader, context);
    let mut clashes = clashes.into_iter();
    reader.rules(AssetKind::WORLD_SPAWN, assets, context, |spawn, name, origin| {
        (spawn.name, spawn.origin, spawn.clash) = (name, origin, clashes.next().flatten());
        if spawn.clash.is_some() {
            let phrase = "which of two clashing world spawns vanilla switches off is left to chance";
            spawn.origin.vanilla_differences.push(phrase.to_owned());
        }
    })
}

/// The files, and for each the clash that switches it off.
pub(super) fn read(
    reader: &mut PackReader<'_>,
    context: &Context,
) -> (Assets<Decoded<WorldSpawn>>, Vec<Option<Clash>>) {
    let assets = reader.load(AssetKind::WORLD_SPAWN, context, form(context));
    let clashes = clashes::find(reader, &assets);
    (assets, clashes)
}

pub(crate) fn form(context: &Context) -> impl Form<Value = WorldSpawn> {
    object(|keys| {
        common_keys(keys);
        let conditions = conditions::read(keys, context, non_empty_list(conditions::environment(context, true)));
        let entries = entry::entries(keys, context);
        let moon_weights = keys.optional(
            "MoonPhaseWeightModifiers",
            list(between(0.0, 2.0)).then(|field, weights| {
                lints::moon_weights(field, &weights, context);
                Some(weights)
            }),
            "what the weights are multiplied by in each phase of the moon; a phase beyond the end gets 0",
        );
        let (conditions, entries) = (conditions?, entries?);
        lints::headroom(keys, &conditions, &entries, context);
        let entries = last_of_each_role(keys.at("NPCs"), entries);
        Some(WorldSpawn {
            name: String::new(),
            origin: Origin::default(),
            conditions,
            entries,
            moon_weights,
            clash: None,
        })
    })
}

fn last_of_each_role(list: Field<'_>, entries: Vec<SpawnEntry>) -> Vec<SpawnEntry> {
    if entries.len() == 1 {
        return entries;
    }
    let mut seen = FxHashSet::default();
    let pairs: Vec<_> = entries.into_iter().zip(list.items()).collect();
    let is_last = |(entry, field): (SpawnEntry, Field<'_>)| {
        if seen.insert(entry.role.to_lowercase()) {
            return Some(entry);
        }
        let message = format!("this entry is not used, because `{}` is listed again below", entry.role);
        field.get("Id").report(Diagnostic::warning("repeated-entry", message).with_help("merge the two entries"));
        None
    };
    let mut kept: Vec<SpawnEntry> = pairs.into_iter().rev().filter_map(is_last).collect();
    kept.reverse();
    kept
}
