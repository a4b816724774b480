//! Files that are saved while the server runs.

use std::fs;

use hylith_bot::{Bot, Connector, Profile};
use hylith_net::AuthMode;
use hylith_protocol::packets::*;

use crate::process::Served;
use crate::{flat_folder, write};

const MANIFEST: &str = r#"{"Group": "Test", "Name": "Mod"}"#;

#[tokio::test]
async fn a_spawn_file_that_an_editor_saves_changes_what_spawns() {
    let dir = flat_folder();
    let layers = r#"{"Version": 4, "WorldGen": {"Type": "Flat", "Layers": [
        {"From": 0, "To": 1, "BlockType": "Soil_Grass", "Environment": "Env_Test"}, {"From": 1, "Environment": "Env_Test"}]}}"#;
    write(dir.path(), "universe/worlds/default/config.json", layers);
    let served = Served::start(dir.path());
    let mut ada = Connector::new(served.address).unwrap().join(Profile::named("Ada")).await.unwrap();
    write(dir.path(), "draft/manifest.json", MANIFEST);
    write(dir.path(), "draft/Server/Environments/Env_Test.json", r#"{"Parent": "Default", "SpawnDensity": 2}"#);
    write(dir.path(), "draft/Server/NPC/Spawn/World/Mine.json", "{");
    fs::rename(dir.path().join("draft"), dir.path().join("mods/Mod")).unwrap();
    served.wait_for("Mine.json:1");
    served.wait_for("Changed files: 3. Errors: 1.");
    assert!(ada.entities().len() <= 1);

    let folder = dir.path().join("mods/Mod/Server/NPC/Spawn/World");
    write(&folder, ".Mine.json.swp", r#"{"Environments": ["Env_Test"], "NPCs": [{"Id": "Woolback", "Weight": 1}]}"#);
    fs::rename(folder.join(".Mine.json.swp"), folder.join("Mine.json")).unwrap();
    served.wait_for("Changed files: 1. Errors: 0.");
    ada.until(|seen| seen.entities().len() > 1).await.unwrap();
    served.stop();
}

#[test]
fn without_the_watcher_only_the_command_reloads() {
    let dir = flat_folder();
    let args = ["serve", "--auth-mode", "insecure", "--bind", "127.0.0.1:0", "--disable-file-watcher"];
    let mut served = Served::spawn(dir.path(), &args);
    served.wait_for("Hytale Server Booted!");
    assert!(!dir.path().join("mods").exists());
    write(dir.path(), "mods/Mod/manifest.json", MANIFEST);
    served.type_line("reload");
    served.wait_for("Changed files: 1. Errors: 0.");
    served.stop();
}

#[tokio::test]
async fn a_client_in_the_middle_of_its_setup_catches_up() {
    let dir = flat_folder();
    write(dir.path(), "mods/Mod/manifest.json", MANIFEST);
    write(dir.path(), "mods/Mod/Common/Lamp.png", "old");
    let server = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).watch_files(false);
    let running = server.boot().unwrap().listen(&[([127, 0, 0, 1], 0).into()]).unwrap();
    let mut ada = Connector::new(running.addresses()[0]).unwrap().open(Profile::named("Ada")).await.unwrap();
    ada.send(Bot::greeting());
    let mut listed = loop {
        if let AnyPacket::WorldSettings(settings) = ada.next().await.unwrap() {
            break settings.required_assets.unwrap();
        }
    };
    listed.retain(|asset| asset.name == "Lamp.png");
    ada.take_outgoing();
    write(dir.path(), "mods/Mod/Common/Lamp.png", vec![7; 3 << 20]);
    write(dir.path(), "mods/Mod/Server/Item/Items/Lamp.json", r#"{"BlockType": {}}"#);
    assert_eq!(running.server().reload().changes.len(), 2);
    ada.send(RequestAssets { assets: Some(listed) });
    let mut bytes = 0;
    let update = loop {
        match ada.next().await.unwrap() {
            AnyPacket::AssetPart(part) => bytes += part.part.unwrap().len(),
            AnyPacket::UpdateBlockTypes(update) if update.r#type == UpdateType::AddOrUpdate => break update,
            _ => {}
        }
    };
    assert_eq!((bytes, update.block_types.unwrap()[0].1.name.as_deref()), (3 << 20, Some("Lamp")));
    ada.leave().await;
    assert_eq!(running.shut_down().await.failures, [""; 0]);
}
