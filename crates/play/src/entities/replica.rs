//! An entity's state as bytes, which all its viewers share.

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::Content;
use hylith_ecs::Raised;
use hylith_protocol::packets::*;
use hylith_protocol::{EncodedEntityUpdate, Frames};
use hylith_server::{ContentReloaded, Server};
use hylith_world::{
    Audio, Effects, EntityScale, Item, Model, MovementAudio, Nameplate, NetworkId, PlayerSkin, Tick, Transform,
};

use super::look::{self, Figure, Look, LookItem};
use super::{encode, transform_update};
use crate::{Equipment, Health, Motion, Player, Stats, StatusAnimation};

/// What clients are sent of an entity.
#[derive(Component, Default)]
pub(crate) struct Replica {
    pub(super) id: i32,
    /// Empty if clients cannot draw the entity.
    pub(super) parts: Vec<ComponentUpdate>,
    /// The same for a player's own client.
    own_parts: Vec<ComponentUpdate>,
    figure: Figure,
    /// A reload has changed its model's asset.
    is_remodelled: bool,
    pub(super) state: (Transform, Option<Motion>),
    archetype: Option<ArchetypeId>,
    /// The parts and the state, or empty if they have changed since it was encoded.
    introduction: EncodedEntityUpdate,
    /// The last ticks in which the state changed, and in which its movement states did.
    pub(super) moved_at: u64,
    pub(super) motion_at: u64,
    /// What has changed in this tick.
    pub(super) restyled: Option<Box<Restyling>>,
    /// The packets for those who know it: its sound, the animation that it began, and what plugins have added.
    pub(super) cues: Vec<Frames>,
    pub(super) next_cues: Vec<Frames>,
    /// Where it made its last sound.
    last_sound: Option<DVec3>,
}

/// One tick's changes to an entity's looks.
pub(super) struct Restyling {
    /// For others, with the state.
    update: EntityUpdate,
    pub(super) encoded: EncodedEntityUpdate,
    /// For its own client.
    own: EntityUpdate,
}

type Restyled = Or<(
    Changed<Player>,
    Changed<Stats>,
    Changed<Equipment>,
    Changed<Model>,
    Changed<EntityScale>,
    Changed<Item>,
    Changed<PlayerSkin>,
    Changed<Nameplate>,
    Changed<Audio>,
    Changed<Effects>,
    Changed<Health>,
    Changed<StatusAnimation>,
    Changed<crate::DynamicLight>,
    Changed<crate::Caption>,
)>;
type Drawable = Or<(With<Model>, With<Item>, With<Player>)>;
type Sources = (
    Entity,
    &'static Archetype,
    Look,
    Ref<'static, Transform>,
    Option<Ref<'static, Motion>>,
    Option<&'static MovementAudio>,
    Option<Ref<'static, StatusAnimation>>,
);

impl Replica {
    pub(super) fn introduction(&mut self, content: &Content) -> &EncodedEntityUpdate {
        if self.introduction.is_empty() {
            let mut parts = self.with_state(self.parts.clone());
            self.figure.place(content, &mut parts);
            self.introduction = encode(&self.update(Vec::new(), parts));
        }
        &self.introduction
    }

    /// All that a player's own client is told about them, which never includes where they are.
    pub(super) fn own_introduction(&self, content: &Content) -> EntityUpdate {
        let mut parts = self.own_parts.clone();
        self.figure.place(content, &mut parts);
        self.update(Vec::new(), parts)
    }

    /// This tick's changes, for one viewer who is to get more with them.
    pub(super) fn news(&self, own: bool) -> EntityUpdate {
        match (&self.restyled, own) {
            (Some(restyled), true) => restyled.own.clone(),
            (Some(restyled), false) => restyled.update.clone(),
            (None, true) => self.update(Vec::new(), Vec::new()),
            (None, false) => self.update(Vec::new(), self.with_state(Vec::new())),
        }
    }

    pub(super) fn movement(&self, with_motion: bool) -> EntityUpdate {
        let parts = if with_motion { self.with_state(Vec::new()) } else { vec![transform_update(&self.state.0)] };
        self.update(Vec::new(), parts)
    }

    fn with_state(&self, mut parts: Vec<ComponentUpdate>) -> Vec<ComponentUpdate> {
        let (transform, motion) = &self.state;
        parts.push(transform_update(transform));
        parts.extend(motion.map(|motion| MovementStatesUpdate { movement_states: motion.0 }.into()));
        parts
    }

