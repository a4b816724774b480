//! An entity's state as bytes, which all its viewers share.

use bevy_ecs::archetype::{Archetype, ArchetypeId};
use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_protocol::packets::*;
use hylith_protocol::{EncodedEntityUpdate, Frames};
use hylith_server::Server;
use hylith_world::{
    Audio, Effects, EntityScale, Item, Model, MovementAudio, Nameplate, NetworkId, PlayerSkin, Tick, Transform,
};

use super::look::{self, Look};
use super::{encode, transform_update};
use crate::{Health, Motion, StatusAnimation};

/// What clients are sent of an entity.
#[derive(Component, Default)]
pub(crate) struct Replica {
    pub(super) id: i32,
    /// Empty if clients cannot draw the entity.
    pub(super) parts: Vec<ComponentUpdate>,
    state: (Transform, Option<Motion>),
    archetype: Option<ArchetypeId>,
    /// The parts and the state, or empty if they have changed since it was encoded.
    introduction: EncodedEntityUpdate,
    /// The state alone, or empty likewise.
    movement: EncodedEntityUpdate,
    pub(super) moved_at: u64,
    /// The parts that changed in this tick, with the state, and the same without it for the entity's own client.
    pub(super) restyled: Option<[EncodedEntityUpdate; 2]>,
    /// The sound that the entity made in this tick, and the animation that it began.
    pub(super) cues: Vec<Frames>,
    /// Where it made its last sound.
    last_sound: Option<DVec3>,
}

type Restyled = Or<(
    Changed<Model>,
    Changed<EntityScale>,
    Changed<Item>,
    Changed<PlayerSkin>,
    Changed<Nameplate>,
    Changed<Audio>,
    Changed<Effects>,
    Changed<Health>,
    Changed<StatusAnimation>,
)>;
type Drawable = Or<(With<Model>, With<Item>, With<crate::Player>)>;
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
    pub(super) fn introduction(&mut self) -> &EncodedEntityUpdate {
        if self.introduction.is_empty() {
            self.introduction = self.encoded(Vec::new(), self.with_state(self.parts.clone()));
        }
        &self.introduction
    }

    pub(super) fn movement(&mut self) -> &EncodedEntityUpdate {
        if self.movement.is_empty() {
            self.movement = self.encoded(Vec::new(), self.with_state(Vec::new()));
        }
        &self.movement
    }

    fn with_state(&self, mut parts: Vec<ComponentUpdate>) -> Vec<ComponentUpdate> {
        let (transform, motion) = &self.state;
        parts.push(transform_update(transform));
        parts.extend(motion.map(|motion| MovementStatesUpdate { movement_states: motion.0 }.into()));
        parts
    }

    fn encoded(&self, removed: Vec<ComponentUpdateType>, updates: Vec<ComponentUpdate>) -> EncodedEntityUpdate {
        encode(&EntityUpdate {
            network_id: self.id,
            removed: (!removed.is_empty()).then_some(removed),
            updates: Some(updates),
        })
    }

    fn restyle(&mut self, parts: Vec<ComponentUpdate>) {
        let (removed, changed) = look::difference(&self.parts, &parts);
        if !self.parts.is_empty() && removed.len() + changed.len() > 0 {
            self.restyled =
                Some([self.encoded(removed.clone(), self.with_state(changed.clone())), self.encoded(removed, changed)]);
        }
        (self.parts, self.introduction) = (parts, EncodedEntityUpdate::default());
    }
}

pub(crate) fn add_missing(new: Query<(Entity, &NetworkId), (Drawable, Without<Replica>)>, mut commands: Commands) {
    new.iter()
        .for_each(|(entity, id)| _ = commands.entity(entity).insert(Replica { id: id.get(), ..Replica::default() }));
}

pub(crate) fn update(
    mut replicas: Query<(&mut Replica, Sources)>,
    restyled: Query<(), Restyled>,
    (server, tick): (Res<Server>, Res<Tick>),
) {
    let content = server.content();
    for (mut replica, (entity, archetype, look, transform, motion, audio, animation)) in &mut replicas {
        replica.restyled = None;
        replica.cues.clear();
        if replica.is_added() || transform.is_changed() || motion.as_ref().is_some_and(Ref::is_changed) {
            (replica.state, replica.moved_at) = ((*transform, motion.as_deref().copied()), tick.number);
            (replica.movement, replica.introduction) = Default::default();
        }
        // A component that was removed shows only in the archetype.
        if replica.archetype.replace(archetype.id()) != Some(archetype.id()) || restyled.contains(entity) {
            replica.restyle(look.parts(&content, false));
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
