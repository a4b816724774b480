//! Shows the load order, and which pack wins each id that several have.

use std::collections::BTreeMap;

use hylith_packs::{Diagnostic, Diagnostics, PackFile, Severity, Value};

use crate::catalog::{Catalog, is_json};
use hylith_content::reading::AssetKind;

pub(crate) fn examine(catalog: &Catalog, findings: &mut Vec<Diagnostic>) {
    let Some(first) = catalog.reported().next() else { return };
    if catalog.packs.iter().len() == 1 {
        return;
    }
    if catalog.packs.mods().len() > 1 {
        let ids: Vec<String> = catalog.packs.iter().map(|pack| format!("`{}`", pack.id())).collect();
        let note = Diagnostic::note("load-order", format!("the packs load in this order: {}", ids.join(", ")));
        let help = "`Dependencies`, `LoadBefore` and then the ids decide it; the names of folders and files do not";
        findings.push(note.in_file(first.location()).with_help(help));
    }
    if catalog.packs.iter().len() == 1 {
        return;
    }
    let mut versions: BTreeMap<String, Vec<PackFile>> = BTreeMap::new();
    for file in catalog.packs.iter().flat_map(|pack| pack.files_in("Server")).filter(is_json) {
        let files = versions.entry(identity(&file)).or_default();
        files.pop_if(|duplicate| duplicate.pack().id() == file.pack().id());
        files.push(file);
    }
    findings.extend(versions.values().filter_map(|files| finding(catalog, files)));
}

/// A key that is equal for two files if the later one overrides the earlier.
pub fn identity(file: &PackFile) -> String {
    // Of a type that Hylith does not read, only the same path is known to be the same asset.
    let kind = if is_json(file) { AssetKind::of_path(file.path()) } else { None };
    let kind = kind.filter(|&kind| kind != AssetKind::PREFAB);
    kind.map_or_else(|| format!("/{}", file.path()), |kind| format!("{}/{}", kind.name, file.stem())).to_lowercase()
}

/// The finding about files of one id, in load order.
fn finding(catalog: &Catalog, files: &[PackFile]) -> Option<Diagnostic> {
    let (winner, losers) = files.split_last().filter(|(_, losers)| !losers.is_empty())?;
    let reported = files.iter().rfind(|file| catalog.is_reported(file.pack().location()))?;
    let kind = AssetKind::of_path(winner.path());
    let json = winner.read_json(&mut Diagnostics::new());
    let key = |key| json.as_ref().and_then(|json| json.get(key));
    let extends = key("Parent").and_then(Value::as_str).is_some_and(|parent| parent.eq_ignore_ascii_case("super"));
    let is_list = matches!(kind, Some(AssetKind::WORLD_SPAWN | AssetKind::BEACON));
    let is_order_accidental = losers.iter().any(|loser| !catalog.packs.can_rely_on(winner.pack(), loser.pack()));
    let loses_entries = is_list && (!extends || key("NPCs").is_some());
    let severity = if loses_entries || (is_order_accidental && !extends) { Severity::Warning } else { Severity::Note };

    let (name, id) = (kind.map_or("asset", |kind| kind.name), winner.stem());
    let losers: Vec<String> = losers.iter().map(|loser| format!("`{}`", loser.pack().id())).collect();
    let verb = if extends && !loses_entries { "extends" } else { "wins over" };
    let message = format!("for the {name} `{id}`, `{}` {verb} {}", winner.pack().id(), losers.join(" and "));
    let own: String = reported.pack().manifest().name.chars().filter(char::is_ascii_alphanumeric).collect();
    let help = match (loses_entries, extends) {
        (true, _) => format!(
            "a copy hides other mods' entries and goes stale; put only your own in a new file, such as `{id}_{own}.json`"
        ),
        (false, true) => "the keys that it writes replace the earlier ones whole".to_owned(),
        (false, false) => format!("if that is not meant, use a new name, such as `{id}_{own}.json`"),
    };
    Some(Diagnostic::new(severity, "override", message).in_file(reported.location()).with_help(help))
}
