//! Checks what a client says that its projectile has hit.

use bevy_ecs::prelude::*;
use glam::{DVec3, Vec3};
use hylith_physics::{BlockView, BoundingBox};
use hylith_play::actor::LAG_ALLOWANCE;
use hylith_protocol::packets::{InteractionChainData, InteractionType};
use hylith_server::Server;
use hylith_world::{Entities, Transform};

use super::{Predicted, Projectile, Shots, source};
use crate::{Context, blocks};

/// The share of a body's height, from its feet, at which its head begins.
const HEAD_HEIGHT: f64 = 2.0 / 3.0;

/// The verdict on a chain that a client starts for one of its projectiles.
pub(crate) enum Claim {
    Valid {
        root: i32,
    },
    /// The server's projectile does not exist yet, or has not come so far.
    NotYet,
    Invalid,
}

/// The chains that a client has already started for a projectile.
#[derive(Default)]
pub(super) struct Claimed {
    spawn: bool,
    bounces: i32,
    /// A hit or a miss. There is only one.
    impact: bool,
}

/// Fills in the context's user and targets, as far as the claim holds.
pub(crate) fn check_claim(world: &World, data: &InteractionChainData, context: &mut Context) -> Claim {
    let is_named = |&shot: &Entity| world.get::<Predicted>(shot).is_some_and(|own| own.0 == data.proxy_id);
    let shot = world.get::<Shots>(context.owner).and_then(|shots| shots.0.iter().rev().copied().find(is_named));
    let Some((shot, projectile)) = shot.and_then(|shot| Some((shot, world.get::<Projectile>(shot)?))) else {
        return Claim::NotYet;
    };
    if projectile.claimed.impact {
        return Claim::Invalid;
    }
    let Some(root) = projectile.config.interactions.get(context.kind) else { return Claim::Invalid };
    context.user = shot;
    let holds = match context.kind {
        InteractionType::ProjectileSpawn if !projectile.claimed.spawn => true,
        InteractionType::ProjectileBounce => {
            projectile.claimed.bounces < projectile.bounces && take_place(projectile, data, context)
        }
        InteractionType::ProjectileMiss => take_place(projectile, data, context),
        InteractionType::ProjectileHit => take_victim(world, projectile, data, context).is_some(),
        _ => return Claim::Invalid,
    };
    if holds {
        Claim::Valid { root }
    } else if projectile.has_stopped {
        Claim::Invalid
    } else {
        Claim::NotYet
    }
}

/// Counts a claim whose chain starts. After an impact the projectile stays where that was.
pub(crate) fn accept_claim(world: &mut World, context: &Context) {
    let Ok(mut shot) = world.get_entity_mut(context.user) else { return };
    let Ok((mut projectile, mut transform)) = shot.get_components_mut::<(&mut Projectile, &mut Transform)>() else {
        return;
    };
    match context.kind {
        InteractionType::ProjectileSpawn => projectile.claimed.spawn = true,
        InteractionType::ProjectileBounce => projectile.claimed.bounces += 1,
        _ => {
            (projectile.claimed.impact, projectile.has_stopped) = (true, true);
            transform.position = context.hit_location.unwrap_or(transform.position);
        }
    }
}

/// The place of a miss or a bounce is the point of the server's own path that is nearest to the client's.
fn take_place(projectile: &Projectile, data: &InteractionChainData, context: &mut Context) -> bool {
    let cell = data.block_position.map(blocks::position);
    let claimed = data.hit_location.map(|place| Vec3::from(place).as_dvec3()).or(cell.map(|cell| cell.center()));
    let resting_place = if projectile.has_stopped { projectile.path.back().copied() } else { None };
    let Some(claimed) = claimed.or(resting_place) else { return false };
    let Some((nearest, _)) = nearest_on_path(projectile, claimed) else { return false };
    context.hit_location = Some(nearest);
    context.block = cell.filter(|cell| cell.center().distance(nearest) <= LAG_ALLOWANCE);
    nearest.distance(claimed) <= LAG_ALLOWANCE
}

/// The victim must be near the path, with no wall between. The client saw them where they were a moment ago.
fn take_victim(
    world: &World,
    projectile: &Projectile,
    data: &InteractionChainData,
    context: &mut Context,
) -> Option<()> {
    let victim =
        world.resource::<Entities>().by_network_id(data.entity_id).filter(|&victim| victim != context.owner)?;
    let bounds = world.get::<BoundingBox>(victim)?.at(world.get::<Transform>(victim)?.position);
    let claimed = data.hit_location.map(|place| Vec3::from(place).as_dvec3()).filter(|place| place.is_finite());
    let (passing, direction) = nearest_on_path(projectile, bounds.nearest_to(claimed.unwrap_or(bounds.center())))?;
    let (impact, content) = (bounds.nearest_to(passing), world.resource::<Server>().content());
    // A path that has ended at a wall ends on its face, which may count as inside.
    let before = passing - direction.normalize_or_zero() * 0.05;
    if impact.distance(passing) > LAG_ALLOWANCE
        || !BlockView::loaded(world.resource(), &content).has_line_of_sight(before, impact)
    {
        return None;
    }
    let is_high = impact.y >= bounds.min.y + (bounds.max.y - bounds.min.y) * HEAD_HEIGHT;
    (context.target, context.hit_location, context.source) =
        (Some(victim), Some(impact), Some(source(impact, direction)));
    context.hit_detail = data.hit_detail.clone().filter(|part| part != "Head" || is_high);
    Some(())
}

/// The point of the path that is nearest to a place, and the direction of the flight there.
fn nearest_on_path(projectile: &Projectile, place: DVec3) -> Option<(DVec3, DVec3)> {
    if !place.is_finite() {
        return None;
    }
    let legs = projectile.path.iter().zip(projectile.path.iter().skip(1)).filter(|(from, to)| from != to);
    let nearest = legs.map(|(&from, &to)| {
        let share = (place - from).dot(to - from) / from.distance_squared(to);
        (from.lerp(to, share.clamp(0.0, 1.0)), to - from)
    });
    nearest.min_by(|a, b| a.0.distance_squared(place).total_cmp(&b.0.distance_squared(place)))
}
