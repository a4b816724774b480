//! What players can do with a block.

use hylith_packs::form::{Form, Keys, any_list, boolean, integer, number, open_object, string};

use super::DropList;
use crate::Color;

/// How a block is gathered and used.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct BlockRules {
    /// The id of the item that places it. A block that stands alone has no item of that id.
    pub item: Option<String>,
    /// What breaking it with a tool takes and gives.
    pub breaking: Option<Breaking>,
    /// What it drops, if it is soft. A soft block breaks in one hit without a tool.
    pub soft: Option<BlockDrops>,
    /// Whether a weapon breaks it, if it is soft.
    pub is_weapon_breakable: bool,
    /// What using it gives, if that removes it.
    pub harvest: Option<BlockDrops>,
    /// What it gives when it loses its support, if anything.
    pub unsupported: Option<BlockDrops>,
    /// Whether one that a player has placed gives its own item back.
    pub returns_itself: bool,
    /// Whether one that a player has placed needs no support.
    pub floats_when_placed: bool,
    /// What the use key does.
    pub usage: BlockUse,
    /// The sound event that plays when a block takes this state.
    pub sound: Option<String>,
    /// The colour that its top face is multiplied by.
    pub top_tint: Option<Color>,
    /// How far, from 0 to 100, its top takes on the column's tint.
    pub biome_tint: u8,
}

/// A block's `Gathering.Breaking`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Breaking {
    /// The gather type, such as `Rocks`, which selects a tool's power.
    pub gather_type: String,
    /// The least quality of a tool that does it.
    pub quality: i32,
    /// What the block gives.
    pub gives: BlockDrops,
}

/// What a block drops: `quantity` of `item`, and as many rolls of `list`. With neither, it drops its own item.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct BlockDrops {
    /// An item's id.
    pub item: Option<String>,
    /// A drop list.
    pub list: Option<DropList>,
    /// From 0 to 1,000.
    pub quantity: i32,
}

/// What the use key does to a block.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum BlockUse {
    /// It has no `Use` interaction.
    #[default]
    Nothing,
    /// It opens the block's container.
    Container,
    /// It opens or closes a door.
    Door,
    /// It opens or closes a door that lies flat.
    Trapdoor,
    /// Something that Hylith does not do, such as crafting.
    Other,
}

impl BlockRules {
    pub(crate) fn decode(item: &str, keys: &mut Keys<'_>) -> Self {
        let mut rules = keys.nested("Gathering", "how it is broken and harvested", Self::decode_gathering);
        // The next keys are checked where the block's support and appearance are read.
        if keys.optional("SupportDropType", string().silent(), "what happens without support").as_deref()
            == Some("Destroy")
        {
            rules.unsupported = None;
        }
        let top_tint = ["TintUp", "Tint"].into_iter().find_map(|key| {
            keys.optional(key, any_list(Color::form()).silent(), "colours, of which the first is used")?
                .first()
                .copied()
        });
        let biome_tint = ["BiomeTintUp", "BiomeTint"]
            .into_iter()
            .find_map(|key| keys.optional(key, number().silent(), "the strength of the biome's tint"));
        Self {
            item: Some(item.to_owned()),
            floats_when_placed: rules.returns_itself
                || keys.or("IgnoreSupportWhenPlaced", boolean(), false, "whether a placed one needs no support"),
            usage: usage(keys),
            sound: keys.optional("InteractionSoundEventId", string(), "the sound when it takes this state"),
            top_tint,
            biome_tint: biome_tint.unwrap_or(0.0).min(100.0) as u8,
            ..rules
        }
    }

    fn decode_gathering(keys: &mut Keys<'_>) -> Self {
        let breaking = open_object(|keys| {
            Some(Breaking {
                gather_type: keys.or_default("GatherType", string(), "the kind of work"),
                quality: keys.or("Quality", integer(0..=i32::MAX), 0, "the least quality of a tool that does it"),
                gives: BlockDrops::decode(keys),
            })
        });
        let soft = open_object(|keys| {
            Some((
                BlockDrops::decode(keys),
                keys.or("IsWeaponBreakable", boolean(), true, "whether a weapon breaks it"),
            ))
        });
        let drops = open_object(|keys| Some(BlockDrops::decode(keys)));
        let breaking = keys.optional("Breaking", breaking, "breaking it with a tool");
        let (soft, is_weapon_breakable) = keys.optional("Soft", soft, "breaking it in one hit without a tool").unzip();
        let harvest = keys.optional("Harvest", &drops, "what using it gives");
        let physics = keys.optional("Physics", &drops, "what it gives when it loses its support");
        let when_broken = breaking.as_ref().map(|breaking| &breaking.gives);
        Self {
            unsupported: physics.as_ref().or(when_broken).or(soft.as_ref()).or(harvest.as_ref()).cloned(),
            returns_itself: keys.or(
                "UseDefaultDropWhenPlaced",
                boolean(),
                false,
                "whether a placed one gives its item",
            ),
            is_weapon_breakable: is_weapon_breakable.unwrap_or(true),
            breaking,
            soft,
            harvest,
            ..Self::default()
        }
    }
}

impl BlockDrops {
    fn decode(keys: &mut Keys<'_>) -> Self {
        Self {
            item: keys.optional("ItemId", string(), "the item that drops"),
            list: keys.optional("DropList", DropList::form(), "the drop list that is rolled"),
            quantity: keys.or("Quantity", integer(0..=1000), 1, "how many items, and how many rolls"),
        }
    }
}

/// Classifies a block's `Use` interaction without running it: by its id, or by the `Type` of its first step if it is
/// written inline.
fn usage(keys: &mut Keys<'_>) -> BlockUse {
    let root = keys.at("Interactions").get("Use").value();
    let step = root.and_then(|root| root.get("Interactions")?.as_array()?.first()).or(root);
    let name = step.and_then(|step| step.get("Type").unwrap_or(step).as_str()).unwrap_or_default();
    let is_flat = name.contains("Horizontal") || step.and_then(|step| step.get("Horizontal")?.as_bool()) == Some(true);
    let is_door = keys.or("IsDoor", boolean(), false, "whether it is a door") || name.starts_with("Door");
    if is_door && is_flat {
        BlockUse::Trapdoor
    } else if is_door {
        BlockUse::Door
    } else if name.starts_with("Open") && name.contains("Container") {
        BlockUse::Container
    } else if root.is_some() {
        BlockUse::Other
    } else {
        BlockUse::Nothing
    }
}
