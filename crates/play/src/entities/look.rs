//! An entity's components as clients are sent them.

use bevy_ecs::query::QueryData;
use hylith_content::{Content, StatType};
use hylith_protocol::packets::{self, *};
use hylith_world::{Audio, Effects, EntityScale, Item, Model, Nameplate, PlayerSkin};

use crate::{Caption, DynamicLight, Equipment, Health, Player, Stats, StatusAnimation};

/// The components that decide how an entity looks.
#[derive(QueryData)]
pub(crate) struct Look {
    player: Option<&'static Player>,
    model: Option<&'static Model>,
    scale: Option<&'static EntityScale>,
    item: Option<&'static Item>,
    skin: Option<&'static PlayerSkin>,
    nameplate: Option<&'static Nameplate>,
    caption: Option<&'static Caption>,
    audio: Option<&'static Audio>,
    effects: Option<&'static Effects>,
    health: Option<&'static Health>,
    stats: Option<&'static Stats>,
    equipment: Option<&'static Equipment>,
    animation: Option<&'static StatusAnimation>,
    light: Option<&'static DynamicLight>,
}

/// What an entity's model record is made from. The record is large, so it is made only to be sent.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Figure {
    model: Option<Model>,
    pub(super) is_player: bool,
    entity_scale: f32,
}

impl Figure {
    pub(super) fn exists(&self, content: &Content) -> bool {
        self.is_player || self.model.as_ref().is_some_and(|model| content.model(&model.id).is_some())
    }

    /// Puts the record among `parts`, before the equipment.
    pub(crate) fn place(&self, content: &Content, parts: &mut Vec<ComponentUpdate>) {
        let record = self.model.as_ref().and_then(|model| {
            let picks = Vec::from_iter(model.attachments.clone());
            Some(content.model(&model.id)?.record(model.scale, &picks))
        });
        if let Some(record) = record.or_else(|| self.is_player.then(|| content.player_model().clone())) {
            let comes_first = |part: &&ComponentUpdate| {
                use ComponentUpdate::*;
                matches!(part, IntangibleUpdate(_) | InvulnerableUpdate(_) | NameplateUpdate(_))
            };
            let update = ModelUpdate { model: Some(record), entity_scale: self.entity_scale };
            parts.insert(parts.iter().take_while(comes_first).count(), update.into());
        }
    }
}

impl LookItem<'_, '_> {
    pub(crate) fn figure(&self) -> Figure {
        let entity_scale = self.scale.map_or(0.0, |scale| scale.0);
        Figure { model: self.model.cloned(), is_player: self.player.is_some(), entity_scale }
    }

    /// All but the [`Figure`], in the order that the client needs. It is empty for an entity that clients could not
    /// draw. Others than its `own` client see only the stats that are shared.
    pub(crate) fn parts(&self, content: &Content, own: bool) -> Vec<ComponentUpdate> {
        let (figure, defaults) = (self.figure(), content.setup().join_defaults());
        let item = self.item.and_then(|item| {
            let (item_id, &Item { quantity, durability, max_durability, .. }) =
                (content.item_name(&item.id)?.into(), item);
            Some(ItemWithAllMetadata {
                item_id,
                quantity,
                durability,
                max_durability,
                ..ItemWithAllMetadata::default()
            })
        });
        if !figure.exists(content) && item.is_none() {
            return Vec::new();
        }
        let stats = content.stats().filter(|(_, stat)| own || stat.shared);
        let stats = stats.map(|(id, stat)| (id.0 as i32, vec![self.stat(stat)]));
        let name = self.caption.map(|caption| &caption.0).or(self.nameplate.map(|nameplate| &nameplate.0));
        let parts = [
            item.as_ref().map(|_| IntangibleUpdate {}.into()),
            self.player.filter(|player| player.game_mode == GameMode::Creative).map(|_| InvulnerableUpdate {}.into()),
            name.map(|text| NameplateUpdate { text: text.clone() }.into()),
            item.map(|item| ItemUpdate { item, entity_scale: figure.entity_scale }.into()),
            (self.player.is_some() || self.skin.is_some())
                .then(|| PlayerSkinUpdate { skin: self.skin.map(|skin| packets::PlayerSkin::clone(&skin.0)) }.into()),
            (self.player.is_some() || self.equipment.is_some()).then(|| self.equipment(content).into()),
            Some(EntityEffectsUpdate { entity_effect_updates: self.effects(content) }.into()),
            (self.player.is_some() || self.health.is_some())
                .then(|| EntityStatsUpdate { entity_stat_updates: stats.collect() }.into()),
            (self.player.is_some() || self.health.is_some())
                .then(|| UIComponentsUpdate { components: defaults.ui_components.clone() }.into()),
            self.player
                .and(defaults.hitbox_collision)
                .map(|hitbox_collision_config_index| HitboxCollisionUpdate { hitbox_collision_config_index }.into()),
            self.animation.map(|playing| {
                ActiveAnimationsUpdate {
                    active_animations: vec![None, Some(playing.0.clone()), None, None, None, None],
                }
                .into()
            }),
            self.light.map(|&light| DynamicLightUpdate { dynamic_light: light.into() }.into()),
            self.audio.map(|audio| AudioUpdate { sound_event_ids: audio.0.clone() }.into()),
        ];
        parts.into_iter().flatten().collect()
    }

    fn equipment(&self, content: &Content) -> EquipmentUpdate {
        let Equipment { armor, right_hand, left_hand } = self.equipment.cloned().unwrap_or_default();
        let id = |item: Option<String>, none| item.and_then(|id| content.item_name(&id)).unwrap_or(none).to_owned();
        EquipmentUpdate {
            armor_ids: Some(armor.map(|item| id(item, "")).into()),
            right_hand_item_id: Some(id(right_hand, "Empty")),
            left_hand_item_id: Some(id(left_hand, "Empty")),
        }
    }

