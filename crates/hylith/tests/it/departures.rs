//! What the log says when a client goes, and how a referral ends.

use std::time::Duration;

use hylith_bot::{Bot, BotError, Connector, Profile};
use hylith_net::Close;
use hylith_protocol::AnyPacket;
use hylith_protocol::packets::*;
use serde_json::json;

use crate::connections::start;
use crate::flat_folder;
use crate::process::Served;

#[tokio::test(flavor = "multi_thread")]
async fn a_crash_is_logged_with_its_stage_and_what_to_send() {
    let dir = flat_folder();
    let served = Served::start(dir.path());
    let connector = Connector::new(served.address).unwrap();
    let crash = || ClientDisconnect { reason: ClientDisconnectReason::Crash, r#type: DisconnectType::Crash };

    let mut early = connector.open(Profile::named("Ada")).await.unwrap();
    early.send(Bot::greeting());
    while !matches!(early.next().await.unwrap(), AnyPacket::WorldSettings(_)) {}
    early.take_outgoing();
    early.send(crash());
    early.until_closed().await;
    served.wait_for("did not join: the client crashed (type Crash, reason Crash) (it was after the list of files)");
    assert!(served.wait_for("has crashed after the list of files").contains("--trace"));

    let mut late = connector.join(Profile::named("Bob")).await.unwrap();
    late.send(crash());
    late.until_closed().await;
    served.wait_for("has crashed after the setup");

    connector.join(Profile::named("Cy")).await.unwrap().leave().await;
    served.wait_for(&format!("{}) left: the client left (type Disconnect", Profile::named("Cy").uuid));
    drop(connector.join(Profile::named("Di")).await.unwrap());
    served.wait_for("left: the connection was lost: closed by peer");

    let mut other = connector.open(Profile::named("Eve")).await.unwrap();
    other.send(Connect { protocol_crc: 1, protocol_build_number: 300, ..Bot::greeting() });
    other.until_closed().await;
    served.wait_for("the client speaks build 300, and this server build 258");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_referred_client_is_left_to_close_the_connection() {
    let server = start(&json!({}));
    let mut ada = server.join("Ada").await.unwrap();
    let referral = ClientReferral { host_to: Some(HostAddress { host: "127.0.0.1".into(), port: 1 }), data: None };
    server.running.server().players()[0].link.close(Close::refer(referral, "sent on"));
    while !matches!(ada.next().await.unwrap(), AnyPacket::ClientReferral(_)) {}
    assert!(tokio::time::timeout(Duration::from_secs(1), ada.until_closed()).await.is_err());
    assert!(matches!(ada.until_closed().await, BotError::Disconnected { code: 0, .. }), "in the end the server does");
    server.stop().await;
}
