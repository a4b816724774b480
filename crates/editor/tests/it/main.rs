//! The editor's packets, over real connections.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a failed test names its line")]

mod editing;
mod files;
mod packs;
mod playing;
mod reading;

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use hylith_bot::{Bot, Connector, Profile};
use hylith_net::AuthMode;
use hylith_protocol::Packet;
use hylith_protocol::packets::*;
use hylith_server::{Running, ServerBuilder, ServerCommands};
use serde_json::{Value, json};
use tempfile::TempDir;

const LAMP: &str = "Server/Item/Items/Lamp.json";
const LAMP_TEXT: &str =
    "{\r\n\t\"Parent\": \"Brick\",\r\n\t\"MaxStack\":  5,\r\n\t\"Categories\": [\"A\", \"B\"]\r\n}\r\n";
const BRICK: &str = "Server/Item/Items/Brick.json";

/// A server with the folder `Test:Mod` and the archive `Test:Zip`. Ada and Bob may edit, Cy all but packs, and Eve nothing.
struct Studio {
    running: Running,
    dir: TempDir,
}

struct Client {
    bot: Bot,
    /// What has come, and has not been asked for yet.
    inbox: Vec<AnyPacket>,
    token: i32,
}

fn at(path: &str) -> Option<AssetPath> {
    within("Test:Mod", path)
}

fn within(pack: &str, path: &str) -> Option<AssetPath> {
    Some(AssetPath { pack: Some(pack.into()), path: Some(path.into()) })
}