    fn update(&self, removed: Vec<ComponentUpdateType>, updates: Vec<ComponentUpdate>) -> EntityUpdate {
        EntityUpdate { network_id: self.id, removed: (!removed.is_empty()).then_some(removed), updates: Some(updates) }
    }

    fn restyle(&mut self, look: &LookItem<'_, '_>, content: &Content) {
        let (figure, parts) = (look.figure(), look.parts(content, false));
        let own_parts = if figure.is_player { look.parts(content, true) } else { Vec::new() };
        let difference = |old: &[ComponentUpdate], new: &[ComponentUpdate]| {
            let (mut removed, mut changed) = look::difference(old, new);
            if (figure != self.figure || self.is_remodelled) && !new.is_empty() {
                figure.place(content, &mut changed);
                removed.extend(
                    (self.figure.exists(content) && !figure.exists(content)).then_some(ComponentUpdateType::Model),
                );
            }
            (removed, changed)
        };
        if !self.parts.is_empty() {
            let ((removed, changed), own) = (difference(&self.parts, &parts), difference(&self.own_parts, &own_parts));
            let is_seen = removed.len() + changed.len() > 0;
            let update = self.update(removed, self.with_state(changed));
            let encoded = if is_seen { encode(&update) } else { EncodedEntityUpdate::default() };
            self.restyled = Some(Box::new(Restyling { update, encoded, own: self.update(own.0, own.1) }));
        }
        (self.parts, self.own_parts, self.figure, self.is_remodelled) = (parts, own_parts, figure, false);
        self.introduction = EncodedEntityUpdate::default();
    }
}

/// Has every entity's parts made anew, since they hold indexes, and its model sent again if that has changed.
pub(crate) fn renew(world: &mut World, reload: &mut Raised<ContentReloaded>) {
    let mut known = rustc_hash::FxHashMap::default();
    let mut replicas = world.query::<(&mut Replica, Option<&Model>)>();
    for (mut replica, model) in replicas.iter_mut(world).filter(|_| reload.has_new_registries()) {
        let id = model.map_or("Player", |model| &model.id);
        replica.is_remodelled |=
            *known.entry(id).or_insert_with(|| reload.content.model(id) != reload.earlier.model(id));
        replica.archetype = None;
    }
}

pub(crate) fn add_missing(new: Query<(Entity, &NetworkId), (Drawable, Without<Replica>)>, mut commands: Commands) {
    new.iter()
        .for_each(|(entity, id)| _ = commands.entity(entity).insert(Replica { id: id.get(), ..Replica::default() }));
}

pub(crate) fn update(
    mut replicas: Query<(&mut Replica, Sources)>,
    restyled: Query<Entity, (Restyled, With<Replica>)>,
    (server, tick): (Res<Server>, Res<Tick>),
) {
    let (content, restyled) = (server.content(), EntityHashSet::from_iter(&restyled));
    for (mut replica, (entity, archetype, look, transform, motion, audio, animation)) in &mut replicas {
        replica.restyled = None;
        replica.cues = std::mem::take(&mut replica.next_cues);
        if replica.is_added() || transform.is_changed() || motion.as_ref().is_some_and(Ref::is_changed) {
            let motion = motion.as_deref().copied();
            if motion != replica.state.1 {
                replica.motion_at = tick.number;
            }
            (replica.state, replica.moved_at) = ((*transform, motion), tick.number);
            replica.introduction = EncodedEntityUpdate::default();
        }
        // A component that was removed shows only in the archetype.
        if replica.archetype.replace(archetype.id()) != Some(archetype.id()) || restyled.contains(&entity) {
            replica.restyle(&look, &content);
        }
        if let Some(audio) = audio
            && replica.last_sound.get_or_insert(transform.position).distance(transform.position)
                >= audio.stride.max(0.1)
        {
            let sound = PlaySoundEventEntity {
                sound_event_index: audio.sound,
                network_id: replica.id,
                volume_modifier: 1.0,
                pitch_modifier: 1.0,
            };
            replica.cues.extend(Frames::of(&sound));
            replica.last_sound = Some(transform.position);
        }
        if let Some(animation) = animation.filter(Ref::is_changed) {
            let (entity_id, animation_id) = (replica.id, Some(animation.0.clone()));
            let play = PlayAnimation { entity_id, item_animations_id: None, animation_id, slot: AnimationSlot::Status };
            replica.cues.extend(Frames::of(&play));
        }
    }
}
