//! Arrows, and whatever else is shot or thrown.
//!
//! There are two kinds. One from `ProjectileConfigs` does nothing by itself: its impact starts a chain of the
//! shooter's. If a player shot it, their client flies a copy and starts that chain, and `claims` checks this against the
//! server's own flight. One from `Projectiles`, the older kind, is the server's alone, and does its damage itself.

mod claims;
mod flight;

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
pub(crate) use claims::{Claim, accept_claim, check_claim};
pub(crate) use flight::fly;
use glam::DVec3;
use hylith_content::{Action, Content, LegacyProjectile, ProjectileConfig};
use hylith_ecs::{AddReason, RemoveReason, Store};
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::feedback;
use hylith_protocol::packets::{ComponentUpdate, Direction, InteractionType, PredictionUpdate, ProjectileInteraction};
use hylith_replication::SyncContext;
use hylith_world::{Model, NotSaved, Transform, forward};
use uuid::Uuid;

use crate::types::Viewpoint;
use crate::{ChainStart, Step, start_chain};

/// The most projectiles of one shooter. A further one removes the oldest.
const MAX_PER_SHOOTER: usize = 128;

/// On an entity that has been shot or thrown. It is never saved.
#[derive(Component)]
#[non_exhaustive]
pub struct Projectile {
    /// Who shot it.
    pub shooter: Entity,
    /// Its velocity, in blocks a second.
    pub velocity: DVec3,
    config: ProjectileConfig,
    legacy: Option<Box<LegacyProjectile>>,
    /// Its box, round its position.
    bounds: BoundingBox,
    seconds_left: f32,
    is_in_fluid: bool,
    bounces: i32,
    /// It has hit an entity, or has come to rest.
    has_stopped: bool,
    /// Its latest positions, oldest first, if a client is to say what it hits.
    path: VecDeque<DVec3>,
    claimed: claims::Claimed,
}

/// On a projectile of which the shooter's client flies a copy, with the id that the client has given it. That is not
/// made the entity's UUID, or a client could pick that of a player or of an entity that is not loaded.
#[derive(Component)]
pub(crate) struct Predicted(pub(crate) Uuid);

/// A shooter's projectiles, oldest first. Some may be gone.
#[derive(Component, Default)]
struct Shots(VecDeque<Entity>);

pub(crate) fn update_for_clients(predicted: &Predicted, _: &SyncContext<'_>) -> Option<ComponentUpdate> {
    Some(PredictionUpdate { prediction_id: predicted.0 }.into())
}

pub(crate) fn launch(world: &mut World, step: &mut Step<'_>, sent: &ProjectileInteraction) -> bool {
    let config = sent.config_id.as_deref().and_then(|id| step.content.interactions().projectile_config(id));
    let (Some(config), Some(mut user)) = (config, Viewpoint::of(world, step.content, step.context.user)) else {
        return false;
    };
    if let Some(client) = step.client {
        // For this type a client reports its eye, and not its feet.
        let feet = client.attacker_pos.map(|eye| DVec3::new(eye.x, eye.y, eye.z) - (user.eye - user.feet));
        let reported = user.as_reported(feet, client.attacker_rot);
        let is_in_sight = BlockView::loaded(world.resource(), step.content).has_line_of_sight(user.eye, reported.eye);
        user = if is_in_sight { reported } else { Viewpoint { look: reported.look, ..user } };
    }
    if sent.ignore_pitch {
        user.look.pitch = 0.0;
    }
    if sent.ignore_yaw {
        user.look.yaw = 0.0;
    }
    let shooter = step.context.owner;
    let Some(projectile) = spawn(world, step.content, shooter, user, config, None) else { return false };
    if let Some(id) = step.client.and_then(|client| client.generated_uuid) {
        world.entity_mut(projectile).insert(Predicted(id));
    } else if let Some(root) = config.interactions.get(InteractionType::ProjectileSpawn) {
        let start = ChainStart::new(InteractionType::ProjectileSpawn, root);
        start_chain(world, shooter, ChainStart { user: Some(projectile), ..start });
    }
    true
}

