//! An entity's state as updates and bytes, which all its viewers share.

use std::sync::Arc;

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_ecs::Raised;
use hylith_protocol::packets::*;
use hylith_protocol::{EncodedEntityUpdate, Frames, Packet};
use hylith_server::{ContentReloaded, Server};
use hylith_world::{Model, MovementAudio, NetworkId, Tick, Transform};

use crate::appearance::{ModelSource, SharedUpdates, Updates};
use crate::difference::Difference;
use crate::registry::{SyncContext, SyncedComponents};
use crate::{Drawable, Motion, StatusAnimation};

/// The shortest way between two sounds of a [`MovementAudio`], in blocks.
const MIN_STRIDE: f64 = 0.1;
/// After this many ticks without a packet, an entity frees its lists of them.
const IDLE_TICKS: u8 = 30;

/// What clients are sent of an entity.
#[derive(Component, Default)]
pub(crate) struct Replica {
    pub(crate) id: i32,
    /// Its appearance apart from the model. It is empty if clients cannot draw the entity.
    pub(crate) updates: Arc<Updates>,
    /// The same for a player's own client.
    own_updates: Option<Box<Updates>>,
    model: ModelSource,
    /// All its updates have to be made anew.
    pub(crate) is_stale: bool,
    /// A plugin's component has changed, so the plugins' updates have to be made anew.
    pub(crate) has_plugin_changes: bool,
    /// A reload has changed its model's asset.
    has_new_model_asset: bool,
    /// Which components it had when the updates were made. The removal of one shows in nothing else.
    archetype: Option<ArchetypeId>,
    pub(crate) transform: Transform,
    motion: Option<Motion>,
    /// All that a new viewer is sent. It is empty from any change until a viewer needs it.
    introduction: EncodedEntityUpdate,
    /// The last tick in which its transform or its movement states changed.
    pub(crate) moved_at: u64,
    /// The last tick in which its movement states changed.
    pub(crate) motion_at: u64,
    /// How its appearance has changed in this tick.
    pub(crate) change: Option<Box<Change>>,
    /// Most entities have none in most ticks.
    packets: Option<Box<Packets>>,
    /// Where it made its last sound.
    last_sound: Option<Box<DVec3>>,
}

/// The packets about an entity, beside its updates.
#[derive(Default)]
struct Packets {
    /// This tick's, for those who know it: its sound, an animation that it began, and what plugins have added.
    all: Vec<Frames>,
    /// What plugins have added since `all` was filled.
    queued: Vec<Frames>,
    /// This tick's, for the other clients that are within a distance of it.
    nearby: Vec<(Frames, f32)>,
    /// What plugins have added since `nearby` was filled.
    queued_nearby: Vec<(Frames, f32)>,
    /// The ticks in a row in which there were none.
    idle_ticks: u8,
}

/// One tick's changes to an entity's appearance.
pub(crate) struct Change {
    /// For other clients, together with its movement.
    for_others: EntityUpdate,
    /// The same as bytes, or empty if others can see no difference.
    pub(crate) encoded: EncodedEntityUpdate,
    for_own_client: EntityUpdate,
}

/// A replica's new appearance.
struct Appearance {
    model: ModelSource,
    updates: Arc<Updates>,
    own_updates: Option<Box<Updates>>,
}

/// Sends a packet, at the end of the tick, to every client that knows `entity`, its own among them.
pub fn tell_viewers<P: Packet>(world: &mut World, entity: Entity, packet: &P) {
    if let Some(mut replica) = world.get_mut::<Replica>(entity) {
        replica.packets.get_or_insert_default().queued.extend(Frames::of(packet));
    }
}

/// As [`tell_viewers`], but only to the other clients that are within `distance` blocks.
pub fn tell_nearby_viewers(world: &mut World, entity: Entity, frames: Frames, distance: f32) {
    if let Some(mut replica) = world.get_mut::<Replica>(entity) {
        replica.packets.get_or_insert_default().queued_nearby.push((frames, distance));
    }
}

