//! The types that act on one entity, apart from hurting it.

use bevy_ecs::prelude::*;
use hylith_combat::Effects;
use hylith_content::{Action, Content};
use hylith_ecs::{GameEvent, RemoveReason, Store};
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::{Player, actor, feedback};
use hylith_protocol::packets::*;
use hylith_replication::SyncContext;
use hylith_world::{Entities, Transform};

use super::Viewpoint;
use crate::{Step, blocks};

/// The ids of the roots that an entity has for some types of chain: for its own, and for those of whoever uses it.
/// It is synced, and not saved.
#[derive(Component, Clone, Debug, Default, PartialEq)]
pub struct EntityInteractions(pub Vec<(InteractionType, String)>);

/// A player uses an NPC. The step fails unless a handler sets `is_accepted`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NpcUsed {
    /// Who does it.
    pub user: Entity,
    /// The NPC.
    pub npc: Entity,
    /// What they want of it, such as `Milk`, if the interaction says.
    pub context: Option<String>,
    /// Whether the NPC deals with them.
    pub is_accepted: bool,
}

impl GameEvent for NpcUsed {
    fn entity(&self) -> Option<Entity> {
        Some(self.npc)
    }
}

impl EntityInteractions {
    /// The index of the root for a type of chain.
    pub fn root(&self, content: &Content, kind: InteractionType) -> Option<i32> {
        content.interactions().root_index(&self.0.iter().find(|(own, _)| *own == kind)?.1)
    }
}

pub(crate) fn update_for_clients(own: &EntityInteractions, context: &SyncContext<'_>) -> Option<ComponentUpdate> {
    let roots = InteractionType::ALL.iter().filter_map(|&kind| Some((kind, own.root(context.content, kind)?)));
    Some(InteractionsUpdate { interactions: roots.collect(), interaction_hint: None, override_all: false }.into())
}

/// Whether a point of the target's box is within `reach` of the user's eye, with no wall between.
pub(crate) fn can_reach_entity(world: &World, content: &Content, user: Entity, target: Entity, reach: f64) -> bool {
    let (Some(Viewpoint { eye, .. }), Some(transform)) =
        (Viewpoint::of(world, content, user), world.get::<Transform>(target))
    else {
        return false;
    };
    let bounds = world.get::<BoundingBox>(target).copied().unwrap_or_default().at(transform.position);
    let (nearest, blocks) = (bounds.nearest_to(eye), BlockView::loaded(world.resource(), content));
    eye.distance(nearest) <= reach
        && (blocks.has_line_of_sight(eye, nearest) || blocks.has_line_of_sight(eye, bounds.center()))
}

pub(super) fn apply_effect(world: &mut World, step: &Step<'_>, apply: &ApplyEffectInteraction) -> bool {
    let seconds = match step.interaction.action {
        Action::ApplyEffect { duration } if duration > 0.0 => Some(duration),
        _ => None,
    };
    if let (Some(entity), Some(effect)) =
        (step.context.entity(apply.entity_target), step.content.effect_at(apply.effect_id))
        && world.get::<hylith_combat::Dead>(entity).is_none()
    {
        hylith_combat::apply_effect(world, entity, &effect.name, seconds);
    }
    true
}

pub(super) fn clear_effect(world: &mut World, step: &Step<'_>, clear: &ClearEntityEffectInteraction) -> bool {
    if let (Some(entity), Some(effect)) =
        (step.context.entity(clear.entity_target), step.content.effect_at(clear.effect_id))
        && let Some(mut effects) = world.get_mut::<Effects>(entity)
        && effects.active.iter().any(|active| active.id.eq_ignore_ascii_case(&effect.name))
    {
        effects.remove(&effect.name);
    }
    true
}

/// A player is never removed, and a visitor removes nothing but their own projectile.
pub(super) fn remove(world: &mut World, step: &Step<'_>, which: InteractionTarget) -> bool {
    if let Some(entity) = step.context.entity(which)
        && world.get::<Player>(entity).is_none()
        && (entity == step.context.user || !actor::is_visitor(world, step.context.owner))
    {
        world.remove_entity_with(entity, RemoveReason::Remove, |_| ());
    }
    true
}

/// Enters the root that the entity in the client's record has for this type of chain.
pub(super) fn use_entity(world: &World, step: &mut Step<'_>) {
    let target = match step.client {
        Some(client) => world.resource::<Entities>().by_network_id(client.entity_id),
        None => step.context.target,
    };
    let reach = blocks::reach(world, step.content, step.context);
    let root = target.and_then(|target| {
        let root = world.get::<EntityInteractions>(target)?.root(step.content, step.context.kind)?;
        can_reach_entity(world, step.content, step.context.user, target, reach).then_some(root)
    });
    if root.is_some() {
        step.context.target = target;
    }
    step.enter(root);
}

pub(super) fn use_npc(world: &mut World, step: &mut Step<'_>) -> bool {
    let (Action::UseNpc { context }, Some(npc)) = (&step.interaction.action, step.context.target) else { return false };
    world.raise(NpcUsed { user: step.context.owner, npc, context: context.clone(), is_accepted: false }).is_accepted
}

pub(super) fn send_message(world: &mut World, step: &mut Step<'_>) -> bool {
    let message = match &step.interaction.action {
        Action::SendMessage { key: Some(key), .. } => FormattedMessage::translated(key),
        Action::SendMessage { message: Some(text), .. } => FormattedMessage::text(text),
        _ => return true,
    };
    feedback::tell(world, step.context.owner, message);
    true
}
