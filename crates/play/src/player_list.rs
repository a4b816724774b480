//! The list of players that every client shows.

use std::time::Duration;

use hylith_protocol::packets::*;
use hylith_server::{Online, Server, Session};
use uuid::Uuid;

const PING_REPORTS: Duration = Duration::from_secs(10);

/// Tells a newcomer of everyone, and everyone of the newcomer.
pub(crate) fn add(server: &Server, session: &Session) {
    let everyone = list(server, None);
    let newcomer = everyone.players.iter().filter(|player| player.uuid == session.client().uuid).cloned().collect();
    session.link().send(&everyone);
    server.broadcast(&AddToServerPlayerList { players: newcomer });
}

/// Sends the list again to a player who has begun to play, and tells everyone their world.
pub(crate) fn place(server: &Server, session: &Session, world_uuid: Uuid) {
    session.link().send(&list(server, Some(world_uuid)));
    server.broadcast(&UpdateServerPlayerList {
        players: vec![ServerPlayerListUpdate { uuid: session.client().uuid, world_uuid }],
    });
}

pub(crate) async fn report_pings(server: Server) {
    loop {
        tokio::time::sleep(PING_REPORTS).await;
        let players = server.players().iter().map(|player| (player.uuid, ping(player))).collect();
        server.broadcast(&UpdateServerPlayerListPing { players });
    }
}

fn list(server: &Server, world_uuid: Option<Uuid>) -> AddToServerPlayerList {
    let entry = |player: Online| ServerPlayerListPlayer {
        uuid: player.uuid,
        ping: ping(&player),
        username: Some(player.name),
        world_uuid,
        ..ServerPlayerListPlayer::default()
    };
    AddToServerPlayerList { players: server.players().into_iter().map(entry).collect() }
}

fn ping(player: &Online) -> i32 {
    player.link.round_trip().as_millis().try_into().unwrap_or(i32::MAX)
}
