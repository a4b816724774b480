//! Mistakes in a manifest that do not keep its pack from loading.

use hylith_content::GAME_VERSION;
use hylith_packs::{Diagnostic, Diagnostics, Manifest, Value, nearest};

/// The keys of a manifest. The game ignores any other, and tools add their own, so only a misspelt one is reported.
const KEYS: [&str; 14] = [
    "Group",
    "Name",
    "Version",
    "Description",
    "Website",
    "Main",
    "Authors",
    "ServerVersion",
    "Dependencies",
    "OptionalDependencies",
    "LoadBefore",
    "DisabledByDefault",
    "IncludesAssetPack",
    "SubPlugins",
];

pub(crate) fn examine(json: &Value) -> Diagnostics {
    let mut findings = Diagnostics::new();
    let manifest = json.read(&mut findings, Manifest::decode);
    let absent = || KEYS.into_iter().filter(|key| json.get(key).is_none());
    let mut lacks_version = json.get("ServerVersion").is_none();
    for (name, _) in json.as_object().unwrap_or_default() {
        let key = name.as_str().unwrap_or_default();
        let Some(meant) = nearest(key, absent()) else { continue };
        if KEYS.contains(&key) {
            continue;
        }
        lacks_version &= meant != "ServerVersion";
        if !meant.eq_ignore_ascii_case(key) {
            let finding = Diagnostic::warning("unknown-key", format!("the key `{key}` is not used"));
            findings.push(finding.at(name.span()).with_suggestion(key, [meant]));
        }
    }
    if lacks_version && manifest.is_some_and(|manifest| !manifest.is_base_game()) {
        let start = json.span().range().start;
        let finding = Diagnostic::warning("no-server-version", "`ServerVersion` is absent, which the game warns of");
        let help = format!(r#"add "ServerVersion": "{}.{}.x""#, GAME_VERSION.major, GAME_VERSION.minor);
        findings.push(finding.at(&json.span().source().span(start..start + 1)).with_help(help));
    }
    findings
}
