//! The list of players that every client shows.

use std::time::Duration;

use hylith_protocol::packets::*;
use hylith_server::{Online, Server, Session};
use uuid::Uuid;

/// The time between two reports of everyone's ping.
const PING_REPORT_INTERVAL: Duration = Duration::from_secs(10);
/// A report is long and goes to everyone, so it goes to this many at a time, with a pause.
const REPORTS_AT_ONCE: usize = 16;
/// The pause after each such group.
const PAUSE: Duration = Duration::from_millis(100);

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
    let mut due = tokio::time::Instant::now();
    loop {
        due = (due + PING_REPORT_INTERVAL).max(tokio::time::Instant::now());
        tokio::time::sleep_until(due).await;
        let everyone = server.players();
        let players = everyone.iter().map(|player| (player.uuid, ping(player))).collect();
        let report = hylith_protocol::Frames::of(&UpdateServerPlayerListPing { players });
        for some in everyone.chunks(REPORTS_AT_ONCE) {
            some.iter().for_each(|player| player.link.send_encoded(&report));
            tokio::time::sleep(PAUSE).await;
        }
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
