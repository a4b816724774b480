//! What players can do with a block.

use hylith_packs::{Field, Value};

use super::DropList;
use crate::Color;
use crate::loading::text;

/// How a block is gathered and used.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct BlockRules {
    /// The id of the item that places it. A block that stands alone has no item of that id.
    pub item: Option<String>,
    /// What breaking it with a tool takes and gives.
    pub breaking: Option<Breaking>,
    /// What it gives when it goes in one hit without a tool, if it is soft.
    pub soft: Option<Yield>,
    /// Whether a weapon breaks it, if it is soft.
    pub is_weapon_breakable: bool,
    /// What using it gives, if that removes it.
    pub harvest: Option<Yield>,
    /// What it gives when it loses its support, if anything.
    pub unsupported: Option<Yield>,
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
    /// The kind of work, such as `Rocks`.
    pub gather_type: String,
    /// The least quality of a tool that does it.
    pub quality: i32,
    /// What the block gives.
    pub gives: Yield,
}

/// What a block gives: `quantity` of `item`, and as many rolls of `list`. With neither, it is the block's own item.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Yield {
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
    pub(crate) fn decode(item: Option<&str>, block: Field<'_>) -> Self {
        let gathering = block.get("Gathering");
        let breaking = gathering.get("Breaking").present().map(|breaking| Breaking {
            gather_type: text(breaking.get("GatherType")).unwrap_or_default(),
            quality: breaking.get("Quality").int(0..=i32::MAX).unwrap_or(0),
            gives: Yield::decode(breaking),
        });
        let [soft, harvest, physics] =
            ["Soft", "Harvest", "Physics"].map(|key| gathering.get(key).present().map(Yield::decode));
        let unsupported =
            physics.or(breaking.clone().map(|breaking| breaking.gives)).or(soft.clone()).or(harvest.clone());
        let is_destroyed = block.get("SupportDropType").value().and_then(Value::as_str) == Some("Destroy");
        let returns_itself = gathering.get("UseDefaultDropWhenPlaced").bool().unwrap_or(false);
        let first_color = |key| block.get(key).value()?.as_array()?.first()?.as_str().and_then(Color::parse);
        let percent = |key| block.get(key).value()?.as_f64();
        Self {
            item: item.map(Into::into),
            unsupported: unsupported.filter(|_| !is_destroyed),
            breaking,
            soft,
            is_weapon_breakable: gathering.get("Soft").get("IsWeaponBreakable").bool().unwrap_or(true),
            harvest,
            returns_itself,
            floats_when_placed: returns_itself || block.get("IgnoreSupportWhenPlaced").bool().unwrap_or(false),
            usage: usage(block),
            sound: text(block.get("InteractionSoundEventId")),
            top_tint: first_color("TintUp").or_else(|| first_color("Tint")),
            biome_tint: percent("BiomeTintUp").or_else(|| percent("BiomeTint")).unwrap_or(0.0).min(100.0) as u8,
        }
    }
}

impl Yield {
    fn decode(field: Field<'_>) -> Self {
        Self {
            item: text(field.get("ItemId")),
            list: DropList::decode(field.get("DropList")),
            quantity: field.get("Quantity").int(0..=1000).unwrap_or(1),
        }
    }
}

/// The interaction is not run. It is told by its id, or by the `Type` of the first step where it is written in place.
fn usage(block: Field<'_>) -> BlockUse {
    let root = block.get("Interactions").get("Use").value();
    let step = root.and_then(|root| root.get("Interactions")?.as_array()?.first()).or(root);
    let name = step.and_then(|step| step.get("Type").unwrap_or(step).as_str()).unwrap_or_default();
    let is_flat = name.contains("Horizontal") || step.and_then(|step| step.get("Horizontal")?.as_bool()) == Some(true);
    match block.get("IsDoor").bool() == Some(true) || name.starts_with("Door") {
        true if is_flat => BlockUse::Trapdoor,
        true => BlockUse::Door,
        false if name.starts_with("Open") && name.contains("Container") => BlockUse::Container,
        false if root.is_some() => BlockUse::Other,
        false => BlockUse::Nothing,
    }
}