fn command(r#type: JsonUpdateType, path: &[&str], value: Value) -> JsonUpdateCommand {
    let (path, value) = (path.iter().map(|&key| key.into()).collect(), json!({"value": value}).to_string());
    JsonUpdateCommand { r#type, path: Some(path), value: Some(value), ..Default::default() }
}

fn write(place: PathBuf, text: impl AsRef<[u8]>) {
    fs::create_dir_all(place.parent().unwrap()).unwrap();
    fs::write(place, text).unwrap();
}

impl Studio {
    fn new() -> Self {
        let (dir, uuid) = (tempfile::tempdir().unwrap(), |name| Profile::named(name).uuid.to_string());
        let file = |path: &str, text: &str| write(dir.path().join(path), text);
        let editor = json!({"groups": ["hytale:ServerEditor"]});
        let users =
            json!({uuid("Ada"): editor, uuid("Bob"): editor, uuid("Cy"): {"permissions": ["hytale.editor.asset"]}});
        file("permissions.json", &json!({"users": users}).to_string());
        file("universe/worlds/default/config.json", r#"{"Version": 4, "WorldGen": {"Type": "Flat"}}"#);
        file(
            "mods/Mod/manifest.json",
            r#"{"Name": "Mod", "Group": "Test", "Mine": 1, "Dependencies": {"Test:Zip": "*"}}"#,
        );
        file(&format!("mods/Mod/{LAMP}"), LAMP_TEXT);
        let mut zip = zip::ZipWriter::new(fs::File::create(dir.path().join("mods/Zip.zip")).unwrap());
        let brick = r#"{"BlockType": {"Material": "Solid", "Group": "Masonry"}}"#;
        for (path, text) in [("manifest.json", r#"{"Group": "Test", "Name": "Zip"}"#), (BRICK, brick)] {
            zip.start_file(path, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(text.as_bytes()).unwrap();
        }
        zip.finish().unwrap();
        let server = ServerBuilder::new(dir.path()).auth_mode(AuthMode::Insecure).watch_files(false);
        let server = server.plugin(ServerCommands).plugin(hylith_play::PlayPlugin::default());
        let server =
            server.plugin(hylith_npc::NpcPlugin::default()).plugin(hylith_interactions::InteractionsPlugin::default());
        let booted = server.plugin(hylith_editor::EditorPlugin::default()).boot().unwrap();
        Self { running: booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap(), dir }
    }

    async fn open(&self, name: &str, client_type: ClientType) -> Client {
        let mut profile = Profile::named(name);
        profile.view_radius = 1;
        let mut bot = Connector::new(self.running.addresses()[0]).unwrap().open(profile).await.unwrap();
        bot.send(Connect { client_type, ..Bot::greeting() });
        Client { bot, inbox: Vec::new(), token: 0 }
    }

    async fn editor(&self, name: &str) -> Client {
        let mut editor = self.open(name, ClientType::Editor).await;
        editor.get::<AssetEditorModsDirectories>().await;
        editor
    }

    async fn player(&self, name: &str) -> Client {
        let mut player = self.open(name, ClientType::Game).await;
        player.get::<SetColumn>().await;
        player.inbox.clear();
        player
    }

    fn place(&self, path: &str) -> PathBuf {
        self.dir.path().join("mods/Mod").join(path)
    }

    fn text(&self, path: &str) -> String {
        fs::read_to_string(self.place(path)).unwrap()
    }

    async fn stop(self, clients: impl IntoIterator<Item = Client>) {
        for client in clients {
            client.bot.leave().await;
        }
        assert_eq!(self.running.shut_down().await.failures, [""; 0]);
    }
}

impl Client {
    async fn take(&mut self, is_it: impl Fn(&AnyPacket) -> bool) -> AnyPacket {
        loop {
            if let Some(at) = self.inbox.iter().position(&is_it) {
                return self.inbox.remove(at);
            }
            self.inbox.push(self.bot.next().await.unwrap());
        }
    }

    /// The oldest packet of a type that has not been taken.
    async fn get<P: Packet + Clone>(&mut self) -> P {
        let taken =
            tokio::time::timeout(Duration::from_secs(60), self.take(|packet| packet.get::<P>().is_some())).await;
        taken.unwrap_or_else(|_| panic!("no {} came", P::INFO.name)).get::<P>().unwrap().clone()
    }

    /// Waits until all that was sent so far has been handled.
    async fn settle(&mut self) {
        self.bot.send(AssetEditorRequestDataset::default());
        self.get::<AssetEditorRequestDatasetReply>().await;
    }

    fn has<P: Packet>(&self) -> bool {
        self.inbox.iter().any(|packet| packet.get::<P>().is_some())
    }

    /// Sends a request with a new token, and gives its answer, which must be the only one.
    async fn ask<P: Into<AnyPacket>>(&mut self, request: impl FnOnce(i32) -> P) -> AnyPacket {
        self.token += 1;
        self.bot.send(request(self.token));
        self.settle().await;
        let is_answer =
            |packet: &mut AnyPacket| (300..360).contains(&packet.info().id) && packet.to_json()["token"] == self.token;
        let [answer] = self.inbox.extract_if(.., is_answer).collect::<Vec<_>>().try_into().unwrap();
        answer
    }

    /// `ok`, or why a request has failed.
    async fn outcome<P: Into<AnyPacket>>(&mut self, request: impl FnOnce(i32) -> P) -> String {
        match self.ask(request).await {
            AnyPacket::FailureReply(failure) => {
                failure.message.unwrap().to_string().replace("server.assetEditor.messages.", "")
            }
            _ => "ok".into(),
        }
    }

    async fn popup(&mut self) -> String {
        self.get::<AssetEditorPopupNotification>().await.message.unwrap().to_string()
    }

    async fn edit(&mut self, path: Option<AssetPath>, commands: Vec<JsonUpdateCommand>) -> String {
        self.outcome(|token| AssetEditorUpdateJsonAsset { token, path, commands: Some(commands), ..Default::default() })
            .await
    }

    async fn create(&mut self, path: Option<AssetPath>, data: impl Into<Vec<u8>>) -> String {
        self.outcome(|token| AssetEditorCreateAsset {
            token,
            path,
            data: Some(data.into().into()),
            ..Default::default()
        })
        .await
    }

    async fn select(&mut self, path: Option<AssetPath>) {
        self.bot.send(AssetEditorSelectAsset { path });
        self.settle().await;
    }
}
