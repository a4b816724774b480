//! Moves packets between a world and the sessions in it.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_ecs::Label;
use hylith_net::{Close, CloseCode};
use hylith_protocol::{AnyPacket, Packet};
use rustc_hash::FxHashMap;

use crate::{Server, Session};

type Handler = Arc<dyn Fn(&mut World, Entity, &AnyPacket) + Send + Sync>;

/// On an entity whose client has gone, once its last packet has been handled.
#[derive(Component, Clone, Debug)]
#[non_exhaustive]
pub struct Disconnected {
    /// Why the connection ended.
    pub close: Close,
}

/// The packet handlers of one world, as a resource. A change takes effect with the next packet.
///
/// A valid packet that has no handler is counted, and otherwise ignored.
#[derive(Resource, Default)]
pub struct PacketHandlers {
    /// Each list is shared, so that a packet can go through it while a handler changes the resource.
    by_packet_id: FxHashMap<u16, Arc<Vec<Entry>>>,
    consumers: FxHashMap<u16, fn(&mut World, Entity, AnyPacket)>,
}

#[derive(Clone)]
struct Entry {
    name: Option<Label>,
    handler: Handler,
}

impl PacketHandlers {
    /// Calls `handler` with each `P` that a client in this world sends, and the entity that holds its [`Session`].
    /// Several handlers may share a name, such as all those of one script.
    pub fn add<P: Packet>(
        &mut self,
        name: impl Into<Label>,
        handler: impl Fn(&mut World, Entity, &P) + Send + Sync + 'static,
    ) {
        self.push(Some(name.into()), handler);
    }

    /// Gives each `P` to `consumer` once its handlers have seen it, which saves copying a large packet that is to be kept.
    /// A type has one consumer.
    pub fn set_consumer<P: Packet>(&mut self, consumer: fn(&mut World, Entity, AnyPacket)) {
        self.consumers.insert(P::INFO.id, consumer);
    }

    /// Removes the handlers with this name, and tells whether there were any.
    pub fn remove(&mut self, name: &str) -> bool {
        let mut has_removed = false;
        self.by_packet_id.retain(|_, entries| {
            let count = entries.len();
            Arc::make_mut(entries).retain(|entry| entry.name.as_deref() != Some(name));
            has_removed |= entries.len() < count;
            !entries.is_empty()
        });
        has_removed
    }

    /// Removes every handler of `P`, named or not, and its consumer, and tells whether there were any.
    pub fn remove_all<P: Packet>(&mut self) -> bool {
        self.by_packet_id.remove(&P::INFO.id).is_some() | self.consumers.remove(&P::INFO.id).is_some()
    }

    pub(crate) fn push<P: Packet>(
        &mut self,
        name: Option<Label>,
        handler: impl Fn(&mut World, Entity, &P) + Send + Sync + 'static,
    ) {
        let handler: Handler = Arc::new(move |world, entity, packet| {
            if let Some(packet) = packet.get() {
                handler(world, entity, packet);
            }
        });
        Arc::make_mut(self.by_packet_id.entry(P::INFO.id).or_default()).push(Entry { name, handler });
    }
}

/// The system that gives each client's packets to the handlers, and marks the clients whose connection has ended.
pub(crate) fn receive(
    world: &mut World,
    sessions: &mut QueryState<(Entity, &'static Session), Without<Disconnected>>,
    mut packets: Local<Vec<AnyPacket>>,
) {
    sessions.iter(world).for_each(|(_, session)| session.link().prefetch());
    let links: Vec<_> = sessions.iter(world).map(|(entity, session)| (entity, session.link().clone())).collect();
    for (entity, link) in links {
        // This is read before the packets, so that what a client sent just before it left is still handled.
        let closed = link.closed();
        link.receive(&mut packets);
        for packet in packets.drain(..) {
            // A handler may have moved the client to another world, for which the remaining packets were not meant.
            if world.get_entity(entity).is_err() {
                break;
            }
            let name = packet.info().name;
            if let Err(panic) = hylith_ecs::contain(|| handle(world, entity, packet)) {
                tracing::error!("A handler of {name} failed: {panic}");
                link.close(Close::text("The server failed to handle a packet.").with_code(CloseCode::Crash));
            }
        }
        if let (Some(close), Ok(mut entity)) = (closed, world.get_entity_mut(entity)) {
            entity.insert(Disconnected { close });
        }
    }
}

fn handle(world: &mut World, entity: Entity, packet: AnyPacket) {
    let (handlers, id) = (world.resource::<PacketHandlers>(), packet.info().id);
    let (entries, consumer) = (handlers.by_packet_id.get(&id).cloned(), handlers.consumers.get(&id).copied());
    if entries.is_none() && consumer.is_none() {
        return world.resource::<Server>().traffic().count_unhandled(packet.info());
    }
    for entry in entries.iter().flat_map(|entries| entries.iter()) {
        (entry.handler)(world, entity, &packet);
    }
    if let Some(consumer) = consumer {
        consumer(world, entity, packet);
    }
}

/// Sends a packet to every client in one world, encoding it once.
pub fn broadcast<P: Packet>(world: &mut World, packet: &P) {
    let frames = hylith_protocol::Frames::of(packet);
    world.query::<&Session>().iter(world).for_each(|session| session.link().send_encoded(&frames));
}

pub(crate) fn flush(sessions: Query<&Session>) {
    sessions.iter().for_each(|session| session.link().prefetch());
    sessions.iter().for_each(|session| session.link().flush());
}
