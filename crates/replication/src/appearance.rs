//! An entity's components as the updates that clients are sent.

use std::mem::discriminant;

use bevy_ecs::prelude::*;
use hylith_content::Content;
use hylith_protocol::packets::*;
use hylith_server::Server;
use hylith_world::{EntityScale, Model, NetworkId, Transform};

use crate::registry::{SyncContext, SyncedComponents};
use crate::replica::transform_update;
use crate::{Avatar, Equipment};

/// What an entity's model record is made from. The record is large, so it is made only to be sent.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct ModelSource {
    model: Option<Model>,
    pub(crate) is_avatar: bool,
    /// 0 stands for no scale of its own.
    entity_scale: f32,
}

impl ModelSource {
    pub(crate) fn of(entity: EntityRef<'_>) -> Self {
        let entity_scale = entity.get::<EntityScale>().map_or(0.0, |scale| scale.0);
        Self { model: entity.get::<Model>().cloned(), is_avatar: entity.contains::<Avatar>(), entity_scale }
    }

    pub(crate) fn has_model(&self, content: &Content) -> bool {
        self.is_avatar || self.model.as_ref().is_some_and(|model| content.model(&model.id).is_some())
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
    let mut updates = updates(world.get_resource()?, &SyncContext { entity, content: &content, is_own: true });
    ModelSource::of(entity).add_record(&content, &mut updates);
    insert_in_order(&mut updates, transform_update(entity.get::<Transform>()?));
    Some(EntityUpdate { network_id: entity.get::<NetworkId>()?.get(), removed: None, updates: Some(updates) })
}

/// An entity's updates apart from its model and its movement, in the order that the client needs. There are none for an
/// entity that clients could not draw.
pub(crate) fn updates(synced: &SyncedComponents, context: &SyncContext<'_>) -> Vec<ComponentUpdate> {
    let mut updates = defaults(context);
    for update in synced.0.iter().filter_map(|component| (component.encode)(context)) {
        updates.retain(|earlier| discriminant(earlier) != discriminant(&update));
        updates.push(update);
    }
    let has = |test: fn(&ComponentUpdate) -> bool| updates.iter().any(test);
    let is_item = has(|update| matches!(update, ComponentUpdate::ItemUpdate(_)));
    let has_stats = has(|update| matches!(update, ComponentUpdate::EntityStatsUpdate(_)));
    if is_item {
        // Nothing bumps into an item.
        updates.push(IntangibleUpdate {}.into());
    } else if !ModelSource::of(context.entity).has_model(context.content) {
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

/// What the game's own server always sends, and so what a client expects even where no plugin supplies it.
fn defaults(SyncContext { entity, content, is_own }: &SyncContext<'_>) -> Vec<ComponentUpdate> {
    let mut updates = vec![EntityEffectsUpdate { entity_effect_updates: Vec::new() }.into()];
    if !entity.contains::<Avatar>() {
        return updates;
    }
    let mut entity_stat_updates = Vec::new();
    for (id, stat) in content.stats().filter(|(_, stat)| *is_own || stat.shared) {
        let initial = EntityStatUpdate { op: EntityStatOp::Init, value: stat.initial_value, ..Default::default() };
        entity_stat_updates.push((id.0 as i32, vec![initial]));
    }
    updates.push(EntityStatsUpdate { entity_stat_updates }.into());
    updates.push(PlayerSkinUpdate { skin: None }.into());
    updates.push(Equipment::default().update(content));
    if let Some(hitbox_collision_config_index) = content.setup().join_defaults().hitbox_collision {
        updates.push(HitboxCollisionUpdate { hitbox_collision_config_index }.into());
    }
    updates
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