/// Has clients play one of an entity's animation sets once. With no set, the slot is stopped.
pub fn play_animation(world: &mut World, entity: Entity, slot: AnimationSlot, set: Option<&str>) {
    if let Some(entity_id) = world.get::<NetworkId>(entity).map(|id| id.get()) {
        let animation_id = set.map(Into::into);
        tell_viewers(world, entity, &PlayAnimation { entity_id, item_animations_id: None, animation_id, slot });
    }
}

/// A transform in the form that packets have.
pub fn model_transform(transform: &Transform) -> ModelTransform {
    let DVec3 { x, y, z } = transform.position;
    ModelTransform {
        position: Some(Position { x, y, z }),
        body_orientation: Some(transform.body),
        look_orientation: Some(transform.look),
    }
}

fn list_of(updates: &Option<Box<Updates>>) -> &[ComponentUpdate] {
    updates.as_ref().map_or(&[], |updates| &updates.all)
}

impl Replica {
    pub(crate) fn packets(&self) -> &[Frames] {
        self.packets.as_ref().map_or(&[], |packets| &packets.all)
    }

    pub(crate) fn nearby_packets(&self) -> &[(Frames, f32)] {
        self.packets.as_ref().map_or(&[], |packets| &packets.nearby)
    }

    pub(crate) fn introduction(&mut self, content: &Content) -> &EncodedEntityUpdate {
        if self.introduction.is_empty() {
            let mut updates = self.with_movement(self.updates.all.clone());
            self.model.add_record(content, &mut updates);
            self.introduction = encode(&self.packet(Vec::new(), updates));
        }
        &self.introduction
    }

    /// All that a player's own client is told about them, which never includes where they are.
    pub(crate) fn own_introduction(&self, content: &Content) -> EntityUpdate {
        let mut updates = list_of(&self.own_updates).to_vec();
        self.model.add_record(content, &mut updates);
        self.packet(Vec::new(), updates)
    }

    /// This tick's changes for a player's own client.
    pub(crate) fn changes_for_own_client(&self) -> EntityUpdate {
        match &self.change {
            Some(change) => change.for_own_client.clone(),
            None => self.packet(Vec::new(), Vec::new()),
        }
    }

    /// This tick's changes and the entity's movement, for a viewer who is to get private updates with them.
    pub(crate) fn changes_for_others(&self) -> EntityUpdate {
        match &self.change {
            Some(change) => change.for_others.clone(),
            None => self.movement(true),
        }
    }

    pub(crate) fn movement(&self, with_states: bool) -> EntityUpdate {
        let updates =
            if with_states { self.with_movement(Vec::new()) } else { vec![transform_update(&self.transform)] };
        self.packet(Vec::new(), updates)
    }

    fn with_movement(&self, mut updates: Vec<ComponentUpdate>) -> Vec<ComponentUpdate> {
        updates.push(transform_update(&self.transform));
        if let Some(Motion(movement_states)) = self.motion {
            updates.push(MovementStatesUpdate { movement_states }.into());
        }
        updates
    }

    fn packet(&self, removed: Vec<ComponentUpdateType>, updates: Vec<ComponentUpdate>) -> EntityUpdate {
        EntityUpdate { network_id: self.id, removed: (!removed.is_empty()).then_some(removed), updates: Some(updates) }
    }

    fn set_appearance(&mut self, new: Appearance, content: &Content) {
        // Nobody knows an entity that could not be drawn, so nobody needs the difference.
        if !self.updates.all.is_empty() {
            let for_others = self.difference(&self.updates.all, &new.updates.all, &new.model, content);
            let own = self.difference(list_of(&self.own_updates), list_of(&new.own_updates), &new.model, content);
            self.set_change(for_others, own);
        }
        (self.updates, self.own_updates, self.model) = (new.updates, new.own_updates, new.model);
        (self.is_stale, self.has_plugin_changes, self.has_new_model_asset) = (false, false, false);
        self.introduction = EncodedEntityUpdate::default();
    }

