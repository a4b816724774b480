//! The end of a player's visit.

use bevy_ecs::prelude::*;
use hylith_ecs::{EntityRemoving, Raised};
use hylith_protocol::packets::{FormattedMessage, RemoveFromServerPlayerList};
use hylith_server::{Disconnected, Server, Session};
use hylith_world::WorldHandle;

use crate::files::{self, PlayerFiles};
use crate::player::{Player, chat_line};
use crate::streaming::View;
use crate::travel;

pub(crate) fn remove_departed(world: &mut World, departed: &mut QueryState<(Entity, &Disconnected, &Player)>) {
    let departed: Vec<_> =
        departed.iter(world).map(|(entity, gone, player)| (entity, gone.close.clone(), player.is_joining())).collect();
    for (entity, close, was_joining) in departed {
        // The document is up to date before the session is dropped, which is what lets the player log in again.
        let Some(client) = travel::depart(world, entity).map(|traveller| traveller.session.client().clone()) else {
            continue;
        };
        tracing::info!("{} ({}) left: {close}", client.name, client.uuid);
        let (server, files) = (world.resource::<Server>(), world.resource::<PlayerFiles>().clone());
        let handle = server.clone();
        server
            .workers()
            .write(move || files.write(handle.player_store()).iter().for_each(|error| tracing::error!("{error}")));
        server.broadcast(&RemoveFromServerPlayerList { players: vec![client.uuid] });
        if !was_joining {
            let left =
                FormattedMessage::translated("server.general.playerLeftWorld").with_param("username", &client.name);
            server.broadcast(&chat_line(left.with_param("world", world.resource::<WorldHandle>().name())));
        }
    }
}

/// Tidies up after a plugin that removes a player's entity, which ends their session.
pub(crate) fn dismiss(world: &mut World, removing: &mut Raised<EntityRemoving>) {
    let entity = removing.entity;
    if world.get::<Player>(entity).is_none_or(|player| player.is_departing) {
        return;
    }
    files::record(world, entity);
    if let Some(mut view) = world.entity_mut(entity).take::<View>() {
        view.release(&mut world.resource_mut());
    }
    if let Some(client) = world.get::<Session>(entity).map(Session::client) {
        tracing::info!("{} ({}) left: a plugin removed their entity", client.name, client.uuid);
        world.resource::<Server>().broadcast(&RemoveFromServerPlayerList { players: vec![client.uuid] });
    }
}
