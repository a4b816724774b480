//! Visitors: players who are denied the right to build. They can look and walk, but change and take nothing.

use bevy_ecs::prelude::*;
use hylith_server::{Server, Session};

use crate::actor;

/// A player who is denied this permission is a visitor.
const BUILD: &str = "hylith.build";
/// A visitor who is granted this permission may open and close doors.
const DOORS: &str = "hylith.doors";

pub(crate) fn is_visitor(world: &World, player: Entity) -> bool {
    world.get::<Session>(player).is_some_and(|session| world.resource::<Server>().denies(session.client().uuid, BUILD))
}

/// Whether the player is a visitor. If so, they are told that they cannot do `action`, such as `open chests`.
pub(crate) fn refuse(world: &World, player: Entity, action: &str) -> bool {
    let is_refused = is_visitor(world, player);
    if is_refused {
        actor::complain(world, player, &format!("You are a visitor here, and cannot {action}."));
    }
    is_refused
}

/// As [`refuse`], for a door.
pub(crate) fn refuse_door(world: &World, player: Entity) -> bool {
    let server = world.resource::<Server>();
    let is_granted = world.get::<Session>(player).is_some_and(|session| server.allows(session.client().uuid, DOORS));
    !is_granted && refuse(world, player, "use doors")
}
