//! The types of entity stats.

use hylith_packs::form::{Form, Keys, any_list, boolean, choice, float, open_object, string};
use hylith_packs::{AssetType, Diagnostic};
use hylith_protocol::packets::{self, ComparisonOperator, EntityStatResetBehavior};

use crate::Roots;
use crate::loader::Loader;
use crate::plain_keys::PlainKeys;
use crate::registry::{Registry, named};

/// The values of a condition's `Comparison`.
const COMPARISONS: &[(&str, ComparisonOperator)] = &[
    ("Gte", ComparisonOperator::GreaterOrEqual),
    ("Gt", ComparisonOperator::GreaterThan),
    ("Lte", ComparisonOperator::LessOrEqual),
    ("Lt", ComparisonOperator::LessThan),
    ("Eq", ComparisonOperator::Equal),
];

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
    /// What happens when it reaches its minimum.
    pub at_min: StatLimit,
    /// What happens when it reaches its maximum.
    pub at_max: StatLimit,
}
named!(StatType);

/// A stat's `MinValueEffects` or `MaxValueEffects`.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct StatLimit {
    /// Whether crossing 0 counts as reaching the limit.
    pub triggers_at_zero: bool,
    /// Its root, under the type `EntityStatEffect`.
    pub interactions: Roots,
}

/// One of a stat's `Regenerating` rules.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Regeneration {
    /// The seconds between two changes, at least 0.01.
    pub interval: f32,
    /// What each adds.
    pub amount: f32,
    /// Whether `amount` is a fraction of the stat's range.
    pub is_share: bool,
    /// Whether it takes the value no lower than 0, even where the minimum is below that.
    pub stops_at_zero: bool,
    /// What must all hold.
    pub conditions: Vec<RegenerationCondition>,
}

/// One of the `Conditions` of a [`Regeneration`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct RegenerationCondition {
    /// The condition that is tested, such as `Sprinting`.
    pub id: String,
    /// Whether it must be false.
    pub is_inverse: bool,
    /// Its `Delay` in seconds.
    pub delay: f32,
    /// Its `GameMode`.
    pub game_mode: Option<String>,
    /// The stat that it compares, the amount, and how.
    pub comparison: Option<(String, f32, ComparisonOperator)>,
}

impl Regeneration {
    fn decode(keys: &mut Keys<'_>) -> Option<Self> {
        let condition = open_object(|keys| {
            // Each kind of condition has keys of its own.
            keys.field().has_other_keys();
            Some(RegenerationCondition {
                id: keys.or_default("Id", string(), "what is tested"),
                is_inverse: keys.or("Inverse", boolean(), false, "whether it must be false"),
                delay: keys.or("Delay", float(), 0.0, "the seconds for which it must have held"),
                game_mode: keys.optional("GameMode", string(), "the game mode that is tested for"),
                comparison: keys.optional("Stat", string(), "the stat that is compared").map(|stat| {
                    let operator = keys.optional("Comparison", choice(COMPARISONS), "how it is compared");
                    (stat, keys.float("Amount", 0.0), operator.unwrap_or(ComparisonOperator::GreaterOrEqual))
                }),
            })
        });
        let is_share = choice(&[("Percentage", true), ("Additive", false)]);
        Some(Self {
            interval: keys.or("Interval", float(), 1.0, "the seconds between two changes").max(0.01),
            amount: keys.or("Amount", float(), 0.0, "what each change adds"),
            is_share: keys.or_default("RegenType", is_share, "the unit of `Amount`"),
            stops_at_zero: keys.flag("ClampAtZero", false),
            conditions: keys.or_default("Conditions", any_list(condition), "what must all hold"),
        })
    }
}

impl StatType {
    pub(crate) fn packet(&self) -> packets::EntityStatType {
        packets::EntityStatType {
            id: Some(self.name.clone()),
            value: self.initial_value,
            min: self.min,
            max: self.max,
            reset_behavior: if self.resets_to_max {
                EntityStatResetBehavior::MaxValue
            } else {
                EntityStatResetBehavior::InitialValue
            },
            ..Default::default()
        }
    }
}

pub(crate) fn load(loader: &mut Loader<'_>) -> Registry<StatType> {
    let unknown = StatType { name: "Unknown".into(), ..StatType::default() };
    Registry::new([unknown], loader.all(&AssetType::new("stat", "Entity/Stats"), decode))
}

fn limit(keys: &mut Keys<'_>, key: &'static str) -> StatLimit {
    let triggers_at_zero = Keys::open(keys.at(key).forgiving()).flag("TriggerAtZero", false);
    StatLimit { triggers_at_zero, interactions: Roots::default() }
}

fn decode(id: &str, keys: &mut Keys<'_>) -> Option<StatType> {
    let [initial_value, min, max] =
        ["InitialValue", "Min", "Max"].map(|key| keys.or(key, float(), 0.0, "a value of the stat"));
    if min > max {
        keys.at("Min").report(Diagnostic::error("out-of-range", format!("`Min` is {min}, above `Max` at {max}")));
    }
    let resets_to_max = choice(&[("InitialValue", false), ("MaxValue", true)]).forgiving();
    Some(StatType {
        name: id.to_owned(),
        initial_value: initial_value.max(min).min(max),
        min,
        max,
        shared: keys.or("Shared", boolean(), false, "whether other players are told the value"),
        resets_to_max: keys.or_default("ResetType", resets_to_max, "the value after a reset"),
        regeneration: keys.or_default(
            "Regenerating",
            any_list(open_object(Regeneration::decode)).forgiving(),
            "how it changes by itself",
        ),
        // The linker finds the roots of both limits in this one source.
        at_min: StatLimit { interactions: Roots::unlinked(keys.field().value()), ..limit(keys, "MinValueEffects") },
        at_max: limit(keys, "MaxValueEffects"),
    })
}
