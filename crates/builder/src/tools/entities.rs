//! The entity tool.

use bevy_ecs::lifecycle::HookContext;
use bevy_ecs::prelude::*;
use bevy_ecs::world::DeferredWorld;
use glam::{DVec3, IVec3};
use hylith_combat::Health;
use hylith_ecs::Store;
use hylith_items::PreventPickup;
use hylith_npc::{Body, Mind, Scripted};
use hylith_play::Player;
use hylith_protocol::packets::*;
use hylith_replication::{Caption, DynamicLight};
use hylith_server::WorldScope;
use hylith_storage::Prefab;
use hylith_voxel::{BlockPos, Orientation, Region, Volume};
use hylith_world::{Entities, EntityScale, EntityUuid, NotSaved, Transform};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::on;
use crate::edit::{self, Area};
use crate::history::{Gesture, HistoryMode};
use crate::queue::{Outcome, Request};
use crate::requester::{ALL_TOOLS, Message};
use crate::session::Clipboard;

/// The sizes that the tool can give an entity.
const SCALES: std::ops::RangeInclusive<f32> = 0.01..=100.0;

/// On an NPC that the entity tool has stopped.
#[derive(Component, Clone, Copy, Serialize, Deserialize)]
#[component(on_insert = Frozen::enter)]
struct Frozen;

impl Frozen {
    fn enter(mut world: DeferredWorld<'_>, HookContext { entity, .. }: HookContext) {
        if let Some(mut body) = world.get_mut::<Body>(entity) {
            body.stop();
        }
        world.commands().entity(entity).try_insert(Scripted);
    }
}

/// On an NPC that shows what it is doing.
#[derive(Component)]
pub(crate) struct Watched;

pub(crate) fn caption(mut npcs: Query<(&Mind, Option<&Health>, &mut Caption), With<Watched>>) {
    for (mind, health, mut caption) in &mut npcs {
        let sub_state = mind.sub_state().map(|name| format!(".{name}")).unwrap_or_default();
        let health =
            health.map(|health| format!(", health {:.0} of {:.0}", health.value, health.max)).unwrap_or_default();
        caption.set_if_neq(Caption(format!("{}: {}{sub_state}{health}", mind.role().name, mind.state())));
    }
}

pub(super) fn listen(scope: &mut WorldScope<'_>) {
    scope.save_component::<Frozen>("Frozen");
    scope.save_component::<DynamicLight>("HylithLight");
    on(scope, ALL_TOOLS, |world, request, asked: BuilderToolEntityAction, _| match asked.action {
        EntityToolAction::Remove => with(world, request, asked.entity_id, None, edit::remove_entity),
        EntityToolAction::Clone => {
            with(world, request, asked.entity_id, None, |world, request, entity| _ = clone(world, request, entity))
        }
        EntityToolAction::Freeze => alter(world, request, asked.entity_id, None, |entity| {
            if entity.contains::<Frozen>() {
                entity.remove::<(Frozen, Scripted)>();
            } else {
                entity.insert(Frozen);
            }
        }),
    });
    on(scope, ALL_TOOLS, |world, request, asked: BuilderToolSetEntityTransform, _| drag(world, request, asked));
    on(scope, ALL_TOOLS, |world, request, asked: BuilderToolSetEntityScale, _| {
        let scale = asked.scale;
        if !SCALES.contains(&scale) {
            return Err(format!("A scale is from {} to {}.", SCALES.start(), SCALES.end()).into());
        }
        request.history_mode = HistoryMode::Gesture(Gesture::Drag(find(world, asked.entity_id)?.1), i32::MAX);
        alter(world, request, asked.entity_id, None, move |entity| _ = entity.insert(EntityScale(scale)))
    });
    on(scope, ALL_TOOLS, |world, request, asked: BuilderToolSetEntityPickupEnabled, _| {
        alter(world, request, asked.entity_id, None, move |entity| {
            if asked.enabled {
                entity.remove::<PreventPickup>();
            } else {
                entity.insert(PreventPickup);
            }
        })
    });
    on(scope, ALL_TOOLS, |world, request, asked: BuilderToolSetEntityLight, _| {
        alter(world, request, asked.entity_id, None, move |entity| match asked.light {
            Some(light) => _ = entity.insert(DynamicLight::from(light)),
            None => _ = entity.remove::<DynamicLight>(),
        })
    });
    on(scope, ALL_TOOLS, |world, _, asked: BuilderToolSetNPCDebug, _| {
        let entity = find(world, asked.entity_id)?.0;
        let mut npc = world.entity_mut(entity);
        if !npc.contains::<Mind>() {
            return Err("That is no NPC.".into());
        }
        if asked.enabled {
            npc.insert((Watched, Caption::default()));
        } else {
            npc.remove::<(Watched, Caption)>();
        }
        Ok(())
    });
    on(scope, ALL_TOOLS, |_, _, _: BuilderToolSetEntityType, _| {
        Err("This server cannot change an entity's type.".into())
    });
    on(scope, ALL_TOOLS, |_, _, _: BuilderToolSetEntityCollision, _| {
        Err("This server cannot change an entity's collision.".into())
    });
}

