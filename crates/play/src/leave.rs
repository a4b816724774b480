//! The end of a player's visit.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::{FormattedMessage, RemoveFromServerPlayerList};
use hylith_server::{Disconnected, Server};
use hylith_world::WorldHandle;

use crate::files::PlayerFiles;
use crate::player::{Player, chat_line};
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
