//! The game's client fails on a packet that comes at the wrong stage or on the wrong stream, and on silence.

use std::time::Duration;

use hylith_bot::{Bot, Connector, Profile};
use hylith_net::AuthMode;
use hylith_protocol::packets::*;

use crate::flat_folder;

/// The next packet. A bot refuses one on the wrong stream, as the game does.
async fn next(bot: &mut Bot) -> AnyPacket {
    tokio::time::timeout(Duration::from_secs(30), bot.next()).await.unwrap().unwrap()
}

#[tokio::test]
async fn each_packet_keeps_to_its_stage_and_stream_and_pings_keep_coming() {
    let dir = flat_folder();
    let booted = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).boot().unwrap();
    let running = booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let connector = Connector::new(running.addresses()[0]).unwrap();
    let mut bob = connector.open(Profile::named("Bob")).await.unwrap();
    bob.send(Bot::greeting());
    while !matches!(next(&mut bob).await, AnyPacket::WorldSettings(_)) {}

    // While Bob is in the setup, there is news that every player is told.
    let mut ada = connector.join(Profile::named("Ada")).await.unwrap();
    ada.say("Hello");
    ada.until(|seen| seen.heard("Hello")).await.unwrap();
    let mut setup = Vec::new();
    while setup.last() != Some(&WorldLoadFinished::default().into()) {
        setup.push(next(&mut bob).await);
    }
    let is_allowed = |id| matches!(id, 21 | 22 | 40..=68 | 72..=94 | 223);
    assert_eq!(setup.iter().map(AnyPacket::info).find(|info| !is_allowed(info.id)), None);
    assert_eq!(setup.iter().filter(|packet| matches!(packet, AnyPacket::UpdateRecipes(_))).count(), 1);

    let (mut pings, mut has_radius) = (0, false);
    while pings < 2 || !has_radius || bob.position().is_none() {
        match next(&mut bob).await {
            AnyPacket::Ping(_) => pings += 1,
            AnyPacket::ViewRadius(_) => has_radius = true,
            packet => assert!(!matches!(packet, AnyPacket::UpdateRecipes(_)), "recipes belong to the setup"),
        }
    }
    tokio::join!(ada.leave(), bob.leave());
    assert_eq!(running.shut_down().await.failures, [""; 0]);
}
