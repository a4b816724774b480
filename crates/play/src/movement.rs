//! Where players are: their own reports, teleports, and the edge of the land.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_ecs::Store;
use hylith_physics::VOID_HEIGHT;
use hylith_protocol::packets::{ClientMovement, ClientTeleport, Position};
use hylith_replication::{Motion, model_transform};
use hylith_server::Session;
use hylith_voxel::ChunkPos;
use hylith_world::{Chunks, ColumnStatus, Spawn, TICKS_PER_SECOND, Tick, Transform, Unavailable};

use crate::PlayerMove;
use crate::player::{Player, disconnect_with, send_error};

/// How far, squared, an acknowledgement may be from the teleport's target.
const ACK_TOLERANCE: f64 = 0.001;
/// How many teleports may await their acknowledgement. Their ids are one byte.
const MAX_PENDING: usize = 250;
/// The fewest ticks between two corrections of a player's position. The client answers each.
const CORRECTION_TICKS: u64 = TICKS_PER_SECOND as u64 / 10;
/// The fewest ticks between two messages about such a correction.
const MESSAGE_TICKS: u64 = 3 * TICKS_PER_SECOND as u64;

/// The teleports and corrections of one player. A client decides where it is, so each has to be acknowledged.
#[derive(Component, Default)]
pub(crate) struct Teleports {
    last_id: i8,
    /// The id and the target of each teleport that is not acknowledged yet, oldest first.
    pending: VecDeque<(i8, DVec3)>,
    /// The latest position that was over land that exists.
    last_on_land: Option<DVec3>,
    /// The earliest ticks for the next correction and the next message about one.
    next_correction: u64,
    next_message: u64,
    /// A report was refused, and the client has not been put back yet.
    needs_correction: bool,
}

/// Moves a player. What their client reports is ignored until it has acknowledged the move.
///
/// Nothing happens if `player` is not a player, or the position is not [possible](Transform::is_possible).
pub fn teleport(world: &mut World, player: Entity, to: Transform) {
    if !Transform::is_possible(to.position) {
        return;
    }
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    let Ok((session, player, mut transform, mut teleports)) =
        entity.get_components_mut::<(&Session, &Player, &mut Transform, &mut Teleports)>()
    else {
        return;
    };
    *transform = to;
    // A client that is still loading is sent its position when it is ready.
    if !player.is_playing() {
        return;
    }
    if teleports.pending.len() == MAX_PENDING {
        return disconnect_with(session.link(), "invalidTeleport");
    }
    let teleport_id = teleports.last_id.wrapping_add(1);
    (teleports.last_id, teleports.needs_correction) = (teleport_id, false);
    teleports.pending.push_back((teleport_id, to.position));
    session.link().send(&ClientTeleport {
        teleport_id,
        model_transform: model_transform(&to),
        reset_velocity: true,
        ..ClientTeleport::default()
    });
}

pub(crate) fn on_movement(world: &mut World, player: Entity, report: &ClientMovement) {
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    let components = entity.get_components_mut::<(&Session, &Player, &Transform, &mut Motion, &mut Teleports)>();
    let Ok((session, own, &before, mut motion, mut teleports)) = components else { return };
    if !own.is_playing() {
        return;
    }
    if let Some(states) = report.movement_states {
        motion.set_if_neq(Motion(states));
    }
    let absolute = report.absolute_position.map(|Position { x, y, z }| DVec3::new(x, y, z));
    if let Some(ack) = report.teleport_ack {
        match teleports.pending.pop_front() {
            Some((id, target)) if id == ack.teleport_id => {
                if absolute.is_none_or(|position| position.distance_squared(target) > ACK_TOLERANCE) {
                    return disconnect_with(session.link(), "invalidTeleport");
                }
            }
            _ => return disconnect_with(session.link(), "incorrectTeleportId"),
        }
    }
    if !teleports.pending.is_empty() || teleports.needs_correction {
        return;
    }
    let mut moved = before;
    let step = report
        .relative_position
        .map_or(DVec3::ZERO, |step| DVec3::new(step.x.into(), step.y.into(), step.z.into()) / 10_000.0);
    moved.position = absolute.unwrap_or(moved.position + step);
    moved.body = report.body_orientation.unwrap_or(moved.body);
    moved.look = report.look_orientation.unwrap_or(moved.look);
    if !Transform::is_possible(moved.position) {
        return disconnect_with(session.link(), "impossiblePosition");
    }
    let step = PlayerMove { player, from: before.position, to: moved.position };
    let is_refused = step.from != step.to && world.raise(step).is_cancelled();
    let Ok(mut entity) = world.get_entity_mut(player) else { return };
    // A handler that has teleported the player has the last word.
    if let Ok((mut transform, mut teleports)) = entity.get_components_mut::<(&mut Transform, &mut Teleports)>()
        && teleports.pending.is_empty()
    {
        teleports.needs_correction = is_refused;
        transform.set_if_neq(if is_refused { before } else { moved });
    }
}

/// Puts back each player whose step was refused, who has fallen out of the world, or who is over land that cannot be had.
pub(crate) fn confine(
    mut players: Query<(Entity, &Session, &Transform, &mut Teleports)>,
    (chunks, spawn, tick): (Res<Chunks>, Res<Spawn>, Res<Tick>),
    mut commands: Commands,
) {
    for (entity, session, &transform, mut teleports) in &mut players {
        if !teleports.pending.is_empty() || tick.number < teleports.next_correction {
            continue;
        }
        if teleports.needs_correction {
            teleports.next_correction = tick.number + CORRECTION_TICKS;
            commands.queue(move |world: &mut World| teleport(world, entity, transform));
            continue;
        }
        let mut back = transform;
        let why = match chunks.status(ChunkPos::containing(transform.position)) {
            _ if transform.position.y < VOID_HEIGHT => {
                back = spawn.for_player(session.client().uuid);
                "You fell out of the world."
            }
            ColumnStatus::Loaded(_) => {
                teleports.last_on_land = Some(transform.position);
                continue;
            }
            ColumnStatus::Unavailable(why) => {
                let Some(last_on_land) = teleports.last_on_land.take() else { continue };
                back.position = last_on_land;
                refusal(why)
            }
            _ => continue,
        };
        teleports.next_correction = tick.number + CORRECTION_TICKS;
        if tick.number >= teleports.next_message {
            teleports.next_message = tick.number + MESSAGE_TICKS;
            send_error(session.link(), why);
        }
        commands.queue(move |world: &mut World| teleport(world, entity, back));
    }
}

/// What a player is told about a column that cannot be had. Paths on the server are not their business.
pub(crate) fn refusal(why: &Unavailable) -> &'static str {
    match why {
        Unavailable::BeyondEdge(_) => {
            "That is beyond the edge of this world: only the land that is stored exists here."
        }
        _ => "That part of the world is damaged and is left untouched. The server's log has the cause.",
    }
}
