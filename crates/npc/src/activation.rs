//! Gives NPCs their minds and bodies: when they are made or loaded, and when their role changes.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_combat::{Health, Living, apply_effect};
use hylith_ecs::{AddReason, EntityAdded, Raised, Stored};
use hylith_interactions::EntityInteractions;
use hylith_items::Inventory;
use hylith_npc_assets::{ControllerKind, MotionController, Role};
use hylith_physics::BlockView;
use hylith_protocol::packets::InteractionType;
use hylith_replication::{Motion, StatusAnimation};
use hylith_world::{Chunks, Model, Nameplate, Transform, WorldRng};

use crate::body::{BodyState, bounds_of};
use crate::npc::{ChangingRole, MissingRole, Placed, change_model};
use crate::perception::ListeningRange;
use crate::saved::OwnMembershipRecord;
use crate::think::Interactable;
use crate::{Body, Kept, Leaving, Mind, Npc, NpcAssets, Vector, flock, inventory};

/// The components that the game gives every NPC. Any other that Hylith does not know may mark a pet.
const ORDINARY_COMPONENTS: [&str; 10] = [
    "DisplayName",
    "FromWorldGen",
    "Interactable",
    "Interactions",
    "Invulnerable",
    "PrefabCopyable",
    "RefId",
    "UIComponentList",
    "Velocity",
    "WorldGenId",
];

/// Gives an NPC what it needs to live. One whose role cannot be used is left exactly as it is.
pub(crate) fn on_added(world: &mut World, added: &mut Raised<EntityAdded>) {
    activate(world, added.entity, added.reason == AddReason::Spawn);
}

pub(crate) fn activate(world: &mut World, entity: Entity, is_new: bool) {
    let role =
        world.get::<Npc>(entity).and_then(|npc| world.resource::<NpcAssets>().roles.get(&npc.role).ok().cloned());
    let position = world.get::<Transform>(entity).map(|transform| transform.position);
    let placed = world.entity_mut(entity).take::<Placed>().and_then(|placed| placed.0);
    let Some((role, position)) = role.zip(position.filter(|&position| Transform::is_possible(position))) else {
        world.entity_mut(entity).insert((Kept, MissingRole));
        return;
    };
    let settings = &role.tree().settings;
    if world.get::<Inventory>(entity).is_none() {
        inventory::fill(world, entity, &settings.inventory);
    }
    let name = if is_new { world.resource_mut::<WorldRng>().0.choice(&settings.display_names) } else { None };
    let lock = if is_new { role.spawn_lock_time.as_secs_f64() } else { 0.0 };

    let mut npc = world.entity_mut(entity);
    let is_foreign =
        npc.get::<Stored>().is_some_and(|stored| stored.unread().any(|id| !ORDINARY_COMPONENTS.contains(&id)));
    let value = npc.get::<Health>().map_or(role.max_health, |health| health.value);
    let kind = placed.map(|controller| controller.kind()).or(npc.get::<Npc>().and_then(Npc::controller));
    npc.insert((Health { value, max: role.max_health }, Motion::default(), Mind::new(role.clone(), lock)));
    npc.insert_if_new(Model::new(&role.model)).remove::<OwnMembershipRecord>();
    if let Some(name) = name {
        npc.insert_if_new(Nameplate(name.clone()));
    }
    if let Some(mut npc) = npc.get_mut::<Npc>().filter(|npc| npc.home == Vector::default()) {
        npc.home = position.into();
    }
    if is_foreign {
        npc.insert(Kept);
    } else if value <= 0.0 {
        // It was saved as a corpse, whose loot had not fallen yet.
        npc.insert(Leaving { seconds: 0.0, is_corpse: true, drops_loot: !settings.drop_death_items_instantly });
    }
    fit_to_role(world, entity, &role, kind);
    flock::enter(world, entity);
}

/// Gives an NPC the body and whatever else follows from its role. It moves by the controller of `kind` if it has one.
fn fit_to_role(world: &mut World, entity: Entity, role: &Arc<Role>, kind: Option<ControllerKind>) {
    let (scale, tree, content) = (scale_of(world, entity, role), role.tree(), world.resource::<Chunks>().content());
    let controller = role.controllers.iter().position(|own| Some(own.kind()) == kind);
    let controller = controller.or_else(|| best_controller(world, entity, role, scale));
    let body = controller
        .map(|at| Body::new(role.clone(), BodyState::new(role, at, scale), Body::head_ranges(role, &content)));
    let mut range = world.resource_mut::<ListeningRange>();
    range.0 = tree.listeners.iter().map(|listener| listener.range).fold(range.0, f64::max);

    let mut npc = world.entity_mut(entity);
    let living = living(role, npc.as_readonly());
    npc.insert((living, bounds_of(role, scale)));
    match (npc.get_mut::<Body>(), body) {
        (Some(mut own), Some(body)) => own.reshape(body),
        (None, Some(body)) => _ = npc.insert(body),
        (_, None) => _ = npc.remove::<Body>(),
    }
    if tree.interaction_instruction.is_some() {
        npc.insert(EntityInteractions(vec![(InteractionType::Use, "*UseNPC".into())]));
    } else {
        npc.remove::<(EntityInteractions, Interactable)>();
    }
    if let Some(effect) = &tree.settings.entity_effect {
        apply_effect(world, entity, effect, None);
    }
}

