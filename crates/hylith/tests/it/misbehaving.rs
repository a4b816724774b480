//! Clients that break the rules, each beside a player who must not notice.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use hylith_bot::{Bot, BotError, Mirror, Profile};
use hylith_protocol::packets::*;
use hylith_protocol::{Channel, FrameReader, Frames, Packet, Side};
use quinn::{Connection, ConnectionError, Endpoint, RecvStream, SendStream, TransportConfig};
use serde_json::{Value, json};
use tokio::sync::Notify;
use tokio::time::timeout;

use crate::connections::{Local, disconnected, next_tick, start};
use crate::relay::Relay;

/// Runs `mischief` beside a player who walks at every tick, tells it of those ticks, and is never corrected or dropped.
async fn beside_a_player(config: Value, mischief: impl AsyncFnOnce(&Local, &Notify)) {
    let (server, ticks) = (start(&config), Notify::new());
    let mut profile = Profile::named("Bystander");
    profile.password = config["Password"].as_str().unwrap_or_default().into();
    let mut bystander = server.connector.join(profile).await.unwrap();
    let home = bystander.position().unwrap();
    let walk = async {
        for step in 0.. {
            bystander.move_to(home + DVec3::X * f64::from(step % 8) / 8.0);
            next_tick(&mut bystander).await;
            ticks.notify_waiters();
        }
    };
    tokio::select! {
        () = walk => {}
        done = timeout(Duration::from_secs(120), mischief(&server, &ticks)) => done.unwrap(),
    }
    bystander.until(|seen| seen.players().len() == 1).await.unwrap();
    bystander.say("/who");
    bystander.until(|seen| seen.heard("1 online: Bystander")).await.unwrap();
    tokio::join!(bystander.until_closed(), server.stop());
}

/// A socket on a loopback address, whose connections take only 4 KiB ahead of their reader.
fn endpoint(address: impl Into<IpAddr>) -> Endpoint {
    let (mut config, mut transport) = (hylith_net::client_config().unwrap().0, TransportConfig::default());
    transport.stream_receive_window(4096u32.into());
    config.transport_config(Arc::new(transport));
    let mut endpoint = Endpoint::client((address.into(), 0).into()).unwrap();
    endpoint.set_default_client_config(config);
    endpoint
}

async fn connect(endpoint: &Endpoint, server: &Local) -> Result<Connection, ConnectionError> {
    endpoint.connect(server.address(), "localhost").unwrap().await
}

/// A client that reads and writes only when it is told to.
struct Manual {
    connection: Connection,
    send: SendStream,
    _receive: RecvStream,
}

impl Manual {
    /// Goes through the login like the game, and stops reading when the packet `last` has come, without answering it.
    async fn until(server: &Local, name: &str, last: &str) -> Self {
        let connection = connect(&endpoint([127, 0, 0, 1]), server).await.unwrap();
        let (mut send, mut receive) = connection.open_bi().await.unwrap();
        let mut profile = Profile::named(name);
        profile.password = "sesame".into();
        let (mut mirror, mut reader) = (Mirror::new(profile), FrameReader::new(Side::Client, Channel::Default));
        mirror.send(Bot::greeting());
        loop {
            for packet in mirror.take_outgoing() {
                send.write_all(Frames::of_any(&packet).unwrap().bytes()).await.unwrap();
            }
            match reader.next(|_| Some(usize::MAX)).unwrap() {
                Some(frame) if frame.info().name == last => return Self { connection, send, _receive: receive },
                Some(frame) => mirror.receive(&frame.decode().unwrap()).unwrap(),
                None => reader.push(&receive.read_chunk(usize::MAX, true).await.unwrap().unwrap().bytes),
            }
        }
    }

    /// Sends a piece at each tick until the server closes, and tells how it did.
    async fn keep_sending(mut self, ticks: &Notify, mut pieces: impl Iterator<Item = &[u8]>) -> BotError {
        while self.connection.close_reason().is_none() {
            _ = self.send.write_all(pieces.next().unwrap_or_default()).await;
            ticks.notified().await;
        }
        closed(&self.connection).await
    }
}

async fn closed(connection: &Connection) -> BotError {
    match connection.closed().await {
        ConnectionError::ApplicationClosed(close) => {
            disconnected(close.error_code.into(), &String::from_utf8_lossy(&close.reason))
        }
        error => BotError::Lost(error.to_string()),
    }
}

