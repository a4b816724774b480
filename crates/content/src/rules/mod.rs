//! What the packs say about playing: tools, attacks, gathering and drops.

mod attack;
mod block;
mod drops;
mod item;

use hylith_packs::AssetType;

pub use attack::{Attack, Knockback, KnockbackKind};
pub use block::{BlockDrops, BlockRules, BlockUse, Breaking};
pub use drops::{DropList, Loot};
pub use item::{Armor, DurabilityLoss, ItemType, ToolSpec};

use crate::loader::Loader;
use crate::registry::{Named, Registry};

/// The rules that are assets of their own.
#[derive(Debug)]
pub(crate) struct Rules {
    pub(crate) drop_lists: Registry<(Id, DropList)>,
    /// What a bare hand does to each gather type.
    pub(crate) unarmed: Registry<(Id, ToolSpec)>,
}

#[derive(Debug)]
pub(crate) struct Id(String);

impl Named for Id {
    fn name(&self) -> &str {
        &self.0
    }
}

impl Rules {
    pub(crate) fn load(loader: &mut Loader<'_>) -> Self {
        // Sources disagree on the folder.
        let drop_lists = ["Drops", "Item/DropLists"].map(|folder| {
            loader.all(&AssetType::new("drop list", folder), |id, keys| Some((Id(id.into()), DropList::decode(keys))))
        });
        let unarmed = loader.all(&AssetType::new("unarmed gathering", "Item/Unarmed/Gathering"), |id, spec| {
            Some((Id(id.into()), ToolSpec::decode(spec, id)))
        });
        Self { drop_lists: Registry::new([], drop_lists.into_iter().flatten()), unarmed: Registry::new([], unarmed) }
    }
}
