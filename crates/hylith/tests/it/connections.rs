use std::collections::BTreeMap;
use std::net::{Ipv6Addr, SocketAddr, UdpSocket};

use hylith_bot::{Bot, BotError, Connector, Profile};
use hylith_net::AuthMode;
use hylith_protocol::packets::*;
use hylith_server::Running;
use hylith_voxel::BlockPos;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{flat_folder, write};

pub(crate) struct Local {
    pub(crate) running: Running,
    pub(crate) connector: Connector,
    _dir: TempDir,
}

pub(crate) fn listen(dir: TempDir, auth_mode: AuthMode) -> Local {
    let running =
        hylith::server(dir.path()).auth_mode(auth_mode).boot().unwrap().listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    Local { connector: Connector::new(running.addresses()[0]).unwrap(), running, _dir: dir }
}

pub(crate) fn start(config: &Value) -> Local {
    let dir = flat_folder();
    write(dir.path(), "config.json", config.to_string());
    listen(dir, AuthMode::Insecure)
}

impl Local {
    pub(crate) fn address(&self) -> SocketAddr {
        self.running.addresses()[0]
    }

    pub(crate) async fn join(&self, name: &str) -> Result<Bot, BotError> {
        self.connector.join(Profile::named(name)).await
    }

    /// How the server answers a `Connect`.
    async fn answer(&self, connect: Connect) -> BotError {
        let mut bot = self.connector.open(Profile::named("Ada")).await.unwrap();
        bot.send(connect);
        bot.until_closed().await
    }

    pub(crate) async fn stop(self) {
        assert_eq!(self.running.shut_down().await.failures, [""; 0]);
    }
}

/// Handles packets up to the server's next tick, none of which may put the player back.
pub(crate) async fn next_tick(bot: &mut Bot) {
    loop {
        match bot.next().await.unwrap() {
            AnyPacket::NetworkTick(_) => return,
            packet => assert!(packet.get::<ClientTeleport>().is_none()),
        }
    }
}

pub(crate) fn disconnected(code: u64, reason: &str) -> BotError {
    BotError::Disconnected { code, reason: reason.into() }
}

#[tokio::test]
async fn players_on_both_ip_versions_build_together_and_learn_why_the_server_stops() {
    let server = start(&json!({}));
    let addresses = server.running.addresses();
    assert_eq!(addresses.len(), 1 + usize::from(UdpSocket::bind((Ipv6Addr::LOCALHOST, 0)).is_ok()));
    let mut ada = server.join("Ada").await.unwrap();
    let mut bob = Connector::new(*addresses.last().unwrap()).unwrap().join(Profile::named("Bob")).await.unwrap();
    ada.say("/setblock 1 2 3 Rock_Stone");
    let built = |seen: &hylith_bot::Mirror| {
        seen.block(BlockPos::new(1, 2, 3)) == Some("Rock_Stone") && seen.entities().len() == 2
    };
    assert_eq!(tokio::join!(ada.until(built), bob.until(built)), (Ok(()), Ok(())));
    let (ada, bob, ()) = tokio::join!(ada.until_closed(), bob.until_closed(), server.stop());
    assert_eq!([ada, bob], [0, 0].map(|code| disconnected(code, "client.general.disconnect.serverShuttingDown")));
}

#[tokio::test]
async fn refusals_arrive_with_their_codes() {
    let server = start(&json!({}));
    let other = |protocol_build_number| Connect { protocol_crc: 1, protocol_build_number, ..Bot::greeting() };
    assert_eq!(server.answer(other(100)).await, disconnected(5, "0.7.7"));
    assert_eq!(server.answer(other(300)).await, disconnected(6, "0.7.7"));
    server.stop().await;

    let dir = flat_folder();
    let booted = hylith_server::ServerBuilder::new(dir.path()).auth_mode(AuthMode::Insecure).boot().unwrap();
    let running = booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let bare = Local { connector: Connector::new(running.addresses()[0]).unwrap(), running, _dir: dir };
    let editor = Connect { client_type: ClientType::Editor, ..Bot::greeting() };
    assert_eq!(bare.answer(editor).await, disconnected(0, "client.general.disconnect.editorNotSupported"));
    bare.stop().await;

    let server = listen(flat_folder(), AuthMode::default());
    let refusal = server.answer(Bot::greeting()).await;
    assert!(
        matches!(&refusal, BotError::Disconnected { code: 2, reason } if reason.contains("serverRequiresAuthentication")),
        "{refusal}"
    );
    server.stop().await;
}

