//! The command `npc explain`. It has the NPC watched, and answers once that has thought.

use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_physics::BoundingBox;
use hylith_play::actor;
use hylith_server::{Call, CommandError, Sender};
use hylith_world::{Entities, Tick, Transform};

use crate::geometry::direction;
use crate::{Npc, explain, watch};

/// How far away an NPC can be looked at.
const LOOK_DISTANCE: f64 = 64.0;
/// How far beside its box a look may pass, since it may be moving.
const LOOK_MARGIN: f64 = 0.5;
/// The ticks after which an NPC that does not think is explained all the same.
const MAX_WAIT_TICKS: u64 = 10;
/// The most lines of one answer.
const MAX_LINES: usize = 200;

/// The calls that wait for a thought: each with its NPC and the tick in which it was made.
#[derive(Resource, Default)]
pub(crate) struct WaitingCalls(Vec<(Call, Entity, u64)>);

pub(crate) fn run(world: &mut World, call: &Call, uuid: Option<&str>) -> Result<(), CommandError> {
    let fail = |text: &str| CommandError::Failed(text.to_owned());
    let npc = match (uuid, call.sender()) {
        (Some(uuid), _) => {
            let npc = uuid.parse().ok().and_then(|uuid| world.resource::<Entities>().by_uuid(uuid));
            npc.filter(|&npc| world.get::<Npc>(npc).is_some())
                .ok_or_else(|| fail("No NPC in a ticking chunk has that UUID. /npc list ROLE shows them."))?
        }
        (None, &Sender::Player { entity, .. }) => {
            looked_at(world, entity).ok_or_else(|| fail("Look at an NPC, or give its UUID."))?
        }
        (None, _) => return Err(fail("Give the NPC's UUID. /npc list ROLE shows them.")),
    };
    if !watch(world, npc) {
        return Err(fail("Its role is missing or broken, so it does nothing and is kept as it was stored."));
    }
    let tick = world.resource::<Tick>().number;
    world.resource_mut::<WaitingCalls>().0.push((call.clone(), npc, tick));
    Ok(())
}

/// The nearest NPC on a player's line of sight.
fn looked_at(world: &World, player: Entity) -> Option<Entity> {
    let (eye, look) = (actor::eye(world, player)?, world.get::<Transform>(player)?.look);
    let end: DVec3 = eye + direction(look.yaw.into(), look.pitch.into()) * LOOK_DISTANCE;
    let npcs = world
        .resource::<Entities>()
        .within(eye, LOOK_DISTANCE)
        .filter(|&(entity, _)| world.get::<Npc>(entity).is_some());
    let hits = npcs.filter_map(|(npc, position)| {
        let bounds = world.get::<BoundingBox>(npc).copied().unwrap_or_default().at(position);
        Some((bounds.shrunk(-LOOK_MARGIN).intersect_line(eye, end)?, npc))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, npc)| npc)
}

pub(crate) fn answer(world: &mut World) {
    let tick = world.resource::<Tick>().number;
    for (call, npc, asked_at) in std::mem::take(&mut world.resource_mut::<WaitingCalls>().0) {
        match explain(world, npc) {
            None => call.fail("The NPC has gone."),
            Some(explanation) if explanation.tick == 0 && tick < asked_at + MAX_WAIT_TICKS => {
                world.resource_mut::<WaitingCalls>().0.push((call, npc, asked_at));
            }
            Some(explanation) => {
                let lines = explanation.lines();
                for line in lines.iter().take(MAX_LINES) {
                    call.reply(line.replace(char::is_control, " "));
                }
                if lines.len() > MAX_LINES {
                    call.reply(format!(
                        "{} more lines are left out. The dashboard's map shows them.",
                        lines.len() - MAX_LINES
                    ));
                }
            }
        }
    }
}