fn bytes(packet: &impl Packet) -> Vec<u8> {
    Frames::of(packet).unwrap().bytes().to_vec()
}

#[tokio::test]
async fn packets_that_are_large_deep_or_highly_compressed_are_refused() {
    let chains = |chain| bytes(&SyncInteractionChains { updates: vec![chain] });
    let gaps = |count| chains(SyncInteractionChain { interaction_data: Some(vec![None; count]), ..Default::default() });
    let scene = |size| bytes(&UpdateMachinimaScene { scene: Some(vec![0; size].into()), ..Default::default() });
    // The id of a fork of a fork, 6,000 deep, which the encoder would not make.
    let link = [&[1][..], &[0; 8]].concat();
    let shallow = SyncInteractionChain { forked_id: Some(ForkedChainId::default()), ..Default::default() };
    let mut deep = chains(shallow);
    deep.splice(deep.len() - 9..deep.len() - 9, link.repeat(6000));
    let length = deep.len() as u32 - 8;
    deep[..4].copy_from_slice(&length.to_le_bytes());
    let file = AssetEditorUpdateAsset { data: Some(vec![0; 100_000].into()), ..Default::default() };
    let cases = [
        (
            bytes(&RemoveMapMarker { marker_id: "x".repeat(5000) }),
            0,
            "RemoveMapMarker claims 5002 bytes; the limit is 4096",
        ),
        // The header is enough.
        (bytes(&file)[..8].to_vec(), 0, "the limit is 4096"),
        (bytes(&PointToolDuplicate { point_ids: vec![String::new(); 3000] }), 0, "too many items"),
        (gaps(2100), 0, "too many items"),
        (deep, 0, "nested too deeply"),
        (scene(4_000_000), 0, "the limit is 1048576"),
        // Each of these is allowed, and takes a thousand times its size.
        (gaps(600).repeat(500), 1, "too fast"),
        (scene(1_000_000).repeat(30), 1, "too fast"),
    ];
    beside_a_player(json!({}), async |server, _| {
        for (frames, code, text) in cases {
            let mut ada = server.join("Ada").await.unwrap();
            ada.send_bytes(&frames).unwrap();
            let BotError::Disconnected { code: found, reason } = ada.until_closed().await else { panic!("{text}") };
            // On a slow machine the inbox is full before the rate is spent.
            let is_full = code == 1 && reason == "You sent more than the server could handle.";
            assert!(found == code && (reason.contains(text) || is_full), "{text}: {found}, {reason}");
        }
    })
    .await;
}

#[tokio::test]
async fn a_request_for_files_may_not_be_much_longer_than_their_list() {
    beside_a_player(json!({}), async |server, ticks| {
        let request = bytes(&RequestAssets { assets: Some(vec![Asset::default(); 100_000]) });
        assert!(request.len() < 1000);
        let ada = Manual::until(server, "Ada", "WorldSettings").await;
        let end = ada.keep_sending(ticks, [&request[..]].into_iter()).await;
        assert!(end.to_string().contains("RequestAssets claims 6500004 bytes"), "{end}");
    })
    .await;
}

#[tokio::test]
async fn a_player_who_talks_but_never_reads_is_dropped() {
    beside_a_player(json!({"ConnectionTimeouts": {"PlayTimeout": "PT3S"}}), async |server, ticks| {
        let help = bytes(&ChatMessage { message: Some("/help".into()) });
        let ada = Manual::until(server, "Ada", "SetClientId").await;
        let end = ada.keep_sending(ticks, std::iter::repeat(&help[..])).await;
        assert_eq!(end, disconnected(4, "Your client has stopped reading."));
    })
    .await;
}