fn find(world: &World, id: i32) -> Result<(Entity, Uuid, DVec3), Message> {
    let entity = world.resource::<Entities>().by_network_id(id).and_then(|entity| world.get_entity(entity).ok());
    let entity = entity.ok_or("That entity is gone.")?;
    match (entity.get::<EntityUuid>(), entity.get::<Transform>()) {
        (Some(uuid), Some(transform)) if !entity.contains::<Player>() && !entity.contains::<NotSaved>() => {
            Ok((entity.id(), uuid.0, transform.position))
        }
        _ => Err("The entity tool works on neither players nor passing entities.".into()),
    }
}

/// Claims an entity's cell, and that of its `goal`, and then calls `work` if it is still there.
fn with(
    world: &mut World,
    request: &mut Request,
    id: i32,
    goal: Option<DVec3>,
    work: impl FnOnce(&mut World, &mut Request, Entity) + Send + Sync + 'static,
) -> Outcome {
    let cells = [find(world, id)?.2].into_iter().chain(goal).map(|at| {
        let cell = BlockPos::containing(at.with_y(at.y.clamp(0.0, 319.0)));
        Region::new(cell, cell)
    });
    let area = Area::of_all(request, cells)?;
    edit::claim(world, request, &area)?;
    request.then(move |world, request| find(world, id).map(|(entity, ..)| work(world, request, entity)));
    Ok(())
}

/// As [`with`], for a change to the entity that can be undone.
fn alter(
    world: &mut World,
    request: &mut Request,
    id: i32,
    goal: Option<DVec3>,
    change: impl FnOnce(&mut EntityWorldMut<'_>) + Send + Sync + 'static,
) -> Outcome {
    with(world, request, id, goal, move |world, request, entity| {
        request.change.remember(world, entity, goal);
        change(&mut world.entity_mut(entity));
    })
}

fn drag(world: &mut World, request: &mut Request, asked: BuilderToolSetEntityTransform) -> Outcome {
    let ModelTransform { position, body_orientation, look_orientation } = asked.model_transform.unwrap_or_default();
    let goal = position.map(|Position { x, y, z }| DVec3::new(x, y, z));
    let angles = [body_orientation, look_orientation].into_iter().flatten();
    if !goal.is_none_or(Transform::is_possible)
        || !angles.flat_map(|to| [to.yaw, to.pitch, to.roll]).all(f32::is_finite)
    {
        return Err("An entity cannot be there.".into());
    }
    request.history_mode = HistoryMode::Gesture(Gesture::Drag(find(world, asked.entity_id)?.1), i32::MAX);
    alter(world, request, asked.entity_id, goal, move |entity| {
        if let Some(mut body) = entity.get_mut::<Body>() {
            body.stop();
        }
        if let Some(mut own) = entity.get_mut::<Transform>() {
            (own.position, own.body) = (goal.unwrap_or(own.position), body_orientation.unwrap_or(own.body));
            own.look = look_orientation.unwrap_or(own.look);
        }
    })?;
    request.then(move |world, request| {
        request.add_to_history(world);
        if asked.is_session_end {
            request.session(|session| session.history.end_gesture());
        }
        Ok(())
    });
    Ok(())
}

/// A clone is what a paste of the entity on the spot would make.
fn clone(world: &mut World, request: &mut Request, entity: Entity) -> Option<()> {
    let mut prefab = Prefab::new(Volume::new(Region::new(IVec3::ZERO, IVec3::ZERO)).ok()?);
    prefab.entities.push(world.save_entity(entity)?);
    let placed = Clipboard { prefab: prefab.into(), orientation: Orientation::NONE }.placed(world, IVec3::ZERO, true);
    let (at, holder) = placed.entity(0, Some(Uuid::new_v4()))?;
    request.then(move |world, request| edit::add_entity(world, request, at, holder));
    Some(())
}
