//! Ways for plugins to reach the clients that see something.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::ComponentUpdate;
use hylith_protocol::{Frames, Packet};
use hylith_server::Session;
use hylith_voxel::ChunkPos;

use super::Watcher;
use super::replica::Replica;
use crate::streaming::View;

/// Sends a packet, at the end of the tick, to every client that knows `entity`, its own among them.
pub fn tell_viewers<P: Packet>(world: &mut World, entity: Entity, packet: &P) {
    world.get_mut::<Replica>(entity).into_iter().for_each(|mut replica| replica.next_cues.extend(Frames::of(packet)));
}

/// Adds a passing update of `entity`, such as a `CombatTextUpdate`, to what one player is sent in this tick.
pub fn show_to(world: &mut World, player: Entity, entity: Entity, update: ComponentUpdate) {
    world.get_mut::<Watcher>(player).into_iter().for_each(|mut watcher| watcher.asides.push((entity, update.clone())));
}

/// Sends a packet to every client that holds a column.
pub fn tell_column<P: Packet>(world: &mut World, pos: ChunkPos, packet: &P) {
    let frames = Frames::of(packet);
    let mut players = world.query::<(&Session, &View)>();
    players.iter(world).filter(|(_, view)| view.has(pos)).for_each(|(session, _)| session.link().send_encoded(&frames));
}

/// Whether a player's client holds a column.
pub fn has_column(world: &World, player: Entity, pos: ChunkPos) -> bool {
    world.get::<View>(player).is_some_and(|view| view.has(pos))
}
