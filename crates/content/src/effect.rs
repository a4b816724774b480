//! The types of entity effects.

use hylith_packs::AssetType;
use hylith_packs::form::{Form, Keys, boolean, choice, entries, float, open_object, string};
use hylith_protocol::packets::{self, OverlapBehavior};

use crate::loader::{Loader, variants};
use crate::plain_keys::PlainKeys;
use crate::registry::{Registry, named};
use crate::setup::CommonFiles;
use crate::{Attack, Modifiers};

/// A state that an entity can be put into for a while, such as being slowed.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct EffectType {
    /// The asset's id.
    pub name: String,
    /// The seconds that the effect lasts, at least 0.
    pub duration: f32,
    /// Whether the effect lasts until it is removed.
    pub infinite: bool,
    /// Whether the effect is shown as harmful.
    pub debuff: bool,
    /// The path of its icon below `Common/`, if it names one that a pack has.
    pub icon: Option<String>,
    /// What happens when it is given to an entity that has it.
    pub overlap: Overlap,
    /// Whether nothing harms an entity that has it.
    pub is_protective: bool,
    /// The seconds from one use of `damage` and `stat_changes` to the next. At 0 they are used once.
    pub interval: f32,
    /// The harm that it does.
    pub damage: Option<Attack>,
    /// What it adds to each stat.
    pub stat_changes: Vec<(String, f32)>,
    /// Whether `stat_changes` are in percent of each stat's range.
    pub changes_are_percent: bool,
    /// What it does to each stat's maximum while it lasts.
    pub stat_modifiers: Modifiers,
    /// What it takes off each cause of damage.
    pub resistances: Modifiers,
    /// The factor on the knock-back that its bearer suffers.
    pub knockback_factor: f32,
    /// The factor on how fast its bearer moves.
    pub speed_factor: f32,
}
named!(EffectType);

/// What becomes of an effect that is given again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Overlap {
    /// It runs on as it was.
    #[default]
    Ignore,
    /// It starts anew.
    Overwrite,
    /// The times add up.
    Extend,
}

impl EffectType {
    /// An effect that does nothing.
    pub(crate) fn plain(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            duration: 0.0,
            infinite: false,
            debuff: false,
            icon: None,
            overlap: Overlap::Ignore,
            is_protective: false,
            interval: 0.0,
            damage: None,
            stat_changes: Vec::new(),
            changes_are_percent: false,
            stat_modifiers: Modifiers::default(),
            resistances: Modifiers::default(),
            knockback_factor: 1.0,
            speed_factor: 1.0,
        }
    }
}

type Entry = (EffectType, packets::EntityEffect);

pub(crate) fn load(loader: &mut Loader<'_>, files: &CommonFiles) -> Registry<Entry> {
    let kind = AssetType::new("entity effect", "Entity/Effects").checked_without_parent();
    Registry::new([], loader.all(&kind, |id, keys| Some(decode(id, keys, files))))
}

pub(crate) fn decode(id: &str, keys: &mut Keys<'_>, files: &CommonFiles) -> Entry {
    let is_percent = choice(&[("Percent", true), ("Absolute", false)]);
    let effect = EffectType {
        name: id.to_owned(),
        duration: keys.or("Duration", float(), 0.0, "the seconds that it lasts").max(0.0),
        infinite: keys.or("Infinite", boolean(), false, "whether it lasts until it is removed"),
        debuff: keys.or("Debuff", boolean(), false, "whether it is shown as harmful"),
        icon: keys.optional("StatusEffectIcon", files.optional_form().forgiving(), "its icon"),
        overlap: keys.or_default(
            "OverlapBehavior",
            variants!(Overlap: Extend Overwrite Ignore).forgiving(),
            "what happens when it is applied again",
        ),
        is_protective: keys.or("Invulnerable", boolean().forgiving(), false, "whether it prevents all damage"),
        interval: keys
            .or("DamageCalculatorCooldown", float().forgiving(), 0.0, "the seconds between its pulses")
            .max(0.0),
        damage: Attack::form().read(keys.field()),
        stat_changes: keys.or_default("StatModifiers", entries(float()).forgiving(), "what it adds to each stat"),
        changes_are_percent: keys.or_default("ValueType", is_percent.forgiving(), "the unit of `StatModifiers`"),
        stat_modifiers: Modifiers::decode(keys.at("RawStatModifiers").forgiving()),
        resistances: Modifiers::decode(keys.at("DamageResistance").forgiving()),
        knockback_factor: Keys::open(keys.at("ApplicationEffects").forgiving()).float("KnockbackMultiplier", 1.0),
        speed_factor: Keys::open(keys.at("ApplicationEffects").forgiving()).float("HorizontalSpeedMultiplier", 1.0),
    };
    let applied = open_object(|keys| {
        let horizontal_speed_multiplier = keys.or("HorizontalSpeedMultiplier", float(), 1.0, "the factor on speed");
        Some(packets::ApplicationEffects { horizontal_speed_multiplier, ..Default::default() })
    });
    let packet = packets::EntityEffect {
        id: Some(effect.name.clone()),
        name: keys.optional("Name", string().forgiving(), "the translation key of its name"),
        application_effects: keys.optional("ApplicationEffects", applied.forgiving(), "what clients apply"),
        duration: effect.duration,
        infinite: effect.infinite,
        debuff: effect.debuff,
        status_effect_icon: effect.icon.clone(),
        overlap_behavior: match effect.overlap {
            Overlap::Ignore => OverlapBehavior::Ignore,
            Overlap::Overwrite => OverlapBehavior::Overwrite,
            Overlap::Extend => OverlapBehavior::Extend,
        },
        ..Default::default()
    };
    (effect, packet)
}
