//! What an item does in a player's hands.

use hylith_packs::form::{Keys, any_list, boolean, choice, float, integer, number, open_object, string};
use hylith_protocol::packets::{GameMode, InteractionType};
use hylith_voxel::BlockId;

use super::Modifiers;
use crate::Roots;
use crate::plain_keys::{PlainKeys, WireEnum};
use crate::registry::named;

/// The farthest that an item may let a player reach, in blocks.
const MAX_USE_DISTANCE: f64 = 128.0;

/// What the server knows about a type of item.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct ItemType {
    /// The asset's id.
    pub name: String,
    /// The most that one slot holds, at least 1.
    pub max_stack: i32,
    /// The block that it places.
    pub block: Option<BlockId>,
    /// The durability of a new one, or 0 if it never loses any.
    pub max_durability: f64,
    /// The durability that a hit costs.
    pub wear: f64,
    /// The durability that a hit on certain blocks costs instead. The first match counts.
    pub wear_on_blocks: Vec<DurabilityLoss>,
    /// The work that it does, if it is a tool.
    pub tool: Option<Vec<ToolSpec>>,
    /// Whether it is a weapon.
    pub is_weapon: bool,
    /// Whether it is a builder tool.
    pub is_builder_tool: bool,
    /// The root that each type of chain starts at while it is held, the empty hand's included.
    pub interactions: Roots,
    /// The index of the root for each variable that a `Replace` may name.
    pub interaction_vars: Vec<(String, i32)>,
    /// For each type of chain, its priority in the main hand and in the off hand. The higher one's item acts.
    pub priorities: Vec<(InteractionType, [i32; 2])>,
    /// How far it reaches blocks in each game mode, where it has a distance of its own.
    pub use_distances: Vec<(GameMode, f64)>,
    /// Whether it leaves the second mouse button to the item in the off hand.
    pub is_utility_compatible: bool,
    /// What it does to its holder's stats in the main hand.
    pub weapon_stats: HeldStats,
    /// What it does to them in the off hand.
    pub utility_stats: HeldStats,
    /// The resource types that it counts as, each with how much one item is worth, at least 1.
    pub resources: Vec<(String, i32)>,
    /// The seconds for which it burns as fuel.
    pub fuel_seconds: f32,
    /// Its tags, sorted.
    pub tags: Vec<String>,
    /// The translation key of its name.
    pub name_key: String,
    /// The id of the item that it is a state of, as a full bucket is of a bucket.
    pub state_of: Option<String>,
    /// How it protects, if it is worn.
    pub armor: Option<Armor>,
    /// Whether some of it drops on death, under the loss mode `Configured`.
    pub drops_on_death: bool,
    /// Whether it loses durability on death.
    pub wears_on_death: bool,
    /// The seconds for which it lies on the ground, if it has a time of its own.
    pub lifetime: Option<f32>,
    /// From how far it is picked up, if it has a distance of its own.
    pub pickup_radius: Option<f32>,
}
named!(ItemType);

/// What a tool does to one kind of block.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct ToolSpec {
    /// The kind of work, such as `Rocks`.
    pub gather_type: String,
    /// The share of a block's health that a hit takes.
    pub power: f32,
    /// The greatest quality of block that it works on.
    pub quality: i32,
}

/// What hitting certain blocks costs a tool.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct DurabilityLoss {
    /// The blocks' names.
    pub blocks: Vec<String>,
    /// The ids of block sets, whose members count too.
    pub block_sets: Vec<String>,
    /// The durability that a hit costs.
    pub loss: f64,
}

/// What an item does to the stats of whoever holds it.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct HeldStats {
    /// What it does to each stat's maximum.
    pub modifiers: Modifiers,
    /// The stats that fall to their minimum when it is taken in hand or put away.
    pub cleared: Vec<String>,
}

/// What an item does when it is worn.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Armor {
    /// Its slot: 0 for the head, then chest, hands and legs.
    pub slot: u16,
    /// For each cause of damage: the flat amount that it subtracts, and the fraction that it then removes.
    pub resistances: Modifiers,
    /// What it does to each stat's maximum.
    pub stat_modifiers: Modifiers,
    /// What it adds to the damage that its wearer does, by cause.
    pub damage_enhancement: Modifiers,
    /// The same by class of attack.
    pub class_enhancement: Modifiers,
    /// The fraction that it adds to the knock-back of its wearer's hits, by cause.
    pub knockback_enhancement: Modifiers,
    /// The fraction that it takes off the knock-back that its wearer suffers, by cause.
    pub knockback_resistance: Modifiers,
    /// What it does to the stat costs of the interactions that name each id.
    pub interaction_modifiers: Vec<(String, Modifiers)>,
}

impl ItemType {
    /// The root that a `Replace` of a variable enters while this item is held.
    pub fn variable(&self, name: &str) -> Option<i32> {
        self.interaction_vars.iter().find(|(own, _)| own == name).map(|&(_, root)| root)
    }

    /// An item that does nothing but stack.
    pub(crate) fn plain(name: &str, max_stack: i32, block: Option<BlockId>) -> Self {
        Self { name: name.into(), max_stack: max_stack.max(1), block, wears_on_death: true, ..Self::default() }
    }

