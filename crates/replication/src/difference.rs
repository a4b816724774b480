//! What takes a client from one list of an entity's updates to the next.

use std::mem::discriminant;

use hylith_protocol::packets::*;

/// A client that has counted an effect down for less than this many seconds need not be told its time again.
const EFFECT_TOLERANCE: f32 = 1.5;

/// The kinds to remove from a client's entity, and the updates to send it.
#[derive(Default)]
pub(crate) struct Difference {
    pub(crate) removed: Vec<ComponentUpdateType>,
    pub(crate) updates: Vec<ComponentUpdate>,
}

impl Difference {
    pub(crate) fn between(old: &[ComponentUpdate], new: &[ComponentUpdate]) -> Self {
        let gone = old.iter().filter(|update| of_same_kind(update, new).is_none());
        let updates = new.iter().filter_map(|update| change(of_same_kind(update, old), update));
        Self { removed: gone.filter_map(removable_kind).collect(), updates: updates.collect() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.removed.is_empty() && self.updates.is_empty()
    }
}

fn of_same_kind<'a>(update: &ComponentUpdate, others: &'a [ComponentUpdate]) -> Option<&'a ComponentUpdate> {
    others.iter().find(|other| discriminant(*other) == discriminant(update))
}

/// Effects and stats are sent as operations on what the client has. Any other update replaces the one before.
pub(crate) fn change(old: Option<&ComponentUpdate>, new: &ComponentUpdate) -> Option<ComponentUpdate> {
    match (old, new) {
        _ if old == Some(new) => None,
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
        _ => Some(new.clone()),
    }
}

/// What brings a stat that a client already has to the state of an `Init`.
fn stat_changes(init: &EntityStatUpdate) -> impl Iterator<Item = EntityStatUpdate> {
    let modifiers = init.modifiers.iter().flatten().map(|(key, modifier)| EntityStatUpdate {
        op: EntityStatOp::PutModifier,
        modifier_key: Some(key.clone()),
        modifier: Some(*modifier),
        ..Default::default()
    });
    let EntityStatUpdate { value, predictable, .. } = *init;
    modifiers.chain([EntityStatUpdate { op: EntityStatOp::Set, value, predictable, ..Default::default() }])
}

/// Clients count effects down themselves, so one that has only run on is not sent again.
fn effect_changes(old: &[EntityEffectUpdate], new: &[EntityEffectUpdate]) -> Vec<EntityEffectUpdate> {
    let has_run_on = |before: &EntityEffectUpdate, now: &EntityEffectUpdate| {
        (before.id, before.infinite) == (now.id, now.infinite)
            && (0.0..EFFECT_TOLERANCE).contains(&(before.remaining_time - now.remaining_time))
    };
    let mut changes = Vec::new();
    for ended in old.iter().filter(|before| new.iter().all(|now| now.id != before.id)) {
        changes.push(EntityEffectUpdate { r#type: EffectOp::Remove, id: ended.id, ..EntityEffectUpdate::default() });
    }
    changes.extend(new.iter().filter(|now| !old.iter().any(|before| has_run_on(before, now))).cloned());
    changes
}

/// The name under which a client removes what an update has added. Stats and effects are never removed.
fn removable_kind(update: &ComponentUpdate) -> Option<ComponentUpdateType> {
    Some(match update {
        ComponentUpdate::InvulnerableUpdate(_) => ComponentUpdateType::Invulnerable,
        ComponentUpdate::NameplateUpdate(_) => ComponentUpdateType::Nameplate,
        ComponentUpdate::IntangibleUpdate(_) => ComponentUpdateType::Intangible,
        ComponentUpdate::EquipmentUpdate(_) => ComponentUpdateType::Equipment,
        ComponentUpdate::ItemUpdate(_) => ComponentUpdateType::Item,
        ComponentUpdate::PlayerSkinUpdate(_) => ComponentUpdateType::PlayerSkin,
        ComponentUpdate::DynamicLightUpdate(_) => ComponentUpdateType::DynamicLight,
        ComponentUpdate::AudioUpdate(_) => ComponentUpdateType::Audio,
        ComponentUpdate::ActiveAnimationsUpdate(_) => ComponentUpdateType::ActiveAnimations,
        ComponentUpdate::BlockUpdate(_) => ComponentUpdateType::Block,
        ComponentUpdate::InteractionsUpdate(_) => ComponentUpdateType::Interactions,
        ComponentUpdate::InteractableUpdate(_) => ComponentUpdateType::Interactable,
        ComponentUpdate::RespondToHitUpdate(_) => ComponentUpdateType::RespondToHit,
        ComponentUpdate::HitboxCollisionUpdate(_) => ComponentUpdateType::HitboxCollision,
        ComponentUpdate::RepulsionUpdate(_) => ComponentUpdateType::Repulsion,
        ComponentUpdate::MountedUpdate(_) => ComponentUpdateType::Mounted,
        ComponentUpdate::PropUpdate(_) => ComponentUpdateType::Prop,
        ComponentUpdate::CarriedBlockUpdate(_) => ComponentUpdateType::CarriedBlock,
        ComponentUpdate::PreventInventoryAccessUpdate(_) => ComponentUpdateType::PreventInventoryAccess,
        ComponentUpdate::PrefabPreviewUpdate(_) => ComponentUpdateType::PrefabPreview,
        ComponentUpdate::PreventEmotesUpdate(_) => ComponentUpdateType::PreventEmotes,
        ComponentUpdate::BeamsUpdate(_) => ComponentUpdateType::Beams,
        ComponentUpdate::PreventDebugScreensUpdate(_) => ComponentUpdateType::PreventDebugScreens,
        _ => return None,
    })
}
