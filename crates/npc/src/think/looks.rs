//! The actions that players see and hear.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_npc_assets::tree::{ActionKind, AnimationSlot, Particles};
use hylith_play::feedback;
use hylith_protocol::Frames;
use hylith_protocol::packets::{self, InteractableUpdate, ModelParticle, SpawnModelParticles};
use hylith_replication::{StatusAnimation, play_animation, show_to, tell_nearby_viewers};
use hylith_world::{Model, Nameplate, NetworkId};

use super::{Sensed, Thinker};
use crate::spatial::Creature;
use crate::{Body, npc, riding};

/// On an NPC that some player may use. It is synced.
#[derive(Component)]
pub(crate) struct Interactable;

impl Thinker<'_> {
    pub(super) fn act_on_looks(&mut self, action: &ActionKind, sensed: Sensed) {
        let entity = self.entity;
        match action {
            ActionKind::PlayAnimation { slot, animation } => self.play(*slot, animation.clone()),
            ActionKind::SpawnParticles(particles) => show_particles(self.world, entity, particles),
            ActionKind::PlaySound(sound) => feedback::play_sound_at(self.world, Some(sound), self.place.position),
            ActionKind::Crouch(is_crouching) => {
                if let Some(mut body) = self.world.get_mut::<Body>(entity) {
                    body.is_crouching = *is_crouching;
                }
            }
            ActionKind::DisplayName(name) if self.world.get::<Nameplate>(entity).is_none_or(|own| own.0 != *name) => {
                self.insert(Nameplate(name.clone()));
            }
            ActionKind::Appearance(id)
                if self.world.get::<Model>(entity).is_some_and(|own| !own.id.eq_ignore_ascii_case(id)) =>
            {
                npc::change_model(self.world, entity, id);
            }
            ActionKind::ModelAttachment { slot, attachment } => {
                let Some(mut model) = self.world.get_mut::<Model>(entity) else { return };
                match model.attachments.get(slot) {
                    Some(_) if attachment.is_empty() => _ = model.attachments.remove(slot),
                    own if attachment.is_empty() || own == Some(attachment) => {}
                    _ => _ = model.attachments.insert(slot.clone(), attachment.clone()),
                }
            }
            ActionKind::SetInteractable { interactable, hint } => self.set_interactable(*interactable, hint),
            ActionKind::Mount(anchor) => {
                if let Some(rider) = self.current_player.or(sensed.creature()) {
                    self.with_world(|world| riding::start(world, entity, rider.entity, *anchor));
                }
            }
            _ => {}
        }
    }

    fn insert(&mut self, component: impl Bundle) {
        let entity = self.entity;
        self.with_world(|world| _ = world.get_entity_mut(entity).map(|mut npc| _ = npc.insert(component)));
    }

    fn remove<C: Component>(&mut self) {
        let entity = self.entity;
        self.with_world(|world| _ = world.get_entity_mut(entity).map(|mut npc| _ = npc.remove::<C>()));
    }

    /// An animation in `Status` or `Face` lasts until the slot is stopped. One that the model lacks is remembered, so
    /// that sensors see it, but is not sent.
    fn play(&mut self, slot: AnimationSlot, animation: Option<Arc<str>>) {
        self.note(|_| format!("{slot:?}: {}", animation.as_deref().unwrap_or("stopped")));
        let before = std::mem::replace(&mut self.memory.animations[slot as usize], animation.clone());
        if slot == AnimationSlot::Action {
            return play_animation(self.world, self.entity, packets::AnimationSlot::Action, animation.as_deref());
        }
        if before == animation {
            return;
        }
        let model = self.world.get::<Model>(self.entity).and_then(|model| self.content.model(&model.id));
        let shown = animation.filter(|name| model.is_some_and(|model| model.has_animation(name)));
        match (slot, shown) {
            (AnimationSlot::Face, shown) => {
                play_animation(self.world, self.entity, packets::AnimationSlot::Face, shown.as_deref())
            }
            (_, Some(name)) => self.insert(StatusAnimation(name.to_string())),
            (_, None) if self.world.get::<StatusAnimation>(self.entity).is_some() => {
                self.remove::<StatusAnimation>();
                play_animation(self.world, self.entity, packets::AnimationSlot::Status, None);
            }
            (_, None) => {}
        }
    }

    fn set_interactable(&mut self, is_interactable: bool, hint: &Option<Arc<str>>) {
        let Some(Creature { entity: player, .. }) = self.current_player else { return };
        let marked = &mut self.memory.extras().interactable_for;
        match marked.iter_mut().find(|(own, _)| *own == player) {
            Some(_) if !is_interactable => marked.retain(|(own, _)| *own != player),
            Some((_, sent)) if sent != hint => {
                sent.clone_from(hint);
                let interaction_hint = hint.as_deref().map(Into::into);
                show_to(self.world, player, self.entity, InteractableUpdate { interaction_hint }.into());
            }
            // The hint follows in the next thought, once the client has the component that it belongs to.
            None if is_interactable => marked.push((player, None)),
            _ => {}
        }
    }

    /// Unmarks the players who have gone away, and keeps [`Interactable`] on the NPC while any is marked.
    pub(super) fn forget_users_other_than(&mut self, near: &[Creature]) {
        let Some(extras) = &mut self.memory.extras else { return };
        let is_near = |player: &Entity| near.iter().any(|own| own.entity == *player);
        extras.interactable_for.retain(|(player, _)| is_near(player));
        extras.used_by.retain(is_near);
        match (extras.interactable_for.is_empty(), self.world.get::<Interactable>(self.entity)) {
            (true, Some(_)) => self.remove::<Interactable>(),
            (false, None) => self.insert(Interactable),
            _ => {}
        }
    }
}

fn show_particles(world: &mut World, npc: Entity, particles: &Particles) {
    let Some(entity_id) = world.get::<NetworkId>(npc).map(|id| id.get()) else { return };
    let particle = ModelParticle {
        system_id: Some(particles.system.clone()),
        scale: particles.scale as f32,
        target_node_name: particles.target_node.clone(),
        position_offset: Some(particles.offset.as_vec3().into()),
        detached_from_model: particles.is_detached,
        ..ModelParticle::default()
    };
    if let Ok(frames) = Frames::of(&SpawnModelParticles { entity_id, model_particles: Some(vec![particle]) }) {
        tell_nearby_viewers(world, npc, frames, particles.range as f32);
    }
}