#[tokio::test]
async fn a_wrong_password_is_refused_and_does_not_displace_its_player() {
    let server = start(&json!({"Password": "sésame"}));
    let mut profile = Profile::named("Ada");
    profile.password = "sésame".into();
    let mut ada = server.connector.join(profile).await.unwrap();
    let started = std::time::Instant::now();
    assert_eq!(server.join("Ada").await.err(), Some(disconnected(2, "Wrong password.")));
    // A lower bound, which no load on the machine can break.
    assert!(started.elapsed().as_millis() >= 750, "the second and third attempt must have waited");
    ada.say("/who");
    ada.until(|seen| seen.heard("1 online: Ada")).await.unwrap();
    server.stop().await;
}

#[tokio::test]
async fn floods_and_bad_frames_end_only_their_own_connection() {
    let server = start(&json!({}));
    let mut bystander = server.join("Bob").await.unwrap();
    let mut ada = server.join("Ada").await.unwrap();
    (0..20_000).for_each(|_| ada.send(ClientMovement::default()));
    assert_eq!(ada.until_closed().await, disconnected(1, "You are sending too fast."));
    for (length, id, reason) in [
        (0, 9999, "Protocol error: there is no packet with the id 9999"),
        (1 << 30, 290, "Protocol error: SyncInteractionChains claims 1073741824 bytes; the limit is 65536"),
        (0, 108, "Protocol error: ClientMovement, at byte 0: the payload ends early"),
        (0, 33, "client.general.disconnect.protocol.unexpectedPacket packetId=33"),
    ] {
        let mut ada = server.join("Ada").await.unwrap();
        ada.send_bytes([length, id].map(i32::to_le_bytes).as_flattened()).unwrap();
        assert_eq!(ada.until_closed().await, disconnected(0, reason));
    }
    bystander.say("/who");
    bystander.until(|seen| seen.heard("online: ")).await.unwrap();
    server.stop().await;
}

#[tokio::test]
async fn a_silent_client_times_out() {
    let server = start(&json!({"ConnectionTimeouts": {"AuthTimeout": "PT0.05S"}}));
    let mut bot = server.connector.open(Profile::named("Ada")).await.unwrap();
    bot.send(Bot::greeting());
    bot.next().await.unwrap();
    bot.take_outgoing();
    assert_eq!(bot.until_closed().await, disconnected(4, "Timed out waiting for the login."));
    server.stop().await;
}

#[tokio::test]
async fn the_setup_brings_every_registry_and_each_file_in_parts() {
    let (dir, mut large) = (flat_folder(), vec![0; 3_000_000]);
    fastrand::Rng::with_seed(1).fill(&mut large);
    write(dir.path(), "mods/m/manifest.json", r#"{"Group": "Test", "Name": "Files"}"#);
    write(dir.path(), "mods/m/Common/Sounds/Large.ogg", &large);
    let server = listen(dir, AuthMode::Insecure);
    let mut profile = Profile::named("Ada");
    profile.fetch_files = true;
    let mut bot = server.connector.open(profile).await.unwrap();
    bot.send(Bot::greeting());
    let (mut listed, mut files, mut ids) = (Vec::new(), Vec::<(Asset, Vec<_>)>::new(), Vec::new());
    while ids.last() != Some(&22) {
        let packet = bot.next().await.unwrap();
        ids.push(packet.info().id);
        match packet {
            AnyPacket::WorldSettings(settings) => listed = settings.required_assets.unwrap(),
            AnyPacket::AssetInitialize(start) => files.push((start.asset, Vec::new())),
            AnyPacket::AssetPart(part) => files.last_mut().unwrap().1.push(part.part.unwrap()),
            _ => {}
        }
    }
    assert_eq!(files.iter().map(|(asset, _)| asset.clone()).collect::<Vec<_>>(), listed);
    for (asset, parts) in &files {
        assert_eq!(hex::encode(ring::digest::digest(&ring::digest::SHA256, &parts.concat())), asset.hash);
    }
    let sizes: BTreeMap<_, Vec<_>> =
        files.iter().map(|(asset, parts)| (&*asset.name, parts.iter().map(|part| part.len()).collect())).collect();
    assert_eq!(sizes["Sounds/Large.ogg"], [2_621_440, 378_560]);
    let mut after_files = ids.split_off(ids.iter().position(|&id| id == 28).unwrap() + 1);
    assert_eq!(after_files.split_off(51), [64, 21, 22]);
    after_files.sort_unstable();
    assert_eq!(after_files, (40..=63).chain(65..=68).chain(72..=94).collect::<Vec<_>>());

    let mut bot = server.connector.open(Profile::named("Bob")).await.unwrap();
    bot.send(Bot::greeting());
    while bot.next().await.unwrap().get::<WorldSettings>().is_none() {}
    bot.take_outgoing();
    bot.send(RequestAssets { assets: Some(vec![Asset { hash: "00".into(), name: "../config.json".into() }]) });
    assert_eq!(bot.until_closed().await, disconnected(0, "No file has the hash \"00\"."));
    server.stop().await;
}
