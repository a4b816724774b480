//! What a check gives.

use hylith_content::GAME_VERSION;
use hylith_packs::{Diagnostic, Diagnostics, Severity};
use serde_json::{Value, json};

use crate::catalog::{Catalog, json_files};
use hylith_content::reading::AssetKind;

/// The outcome of [`run`](crate::run).
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many files the checked packs have.
    pub counts: Counts,
    /// The ids of all loaded packs, in the order in which they load.
    pub load_order: Vec<String>,
    /// The findings, sorted by file and place, with the notes about whole packs last.
    /// What the vanilla server would refuse is an error here, even if Hylith loads it.
    pub findings: Vec<Diagnostic>,
}

/// Numbers of `.json` files, sound or not.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// The files in `NPC/Spawn/World`.
    pub world_spawns: usize,
    /// The files in `NPC/Spawn/Beacons`.
    pub beacons: usize,
    /// The files in `NPC/Spawn/Markers`.
    pub markers: usize,
    /// The files in `NPC/Spawn/Suppression`.
    pub suppressions: usize,
    /// The files in `NPC/Roles`, templates and components included.
    pub roles: usize,
}

impl Report {
    /// The number of findings of one severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// The report as `hylith check --json` prints it.
    pub fn to_json(&self) -> Value {
        let Counts { world_spawns, beacons, markers, suppressions, roles } = self.counts;
        let findings = self.findings.iter().map(Diagnostic::to_json);
        json!({
            "counts": {
                "world_spawns": world_spawns,
                "beacons": beacons,
                "markers": markers,
                "suppressions": suppressions,
                "roles": roles,
            },
            "findings": findings.collect::<Vec<_>>(),
        })
    }

    /// Gives each finding its severity for a modder, and puts them in order.
    pub(crate) fn finalize(&mut self) {
        let mut distinct = Diagnostics::new();
        distinct.extend(self.findings.drain(..).map(adjust_for_modders));
        self.findings.extend(distinct);
        self.findings.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
        // One reminder for each file is enough.
        let mut reminded = rustc_hash::FxHashSet::default();
        self.findings.retain(|finding| finding.code != "game-time" || reminded.insert(finding.file.clone()));
    }
}

impl Counts {
    pub(crate) fn add(&mut self, catalog: &Catalog<'_>) {
        let count =
            |kind: AssetKind| catalog.reported().map(|pack| json_files(pack, kind.folder).count()).sum::<usize>();
        self.world_spawns += count(AssetKind::WORLD_SPAWN);
        self.beacons += count(AssetKind::BEACON);
        self.markers += count(AssetKind::MARKER);
        self.suppressions += count(AssetKind::SUPPRESSION);
        self.roles += count(AssetKind::ROLE);
    }
}

fn sort_key(finding: &Diagnostic) -> impl Ord {
    (matches!(finding.code, "load-order" | "not-at-hand"), &finding.file, finding.line, finding.column)
}

/// Adjusts a server's diagnostic for a modder: what vanilla would refuse becomes an error, and each gets a fix.
fn adjust_for_modders(mut finding: Diagnostic) -> Diagnostic {
    match finding.code {
        // Hylith does without a value that only clients use, and vanilla without the whole file.
        "wrong-type" | "bad-color" if finding.severity == Severity::Warning => finding.vanilla_refuses = true,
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
    finding
}

/// The fix for a finding whose message leaves little to add.
fn general_advice(code: &str) -> &'static str {
    match code {
        "java-plugin" => "assets and types that the code adds are not checked",
        "limit" => "make it smaller, or split it",
        "unreadable" => "see that the file is whole and may be read",
        "unsafe-path" => "put the file itself into the pack",
        _ => "correct it, or remove it",
    }
}
