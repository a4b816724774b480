//! A recording from a second Hylith that has other packs, and so other indexes.

use std::fs;

use hylith_bot::{Bot, Connector, Profile, RecordOptions, record};
use hylith_content::{Content, PackOptions, RecordingWriter};
use hylith_net::AuthMode;
use hylith_protocol::packets::*;
use hylith_server::Running;
use hylith_voxel::BlockPos;
use serde_json::Value;
use tempfile::TempDir;

use crate::process::{Served, run};
use crate::{flat_folder, write};

/// A server folder with a mod whose names come first in each registry.
pub(crate) fn other_packs() -> TempDir {
    let dir = flat_folder();
    for (path, text) in [
        ("manifest.json", r#"{"Group": "Test", "Name": "First"}"#),
        ("Server/Item/Items/A_Brick.json", r#"{"BlockType": {"Material": "Solid", "Textures": [{"All": "A.png"}]}}"#),
        ("Server/Item/Block/Fluids/A_Tar.json", "{}"),
        ("Server/Environments/A_Place.json", r#"{"Parent": "Default"}"#),
        ("Server/Weathers/A_Storm.json", "{}"),
        ("Server/Entity/Stats/A_Luck.json", r#"{"InitialValue": 3, "Max": 7}"#),
        ("Server/Languages/de-DE/a.lang", "brick = Ziegel"),
        ("Common/A.png", "red"),
    ] {
        write(dir.path(), &format!("mods/First/{path}"), text);
    }
    dir
}

pub(crate) fn listen(dir: &TempDir) -> Running {
    let booted = hylith::server(dir.path()).auth_mode(AuthMode::Insecure).boot().unwrap();
    booted.listen(&[([127, 0, 0, 1], 0).into()]).unwrap()
}

#[tokio::test]
async fn clients_get_the_recordings_numbers_and_saves_keep_names() {
    let (source_dir, dir) = (other_packs(), flat_folder());
    let world = r#"{"Version": 4, "ForcedWeather": "Zone1_Sunny", "WorldGen": {"Type": "Flat",
        "Layers": [{"From": 0, "To": 2, "BlockType": "Soil_Dirt", "Environment": "Env_Zone1_Plains"},
                   {"From": 2, "To": 3, "BlockType": "Gone_Marble", "Environment": "Env_Zone1_Plains"}]}}"#;
    write(dir.path(), "universe/worlds/default/config.json", world);
    let source = listen(&source_dir);
    let mut options = RecordOptions::new(source.addresses()[0]);
    (options.languages, options.loading_time) = (vec!["de_DE".into()], Default::default());
    let writer = RecordingWriter::new(&dir.path().join("recording"), &PackOptions::default()).unwrap();
    let mut parts = Vec::new();
    record(&options, writer, |progress| parts.push(progress.part)).await.unwrap();
    parts.dedup();
    assert_eq!(parts, ["files", "registries", "join", "languages"]);
    let (theirs, own) = (source.server().content(), Content::starter().unwrap());
    source.shut_down().await;

    let running = listen(&dir);
    assert!(running.server().content().setup().registries() == theirs.setup().registries());
    let mut profile = Profile::named("Ada");
    (profile.fetch_files, profile.view_radius) = (true, 1);
    let mut bot = Connector::new(running.addresses()[0]).unwrap().open(profile).await.unwrap();
    bot.send(Connect { language: "de-DE".into(), ..Bot::greeting() });
    let (mut weather, mut stats, mut files, mut is_german) = (None, Vec::new(), 0, false);
    let ground = BlockPos::new(1, 1, 1);
    while weather.is_none() || bot.block(ground) != Some("Soil_Dirt") {
        match tokio::time::timeout(std::time::Duration::from_secs(60), bot.next()).await.unwrap().unwrap() {
            AnyPacket::AssetFinalize(_) => files += 1,
            AnyPacket::UpdateTranslations(texts) => is_german = format!("{texts:?}").contains("Ziegel"),
            AnyPacket::UpdateWeather(update) => weather = Some(update.weather_index as u32),
            AnyPacket::EntityUpdates(updates) => {
                for part in updates.updates.into_iter().flatten().flat_map(|entity| entity.updates).flatten() {
                    if let ComponentUpdate::EntityStatsUpdate(update) = part {
                        stats.extend(update.entity_stat_updates.iter().map(|(id, ops)| (*id as u32, ops[0].value)));
                    }
                }
            }
            _ => assert!(bot.block(ground).is_none_or(|name| ["Empty", "Soil_Dirt"].contains(&name))),
        }
    }
    assert_eq!((files, is_german), (theirs.setup().common_files().len(), true));
    let numbers = |content: &Content| {
        let (dirt, plains) = (content.block_id("Soil_Dirt"), content.environment_id("Env_Zone1_Plains"));
        [dirt.unwrap().0, plains.unwrap().0, content.weather_id("Zone1_Sunny").unwrap().0]
    };
    bot.say("/setblock 1 5 1 A_Brick");
    bot.until(|seen| seen.block(BlockPos::new(1, 5, 1)) == Some("A_Brick")).await.unwrap();
    let column = bot.column(ground.chunk()).unwrap();
    assert_eq!([column.block_id(ground).0, column.environment(ground).0, weather.unwrap()], numbers(&theirs));
    assert!(numbers(&own).into_iter().zip(numbers(&theirs)).all(|(own, theirs)| own != theirs));
    assert!(theirs.stats().all(|(id, stat)| stats.contains(&(id.0, stat.initial_value))), "{stats:?}");
    assert_eq!(bot.block(BlockPos::new(1, 2, 1)), Some("Gone_Marble"));
    bot.leave().await;
    assert_eq!(running.shut_down().await.failures, [""; 0]);

    let stored = run(dir.path(), &["world", "stats", "universe/worlds/default", "--json"], "");
    let blocks = serde_json::from_str::<Value>(&stored.stdout).unwrap()["blocks"].take();
    let marble = blocks["Gone_Marble"].as_u64().unwrap();
    assert_eq!((blocks["A_Brick"].as_u64(), blocks["Soil_Dirt"].as_u64()), (Some(1), Some(2 * marble)), "{blocks}");
}

#[test]
fn an_operator_records_serves_and_is_told_how_to_renew() {
    let (source_dir, dir) = (other_packs(), other_packs());
    let serve = |more: &[&str]| run(dir.path(), &[&["serve", "--bind", "127.0.0.1:0"], more].concat(), "stop");
    let command = "`hylith record --server 127.0.0.1:5520 --out recording`";
    let without = serve(&[]);
    assert!(without.stdout.contains("Real clients need one") && without.stdout.contains(command), "{}", without.stdout);
    assert!(serve(&["--recording", "elsewhere"]).stderr.contains("\"elsewhere\" does not exist"));

    write(source_dir.path(), "config.json", r#"{"Password": "sesame"}"#);
    let source = Served::start(source_dir.path());
    let address = source.address.to_string();
    let record = |password| run(dir.path(), &["record", "--server", &address, "--password", password], "");
    let taken = record("sesame");
    assert_eq!(taken.code, 0, "{}", taken.stderr);
    let uuid = RecordOptions::new(source.address).profile.uuid.to_string();
    for text in [&uuid, "--auth-mode insecure --bind 127.0.0.1:", "--universe scratch", "en-US, de-DE"] {
        assert!(taken.stdout.contains(text), "{text}: {}", taken.stdout);
    }
    let stored = |file: std::io::Result<fs::DirEntry>| fs::read(file.unwrap().path()).unwrap();
    assert!(fs::read_dir(dir.path().join("recording/files")).unwrap().map(stored).all(|bytes| bytes != b"red"));
    let refused = record("wrong");
    assert!(refused.code == 1 && refused.stderr.contains("--password"), "{}", refused.stderr);
    source.stop();

    write(dir.path(), "mods/First/Server/NPC/Spawn/World/New.json", "{}");
    let fresh = serve(&[]);
    assert!(fresh.code == 0 && fresh.stdout.contains("Using the recording"), "{}{}", fresh.stdout, fresh.stderr);
    write(dir.path(), "mods/First/Common/A.png", "tan");
    let stale = serve(&[]);
    assert!(stale.code == 7 && stale.stderr.contains("A.png") && stale.stderr.contains(command), "{}", stale.stderr);
}

/// Writes a folder `Assets.zip`, which stands for the game's assets.
#[cfg(unix)]
pub(crate) fn write_assets(dir: &std::path::Path) {
    write(dir, "Assets.zip/manifest.json", r#"{"Group": "Hytale", "Name": "Hytale"}"#);
    write(dir, "Assets.zip/Server/Weathers/Mist.json", "{}");
}

/// The layout of the game's download, and a `java` that notes its arguments and runs Hylith in the jar's place.
#[cfg(unix)]
fn download(java_version: &str) -> TempDir {
    use std::os::unix::fs::PermissionsExt;

    let dir = tempfile::tempdir().unwrap();
    write_assets(dir.path());
    write(dir.path(), "Server/HytaleServer.jar", "");
    let (notes, program) = (dir.path().join("notes"), env!("CARGO_BIN_EXE_hylith"));
    let script = format!(
        r#"#!/bin/sh
        if [ "$1" = -version ]; then echo 'openjdk version "{java_version}" 2025-10-21' >&2; exit; fi
        printf '%s\n' "$PWD" "$*" >{notes:?}
        shift 2
        mkdir -p scratch/worlds/default
        echo '{{"Version": 4, "WorldGen": {{"Type": "Flat"}}}}' >scratch/worlds/default/config.json
        {program:?} "$@" --dashboard off && echo stopped >>{notes:?}"#
    );
    write(dir.path(), "java", script);
    fs::set_permissions(dir.path().join("java"), fs::Permissions::from_mode(0o755)).unwrap();
    dir
}

#[test]
#[cfg(unix)]
fn one_command_starts_records_and_stops_the_games_server() {
    let dir = download("25.0.1");
    let server_dir = dir.path().join("Server");
    let taken = run(&server_dir, &["record", "--start", "--java", "../java", "--assets", "../Assets.zip"], "");
    assert!(taken.code == 0 && taken.stderr.is_empty(), "{}{}", taken.stdout, taken.stderr);
    let notes = fs::read_to_string(dir.path().join("notes")).unwrap();
    let [scratch, arguments, "stopped"] = notes.lines().collect::<Vec<_>>()[..] else { panic!("{notes}") };
    assert!(
        arguments.contains("Server/HytaleServer.jar --assets /") && arguments.contains("--bind 127.0.0.1:"),
        "{arguments}"
    );
    assert!(!std::path::Path::new(scratch).exists() && !server_dir.join("universe").exists());
    let flags = [
        "serve",
        "--assets",
        "../Assets.zip",
        "--auth-mode",
        "insecure",
        "--bind",
        "127.0.0.1:0",
        "--dashboard",
        "off",
    ];
    assert!(run(&server_dir, &flags, "stop").stdout.contains("Using the recording"));
}

#[test]
#[cfg(unix)]
fn an_old_java_a_missing_jar_and_a_server_that_dies_are_named() {
    let dir = download("17.0.2");
    let record = |more: &[&str]| run(dir.path(), &[&["record", "--assets", "Assets.zip"], more].concat(), "");
    assert!(
        record(&["--start", "--java", "./java"]).stderr.contains("is of version 17. The game's server needs Java 25")
    );
    assert!(record(&["--start", "--jar", "absent.jar"]).stderr.contains("absent.jar. It is part of the download"));
    write(dir.path(), "java", "#!/bin/sh\necho OutOfMemoryError; exit 3");
    let died = record(&["--start", "--java", "./java"]);
    assert!(died.code == 1 && died.stderr.contains("OutOfMemoryError"), "{}", died.stderr);

    write(dir.path(), "config.json", r#"{"Password": "sesame"}"#);
    let source = Served::start(dir.path());
    let by_hand = record(&["--server", &format!("[::1]:{}", source.address.port())]).stdout;
    let jar = dir.path().canonicalize().unwrap().join("Server/HytaleServer.jar");
    assert!(by_hand.contains(&format!("-jar {jar:?}")) && by_hand.contains("--bind 127.0.0.1:"), "{by_hand}");
}