    pub(crate) fn decode(id: &str, keys: &mut Keys<'_>, block: Option<BlockId>) -> Self {
        let [is_tool, is_weapon, is_armor, is_builder_tool] =
            ["Tool", "Weapon", "Armor", "BuilderTool"].map(|key| keys.at(key).is_present());
        let default_stack = if is_tool || is_weapon || is_armor || is_builder_tool { 1 } else { 100 };
        let max_stack = keys.or("MaxStack", integer(1..=i32::MAX), default_stack, "the most that one slot holds");
        let (specs, wear_on_blocks) = keys.nested("Tool", "what it does to blocks", |keys| {
            let spec = open_object(|keys| Some(ToolSpec::decode(keys, "")));
            let wear = open_object(|keys| {
                let blocks = keys.or_default("BlockTypes", any_list(string()), "the blocks that this applies to");
                Some(DurabilityLoss { blocks, block_sets: keys.texts("BlockSets"), loss: durability_loss(keys) })
            });
            let specs = keys.or_default("Specs", any_list(spec), "its power for each gather type");
            (specs, keys.or_default("DurabilityLossBlockTypes", any_list(wear), "what hits on certain blocks cost"))
        });
        let (lifetime, pickup_radius) = keys.nested("ItemEntity", "how it behaves when dropped", |keys| {
            let lifetime = keys.optional("Lifetime", float(), "the seconds until it disappears");
            (lifetime, keys.optional("PickupRadius", float(), "from how far it is picked up"))
        });
        let name_key = keys.nested("TranslationProperties", "its texts", |keys| {
            keys.optional("Name", string(), "the translation key of its name")
        });
        let config = &mut Keys::open(keys.at("InteractionConfig"));
        let use_distance =
            |(_, distance)| Some((GameMode::of_key(distance)?, distance.f64()?.clamp(0.0, MAX_USE_DISTANCE)));
        let resource = |keys: &mut Keys<'_>| {
            let worth = keys.count("Quantity", 1, 1, i32::MAX);
            Some((keys.text("Id")?, worth))
        };
        Self {
            max_durability: keys.or("MaxDurability", number(), 0.0, "the durability of a new one").max(0.0),
            wear: durability_loss(keys),
            wear_on_blocks,
            tool: is_tool.then_some(specs),
            is_weapon,
            is_builder_tool,
            interactions: Roots::unlinked(keys.field().value()),
            priorities: priorities(config),
            use_distances: config.members("UseDistance").into_iter().filter_map(use_distance).collect(),
            is_utility_compatible: Keys::open(keys.at("Utility")).flag("Compatible", false),
            weapon_stats: HeldStats::decode(&mut Keys::open(keys.at("Weapon"))),
            utility_stats: HeldStats::decode(&mut Keys::open(keys.at("Utility"))),
            resources: keys.objects("ResourceTypes").iter_mut().filter_map(resource).collect(),
            fuel_seconds: keys.float("FuelQuality", 1.0).max(0.0),
            tags: keys.at("Tags").tags(),
            name_key: name_key.unwrap_or_else(|| format!("server.items.{id}.name")),
            armor: keys.optional("Armor", open_object(Armor::decode), "how it protects"),
            drops_on_death: keys.or("DropOnDeath", boolean(), false, "whether a death drops some of it"),
            wears_on_death: keys.or("DurabilityLossOnDeath", boolean(), true, "whether a death costs durability"),
            lifetime,
            pickup_radius: pickup_radius.map(|radius| radius.clamp(0.0, 32.0)),
            ..Self::plain(id, max_stack, block)
        }
    }
}

impl ToolSpec {
    pub(crate) fn decode(keys: &mut Keys<'_>, gather_type: &str) -> Self {
        Self {
            gather_type: keys.or("GatherType", string(), gather_type.into(), "the kind of work"),
            power: keys.or("Power", float(), 0.0, "the fraction of a block's health that a hit takes").max(0.0),
            quality: keys.or("Quality", integer(0..=i32::MAX), 0, "the greatest quality of block that it works on"),
        }
    }
}

impl Armor {
    fn decode(keys: &mut Keys<'_>) -> Option<Self> {
        let slot = choice(&[("Head", 0), ("Chest", 1), ("Hands", 2), ("Legs", 3)]);
        let by_id = keys.members("InteractionModifiers").into_iter();
        Some(Self {
            slot: keys.or_default("ArmorSlot", slot, "where it is worn"),
            resistances: Modifiers::decode(keys.at("DamageResistance")),
            stat_modifiers: Modifiers::decode(keys.at("StatModifiers")),
            damage_enhancement: Modifiers::decode(keys.at("DamageEnhancement")),
            class_enhancement: Modifiers::decode(keys.at("DamageClassEnhancement")),
            knockback_enhancement: Modifiers::decode(keys.at("KnockbackEnhancements")),
            knockback_resistance: Modifiers::decode(keys.at("KnockbackResistances")),
            interaction_modifiers: by_id.map(|(id, field)| (id.to_owned(), Modifiers::decode(field))).collect(),
        })
    }
}

impl HeldStats {
    fn decode(keys: &mut Keys<'_>) -> Self {
        Self { modifiers: Modifiers::decode(keys.at("StatModifiers")), cleared: keys.texts("EntityStatsToClear") }
    }
}

/// Each entry is one number for both hands, or an object with one for each.
fn priorities(config: &mut Keys<'_>) -> Vec<(InteractionType, [i32; 2])> {
    let mut priorities = Vec::new();
    for (_, field) in config.members("Priorities") {
        field.describe(|| serde_json::json!({"type": ["object", "integer"]}));
        let by_hand = match field.value().and_then(|value| value.as_f64()) {
            Some(both) => [both as i32; 2],
            None => {
                let hands = &mut Keys::open(field);
                let default = hands.whole("Default", 0);
                [hands.whole("MainHand", default), hands.whole("OffHand", default)]
            }
        };
        priorities.extend(InteractionType::of_key(field).map(|kind| (kind, by_hand)));
    }
    priorities
}

fn durability_loss(keys: &mut Keys<'_>) -> f64 {
    keys.or("DurabilityLossOnHit", number(), 0.0, "the durability that a hit costs").max(0.0)
}
