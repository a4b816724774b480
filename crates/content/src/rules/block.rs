//! What players can do with a block.

use std::sync::Arc;

use glam::DVec3;
use hylith_packs::form::{Form, Keys, any_list, boolean, integer, limited_integer, number, open_object, string};

use super::{Bench, DropList, Farming};
use crate::Color;
use crate::plain_keys::PlainKeys;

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
    /// What special tools do to it.
    pub tools: Vec<ToolGathering>,
    /// What is made at it.
    pub bench: Option<Arc<Bench>>,
    /// How it grows, or how it ages as soil.
    pub farming: Option<Arc<Farming>>,
    /// Where players sit on it.
    pub seats: Vec<MountPoint>,
    /// Where players lie on it.
    pub beds: Vec<MountPoint>,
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

/// One of a block's `Gathering.Tools`: what a special tool, such as shears, does to it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ToolGathering {
    /// The `Tool` of the interaction that this is for.
    pub tool: String,
    /// The state that the block takes instead of breaking.
    pub state: Option<String>,
    /// What it gives then.
    pub gives: BlockDrops,
}

/// A place on a block where a player sits or lies.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct MountPoint {
    /// Where it is, from the centre of the unturned block's cell.
    pub offset: DVec3,
    /// Which way the player faces, from the block's yaw, in radians.
    pub yaw: f32,
}

/// One of the blocks that a `BlockSpawner` may turn into.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct SpawnerEntry {
    /// The block's name.
    pub block: String,
    /// Its chance, relative to the others.
    pub weight: f64,
    /// The drop list that fills it, if it is a chest.
    pub drop_list: Option<String>,
}

impl SpawnerEntry {
    pub(super) fn list(keys: &mut Keys<'_>) -> Vec<Self> {
        let entry = |keys: &mut Keys<'_>| {
            // Early packs describe the chest under `State`, and later ones as a component.
            keys.at("Components").has_other_keys();
            keys.at("Components").get("Components").has_other_keys();
            let component = keys.at("Components").get("Components").get("ItemContainerBlock");
            let chests = [keys.at("State"), component, keys.at("Components").get("ItemContainerBlock")];
            for chest in chests {
                chest.has_other_keys();
            }
            let drop_list = chests.into_iter().find_map(|chest| Keys::open(chest).text("Droplist"));
            let weight = keys.number("Weight", 1.0).max(0.0);
            keys.at("Name").links_to("block");
            Some(Self { block: keys.text("Name")?, weight, drop_list })
        };
        keys.objects("Entries").iter_mut().filter_map(entry).collect()
    }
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
            bench: keys.object("Bench").map(|mut keys| Arc::new(Bench::decode(&mut keys))),
            farming: keys.object("Farming").map(|mut keys| Arc::new(Farming::decode(&mut keys))),
            seats: mount_points(keys, "Seats"),
            beds: mount_points(keys, "Beds"),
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
        let tool = |keys: &mut Keys<'_>| {
            let (state, gives) = (keys.text("State"), BlockDrops::decode(keys));
            Some(ToolGathering { tool: keys.text("Type")?, state, gives })
        };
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
            tools: keys.objects("Tools").iter_mut().filter_map(tool).collect(),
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
            quantity: keys.or("Quantity", limited_integer(0..=1000), 1, "how many items, and how many rolls"),
        }
    }
}

fn mount_points(keys: &mut Keys<'_>, key: &'static str) -> Vec<MountPoint> {
    let point = |keys: &mut Keys<'_>| MountPoint {
        offset: keys.vector("Offset").unwrap_or_default().clamp_length_max(16.0),
        yaw: keys.float("Yaw", 0.0).to_radians(),
    };
    keys.objects(key).iter_mut().map(point).collect()
}
