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

    pub(crate) const fn new(name: &'static str, folder: &'static str) -> Self {
        Self { name, folder }
    }

    pub(crate) fn asset_type(self) -> AssetType {
        AssetType::new(self.name, self.folder).not_inheriting(&["Id"])
    }
}
