//! What the packs say about playing: tools, attacks, gathering, drops, benches and crops.

mod attack;
mod bench;
mod block;
mod drops;
mod farming;
mod item;
mod lints;
mod modifiers;

pub use attack::{Attack, DamageCause, Knockback, KnockbackKind};
pub use bench::{Bench, BenchCategory, BenchSlot, BenchSounds, BenchTier, Processing};
pub use block::{BlockDrops, BlockRules, Breaking, MountPoint, SpawnerEntry, ToolGathering};
pub use drops::{DropList, Loot};
pub(crate) use farming::weighted;
pub use farming::{Farming, GrowthCondition, GrowthModifier, ModifierLink, Spread, Stage, StageKind};
use hylith_packs::AssetType;
use hylith_packs::form::Keys;
pub use item::{Armor, DurabilityLoss, HeldStats, ItemType, ToolSpec};
pub(crate) use lints::check_block;
pub use modifiers::{Modifier, Modifiers};

use crate::loader::Loader;
use crate::plain_keys::PlainKeys;
use crate::registry::{Named, Registry};

/// The rules that are assets of their own.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) drop_lists: Registry<(Id, DropList)>,
    /// What a bare hand does to each gather type.
    pub(crate) unarmed: Registry<(Id, ToolSpec)>,
    pub(crate) damage_causes: Registry<(Id, DamageCause)>,
    pub(crate) growth_modifiers: Registry<(Id, GrowthModifier)>,
    pub(crate) block_spawners: Registry<(Id, Vec<SpawnerEntry>)>,
}

#[derive(Debug)]
pub(crate) struct Id(pub(crate) String);

impl Named for Id {
    fn name(&self) -> &str {
        &self.0
    }
}

impl Rules {
    pub(crate) fn load(loader: &mut Loader<'_>) -> Self {
        // Sources disagree on the folder.
        let drop_lists = ["Drops", "Item/DropLists"].map(|folder| {
            loader.all(&AssetType::new("drop list", folder).checked_without_parent(), |id, keys| {
                Some((Id(id.into()), DropList::decode(keys)))
            })
        });
        let unarmed = loader.all(&AssetType::new("unarmed gathering", "Item/Unarmed/Gathering"), |id, spec| {
            Some((Id(id.into()), ToolSpec::decode(spec, id)))
        });
        Self {
            drop_lists: Registry::new([], drop_lists.into_iter().flatten()),
            unarmed: Registry::new([], unarmed),
            damage_causes: by_id(loader, "damage cause", "Entity/Damage", DamageCause::decode),
            growth_modifiers: by_id(loader, "growth modifier", "Farming/Modifiers", GrowthModifier::decode),
            block_spawners: by_id(loader, "block spawner", "Item/Block/Spawners", SpawnerEntry::list),
        }
    }
}

/// Loads a type of asset in which a mistake costs only the value that it is in.
/// Each of the `Item/Groups`, with the ids of its blocks.
pub(crate) fn block_groups(loader: &mut Loader<'_>) -> Registry<(Id, Vec<String>)> {
    by_id(loader, "item group", "Item/Groups", |keys| keys.texts("Blocks"))
}

fn by_id<T>(loader: &mut Loader<'_>, name: &str, folder: &str, decode: fn(&mut Keys<'_>) -> T) -> Registry<(Id, T)> {
    let mut assets = Vec::new();
    for (id, json) in loader.all_json(&AssetType::new(name, folder)) {
        let asset = json.read(&mut loader.diagnostics, |field| Some(decode(&mut Keys::open(field.forgiving()))));
        assets.extend(asset.map(|asset| (Id(id), asset)));
    }
    Registry::new([], assets)
}
