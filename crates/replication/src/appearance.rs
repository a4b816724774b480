//! An entity's components as the updates that clients are sent.

use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_world::{EntityScale, Model, NetworkId, Transform};
use rustc_hash::FxHashMap;

use crate::registry::{SyncContext, SyncedComponents};
use crate::replica::transform_update;
use crate::{Avatar, Equipment, difference};

/// How many different updates of one model are remembered for sharing.
const MAX_SHARED: usize = 8;

/// The latest updates of each model. Most creatures of one kind have the same, and so can share their memory.
#[derive(Default)]
pub(crate) struct SharedUpdates(FxHashMap<String, Vec<Arc<Updates>>>);

/// An entity's updates apart from its model and its movement.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Updates {
    /// In the order that the client needs. There are none for an entity that clients could not draw.
    pub(crate) all: Vec<ComponentUpdate>,
    /// The kinds that plugins have supplied, in the same order.
    plugin_kinds: Vec<Discriminant<ComponentUpdate>>,
}

/// What an entity's model record is made from. The record is large, so it is made only to be sent.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ModelSource {
    model: Option<Model>,
    pub(crate) is_avatar: bool,
    /// 0 stands for no scale of its own.
    entity_scale: f32,
}

impl SharedUpdates {
    pub(crate) fn share(&mut self, source: &ModelSource, content: &Content, mut updates: Updates) -> Arc<Updates> {
        updates.all.shrink_to_fit();
        let Some(model) = source.model.as_ref().and_then(|model| content.model(&model.id)) else {
            return updates.into();
        };
        let recent = self.0.entry(model.name.clone()).or_default();
        if let Some(same) = recent.iter().find(|other| ***other == updates) {
            return same.clone();
        }
        recent.truncate(MAX_SHARED - 1);
        recent.insert(0, updates.into());
        recent[0].clone()
    }
}

impl ModelSource {
    pub(crate) fn of(entity: EntityRef<'_>) -> Self {
        let entity_scale = entity.get::<EntityScale>().map_or(0.0, |scale| scale.0);
        Self { model: entity.get::<Model>().cloned(), is_avatar: entity.contains::<Avatar>(), entity_scale }
    }

    pub(crate) fn has_model(&self, content: &Content) -> bool {
        has_model(content, self.model.as_ref(), self.is_avatar)
    }

    /// Adds the model's record to `updates`, in its place in their order.
    pub(crate) fn add_record(&self, content: &Content, updates: &mut Vec<ComponentUpdate>) {
        let own = self.model.as_ref().and_then(|model| {
            let attachments = Vec::from_iter(model.attachments.clone());
            Some(content.model(&model.id)?.record(model.scale, &attachments))
        });
        let record = match own {
            Some(record) => record,
            None if self.is_avatar => content.player_model().clone(),
            None => return,
        };
        insert_in_order(updates, ModelUpdate { model: Some(record), entity_scale: self.entity_scale }.into());
    }
}

/// All that a player's own client is told about their entity when they join.
pub fn own_introduction(world: &World, player: Entity) -> Option<EntityUpdate> {
    let (entity, content) = (world.get_entity(player).ok()?, world.resource::<Server>().content());
    let mut updates = Updates::of(world.get_resource()?, &SyncContext { entity, content: &content, is_own: true }).all;
    ModelSource::of(entity).add_record(&content, &mut updates);
    insert_in_order(&mut updates, transform_update(entity.get::<Transform>()?));
    Some(EntityUpdate { network_id: entity.get::<NetworkId>()?.get(), removed: None, updates: Some(updates) })
}

impl Updates {
    pub(crate) fn of(synced: &SyncedComponents, context: &SyncContext<'_>) -> Self {
        let (mut updates, of_plugins) = (encode_all(synced, context, true), encode_all(synced, context, false));
        let plugin_kinds: Vec<_> = of_plugins.iter().map(discriminant).collect();
        updates.retain(|update| !plugin_kinds.contains(&discriminant(update)));
        updates.extend(of_plugins);
        Self { all: completed(updates, context), plugin_kinds }
    }

    /// The plugins' updates as they are now, if they are of the same kinds as before. Nothing else then has to be made
    /// anew. This is the usual case in a fight, where only stats and effects change.
    pub(crate) fn newer(&self, synced: &SyncedComponents, context: &SyncContext<'_>) -> Option<Vec<ComponentUpdate>> {
        let of_plugins = encode_all(synced, context, false);
        if of_plugins.iter().map(discriminant).eq(self.plugin_kinds.iter().copied()) { Some(of_plugins) } else { None }
    }

    /// Takes in what [`Updates::newer`] has given, and tells what has changed.
    pub(crate) fn replace(&mut self, newer: Vec<ComponentUpdate>) -> Vec<ComponentUpdate> {
        let mut changes = Vec::new();
        for new in newer {
            if let Some(old) = self.all.iter_mut().find(|old| discriminant(*old) == discriminant(&new)) {
                changes.extend(difference::change(Some(old), &new));
                *old = new;
            }
        }
        changes
    }
}

