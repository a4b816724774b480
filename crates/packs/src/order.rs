//! Checks dependencies and puts mods in load order.

use std::collections::{BTreeMap, BTreeSet};

use crate::discover::Mods;
use crate::{Dependency, Diagnostic, Diagnostics, OpenError, Pack, PackOptions, Severity};

/// Orders the enabled mods, which all come after the packs in `below`.
pub(crate) fn arrange(
    below: &[Pack],
    mods: Mods,
    options: &PackOptions,
    diagnostics: &mut Diagnostics,
) -> Result<Vec<Pack>, OpenError> {
    let mut present: BTreeMap<&str, &Pack> = BTreeMap::new();
    for pack in below.iter().chain(&mods.enabled) {
        if let Some(first) = present.insert(pack.id(), pack) {
            let (first, second) = (first.location().to_owned(), pack.location().to_owned());
            return Err(OpenError::DuplicateId { id: pack.id().to_owned(), first, second });
        }
    }
    for pack in mods.enabled.iter().chain(&mods.plugins) {
        for id in pack.manifest().sub_plugins.iter().map(String::as_str).chain([pack.id()]) {
            present.entry(id).or_insert(pack);
        }
    }

    // For each mod, the mods that must load before it.
    let mut waiting: BTreeMap<&str, BTreeSet<&str>> =
        mods.enabled.iter().map(|pack| (pack.id(), BTreeSet::new())).collect();
    let mut link = |earlier: &str, later: &str| {
        if let (Some(earlier), Some(later)) = (present.get(earlier), present.get(later))
            && earlier.id() != later.id()
            && waiting.contains_key(earlier.id())
        {
            waiting.entry(later.id()).and_modify(|before| _ = before.insert(earlier.id()));
        }
    };
    for pack in &mods.enabled {
        let manifest = pack.manifest();
        for needed in &manifest.dependencies {
            // The group `Hytale` holds the vanilla server's own modules.
            if !present.contains_key(&*needed.id) && !needed.id.starts_with("Hytale:") {
                let mut finding = missing_dependency(pack, needed, &mods, &present);
                if !options.allow_missing_dependencies {
                    return Err(OpenError::MissingDependency(finding.into()));
                }
                finding.severity = Severity::Note;
                diagnostics.push(finding);
            }
        }
        for wanted in manifest.dependencies.iter().chain(&manifest.optional_dependencies) {
            link(&wanted.id, pack.id());
            if let Some(version) = present.get(&*wanted.id).and_then(|other| other.manifest().version.as_ref())
                && !wanted.range.contains(version)
            {
                let message =
                    format!("`{}` wants `{}` {}, but {version} is installed", pack.id(), wanted.id, wanted.range);
                let finding = Diagnostic::warning("pack-version", message).at(&wanted.span);
                diagnostics.push(finding.with_help("install a version in that range"));
            }
        }
        for later in &manifest.load_before {
            link(pack.id(), &later.id);
        }
    }
    let listed: Vec<&String> =
        options.load_order.iter().filter(|id| mods.enabled.iter().any(|pack| pack.id() == *id)).collect();
    for pair in listed.windows(2) {
        link(pair[0], pair[1]);
    }

    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let round: Vec<&str> = waiting.iter().filter(|(_, before)| before.is_empty()).map(|(&id, _)| id).collect();
        if round.is_empty() {
            return Err(OpenError::Cycle(find_cycle(&waiting)));
        }
        for id in round {
            waiting.remove(id);
            for before in waiting.values_mut() {
                before.remove(id);
            }
            ordered.push(present[id].clone());
        }
    }
    Ok(ordered)
}

fn missing_dependency(pack: &Pack, needed: &Dependency, mods: &Mods, present: &BTreeMap<&str, &Pack>) -> Diagnostic {
    let (id, other) = (pack.id(), &needed.id);
    let finding = |state| {
        Diagnostic::error("missing-dependency", format!("`{id}` needs `{other}`, which is {state}")).at(&needed.span)
    };
    if mods.disabled.iter().any(|pack| pack.id() == other) {
        return finding("disabled")
            .with_help(format!(r#"put "{other}": {{"Enabled": true}} under `Mods` in config.json"#));
    }
    let similar = crate::did_you_mean(other, present.keys().copied().filter(|&candidate| candidate != id));
    let similar = similar.map(|question| question + " If not, ").unwrap_or_default();
    finding("not installed").with_help(format!(
        r#"{similar}add it to the mods folder, or put "{id}": {{"Enabled": false}} under `Mods` in config.json"#
    ))
}

/// Finds a cycle among packs that all wait for another, by following their dependencies until one repeats.
fn find_cycle(waiting: &BTreeMap<&str, BTreeSet<&str>>) -> Vec<String> {
    let mut path: Vec<&str> = Vec::new();
    let mut next = waiting.keys().next();
    while let Some(&id) = next {
        if let Some(start) = path.iter().position(|&seen| seen == id) {
            path.drain(..start);
            break;
        }
        path.push(id);
        next = waiting[id].first();
    }
    path.into_iter().map(str::to_owned).collect()
}
