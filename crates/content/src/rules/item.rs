//! What an item does in a player's hands.

use hylith_packs::{Field, Value};
use hylith_voxel::BlockId;

use super::Attack;
use crate::loading::text;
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
    /// How much use a new one has, or 0 if it does not wear.
    pub max_durability: f64,
    /// What a hit costs it.
    pub wear: f64,
    /// What a hit on certain blocks costs it instead. The first match counts.
    pub wear_on_blocks: Vec<Wear>,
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
    /// Whether a death under the `Configured` mode costs some of it.
    pub drops_on_death: bool,
    /// Whether a death wears it.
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
pub struct Wear {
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
    /// For each cause of damage, an amount that it takes off, and then a share.
    pub resistances: Vec<(String, f32, f32)>,
    /// What it adds to the highest value of each stat.
    pub stat_bonuses: Vec<(String, f32)>,
}

impl ItemType {
    /// An item that does nothing but stack.
    pub(crate) fn plain(name: &str, max_stack: i32, block: Option<BlockId>) -> Self {
        Self { name: name.into(), max_stack: max_stack.max(1), block, wears_on_death: true, ..Self::default() }
    }

    pub(crate) fn decode(id: &str, asset: Field<'_>, block: Option<BlockId>) -> Self {
        let (tool, lying) = (asset.get("Tool"), asset.get("ItemEntity"));
        let amount = |field: Field<'_>| field.f64().unwrap_or(0.0).max(0.0);
        let names = |field: Field<'_>| field.strings().map(Into::into).collect();
        let wear = |rule: Field<'_>| Wear {
            blocks: names(rule.get("BlockTypes")),

            loss: amount(rule.get("DurabilityLossOnHit")),
        };
        let is_single = ["Tool", "Weapon", "Armor", "BuilderTool"].iter().any(|key| asset.get(key).is_present());
        let max_stack = asset.get("MaxStack").int(1..=i32::MAX).unwrap_or(if is_single { 1 } else { 100 });
        Self {
            max_durability: amount(asset.get("MaxDurability")),
            wear: amount(asset.get("DurabilityLossOnHit")),
            wear_on_blocks: tool.get("DurabilityLossBlockTypes").items().map(wear).collect(),
            tool: tool.present().map(|_| tool.get("Specs").items().map(|spec| ToolSpec::decode(spec, "")).collect()),
            is_weapon: asset.get("Weapon").is_present(),
            is_builder_tool: asset.get("BuilderTool").is_present(),
            attack: asset.get("InteractionVars").value().and_then(Attack::find),
            armor: asset.get("Armor").present().map(Armor::decode),
            drops_on_death: asset.get("DropOnDeath").bool().unwrap_or(false),
            wears_on_death: asset.get("DurabilityLossOnDeath").bool().unwrap_or(true),
            lifetime: lying.get("Lifetime").f32(),
            pickup_radius: lying.get("PickupRadius").f32().map(|radius| radius.clamp(0.0, 32.0)),
            ..Self::plain(id, max_stack, block)
        }
    }
}

impl ToolSpec {
    pub(super) fn decode(spec: Field<'_>, gather_type: &str) -> Self {
        Self {
            gather_type: text(spec.get("GatherType")).unwrap_or_else(|| gather_type.into()),
            power: spec.get("Power").f32().unwrap_or(0.0).max(0.0),
            quality: spec.get("Quality").int(0..=i32::MAX).unwrap_or(0),
        }
    }
}

impl Armor {
    fn decode(armor: Field<'_>) -> Self {
        let slots = [("Head", 0), ("Chest", 1), ("Hands", 2), ("Legs", 3)];
        let resistance =
            |(cause, modifiers): (&str, Field<'_>)| (cause.into(), sum(modifiers, false), sum(modifiers, true));
        let bonus = |(stat, modifiers): (&str, Field<'_>)| (stat.into(), sum(modifiers, false));
        Self {
            slot: armor.get("ArmorSlot").choice(&slots).unwrap_or(0),
            resistances: armor.get("DamageResistance").entries().map(resistance).collect(),
            stat_bonuses: armor.get("StatModifiers").entries().map(bonus).collect(),
        }
    }
}

/// The sum of the `Amount`s that are shares, or of those that are not.
fn sum(modifiers: Field<'_>, shares: bool) -> f32 {
    let is_share = |modifier: &Field<'_>| {
        matches!(modifier.get("CalculationType").value().and_then(Value::as_str), Some("Multiplicative" | "Percent"))
    };
    modifiers.items().filter(|modifier| is_share(modifier) == shares).filter_map(|one| one.get("Amount").f32()).sum()
}
