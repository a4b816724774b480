//! What an item does in a player's hands.

use hylith_packs::form::{Form, Keys, any_list, boolean, choice, entries, float, integer, number, open_object, string};
use hylith_voxel::BlockId;

use super::Attack;

use crate::registry::named;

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
    /// What it does to an entity that it hits, if its `InteractionVars` say.
    pub attack: Option<Attack>,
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
    /// The durability that a hit costs.
    pub loss: f64,
}

/// What an item does when it is worn.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Armor {
    /// Its slot: 0 for the head, then chest, hands and legs.
    pub slot: u16,
    /// For each cause of damage: the flat amount that it subtracts, and the fraction that it then removes.
    pub resistances: Vec<(String, f32, f32)>,
    /// What it adds to the highest value of each stat.
    pub stat_bonuses: Vec<(String, f32)>,
}

impl ItemType {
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
                Some(DurabilityLoss { blocks, loss: durability_loss(keys) })
            });
            let specs = keys.or_default("Specs", any_list(spec), "its power for each gather type");
            (specs, keys.or_default("DurabilityLossBlockTypes", any_list(wear), "what hits on certain blocks cost"))
        });
        let (lifetime, pickup_radius) = keys.nested("ItemEntity", "how it behaves when dropped", |keys| {
            let lifetime = keys.optional("Lifetime", float(), "the seconds until it disappears");
            (lifetime, keys.optional("PickupRadius", float(), "from how far it is picked up"))
        });
        Self {
            max_durability: keys.or("MaxDurability", number(), 0.0, "the durability of a new one").max(0.0),
            wear: durability_loss(keys),
            wear_on_blocks,
            tool: is_tool.then_some(specs),
            is_weapon,
            is_builder_tool,
            attack: keys.at("InteractionVars").value().and_then(Attack::find),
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
    pub(super) fn decode(keys: &mut Keys<'_>, gather_type: &str) -> Self {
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
        let resistances =
            keys.or_default("DamageResistance", entries(modifier_sums()), "what it takes off each cause of damage");
        let bonuses = keys.or_default("StatModifiers", entries(modifier_sums()), "what it adds to each stat's maximum");
        Some(Self {
            slot: keys.or_default("ArmorSlot", slot, "where it is worn"),
            resistances: resistances.into_iter().map(|(cause, (flat, fraction))| (cause, flat, fraction)).collect(),
            stat_bonuses: bonuses.into_iter().map(|(stat, (flat, _))| (stat, flat)).collect(),
        })
    }
}

/// A list of modifiers, which is read as the sum of the flat amounts and the sum of the fractions.
fn modifier_sums() -> impl Form<Value = (f32, f32)> {
    let modifier = open_object(|keys| {
        let kind = keys.or_default("CalculationType", string().silent(), "whether `Amount` is flat or a fraction");
        let amount = keys.optional("Amount", float(), "its size")?;
        Some(if matches!(&*kind, "Multiplicative" | "Percent") { (0.0, amount) } else { (amount, 0.0) })
    });
    any_list(modifier).then(|_, all| Some((all.iter().map(|one| one.0).sum(), all.iter().map(|one| one.1).sum())))
}

fn durability_loss(keys: &mut Keys<'_>) -> f64 {
    keys.or("DurabilityLossOnHit", number(), 0.0, "the durability that a hit costs").max(0.0)
}
