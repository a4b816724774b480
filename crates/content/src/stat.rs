//! The types of entity stats.

use hylith_packs::{AssetType, Diagnostic, Field};
use hylith_protocol::packets::{self, EntityStatResetBehavior};

use crate::loading::{Loading, text};
use crate::registry::{Registry, named};

/// The index of a [`StatType`]. Index 0 is `Unknown`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StatId(pub u32);

/// A quantity that entities have, such as health.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct StatType {
    /// The asset's id.
    pub name: String,
    /// The value that a new entity has, between `min` and `max`.
    pub initial_value: f32,
    /// The lowest value, before modifiers.
    pub min: f32,
    /// The highest value, before modifiers.
    pub max: f32,
    /// Whether other players are told an entity's value.
    pub shared: bool,
    /// Whether a reset gives the highest value instead of the initial one.
    pub resets_to_max: bool,
    /// How it changes by itself.
    pub regeneration: Vec<Regeneration>,
}
named!(StatType);

/// One of a stat's `Regenerating` rules.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Regeneration {
    /// The seconds between two changes, at least 0.01.
    pub interval: f32,
    /// What each adds.
    pub amount: f32,
    /// Whether `amount` is a share of the stat's range.
    pub is_share: bool,
    /// What must all hold.
    pub conditions: Vec<RegenerationCondition>,
}

/// One of the `Conditions` of a [`Regeneration`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RegenerationCondition {
    /// What is asked, such as `Sprinting`.
    pub id: String,
    /// Whether it must be false.
    pub is_inverse: bool,
    /// Its `Delay` in seconds.
    pub delay: f32,
    /// Its `GameMode`.
    pub game_mode: Option<String>,
}

impl Regeneration {
    fn decode(rule: Field<'_>) -> Self {
        let condition = |condition: Field<'_>| RegenerationCondition {
            id: text(condition.get("Id")).unwrap_or_default(),
            is_inverse: condition.get("Inverse").bool().unwrap_or(false),
            delay: condition.get("Delay").f32().unwrap_or(0.0),
            game_mode: text(condition.get("GameMode")),
        };
        Self {
            interval: rule.get("Interval").f32().unwrap_or(1.0).max(0.01),
            amount: rule.get("Amount").f32().unwrap_or(0.0),
            is_share: rule.get("RegenType").choice(&[("Percentage", true), ("Additive", false)]) == Some(true),
            conditions: rule.get("Conditions").items().map(condition).collect(),
        }
    }
}

impl StatType {
    pub(crate) fn packet(&self) -> packets::EntityStatType {
        packets::EntityStatType {
            id: Some(self.name.clone()),
            value: self.initial_value,
            min: self.min,
            max: self.max,
            reset_behavior: match self.resets_to_max {
                true => EntityStatResetBehavior::MaxValue,
                false => EntityStatResetBehavior::InitialValue,
            },
            ..Default::default()
        }
    }
}

pub(crate) fn load(loading: &mut Loading<'_>) -> Registry<StatType> {
    let unknown = StatType { name: "Unknown".into(), ..StatType::default() };
    Registry::new([unknown], loading.all(&AssetType::new("stat", "Entity/Stats"), decode))
}

fn decode(id: &str, asset: Field<'_>) -> Option<StatType> {
    let [initial_value, min, max] = ["InitialValue", "Min", "Max"].map(|key| asset.get(key).f32().unwrap_or(0.0));
    if min > max {
        asset.get("Min").report(Diagnostic::error("out-of-range", format!("`Min` is {min}, above `Max` at {max}")));
    }
    let reset = asset.get("ResetType").forgiving().choice(&[("InitialValue", false), ("MaxValue", true)]);
    Some(StatType {
        name: id.to_owned(),
        initial_value: initial_value.max(min).min(max),
        min,
        max,
        shared: asset.get("Shared").bool().unwrap_or(false),
        resets_to_max: reset.unwrap_or(false),
        regeneration: asset.get("Regenerating").forgiving().items().map(Regeneration::decode).collect(),
    })
}
