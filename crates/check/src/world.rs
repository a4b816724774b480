//! Finds spawn rules that a world's config switches off.

use std::path::Path;

use hylith_packs::{Diagnostic, Diagnostics, Source, Span, Value};

use crate::Error;
use crate::catalog::Catalog;
use hylith_npc_assets::{Bestiary, Origin};

/// The key of a world's config that turns all spawning on or off.
const SPAWNING_KEY: &str = "IsSpawningNPC";
/// The key that turns only markers on or off.
const MARKERS_KEY: &str = "IsSpawnMarkersEnabled";

/// The switches that are off, and where.
pub(crate) struct Switches(Vec<(&'static str, Span)>);

impl Switches {
    /// Reads a world's folder, or its config.
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let path = if path.is_dir() { path.join("config.json") } else { path.to_owned() };
        let wrong_path = |reason: String| Error { path: path.clone(), reason };
        let hint = "name a world's folder, such as universe/worlds/default";
        let bytes = std::fs::read(&path).map_err(|error| wrong_path(format!("{error}; {hint}")))?;
        let mut findings = Diagnostics::new();
        let source = Source::decode(path.to_string_lossy().into_owned(), &bytes, &mut findings);
        let Some(config) = Value::parse(&source, &mut findings) else {
            return Err(wrong_path(findings.last().map(ToString::to_string).unwrap_or_default()));
        };
        let off = |key| {
            config.get(key).filter(|value| value.as_bool() == Some(false)).map(|value| (key, value.span().clone()))
        };
        Ok(Self([SPAWNING_KEY, MARKERS_KEY].into_iter().filter_map(off).collect()))
    }

    /// Why each rule of the checked packs would be idle in the world.
    pub(crate) fn findings(&self, bestiary: &Bestiary, catalog: &Catalog) -> Vec<Diagnostic> {
        let is_ours = |origin: &Origin| catalog.is_reported(&origin.file);
        let mut findings = Vec::new();
        for (key, span) in &self.0 {
            let command = if *key == SPAWNING_KEY { "/spawning enable" } else { "/spawning markers enable" };
            let mut warn = |what: String| {
                let finding =
                    Diagnostic::warning("world-switch", format!("{what} in this world, because `{key}` is off"));
                findings.push(finding.at(span).with_help(format!("write true, or run `{command}`")));
            };
            if *key == SPAWNING_KEY
                && (bestiary.world_spawns.iter().any(|spawn| is_ours(&spawn.origin))
                    || bestiary.beacons.iter().any(|beacon| is_ours(&beacon.origin)))
            {
                warn("world spawns and beacons are idle".to_owned());
            }
            // A trigger takes no notice of the switches.
            let markers = bestiary.markers.iter().filter(|marker| is_ours(&marker.origin) && !marker.is_manual);
            for marker in markers {
                warn(format!("the marker `{}` is idle", marker.name));
            }
        }
        for marker in bestiary.markers.iter().filter(|marker| is_ours(&marker.origin) && marker.is_manual) {
            let finding = Diagnostic::note(
                "manual-marker",
                format!("the marker `{}` is idle until it is triggered", marker.name),
            );
            findings.push(
                finding.in_file(&marker.origin.file).with_help("remove `ManualTrigger` to let it spawn by itself"),
            );
        }
        findings
    }
}