    /// The plugins' updates for others and for the own client, unless all updates have to be made anew.
    fn newer_updates(
        &self,
        synced: &SyncedComponents,
        entity: EntityRef<'_>,
        content: &Content,
    ) -> Option<[Vec<ComponentUpdate>; 2]> {
        if self.is_stale || self.updates.all.is_empty() {
            return None;
        }
        let for_others = self.updates.newer(synced, &SyncContext { entity, content, is_own: false })?;
        let Some(own) = &self.own_updates else { return Some([for_others, Vec::new()]) };
        Some([for_others, own.newer(synced, &SyncContext { entity, content, is_own: true })?])
    }

    fn replace_updates(&mut self, [for_others, own]: [Vec<ComponentUpdate>; 2]) {
        let own = self.own_updates.as_mut().map(|updates| updates.replace(own)).unwrap_or_default();
        let [for_others, own] = [Arc::make_mut(&mut self.updates).replace(for_others), own]
            .map(|updates| Difference { removed: Vec::new(), updates });
        if !for_others.is_empty() || !own.is_empty() {
            self.set_change(for_others, own);
        }
        (self.has_plugin_changes, self.introduction) = (false, EncodedEntityUpdate::default());
    }

    fn set_change(&mut self, for_others: Difference, own: Difference) {
        let is_visible = !for_others.is_empty();
        let for_others = self.packet(for_others.removed, self.with_movement(for_others.updates));
        let encoded = if is_visible { encode(&for_others) } else { EncodedEntityUpdate::default() };
        let for_own_client = self.packet(own.removed, own.updates);
        self.change = Some(Box::new(Change { for_others, encoded, for_own_client }));
    }

    fn difference(
        &self,
        old: &[ComponentUpdate],
        new: &[ComponentUpdate],
        model: &ModelSource,
        content: &Content,
    ) -> Difference {
        let mut difference = Difference::between(old, new);
        if (*model != self.model || self.has_new_model_asset) && !new.is_empty() {
            model.add_record(content, &mut difference.updates);
            if self.model.has_model(content) && !model.has_model(content) {
                difference.removed.push(ComponentUpdateType::Model);
            }
        }
        difference
    }

    /// The lists change places, so that both keep their memory.
    fn take_queued_packets(&mut self) {
        let Some(packets) = self.packets.as_deref_mut() else { return };
        packets.all.clear();
        packets.nearby.clear();
        std::mem::swap(&mut packets.all, &mut packets.queued);
        std::mem::swap(&mut packets.nearby, &mut packets.queued_nearby);
        packets.idle_ticks =
            if packets.all.is_empty() && packets.nearby.is_empty() { packets.idle_ticks + 1 } else { 0 };
        if packets.idle_ticks == IDLE_TICKS {
            self.packets = None;
        }
    }

    fn play_footstep_if_due(&mut self, audio: &MovementAudio) {
        let position = self.transform.position;
        let last_sound = self.last_sound.get_or_insert_with(|| Box::new(position));
        if last_sound.distance(position) >= audio.stride.max(MIN_STRIDE) {
            **last_sound = position;
            self.packets.get_or_insert_default().all.extend(Frames::of(&PlaySoundEventEntity {
                sound_event_index: audio.sound,
                network_id: self.id,
                volume_modifier: 1.0,
                pitch_modifier: 1.0,
            }));
        }
    }
}

/// Has every entity's updates made anew, since they hold indexes, and its model sent again if that has changed.
pub(crate) fn on_reload(world: &mut World, reload: &mut Raised<ContentReloaded>) {
    if !reload.has_new_registries() {
        return;
    }
    let mut has_changed = rustc_hash::FxHashMap::default();
    for (mut replica, model) in world.query::<(&mut Replica, Option<&Model>)>().iter_mut(world) {
        let id = model.map_or("Player", |model| &model.id);
        replica.has_new_model_asset |=
            *has_changed.entry(id).or_insert_with(|| reload.content.model(id) != reload.earlier.model(id));
        replica.is_stale = true;
    }
}

