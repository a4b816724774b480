//! The end of a player's visit.

use bevy_ecs::prelude::*;
use hylith_protocol::packets::{FormattedMessage, RemoveFromServerPlayerList};
use hylith_server::{Disconnected, Server, Session};
use hylith_world::{Chunks, WorldHandle};

use crate::files::{PlayerFiles, Saved};
use crate::player::{Stage, chat_line};
use crate::streaming::View;

pub(crate) fn remove_departed(
    mut departed: Query<(Entity, &Disconnected, &View, Saved)>,
    mut chunks: ResMut<Chunks>,
    (server, files, handle, settings): (
        Res<Server>,
        Res<PlayerFiles>,
        Res<WorldHandle>,
        Res<hylith_world::WorldSettings>,
    ),
    mut commands: Commands,
) {
    for (entity, Disconnected { close, .. }, view, saved) in &mut departed {
        let (session, stage): (&Session, _) = (saved.0, saved.1.stage);
        let client = session.client();
        tracing::info!("{} ({}) left: {close}", client.name, client.uuid);
        view.release(&mut chunks);
        // The file is up to date before the session is dropped, which is what lets the player log in again.
        if settings.saves_players {
            files.record(handle.name(), saved);
            let (files, handle) = (files.clone(), server.clone());
            server
                .workers()
                .write(move || files.write(handle.player_store()).iter().for_each(|error| tracing::error!("{error}")));
        }
        commands.entity(entity).despawn();
        server.broadcast(&RemoveFromServerPlayerList { players: vec![client.uuid] });
        if stage > Stage::Joining {
            let left =
                FormattedMessage::translated("server.general.playerLeftWorld").with_param("username", &client.name);
            server.broadcast(&chat_line(left.with_param("world", handle.name())));
        }
    }
}
