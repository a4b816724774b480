//! Turns a server's diagnostics into a modder's.
//!
//! The readers say how much a finding matters to Hylith, which reads past much that the game refuses and has limits
//! that the game lacks. A modder wants to know how much it matters to the game.

use hylith_content::GAME_VERSION;
use hylith_packs::{Diagnostic, Severity, nearest};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::Catalog;

const PLUGIN_HELP: &str = "see that the plugin registers it under this name";

/// Gives each finding its severity and a fix, and keeps one finding for each mistake.
pub(crate) fn adjust(catalog: &Catalog, mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let has_plugin_types: Vec<bool> = catalog.packs.iter().map(|pack| catalog.may_have_plugin_types(pack)).collect();
    findings.retain_mut(|finding| {
        let pack_index = finding.file.as_deref().and_then(|file| catalog.pack_index_of(file));
        adjust_one(finding, pack_index.is_some_and(|index| has_plugin_types[index]));
        // The base game is right for its own version, however old that is.
        let is_in_base_game = pack_index.is_some_and(|index| catalog.is_base_game(catalog.pack(index)));
        // Without a file, this says that the base game has no prefabs at all, which the note on references covers.
        let lacks_all_prefabs = finding.code == "missing-prefab" && finding.file.is_none();
        let is_idiom = matches!(finding.code, "bench-without-entity" | "ignored-key" | "unmatched-name");
        !(lacks_all_prefabs || (is_in_base_game && is_idiom))
    });
    lower_consequences(catalog, &mut findings);
    remove_repeats(&mut findings);
    findings
}

/// Whether a finding points at a name that is nearly the one that it suggests.
pub(crate) fn is_misspelt(finding: &Diagnostic) -> bool {
    let (Some(written), Some(meant)) = (finding.marked_text(), finding.suggestion()) else { return false };
    let written = written.trim_matches(['"', '\'']);
    // A longer difference is a word of its own, as in `OpenLorePage` and `OpenPage`.
    written.len().abs_diff(meant.len()) <= 2 && nearest(written, [meant]).is_some()
}

fn adjust_one(finding: &mut Diagnostic, may_have_plugin_types: bool) {
    match finding.code {
        "plugin-type" if may_have_plugin_types && !is_misspelt(finding) => finding.help = Some(PLUGIN_HELP.to_owned()),
        "unknown-type" | "plugin-type" if may_have_plugin_types => {
            finding.code = "plugin-type";
            finding.severity = if is_misspelt(finding) { Severity::Warning } else { Severity::Note };
            finding.vanilla_refuses = false;
            finding.consequence = Some("Java code may supply this type, so its keys are not checked".to_owned());
            if finding.severity == Severity::Note {
                finding.help = Some(PLUGIN_HELP.to_owned());
            }
        }
        // The readers of roles allow for Java code in any dependency, and here all of those are known to have none.
        "plugin-type" => (finding.code, finding.severity) = ("unknown-type", Severity::Error),
        "unknown-type" if is_misspelt(finding) => (finding.severity, finding.consequence) = (Severity::Error, None),
        // Hylith does without the value, and vanilla without the whole file.
        "wrong-type" | "bad-color" | "unknown-value" | "unknown-type" | "out-of-range" | "missing-key"
            if finding.is_forgiven =>
        {
            (finding.severity, finding.consequence) = (Severity::Error, None);
        }
        "wrong-type" | "bad-color" if finding.severity == Severity::Warning => finding.vanilla_refuses = true,
        "limit" | "unsupported" if finding.severity == Severity::Error => {
            finding.severity = Severity::Warning;
            finding.consequence = Some("Hylith cannot use this, but the game may".to_owned());
        }
        // Neither server gets anything from these.
        "no-manifest" | "unusable-role" | "broken-reference" => {
            (finding.severity, finding.vanilla_refuses) = (Severity::Error, false);
        }
        "missing-dependency" => {
            let suggestion = finding.help.as_ref().and_then(|help| help.split_once("If not, ")).map(|(start, _)| start);
            finding.help = Some(format!("{}pass it with `--with` to check references to it", suggestion.unwrap_or("")));
            finding.message = finding.message.replace("not installed", "not loaded");
        }
        "server-version" => finding.help = Some(format!("if it works on {GAME_VERSION}, write a range that has that")),
        _ => {}
    }
    finding.help.get_or_insert_with(|| general_advice(finding.code).to_owned());
    if finding.vanilla_refuses {
        finding.severity = Severity::Error;
    }
}