/// Has a living NPC go on under the reloaded form of its role. It keeps its state, its targets and its share of health.
pub(crate) fn reload_role(world: &mut World, entity: Entity, role: Arc<Role>) {
    let kind = world.get::<Body>(entity).map(|body| body.controller().kind());
    scale_health(world, entity, role.max_health);
    if let Some(mut mind) = world.get_mut::<Mind>(entity) {
        mind.reload(role.clone());
    }
    fit_to_role(world, entity, &role, kind);
}

/// Carries out the `Role` actions of this tick. An NPC keeps only what it would keep if it were saved and loaded.
pub(crate) fn change_roles(world: &mut World, changing: &mut QueryState<Entity, With<ChangingRole>>) {
    for entity in changing.iter(world).collect::<Vec<_>>() {
        let Some(ChangingRole(change)) = world.get_entity_mut(entity).ok().and_then(|mut npc| npc.take()) else {
            continue;
        };
        let Ok(role) = world.resource::<NpcAssets>().roles.get(&change.role).cloned() else { continue };
        let mut npc = world.entity_mut(entity);
        if npc.contains::<Leaving>() {
            continue;
        }
        let mut mind = Mind::new(role.clone(), 0.0);
        if let Some(state) = &change.state {
            mind.set_state(state, None);
        }
        npc.insert(mind).remove::<(StatusAnimation, Interactable)>();
        if let Some(mut saved) = npc.get_mut::<Npc>() {
            // It is still counted under the role that its rule has asked for.
            let earlier = std::mem::replace(&mut saved.role, role.name.clone());
            if saved.rule.is_some() {
                saved.spawned_as.get_or_insert(earlier);
            }
        }
        if change.change_appearance {
            change_model(world, entity, &role.model);
        }
        inventory::fill(world, entity, &role.tree().settings.inventory);
        scale_health(world, entity, role.max_health);
        fit_to_role(world, entity, &role, None);
    }
}

fn scale_health(world: &mut World, entity: Entity, max: f32) {
    if let Some(mut health) = world.get_mut::<Health>(entity).filter(|health| health.max != max) {
        let share = if health.max > 0.0 { health.value / health.max } else { 1.0 };
        *health = Health { value: share * max, max };
    }
}

/// An NPC cannot be hurt if its role or its stored form says so, or while it leaves.
fn living(role: &Role, npc: EntityRef<'_>) -> Living {
    let is_stored_invulnerable = npc.get::<Stored>().is_some_and(|stored| stored.has("Invulnerable"));
    let mut living = npc.get::<Living>().cloned().unwrap_or_default();
    living.is_invulnerable = role.is_invulnerable || is_stored_invulnerable || npc.contains::<Leaving>();
    living.name_key = Some(role.name_key.clone());
    living
}

/// A stored scale is trusted only so far, since the cells of the box are searched at every step.
fn scale_of(world: &World, entity: Entity, role: &Role) -> f64 {
    let ([min, max], scale) = (role.scale, world.get::<Model>(entity).map_or(1.0, |model| f64::from(model.scale)));
    if scale.is_finite() { scale.clamp(min / 4.0, max * 2.0) } else { max }
}

/// The position of the controller that suits where the NPC is: a swimmer in water swims, and a flyer that is off the
/// ground flies.
fn best_controller(world: &World, entity: Entity, role: &Role, scale: f64) -> Option<usize> {
    let (chunks, position) = (world.resource::<Chunks>(), world.get::<Transform>(entity)?.position);
    let content = chunks.content();
    let blocks = BlockView::ticking(chunks, &content);
    let rank = |&controller: &usize| {
        let mover = BodyState::new(role, controller, scale).mover(role);
        match mover.controller {
            MotionController::Dive(_) if mover.is_submerged(&blocks, position) => 0,
            MotionController::Fly(_) if blocks.ground(mover.bounds, position, 0.5).is_none() => 1,
            MotionController::Walk(_) => 2,
            _ => 3,
        }
    };
    (0..role.controllers.len()).min_by_key(rank)
}