#[tokio::test]
async fn a_player_who_vanishes_is_saved_and_gives_up_their_place() {
    let config = json!({"MaxPlayers": 2, "ConnectionTimeouts": {"PlayTimeout": "PT3S"}});
    beside_a_player(config, async |server, ticks| {
        let relay = Relay::start(server.address(), 0.0, Duration::ZERO).await;
        let mut ada = relay.connector.join(Profile::named("Ada")).await.unwrap();
        ada.say("/give Rock_Stone 7");
        ada.until(|seen| seen.count("Rock_Stone") == 7).await.unwrap();
        let link = server.running.server().player(ada.profile().uuid).unwrap().link;
        relay.set_cut(true);
        while server.running.server().players().len() > 1 {
            ticks.notified().await;
        }
        assert_eq!(link.closed().unwrap().cause, "Timed out waiting for any packet.");
        let mut ada = server.join("Ada").await.unwrap();
        ada.until(|seen| seen.count("Rock_Stone") == 7).await.unwrap();
        ada.leave().await;
    })
    .await;
}

#[tokio::test]
async fn a_login_that_stops_or_drags_on_times_out_at_every_stage() {
    let keys = ["InitialTimeout", "AuthTimeout", "PasswordTimeout", "SetupAssetsRequest", "SetupSendAssets"];
    let timeouts: Value = keys.into_iter().map(|key| (key, "PT3S")).collect();
    let config = json!({"Password": "sesame", "MaxPlayers": 4, "ConnectionTimeouts": timeouts});
    beside_a_player(config, async |server, ticks| {
        let (socket, radius) = (endpoint([127, 0, 0, 1]), bytes(&ViewRadius { value: 32 }));
        let mute = async { closed(&connect(&socket, server).await.unwrap()).await };
        let dribbling = async {
            let greeting = bytes(&Connect { identity_token: Some("x".repeat(8000)), ..Bot::greeting() });
            let connection = connect(&socket, server).await.unwrap();
            let (send, _receive) = connection.open_bi().await.unwrap();
            Manual { connection, send, _receive }.keep_sending(ticks, greeting.chunks(1)).await
        };
        let stop_at = async |name, last, filler: &[u8]| {
            Manual::until(server, name, last).await.keep_sending(ticks, std::iter::repeat(filler)).await
        };
        let ends = tokio::join!(
            mute,
            dribbling,
            stop_at("Ada", "RequestInsecurePlayerOptions", &[]),
            stop_at("Bob", "ConnectAccept", &[]),
            stop_at("Cy", "WorldSettings", &radius),
            stop_at("Di", "WorldLoadFinished", &radius),
        );
        let [mute, others @ ..]: [_; 6] = ends.into();
        assert_eq!(mute, disconnected(4, "timed out waiting for Connect"));
        let awaited = ["Connect", "the login", "the password", "RequestAssets", "SetupFinalize"];
        assert_eq!(others, awaited.map(|what| disconnected(4, &format!("Timed out waiting for {what}."))));
    })
    .await;
}

#[tokio::test]
async fn a_connection_can_leave_only_one_window_of_bytes_with_the_server() {
    beside_a_player(json!({}), async |server, ticks| {
        let connection = connect(&endpoint([127, 0, 0, 1]), server).await.unwrap();
        let (mut streams, mut taken) = (Vec::new(), 0);
        while let Ok(opened) = timeout(Duration::ZERO, connection.open_bi()).await {
            streams.push(opened.unwrap());
        }
        assert_eq!(streams.len(), 8);
        assert!(timeout(Duration::ZERO, connection.open_uni()).await.is_err());
        assert_eq!(connection.max_datagram_size(), None);
        for (send, _) in streams[1..].iter_mut() {
            taken += timeout(Duration::ZERO, send.write(&[0; 100_000])).await.map_or(0, Result::unwrap);
            ticks.notified().await;
        }
        assert_eq!(taken, 128 << 10);
    })
    .await;
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "needs a second loopback address")]
async fn one_address_cannot_keep_others_out_with_idle_connections() {
    let config =
        json!({"ConnectionTimeouts": {"InitialTimeout": "PT120S"}, "RateLimit": {"HandshakesPerSecond": 100_000}});
    beside_a_player(config, async |server, _| {
        let (socket, mut idle) = (endpoint([127, 0, 0, 2]), Vec::new());
        for _ in 0..1024 {
            idle.push(connect(&socket, server).await.unwrap());
        }
        assert!(matches!(connect(&socket, server).await, Err(ConnectionError::ConnectionClosed(_))));
        server.join("Ada").await.unwrap().leave().await;
        idle[0].closed().await;
        assert!(idle[1..].iter().all(|connection| connection.close_reason().is_none()));
    })
    .await;
}