/// The updates of either the built-in components or the plugins', one of each kind, in the client's order.
fn encode_all(synced: &SyncedComponents, context: &SyncContext<'_>, is_built_in: bool) -> Vec<ComponentUpdate> {
    let mut updates: Vec<ComponentUpdate> = Vec::new();
    for component in synced.0.iter().filter(|component| component.is_built_in == is_built_in) {
        if let Some(update) = (component.encode)(context) {
            updates.retain(|earlier| discriminant(earlier) != discriminant(&update));
            updates.push(update);
        }
    }
    updates.sort_by_key(rank);
    updates
}

/// The components' updates with those that follow from them, or none if clients could not draw the entity.
fn completed(mut updates: Vec<ComponentUpdate>, context: &SyncContext<'_>) -> Vec<ComponentUpdate> {
    add_defaults(context, &mut updates);
    let has = |test: fn(&ComponentUpdate) -> bool| updates.iter().any(test);
    let is_item = has(|update| matches!(update, ComponentUpdate::ItemUpdate(_)));
    let has_stats = has(|update| matches!(update, ComponentUpdate::EntityStatsUpdate(_)));
    if is_item {
        // Nothing bumps into an item.
        updates.push(IntangibleUpdate {}.into());
    } else if !has_model(context.content, context.entity.get(), context.entity.contains::<Avatar>()) {
        return Vec::new();
    }
    if has_stats {
        // These draw the health bar and the numbers of a fight.
        let components = context.content.setup().join_defaults().ui_components.clone();
        updates.push(UIComponentsUpdate { components }.into());
    }
    updates.sort_by_key(rank);
    updates
}

fn has_model(content: &Content, model: Option<&Model>, is_avatar: bool) -> bool {
    is_avatar || model.is_some_and(|model| content.model(&model.id).is_some())
}

/// Adds what the game's own server always sends, and so a client expects, where no plugin has supplied it.
fn add_defaults(SyncContext { entity, content, is_own }: &SyncContext<'_>, updates: &mut Vec<ComponentUpdate>) {
    if !updates.iter().any(|update| matches!(update, ComponentUpdate::EntityEffectsUpdate(_))) {
        updates.push(EntityEffectsUpdate { entity_effect_updates: Vec::new() }.into());
    }
    if !entity.contains::<Avatar>() {
        return;
    }
    if !updates.iter().any(|update| matches!(update, ComponentUpdate::EntityStatsUpdate(_))) {
        let mut entity_stat_updates = Vec::new();
        for (id, stat) in content.stats().filter(|(_, stat)| *is_own || stat.shared) {
            let initial = EntityStatUpdate { op: EntityStatOp::Init, value: stat.initial_value, ..Default::default() };
            entity_stat_updates.push((id.0 as i32, vec![initial]));
        }
        updates.push(EntityStatsUpdate { entity_stat_updates }.into());
    }
    if !updates.iter().any(|update| matches!(update, ComponentUpdate::PlayerSkinUpdate(_))) {
        updates.push(PlayerSkinUpdate { skin: None }.into());
    }
    if !updates.iter().any(|update| matches!(update, ComponentUpdate::EquipmentUpdate(_))) {
        updates.push(Equipment::default().update(content));
    }
    if !updates.iter().any(|update| matches!(update, ComponentUpdate::HitboxCollisionUpdate(_)))
        && let Some(hitbox_collision_config_index) = content.setup().join_defaults().hitbox_collision
    {
        updates.push(HitboxCollisionUpdate { hitbox_collision_config_index }.into());
    }
}

fn insert_in_order(updates: &mut Vec<ComponentUpdate>, update: ComponentUpdate) {
    let index = updates.iter().take_while(|other| rank(other) < rank(&update)).count();
    updates.insert(index, update);
}

/// The place of each kind of update in the order of the game's own server. A client needs the model before what is
/// attached to it.
fn rank(update: &ComponentUpdate) -> u8 {
    use ComponentUpdate::*;
    match update {
        IntangibleUpdate(_) => 0,
        InvulnerableUpdate(_) => 1,
        NameplateUpdate(_) => 2,
        ModelUpdate(_) => 3,
        ItemUpdate(_) => 4,
        PlayerSkinUpdate(_) => 5,
        EquipmentUpdate(_) => 6,
        TransformUpdate(_) => 7,
        EntityEffectsUpdate(_) => 8,
        EntityStatsUpdate(_) => 9,
        UIComponentsUpdate(_) => 10,
        HitboxCollisionUpdate(_) => 11,
        ActiveAnimationsUpdate(_) => 12,
        DynamicLightUpdate(_) => 13,
        _ => 14,
    }
}