pub(crate) fn launch_legacy(world: &mut World, step: &mut Step<'_>) -> bool {
    let Action::LaunchProjectile { projectile_id } = &step.interaction.action else { return false };
    let asset = step.content.interactions().legacy_projectile(projectile_id);
    let (Some(asset), Some(user)) = (asset, Viewpoint::of(world, step.content, step.context.user)) else {
        return false;
    };
    let weapon = step.context.held_item(step.content).filter(|item| item.is_weapon);
    step.wear_held(world, weapon.map_or(0.0, |weapon| weapon.wear));
    spawn(world, step.content, step.context.owner, user, &asset.flight, Some(asset)).is_some()
}

fn spawn(
    world: &mut World,
    content: &Content,
    shooter: Entity,
    from: Viewpoint,
    config: &ProjectileConfig,
    legacy: Option<&LegacyProjectile>,
) -> Option<Entity> {
    let turn = config.rotation_offset;
    let look = Direction { yaw: from.look.yaw + turn.yaw, pitch: from.look.pitch + turn.pitch, roll: turn.roll };
    let pitch = if config.offset_follows_pitch { look.pitch } else { 0.0 };
    let yaw = if config.offset_follows_yaw { look.yaw } else { 0.0 };
    let offset = from.eye + config.spawn_offset.rotate_x(pitch.into()).rotate_y(yaw.into());
    // The offset must not put it on the far side of a wall.
    let is_free = BlockView::loaded(world.resource(), content).cast_ray(from.eye, offset).is_none();
    let (position, velocity) = (if is_free { offset } else { from.eye }, forward(look) * config.launch_force);
    if !Transform::is_possible(position) || !velocity.is_finite() {
        return None;
    }

    let model = content.model(&config.model);
    let time_to_live = legacy.map(|legacy| legacy.time_to_live).filter(|&seconds| seconds > 0.0);
    let projectile = Projectile {
        shooter,
        velocity,
        config: config.clone(),
        legacy: legacy.cloned().map(Box::new),
        bounds: model
            .map_or(flight::DEFAULT_BOUNDS, |model| BoundingBox { min: model.hitbox.min, max: model.hitbox.max }),
        seconds_left: time_to_live.unwrap_or(flight::MAX_SECONDS).min(flight::MAX_SECONDS),
        is_in_fluid: false,
        bounces: 0,
        has_stopped: false,
        path: [from.eye, position].into(),
        claimed: claims::Claimed::default(),
    };
    let mut transform = Transform::at(position);
    (transform.body, transform.look) = (look, look);
    let entity = world.add_entity((projectile, transform, Model::new(&config.model), NotSaved), AddReason::Spawn)?;
    feedback::play_sound_at(world, config.launch_sound.as_deref(), position);
    note_shot(world, shooter, entity);
    Some(entity)
}

fn note_shot(world: &mut World, shooter: Entity, projectile: Entity) {
    let mut shots = world.get_mut::<Shots>(shooter).map(|mut shots| std::mem::take(&mut shots.0)).unwrap_or_default();
    shots.retain(|&shot| world.get::<Projectile>(shot).is_some());
    if shots.len() >= MAX_PER_SHOOTER
        && let Some(oldest) = shots.pop_front()
    {
        world.remove_entity_with(oldest, RemoveReason::Remove, |_| ());
    }
    shots.push_back(projectile);
    if let Ok(mut shooter) = world.get_entity_mut(shooter) {
        shooter.insert(Shots(shots));
    }
}

/// Where the hit of a chain's user comes from, and its yaw, if that is a projectile. The place is a little way back along
/// the flight, so that a shield meets it from the right side.
pub(crate) fn source_of_hit(world: &World, user: Entity) -> Option<(DVec3, f32)> {
    let (projectile, transform) = (world.get::<Projectile>(user)?, world.get::<Transform>(user)?);
    Some(source(transform.position, projectile.velocity))
}

fn source(impact: DVec3, velocity: DVec3) -> (DVec3, f32) {
    (impact - velocity.normalize_or_zero() * 4.0, (-velocity.x).atan2(-velocity.z) as f32)
}
