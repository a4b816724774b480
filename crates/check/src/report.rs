//! What a check gives.

use hylith_packs::{Diagnostic, Severity};
use serde_json::{Value, json};

use crate::Coverage;
use crate::catalog::{Catalog, json_files};
use hylith_content::reading::AssetKind;

/// The outcome of [`run`](crate::run).
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Report {
    /// How many files the checked packs have.
    pub counts: Counts,
    /// Which of them were examined, and how far.
    pub coverage: Coverage,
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
            "coverage": self.coverage.to_json(),
            "findings": findings.collect::<Vec<_>>(),
        })
    }

    /// Adds the report of another group of packs.
    pub(crate) fn add(&mut self, other: Self) {
        let Counts { world_spawns, beacons, markers, suppressions, roles } = other.counts;
        self.counts.world_spawns += world_spawns;
        self.counts.beacons += beacons;
        self.counts.markers += markers;
        self.counts.suppressions += suppressions;
        self.counts.roles += roles;
        self.coverage.add(other.coverage);
        self.load_order.extend(other.load_order);
        self.findings.extend(other.findings);
    }
}

impl Counts {
    pub(crate) fn add_files(&mut self, catalog: &Catalog) {
        let count =
            |kind: AssetKind| catalog.reported().map(|pack| json_files(pack, kind.folder).count()).sum::<usize>();
        self.world_spawns += count(AssetKind::WORLD_SPAWN);
        self.beacons += count(AssetKind::BEACON);
        self.markers += count(AssetKind::MARKER);
        self.suppressions += count(AssetKind::SUPPRESSION);
        self.roles += count(AssetKind::ROLE);
    }
}

/// Sorts findings by file and place, with the notes about whole packs last.
pub(crate) fn sort(findings: &mut [Diagnostic]) {
    fn key(finding: &Diagnostic) -> impl Ord {
        (matches!(finding.code, "load-order" | "not-at-hand"), &finding.file, finding.line, finding.column)
    }
    findings.sort_by(|a, b| key(a).cmp(&key(b)));
}
