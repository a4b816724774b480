//! The types of asset, by name and folder.

use hylith_packs::AssetType;

/// A type of asset, or another kind of thing that files name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Kind {
    /// What messages call it.
    pub(crate) name: &'static str,
    /// Where its files are, below `Server`. It is empty for a thing without files.
    pub(crate) folder: &'static str,
}

impl Kind {
    pub(crate) const WORLD_SPAWN: Self = Self::new("world spawn", "NPC/Spawn/World");
    pub(crate) const BEACON: Self = Self::new("beacon", "NPC/Spawn/Beacons");
    pub(crate) const MARKER: Self = Self::new("marker", "NPC/Spawn/Markers");
    pub(crate) const SUPPRESSION: Self = Self::new("suppression", "NPC/Spawn/Suppression");
    pub(crate) const COMPANION: Self = Self::new("companion block spawner", "NPC/Spawn/CompanionBlockSpawners");
    pub(crate) const ROLE: Self = Self::new("role", "NPC/Roles");
    pub(crate) const FLOCK: Self = Self::new("flock", "NPC/Flocks");
    pub(crate) const GROUP: Self = Self::new("NPC group", "NPC/Groups");
    pub(crate) const CURVE: Self = Self::new("response curve", "ResponseCurves");
    pub(crate) const BLOCK_SET: Self = Self::new("block set", "Item/Block/Sets");
    pub(crate) const ENVIRONMENT: Self = Self::new("environment", "Environments");
    pub(crate) const MODEL: Self = Self::new("model", "Models");
    pub(crate) const BLOCK: Self = Self::new("block", "Item/Items");
    pub(crate) const HITBOX: Self = Self::new("hitbox", "Item/Block/Hitboxes");
    pub(crate) const BLOCK_GROUP: Self = Self::new("block group", "");
    pub(crate) const FLUID_TAG: Self = Self::new("fluid tag", "");

    /// Every type whose files Hylith reads, under the names that their findings use.
    pub(crate) const WITH_FILES: [Self; 20] = [
        Self::ROLE,
        Self::WORLD_SPAWN,
        Self::BEACON,
        Self::MARKER,
        Self::SUPPRESSION,
        Self::COMPANION,
        Self::FLOCK,
        Self::GROUP,
        Self::CURVE,
        Self::BLOCK_SET,
        Self::ENVIRONMENT,
        Self::MODEL,
        Self::new("item or block", Self::BLOCK.folder),
        Self::BLOCK,
        Self::HITBOX,
        Self::new("fluid", "Item/Block/Fluids"),
        Self::new("weather", "Weathers"),
        Self::new("gameplay config", "GameplayConfigs"),
        Self::new("stat", "Entity/Stats"),
        Self::new("entity effect", "Entity/Effects"),
    ];

    const WITHOUT_FILES: [Self; 3] = [Self::BLOCK_GROUP, Self::FLUID_TAG, Self::new("file", "")];

    /// The type of this name.
    pub(crate) fn named(name: &str) -> Self {
        let mut all = Self::WITH_FILES.iter().chain(&Self::WITHOUT_FILES);
        all.find(|kind| kind.name == name).copied().unwrap_or(Self::new("asset", ""))
    }

    /// The type in whose folder a path below a pack's root lies, whatever its letter case.
    pub(crate) fn of_path(path: &str) -> Option<Self> {
        let below = path.as_bytes().get("Server/".len()..)?;
        Self::WITH_FILES.into_iter().find(|Self { folder, .. }| {
            below.get(folder.len()) == Some(&b'/') && below[..folder.len()].eq_ignore_ascii_case(folder.as_bytes())
        })
    }

    /// Whether a file, named as diagnostics name it, lies in this type's folder.
    pub(crate) fn holds(self, file: &str) -> bool {
        file.contains(&format!("/Server/{}/", self.folder))
    }

    const fn new(name: &'static str, folder: &'static str) -> Self {
        Self { name, folder }
    }

    pub(crate) fn asset_type(self) -> AssetType {
        AssetType::new(self.name, self.folder).not_inheriting(&["Id"])
    }
}