type LacksReplica = (Or<(With<Model>, With<Drawable>)>, Without<Replica>);

pub(crate) fn add_missing(new: Query<(Entity, &NetworkId), LacksReplica>, mut commands: Commands) {
    for (entity, id) in &new {
        commands.entity(entity).insert(Replica { id: id.get(), ..Replica::default() });
    }
}

pub(crate) fn update(world: &mut World, mut shared: Local<SharedUpdates>) {
    let (synced, content) = (world.resource::<SyncedComponents>().clone(), world.resource::<Server>().content());
    for component in &synced.0 {
        (component.mark_changed)(world);
    }
    for id in world.run_system_cached(update_movement).unwrap_or_default() {
        let entity = world.entity(id);
        if let Some(newer) =
            entity.get::<Replica>().and_then(|replica| replica.newer_updates(&synced, entity, &content))
        {
            if let Some(mut replica) = world.get_mut::<Replica>(id) {
                replica.replace_updates(newer);
            }
            continue;
        }
        let updates_for = |is_own| Updates::of(&synced, &SyncContext { entity, content: &content, is_own });
        let model = ModelSource::of(entity);
        let own_updates = if model.is_avatar { Some(Box::new(updates_for(true))) } else { None };
        let appearance = Appearance { updates: shared.share(&model, &content, updates_for(false)), model, own_updates };
        if let Some(mut replica) = world.get_mut::<Replica>(id) {
            replica.set_appearance(appearance, &content);
        }
    }
}

type Moving = (
    Entity,
    &'static Archetype,
    Ref<'static, Transform>,
    Option<Ref<'static, Motion>>,
    Option<&'static MovementAudio>,
    Option<Ref<'static, StatusAnimation>>,
);

/// Begins the tick for each replica, and gives the entities whose appearance has to be made anew.
fn update_movement(mut replicas: Query<(&mut Replica, Moving)>, tick: Res<Tick>) -> Vec<Entity> {
    let mut stale = Vec::new();
    for (mut replica, (entity, archetype, transform, motion, audio, animation)) in &mut replicas {
        replica.change = None;
        replica.take_queued_packets();
        if replica.is_added() || transform.is_changed() || motion.as_ref().is_some_and(Ref::is_changed) {
            let motion = motion.as_deref().copied();
            if motion != replica.motion {
                replica.motion_at = tick.number;
            }
            (replica.transform, replica.motion, replica.moved_at) = (*transform, motion, tick.number);
            replica.introduction = EncodedEntityUpdate::default();
        }
        if replica.archetype.replace(archetype.id()) != Some(archetype.id()) {
            replica.is_stale = true;
        }
        if replica.is_stale || replica.has_plugin_changes {
            stale.push(entity);
        }
        if let Some(audio) = audio {
            replica.play_footstep_if_due(audio);
        }
        if let Some(animation) = animation.filter(Ref::is_changed) {
            let (entity_id, animation_id) = (replica.id, Some(animation.0.clone()));
            let play = PlayAnimation { entity_id, item_animations_id: None, animation_id, slot: AnimationSlot::Status };
            replica.packets.get_or_insert_default().all.extend(Frames::of(&play));
        }
    }
    stale
}

pub(crate) fn transform_update(transform: &Transform) -> ComponentUpdate {
    TransformUpdate { transform: model_transform(transform) }.into()
}

pub(crate) fn encode(update: &EntityUpdate) -> EncodedEntityUpdate {
    let mut encoded = EncodedEntityUpdate::default();
    encode_into(&mut encoded, update);
    encoded
}

pub(crate) fn encode_into(encoded: &mut EncodedEntityUpdate, update: &EntityUpdate) {
    if let Err(error) = encoded.set(update) {
        tracing::error!("The entity {} cannot be encoded: {error}", update.network_id);
    }
}
