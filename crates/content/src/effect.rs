//! The types of entity effects.

use hylith_packs::{AssetType, Field};
use hylith_protocol::packets::{self, OverlapBehavior};

use crate::Attack;
use crate::loading::{Loading, choice, text};
use crate::registry::{Registry, named};
use crate::setup::CommonFiles;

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
        }
    }
}

type Entry = (EffectType, packets::EntityEffect);

pub(crate) fn load(loading: &mut Loading<'_>, files: &CommonFiles) -> Registry<Entry> {
    let kind = AssetType::new("entity effect", "Entity/Effects");
    Registry::new([], loading.all(&kind, |id, asset| Some(decode(id, asset, files))))
}

fn decode(id: &str, asset: Field<'_>, files: &CommonFiles) -> Entry {
    let icon = asset.get("StatusEffectIcon").forgiving().str().and_then(|path| files.named(path));
    let rules = asset.forgiving();
    let change = |(stat, amount): (&str, Field<'_>)| Some((stat.to_owned(), amount.f32()?));
    let effect = EffectType {
        name: id.to_owned(),
        duration: asset.get("Duration").f32().unwrap_or(0.0).max(0.0),
        infinite: asset.get("Infinite").bool().unwrap_or(false),
        debuff: asset.get("Debuff").bool().unwrap_or(false),
        icon: icon.map(|file| file.name().to_owned()),
        overlap: choice!(rules.get("OverlapBehavior"), Overlap: Extend Overwrite Ignore).unwrap_or_default(),
        is_protective: rules.get("Invulnerable").bool().unwrap_or(false),
        interval: rules.get("DamageCalculatorCooldown").f32().unwrap_or(0.0).max(0.0),
        damage: asset.value().and_then(Attack::read),
        stat_changes: rules.get("StatModifiers").entries().filter_map(change).collect(),
        changes_are_percent: rules.get("ValueType").choice(&[("Percent", true), ("Absolute", false)]) == Some(true),
    };
    let applied = asset.forgiving().get("ApplicationEffects").present().map(|applied| packets::ApplicationEffects {
        horizontal_speed_multiplier: applied.get("HorizontalSpeedMultiplier").f32().unwrap_or(1.0),
        ..Default::default()
    });
    let packet = packets::EntityEffect {
        id: Some(effect.name.clone()),
        name: text(asset.get("Name").forgiving()),
        application_effects: applied,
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
