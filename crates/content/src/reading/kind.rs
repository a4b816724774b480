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

    /// The item files in `Server/Item/Items`.
    pub const ITEM: Self = Self::new("item", Self::BLOCK.folder);
    /// The files below `Common`, which are named by their paths.
    pub const FILE: Self = Self::new("file", "");
    /// The keys of the texts in `.lang` files.
    pub const TEXT: Self = Self::new("translation key", "");
    /// The names under which the node-graph generator's files export trees.
    pub const EXPORT: Self = Self::new("export", "");
    /// The values of benches' `Id`.
    pub const BENCH: Self = Self::new("bench", "");
    /// The ids of benches' `Categories`.
    pub const BENCH_CATEGORY: Self = Self::new("bench category", "");
    /// The places in the creative menu, such as `Blocks.Rocks`.
    pub const MENU_CATEGORY: Self = Self::new("menu category", "");
    /// The kinds of work that tools and bare hands do on blocks.
    pub const GATHER_TYPE: Self = Self::new("gather type", "");
    /// The files and folders below `Server/Prefabs`, which are named by their paths.
    pub const PREFAB: Self = Self::new("prefab", "Prefabs");

    /// Every type whose files Hylith reads, under the names that their findings use. Of several with one folder, the
    /// first is the one that its files are.
    pub const WITH_FILES: [Self; 46] = [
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
        Self::ITEM,
        Self::new("item or block", Self::BLOCK.folder),
        Self::BLOCK,
        Self::new("block", "Item/Block/Blocks"),
        Self::HITBOX,
        Self::new("fluid", "Item/Block/Fluids"),
        Self::new("block spawner", "Item/Block/Spawners"),
        Self::new("block migration", "Item/Block/Migrations"),
        Self::new("item group", "Item/Groups"),
        Self::new("weather", "Weathers"),
        Self::new("gameplay config", "GameplayConfigs"),
        Self::new("stat", "Entity/Stats"),
        Self::new("entity effect", "Entity/Effects"),
        Self::new("damage cause", "Entity/Damage"),
        Self::new("movement config", "Entity/MovementConfig"),
        Self::new("interaction", "Item/Interactions"),
        Self::new("root interaction", "Item/RootInteractions"),
        Self::new("unarmed interactions", "Item/Unarmed/Interactions"),
        Self::new("unarmed gathering", "Item/Unarmed/Gathering"),
        Self::new("recipe", "Item/Recipes"),
        Self::new("drop list", "Drops"),
        Self::new("drop list", "Item/DropLists"),
        Self::new("growth modifier", "Farming/Modifiers"),
        Self::new("projectile config", "ProjectileConfigs"),
        Self::new("projectile", "Projectiles"),
        Self::new("world structure", "HytaleGenerator/WorldStructures"),
        Self::new("biome", "HytaleGenerator/Biomes"),
        Self::new("density", "HytaleGenerator/Density"),
        Self::new("position provider", "HytaleGenerator/Positions"),
        Self::new("mask", "HytaleGenerator/MaterialMasks"),
        Self::new("prop", "HytaleGenerator/Props"),
        Self::new("assignment", "HytaleGenerator/Assignments"),
        Self::new("prop distribution", "HytaleGenerator/PropDistributions"),
        Self::PREFAB,
    ];

    /// Types of the game's that other files name, and that Hylith does not read, or reads only for the roles that name them.
    pub const NOT_READ: [Self; 22] = [
        Self::new("sound event", "Audio/SoundEvents"),
        Self::new("item sound set", "Audio/ItemSounds"),
        Self::new("particle system", "Particles"),
        Self::new("trail", "Entity/Trails"),
        Self::new("model effect", "Entity/ModelVFX"),
        Self::new("hitbox collision config", "Entity/HitboxCollision"),
        Self::new("item quality", "Item/Qualities"),
        Self::new("item animations", "Item/Animations"),
        Self::new("item category", "Item/Category"),
        Self::new("resource type", "Item/ResourceTypes"),
        Self::new("block sound set", "Item/Block/Sounds"),
        Self::new("block particle set", "Item/Block/Particles"),
        Self::new("breaking decal", "Item/Block/BreakingDecals"),
        Self::new("fluid effect", "Item/Block/FluidFX"),
        Self::new("camera effect", "Camera/CameraEffect"),
        Self::new("barter shop", "BarterShops"),
        Self::new("portal type", "PortalTypes"),
        Self::new("attitude group", "NPC/Attitude/Roles"),
        Self::new("item attitude group", "NPC/Attitude/Items"),
        Self::new("combat config", "NPC/Balancing"),
        Self::new("condition", "NPC/DecisionMaking/Conditions"),
        Self::new("combat action", "NPC/DecisionMaking/CombatActions"),
    ];

    /// The kinds of thing that files can name, but that have no files of their own.
    const WITHOUT_FILES: [Self; 9] = [
        Self::BLOCK_GROUP,
        Self::FLUID_TAG,
        Self::FILE,
        Self::TEXT,
        Self::EXPORT,
        Self::BENCH,
        Self::BENCH_CATEGORY,
        Self::MENU_CATEGORY,
        Self::GATHER_TYPE,
    ];

    /// The kind that messages call `name`, or a generic one if the name is unknown.
    pub fn named(name: &str) -> Self {
        let mut all = Self::WITH_FILES.iter().chain(&Self::NOT_READ).chain(&Self::WITHOUT_FILES);
        all.find(|kind| kind.name == name).copied().unwrap_or(Self::new("asset", ""))
    }

    /// The type that Hylith reads in whose folder a path below a pack's root lies, whatever its letter case.
    pub fn of_path(path: &str) -> Option<Self> {
        Self::WITH_FILES.iter().copied().find(|kind| kind.contains_path(path))
    }

    /// As [`of_path`](Self::of_path), for the types that Hylith does [not read](Self::NOT_READ) too.
    pub fn of_any_path(path: &str) -> Option<Self> {
        Self::of_path(path).or_else(|| Self::NOT_READ.iter().copied().find(|kind| kind.contains_path(path)))
    }

    /// Whether a path below a pack's root lies in this type's folder, whatever its letter case.
    pub fn contains_path(self, path: &str) -> bool {
        let (below, folder) = (path.as_bytes().get("Server/".len()..).unwrap_or_default(), self.folder.as_bytes());
        below.get(folder.len()) == Some(&b'/') && below[..folder.len()].eq_ignore_ascii_case(folder)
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
