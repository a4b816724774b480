use std::fs;

use hylith_storage::*;
use hylith_voxel::ChunkPos;
use serde_json::json;

use crate::fixture::new_config;

fn folder_with(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

#[test]
fn the_lock_keeps_a_second_server_out() {
    let folder = tempfile::tempdir().unwrap();
    let _first = UniverseDir::open(folder.path().join("universe")).unwrap();
    let error = UniverseDir::open(folder.path().join("universe")).unwrap_err().to_string();
    assert!(error.contains("universe is in use by another Hylith"), "{error}");
}

#[test]
fn worlds_are_found_in_any_case_and_stay_in_their_folder() {
    let folder = folder_with(&[("worlds/notes.txt", ""), ("worlds/half/config.json.tmp", "{")]);
    let universe = UniverseDir::open(folder.path()).unwrap();
    universe.create_world("My World", new_config()).unwrap();
    assert_eq!(universe.world_names().unwrap(), ["My World"]);
    let world = universe.open_world("my world").unwrap().unwrap();
    assert_eq!((world.name(), world.config()), ("My World", &new_config()));
    assert!(matches!(universe.create_world("MY WORLD", new_config()), Err(WorldError::Exists { .. })));
    assert!(universe.open_world("other").unwrap().is_none() && universe.open_world("half").unwrap().is_none());
    for name in ["", ".", "..", "../x", "a/b", "a\\b", "C:x", "a\nb", "nul.txt", "end ", &"x".repeat(129)] {
        assert!(matches!(universe.create_world(name, new_config()), Err(WorldError::BadName { .. })), "{name:?}");
        assert!(matches!(world.write_resource(name, &json!({})), Err(WorldError::BadName { .. })), "{name:?}");
    }
}

#[test]
fn rocksdb_is_refused_however_it_shows() {
    let migration = r#"{"ChunkStorage": {"Type": "Migration", "Loaders": [{"Type": "RocksDb"}], "Saver": {}}}"#;
    for file in [
        ("config.json", r#"{"ChunkStorage": {"Type": "RocksDb"}}"#),
        ("config.json", migration),
        ("resources/ChunkStorage.json", r#"{"CurrentProvider": {"Type": "RocksDb"}}"#),
        ("db/CURRENT", "MANIFEST-000001"),
    ] {
        let folder = folder_with(&[("config.json", "{}"), file]);
        for error in [WorldDir::open(folder.path()).unwrap_err(), stats(folder.path()).unwrap_err()] {
            assert!(error.to_string().contains("To convert it"), "{error}");
            assert!(matches!(error, WorldError::RocksDb { evidence } if evidence.ends_with(file.0)));
        }
    }
}

#[test]
fn the_config_chooses_the_store() {
    let keeps_chunks = |storage| {
        let folder = folder_with(&[("config.json", &json!({"ChunkStorage": storage}).to_string())]);
        let store = WorldDir::open(folder.path()).map_err(|error| error.to_string())?.chunks();
        store.save(&[(ChunkPos::new(0, 0), Chunk::default())], &InternedNames::new()).remove(0).unwrap();
        Ok::<_, String>(folder.path().join("chunks/0.0.region.bin").exists())
    };
    let migration = |saver| json!({"Type": "Migration", "Loaders": [{"Type": "Hytale"}], "Saver": {"Type": saver}});
    assert_eq!(keeps_chunks(migration("IndexedStorage")), Ok(true));
    assert_eq!(keeps_chunks(json!({"Type": "Empty"})), Ok(false));
    assert!(keeps_chunks(migration("Empty")).unwrap_err().contains("`ChunkStorage` is a Migration"));
    assert!(keeps_chunks(json!({"Type": "Cloud"})).unwrap_err().contains("`ChunkStorage.Type` is \"Cloud\""));
}

#[test]
fn chunks_without_a_readable_config_never_get_a_new_one() {
    let folder = folder_with(&[("chunks/0.0.region.bin", "")]);
    assert!(matches!(WorldDir::open(folder.path()), Err(WorldError::NoConfig { .. })));
    assert!(matches!(WorldDir::create(folder.path(), new_config()), Err(WorldError::Exists { .. })));
    fs::write(folder.path().join("config.json"), "{").unwrap();
    assert!(matches!(WorldDir::open(folder.path()), Err(WorldError::Read(_))));
    fs::write(folder.path().join("config.json.bak"), r#"{"Seed": 4}"#).unwrap();
    let world = WorldDir::open(folder.path()).unwrap();
    assert!(world.config().seed() == Some(4) && world.config_fallback().is_some());
}

#[test]
fn an_instance_opens_and_its_template_is_left_alone() {
    let template = r#"{"Version": 2, "Seed": 4}"#;
    let folder = folder_with(&[("instance.bson", template)]);
    let world = WorldDir::open(folder.path()).unwrap();
    let mut config = world.config().clone();
    config.set_seed(5);
    world.save_config(&config).unwrap();
    world.write_resource("Time", &json!({"Now": "1970-01-01T00:00:01Z"})).unwrap();

    let world = WorldDir::open(folder.path()).unwrap();
    assert_eq!(world.config().seed(), Some(5));
    assert!(world.read_resource("Time").unwrap().unwrap().path.ends_with("resources/Time.json"));
    assert_eq!(fs::read_to_string(folder.path().join("instance.bson")).unwrap(), template);
}

#[cfg(target_os = "linux")]
#[test]
fn all_worlds_share_one_limit_on_open_files() {
    let folder = tempfile::tempdir().unwrap();
    let universe = UniverseDir::open(folder.path()).unwrap();
    let mut places: Vec<_> = (-15..15).map(|x| ChunkPos::new(x * 32 - 1, -x)).collect();
    places.extend([ChunkPos::new(i32::MIN, i32::MAX), ChunkPos::new(i32::MAX, i32::MIN)]);
    places.sort_unstable();
    let batch: Vec<_> = places.iter().map(|&pos| (pos, Chunk::default())).collect();
    let stores = Vec::from_iter(
        (0..6).map(|number| universe.create_world(&format!("w{number}"), new_config()).unwrap().chunks()),
    );
    for store in &stores {
        store.save(&batch, &InternedNames::new()).into_iter().for_each(Result::unwrap);
    }
    let handles = fs::read_dir("/proc/self/fd").unwrap().filter_map(|handle| fs::read_link(handle.ok()?.path()).ok());
    let regions =
        handles.filter(|path| path.starts_with(folder.path()) && path.extension().is_some_and(|end| end == "bin"));
    assert!((1..=256).contains(&regions.count()));
    assert_eq!(stores[0].positions().unwrap(), places);
}
