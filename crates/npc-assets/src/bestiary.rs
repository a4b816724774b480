//! Everything that packs say about NPCs.

use hylith_content::{Content, STARTER_ID};
use hylith_packs::Diagnostic;

use crate::read::{Purpose, read_all};
use crate::{Beacon, Marker, Role, Suppression, Table, WorldSpawn};
use hylith_content::reading::Reference;

/// The roles and spawn rules of a set of packs.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Bestiary {
    /// The files in `NPC/Roles`.
    pub roles: Table<Role>,
    /// The files in `NPC/Spawn/World`.
    pub world_spawns: Table<WorldSpawn>,
    /// The files in `NPC/Spawn/Beacons`.
    pub beacons: Table<Beacon>,
    /// The files in `NPC/Spawn/Markers`.
    pub markers: Table<Marker>,
    /// The files in `NPC/Spawn/Suppression`.
    pub suppressions: Table<Suppression>,
    /// What was found while they were read. A broken file gives one finding, and is left out.
    pub diagnostics: Vec<Diagnostic>,
}

/// Where a spawn rule comes from.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Origin {
    /// The file, as diagnostics name it.
    pub file: String,
    /// The files of the same id in earlier packs, which it replaces.
    pub overrides: Vec<String>,
    /// Each reason why vanilla would refuse the file, or read it otherwise, as a phrase.
    pub vanilla_differences: Vec<String>,
    /// The references in it that no loaded pack has, as pairs of the type of asset and the id.
    pub missing_references: Vec<(&'static str, String)>,
}

impl Bestiary {
    /// Reads the packs of `content`. This blocks on I/O.
    pub fn load(content: &Content) -> Self {
        let (mut assets, _) = read_all(content, Purpose::Serve);
        content.packs().shorten_for_log(&mut assets.diagnostics);
        assets
    }

    /// Reads the packs for a checker: with every diagnostic, and with the references between assets. World spawns,
    /// beacons and markers are only kept if `keeps_rules` is set, because building them takes much of the time.
    pub fn examine(content: &Content, keeps_rules: bool) -> (Self, Vec<Reference>) {
        read_all(content, if keeps_rules { Purpose::CheckAndKeepRules } else { Purpose::Check })
    }

    /// A copy without the starter pack's spawn rules, for a world that the game made. The roles stay, so that a mod's
    /// rule or an operator can still ask for one.
    pub fn without_starter_rules(&self, content: &Content) -> Self {
        let root = content.packs().get(STARTER_ID).map(|pack| format!("{}/", pack.location()));
        let stays = |origin: &Origin| root.as_ref().is_none_or(|root| !origin.file.starts_with(root));
        Self {
            roles: self.roles.clone(),
            world_spawns: self.world_spawns.filter(|rule| stays(&rule.origin)),
            beacons: self.beacons.filter(|rule| stays(&rule.origin)),
            markers: self.markers.filter(|rule| stays(&rule.origin)),
            suppressions: self.suppressions.filter(|rule| stays(&rule.origin)),
            diagnostics: self.diagnostics.clone(),
        }
    }
}
