//! The types of asset, by name and folder.

use hylith_packs::AssetType;

/// A type of asset, or another kind of thing that files name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct AssetKind {
    /// What messages call it.
    pub name: &'static str,
    /// Where its files are, below `Server`. It is empty for a thing without files.
    pub folder: &'static str,
}

impl AssetKind {
    /// The world spawn files in `Server/NPC/Spawn/World`.
    pub const WORLD_SPAWN: Self = Self::new("world spawn", "NPC/Spawn/World");
    /// The beacon files in `Server/NPC/Spawn/Beacons`.
    pub const BEACON: Self = Self::new("beacon", "NPC/Spawn/Beacons");
    /// The marker files in `Server/NPC/Spawn/Markers`.
    pub const MARKER: Self = Self::new("marker", "NPC/Spawn/Markers");
    /// The suppression files in `Server/NPC/Spawn/Suppression`.
    pub const SUPPRESSION: Self = Self::new("suppression", "NPC/Spawn/Suppression");
    /// The companion block spawner files in `Server/NPC/Spawn/CompanionBlockSpawners`.
    pub const COMPANION: Self = Self::new("companion block spawner", "NPC/Spawn/CompanionBlockSpawners");
    /// The role files in `Server/NPC/Roles`.
    pub const ROLE: Self = Self::new("role", "NPC/Roles");
    /// The flock files in `Server/NPC/Flocks`.
    pub const FLOCK: Self = Self::new("flock", "NPC/Flocks");
    /// The NPC group files in `Server/NPC/Groups`.
    pub const GROUP: Self = Self::new("NPC group", "NPC/Groups");
    /// The response curve files in `Server/ResponseCurves`.
    pub const CURVE: Self = Self::new("response curve", "ResponseCurves");
    /// The block set files in `Server/Item/Block/Sets`.
    pub const BLOCK_SET: Self = Self::new("block set", "Item/Block/Sets");
    /// The environment files in `Server/Environments`.
    pub const ENVIRONMENT: Self = Self::new("environment", "Environments");
    /// The model files in `Server/Models`.
    pub const MODEL: Self = Self::new("model", "Models");
    /// The block files in `Server/Item/Items`.
    pub const BLOCK: Self = Self::new("block", "Item/Items");
    /// The hitbox files in `Server/Item/Block/Hitboxes`.
    pub const HITBOX: Self = Self::new("hitbox", "Item/Block/Hitboxes");
    /// The values of blocks' `Group` key.
    pub const BLOCK_GROUP: Self = Self::new("block group", "");
    /// The tags of fluids.
    pub const FLUID_TAG: Self = Self::new("fluid tag", "");

    /// Every type whose files Hylith reads, under the names that their findings use.
    pub const WITH_FILES: [Self; 25] = [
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
        Self::new("interaction", "Item/Interactions"),
        Self::new("root interaction", "Item/RootInteractions"),
        Self::new("recipe", "Item/Recipes"),
        Self::new("projectile config", "ProjectileConfigs"),
        Self::new("projectile", "Projectiles"),
    ];

    /// The kinds of thing that files can name, but that have no files of their own.
    const WITHOUT_FILES: [Self; 3] = [Self::BLOCK_GROUP, Self::FLUID_TAG, Self::new("file", "")];

    /// The kind that messages call `name`, or a generic one if the name is unknown.
    pub fn named(name: &str) -> Self {
        let mut all = Self::WITH_FILES.iter().chain(&Self::WITHOUT_FILES);
        all.find(|kind| kind.name == name).copied().unwrap_or(Self::new("asset", ""))
    }

    /// The type in whose folder a path below a pack's root lies, whatever its letter case.
    pub fn of_path(path: &str) -> Option<Self> {
        let below = path.as_bytes().get("Server/".len()..)?;
        Self::WITH_FILES.into_iter().find(|Self { folder, .. }| {
            below.get(folder.len()) == Some(&b'/') && below[..folder.len()].eq_ignore_ascii_case(folder.as_bytes())
        })
    }

    /// Whether a file, named as diagnostics name it, lies in this type's folder.
    pub fn contains_file(self, file: &str) -> bool {
        file.contains(&format!("/Server/{}/", self.folder))
    }

    const fn new(name: &'static str, folder: &'static str) -> Self {
        Self { name, folder }
    }

    /// The description with which [`Packs::load`](hylith_packs::Packs::load) loads the type.
    pub fn asset_type(self) -> AssetType {
        AssetType::new(self.name, self.folder).not_inheriting(&["Id"])
    }
}