/// A reference to a broken file is only a warning if that file has its own error in the report, or is merely beyond a
/// limit of Hylith's.
fn lower_consequences(catalog: &Catalog, findings: &mut [Diagnostic]) {
    let limits = findings.iter().filter(|finding| finding.code == "limit");
    let reasons: FxHashSet<String> = limits.map(|finding| finding.message.clone()).collect();
    for finding in findings.iter_mut().filter(|finding| matches!(finding.code, "broken-reference" | "unusable-role")) {
        let Some((_, cause)) = finding.message.split_once(" is broken: ") else { continue };
        let is_cause_reported = catalog.pack_index_of(cause).is_some() && catalog.is_reported(cause);
        if is_cause_reported || reasons.iter().any(|reason| cause.ends_with(reason)) {
            finding.severity = Severity::Warning;
        }
    }
}

fn remove_repeats(findings: &mut Vec<Diagnostic>) {
    let place = |finding: &Diagnostic| (finding.file.clone(), finding.range.as_ref().map(|range| range.start));
    let explained_places: FxHashSet<_> =
        findings.iter().filter(|finding| finding.code == "missing-key").map(place).collect();
    // The finding that stays gets the fix of the one that goes.
    let misspelt = findings.iter().filter(|finding| finding.code == "unknown-key");
    let fixes: FxHashMap<_, _> = misspelt.filter_map(|finding| Some((place(finding), finding.fix.clone()?))).collect();
    for finding in findings.iter_mut().filter(|finding| finding.code == "missing-key" && finding.fix.is_none()) {
        finding.fix = fixes.get(&place(finding)).cloned();
    }
    let cycles = findings.iter().filter(|finding| finding.code == "reference-cycle");
    let files_in_cycles: FxHashSet<_> = cycles.map(|finding| finding.file.clone()).collect();
    let mut seen = FxHashSet::default();
    findings.retain(|finding| match finding.code {
        // A variant that names itself lacks the parameters of the template that was meant.
        "unknown-parameter" if files_in_cycles.contains(&finding.file) => false,
        // A misspelt key that is required has its error in the same place.
        "unknown-key" if explained_places.contains(&place(finding)) => false,
        // Several readers may look at one value, each with its own words.
        "wrong-type" | "unknown-key" | "undeclared-dependency" => {
            seen.insert((place(finding), finding.code, String::new()))
        }
        // A file may use a plugin's type dozens of times.
        "plugin-type" | "unsupported-type" if finding.severity == Severity::Note => {
            seen.insert(((finding.file.clone(), None), finding.code, finding.message.clone()))
        }
        "later-reference" => !seen.contains(&(place(finding), "later-parent", String::new())),
        "later-parent" => seen.insert((place(finding), finding.code, String::new())),
        _ => seen.insert((place(finding), finding.code, finding.message.clone())),
    });
}

/// The fix for a finding whose message leaves little to add.
fn general_advice(code: &str) -> &'static str {
    match code {
        "java-plugin" => "assets and types that the code adds are not checked",
        "unsupported-type" => "it works on the game's own server",
        "limit" => "make it smaller, or split it",
        "unreadable" => "see that the file is whole and may be read",
        "unsafe-path" => "put the file itself into the pack",
        _ => "correct it, or remove it",
    }
}
