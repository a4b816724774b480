//! The types of entity effects.

use hylith_packs::{AssetType, Field};
use hylith_protocol::packets::{self, OverlapBehavior};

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
}
named!(EffectType);

type Entry = (EffectType, packets::EntityEffect);

pub(crate) fn load(loading: &mut Loading<'_>, files: &CommonFiles) -> Registry<Entry> {
    let kind = AssetType::new("entity effect", "Entity/Effects");
    Registry::new([], loading.all(&kind, |id, asset| Some(decode(id, asset, files))))
}

fn decode(id: &str, asset: Field<'_>, files: &CommonFiles) -> Entry {
    let icon = asset.get("StatusEffectIcon").forgiving().str().and_then(|path| files.named(path));
    let effect = EffectType {
        name: id.to_owned(),
        duration: asset.get("Duration").f32().unwrap_or(0.0).max(0.0),
        infinite: asset.get("Infinite").bool().unwrap_or(false),
        debuff: asset.get("Debuff").bool().unwrap_or(false),
        icon: icon.map(|file| file.name().to_owned()),
    };
    let applied = asset.forgiving().get("ApplicationEffects").present().map(|applied| packets::ApplicationEffects {
        horizontal_speed_multiplier: applied.get("HorizontalSpeedMultiplier").f32().unwrap_or(1.0),
        ..Default::default()
    });
    let overlap = choice!(asset.get("OverlapBehavior").forgiving(), OverlapBehavior: Extend Overwrite Ignore);
    let packet = packets::EntityEffect {
        id: Some(effect.name.clone()),
        name: text(asset.get("Name").forgiving()),
        application_effects: applied,
        duration: effect.duration,
        infinite: effect.infinite,
        debuff: effect.debuff,
        status_effect_icon: effect.icon.clone(),
        overlap_behavior: overlap.unwrap_or(OverlapBehavior::Ignore),
        ..Default::default()
    };
    (effect, packet)
}
