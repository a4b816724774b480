//! Moves packets between a world and the sessions in it.

use bevy_ecs::prelude::*;
use hylith_net::{Close, CloseCode};
use hylith_protocol::{AnyPacket, Packet};
use rustc_hash::FxHashMap;

use crate::{Server, Session};

type Handler = Box<dyn Fn(&mut World, Entity, &AnyPacket) + Send + Sync>;

/// On an entity whose client has gone, once its last packet has been handled.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct Disconnected {
    /// Why the connection ended.
    pub close: Close,
}

/// The packet handlers of one world, by packet id. A valid packet that has none is counted, and otherwise ignored.
#[derive(Default)]
pub(crate) struct Handlers(FxHashMap<u16, Vec<Handler>>);

type Connected = QueryState<(Entity, &'static Session), Without<Disconnected>>;

impl Handlers {
    pub(crate) fn add<P: Packet>(&mut self, handler: impl Fn(&mut World, Entity, &P) + Send + Sync + 'static) {
        self.0.entry(P::INFO.id).or_default().push(Box::new(move |world, entity, packet| {
            if let Some(packet) = packet.get() {
                handler(world, entity, packet);
            }
        }));
    }

    pub(crate) fn into_system(self) -> impl FnMut(&mut World, &mut Connected) + Send + Sync {
        let mut packets = Vec::new();
        move |world, sessions| {
            let links: Vec<_> =
                sessions.iter(world).map(|(entity, session)| (entity, session.link().clone())).collect();
            for (entity, link) in links {
                // Looked at first, so that what a client sent just before it left is still handled.
                let closed = link.closed();
                link.receive(&mut packets);
                // A handler may take the client to another world, where the rest would be out of place.
                for packet in &packets {
                    if world.get_entity(entity).is_err() {
                        break;
                    }
                    if let Err(panic) = hylith_ecs::contain(|| self.handle(world, entity, packet)) {
                        tracing::error!("A handler of {} failed: {panic}", packet.info().name);
                        link.close(Close::text("The server failed to handle a packet.").with_code(CloseCode::Crash));
                    }
                }
                packets.clear();
                if let (Some(close), Ok(mut entity)) = (closed, world.get_entity_mut(entity)) {
                    entity.insert(Disconnected { close });
                }
            }
        }
    }

    fn handle(&self, world: &mut World, entity: Entity, packet: &AnyPacket) {
        match self.0.get(&packet.info().id) {
            Some(handlers) => handlers.iter().for_each(|handler| handler(world, entity, packet)),
            None => world.resource::<Server>().traffic().count_unhandled(packet.info()),
        }
    }
}

/// Sends a packet to every client in one world, encoding it once.
pub fn broadcast<P: Packet>(world: &mut World, packet: &P) {
    let frames = hylith_protocol::Frames::of(packet);
    world.query::<&Session>().iter(world).for_each(|session| session.link().send_encoded(&frames));
}

pub(crate) fn flush(sessions: Query<&Session>) {
    sessions.iter().for_each(|session| session.link().flush());
}