    fn stat(&self, stat: &StatType) -> EntityStatUpdate {
        let init = EntityStatUpdate { op: EntityStatOp::Init, value: stat.initial_value, ..Default::default() };
        let health = self.health.filter(|_| stat.name.eq_ignore_ascii_case("Health"));
        let other = || self.stats?.get(&stat.name).map(|own| (own.value, own.max));
        let Some((value, max)) = health.map(|health| (health.value, health.max)).or_else(other) else { return init };
        let (target, calculation_type) = (ModifierTarget::Max, CalculationType::Additive);
        let modifier = Modifier { target, calculation_type, amount: max - stat.max };
        EntityStatUpdate { value, modifiers: Some(vec![("Max".into(), modifier)]), ..init }
    }

    fn effects(&self, content: &Content) -> Vec<EntityEffectUpdate> {
        let known = self
            .effects
            .into_iter()
            .flat_map(|effects| &effects.active)
            .filter_map(|active| Some((active, content.effect(&active.id)?)));
        let update = |(active, (id, effect)): (&hylith_world::ActiveEffect, (i32, &hylith_content::EffectType))| {
            EntityEffectUpdate {
                r#type: EffectOp::Add,
                id,
                remaining_time: active.remaining_duration,
                infinite: active.infinite,
                debuff: effect.debuff,
                status_effect_icon: effect.icon.clone(),
            }
        };
        known.map(update).collect()
    }
}

/// What takes a client from the parts `old` to the parts `new`: the kinds to remove, and the parts to send.
pub(crate) fn difference(
    old: &[ComponentUpdate],
    new: &[ComponentUpdate],
) -> (Vec<ComponentUpdateType>, Vec<ComponentUpdate>) {
    let like = |part: &ComponentUpdate, others: &[ComponentUpdate]| {
        others.iter().position(|other| std::mem::discriminant(other) == std::mem::discriminant(part))
    };
    let removed = old.iter().filter(|part| like(part, new).is_none()).filter_map(kind);
    let changed = new.iter().filter_map(|part| match (like(part, old).map(|at| &old[at]), part) {
        (Some(ComponentUpdate::EntityEffectsUpdate(old)), ComponentUpdate::EntityEffectsUpdate(new)) => {
            let entity_effect_updates = effect_changes(&old.entity_effect_updates, &new.entity_effect_updates);
            (!entity_effect_updates.is_empty()).then(|| EntityEffectsUpdate { entity_effect_updates }.into())
        }
        (Some(ComponentUpdate::EntityStatsUpdate(old)), ComponentUpdate::EntityStatsUpdate(new)) => {
            let changed = new.entity_stat_updates.iter().filter(|stat| !old.entity_stat_updates.contains(stat));
            let entity_stat_updates: Vec<_> =
                changed.map(|(id, inits)| (*id, inits.iter().flat_map(stat_changes).collect())).collect();
            (!entity_stat_updates.is_empty()).then(|| EntityStatsUpdate { entity_stat_updates }.into())
        }
        (before, _) => (before != Some(part)).then(|| part.clone()),
    });
    (removed.collect(), changed.collect())
}

/// What brings a stat that a client already has to the state of an `Init`.
fn stat_changes(init: &EntityStatUpdate) -> impl Iterator<Item = EntityStatUpdate> {
    let modifiers = init.modifiers.iter().flatten().map(|(key, modifier)| EntityStatUpdate {
        op: EntityStatOp::PutModifier,
        modifier_key: Some(key.clone()),
        modifier: Some(*modifier),
        ..Default::default()
    });
    modifiers.chain([EntityStatUpdate { op: EntityStatOp::Set, value: init.value, ..Default::default() }])
}

/// Clients count effects down themselves, so one that has only run on is no news.
fn effect_changes(old: &[EntityEffectUpdate], new: &[EntityEffectUpdate]) -> Vec<EntityEffectUpdate> {
    let ran_on = |before: &EntityEffectUpdate, now: &EntityEffectUpdate| {
        (before.id, before.infinite) == (now.id, now.infinite)
            && (0.0..1.5).contains(&(before.remaining_time - now.remaining_time))
    };
    let ended = old.iter().filter(|before| new.iter().all(|now| now.id != before.id));
    let ended = ended.map(|before| EntityEffectUpdate {
        r#type: EffectOp::Remove,
        id: before.id,
        ..EntityEffectUpdate::default()
    });
    ended.chain(new.iter().filter(|now| !old.iter().any(|before| ran_on(before, now))).cloned()).collect()
}

fn kind(part: &ComponentUpdate) -> Option<ComponentUpdateType> {
    Some(match part {
        ComponentUpdate::InvulnerableUpdate(_) => ComponentUpdateType::Invulnerable,
        ComponentUpdate::NameplateUpdate(_) => ComponentUpdateType::Nameplate,
        ComponentUpdate::IntangibleUpdate(_) => ComponentUpdateType::Intangible,
        ComponentUpdate::EquipmentUpdate(_) => ComponentUpdateType::Equipment,
        ComponentUpdate::ItemUpdate(_) => ComponentUpdateType::Item,
        ComponentUpdate::PlayerSkinUpdate(_) => ComponentUpdateType::PlayerSkin,
        ComponentUpdate::DynamicLightUpdate(_) => ComponentUpdateType::DynamicLight,
        ComponentUpdate::AudioUpdate(_) => ComponentUpdateType::Audio,
        ComponentUpdate::ActiveAnimationsUpdate(_) => ComponentUpdateType::ActiveAnimations,
        _ => return None,
    })
}
