//! A server that boots, lets a player in and saves, on a folder in which one file is cut short or has a bit flipped.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};

use hylith::prelude::*;
use hylith_bot::Profile;
use hylith_harness::{Harness, HarnessBuilder};
use hylith_storage::{InternedNames, LoadError, WorldDir};
use serde_json::{Value, json};

use super::{WORLD, chunks, files, put, rng, setting};

type Files = BTreeMap<PathBuf, Vec<u8>>;

const REGION: &str = "universe/worlds/default/chunks/0.0.region.bin";
const INDEX: std::ops::Range<usize> = 32..4128;
const COLUMNS: [ChunkPos; 3] = [ChunkPos::new(0, 0), ChunkPos::new(1, 0), ChunkPos::new(0, 1)];
const EDITS: [&str; 8] = [
    "setblock 1 2 3 Rock_Stone",
    "setblock 33 2 3 Rock_Stone",
    "setblock 1 2 35 Rock_Stone",
    "spawn set 4 1 4",
    "warp set home 1 1 1",
    "perm group add Helpers a.b",
    "ban 2f0c5b1e-8d0a-4c57-9a53-6d1f3e7b4a10",
    "save",
];

#[test]
fn damaged_files_are_named_and_nothing_that_could_be_rescued_is_overwritten() {
    let player = format!("universe/players/{}.json", Profile::named("Ada").uuid);
    let (config, resource) = (format!("{WORLD}/config.json"), format!("{WORLD}/resources/HylithPaths.json"));
    let others = ["config.json", "permissions.json", "bans.json", "universe/warps.json"];
    let targets = [[REGION, &player, REGION, &config, REGION, &resource].as_slice(), &others].concat();
    let (sound, mut rng, mut outcomes) = (sound_folder(&resource), rng(), BTreeMap::<_, u32>::new());
    for round in 0..setting("HYLITH_DAMAGES", 20) as usize {
        let (target, mut spoiled) = (Path::new(targets[round % targets.len()]), sound.clone());
        if rng.bool() {
            spoiled.remove(&target.with_added_extension("bak"));
        }
        let bytes = spoiled.get_mut(target).unwrap();
        // Most of a region file is padding.
        let is_telling = |&at: &usize| bytes[at.saturating_sub(3)..(at + 4).min(bytes.len())].iter().any(|&b| b != 0);
        let at = rng.choice(Vec::from_iter((0..bytes.len()).filter(is_telling))).unwrap();
        match rng.u8(..3) {
            0 => bytes.truncate(at.max(1)),
            _ => bytes[at] ^= 1 << rng.u8(..8),
        }
        let builder = hylith_harness::Harness::builder();
        put(&spoiled, builder.dir());
        let outcome = if target == REGION {
            check_region(builder, &sound[target], &spoiled[target])
        } else {
            check_json(builder, target, &spoiled)
        };
        *outcomes
            .entry(outcome.unwrap_or_else(|fault| panic!("{round}: {target:?}, byte {at}: {fault}")))
            .or_default() += 1;
    }
    writeln!(std::io::stderr(), "{outcomes:#?}").unwrap();
}

/// A folder that has been played in twice, so that its files have backups.
fn sound_folder(resource: &str) -> Files {
    let paths = json!({"Version": 1, "Paths": {"walk": [[1.0, 2.0, 3.0]]}});
    let builder = hylith_harness::Harness::builder().flat().file(resource, paths);
    let config = json!({"Version": 4, "Seed": 1, "WorldGen": {"Type": "Flat"}, "SaveNewChunks": false});
    let mut server = builder.world_config(&config).start();
    assert_eq!(play(&mut server, 1), None);
    let mut server = server.restart();
    assert_eq!(play(&mut server, 2), None);
    let mut files = files(server.stop().1.dir());
    files.retain(|path, _| !path.starts_with("backup"));
    files
}

/// Changes every kind of file. It gives what the player was told if they were turned away.
fn play(server: &mut Harness, step: u8) -> Option<String> {
    let mut profile = Profile::named("Ada");
    profile.view_radius = 1;
    let ada = server.connect(profile, Ipv4Addr::LOCALHOST.into());
    server.tick(5);
    server.console(&format!("tp Ada {step} 1 0"));
    EDITS.iter().for_each(|line| _ = server.console(&line.replace(" 2 ", &format!(" {} ", step + 1))));
    ada.map_or_else(|close| Some(close.to_string()), |ada| server[ada].farewell().map(Into::into))
}

fn check_json(builder: HarnessBuilder, target: &Path, spoiled: &Files) -> Result<&'static str, String> {
    let dir = builder.dir().to_owned();
    let is_json = serde_json::from_slice::<Value>(&spoiled[target]).is_ok();
    // A failed boot takes its folder with it, so a copy is booted first.
    let trial = tempfile::tempdir().unwrap();
    put(spoiled, trial.path());
    if let Err(error) = hylith::server(trial.path()).auth_mode(AuthMode::Insecure).boot() {
        let (error, left) = (error.to_string(), files(trial.path()));
        let is_named = error.contains(target.file_name().unwrap().to_str().unwrap()) || error.contains("\"default\"");
        let is_untouched = spoiled.iter().all(|(path, bytes)| left.get(path) == Some(bytes));
        return (is_named && is_untouched).then_some("JSON: the boot stops and says why").ok_or(error);
    }
    let mut server = builder.start();
    let farewell = play(&mut server, 3);
    let _folder = server.stop();
    let left = files(&dir);
    let is_kept = left.values().any(|bytes| *bytes == spoiled[target]);
    let has_backup = spoiled.contains_key(&target.with_added_extension("bak"));
    match farewell {
        Some(told) if told.contains("cannot be read") && left[target] == spoiled[target] => {
            Ok("JSON: the player is turned away")
        }
        Some(told) => Err(told),
        None if is_json => Ok("JSON: still valid"),
        None if !is_kept => Err("the damaged file is gone".into()),
        None if target.starts_with("universe/players") && !has_backup => Err("the player began anew".into()),
        None => Ok("JSON: kept, and the server runs"),
    }
}

fn check_region(builder: HarnessBuilder, sound: &[u8], spoiled: &[u8]) -> Result<&'static str, String> {
    let (dir, names) = (builder.dir().to_owned(), InternedNames::new());
    let load = |pos| WorldDir::open(dir.join(WORLD)).unwrap().chunks().load(pos, &names);
    let has_stone = |pos: ChunkPos, y| {
        let stone = hylith_storage::Names::block_id(&names, "Rock_Stone").unwrap();
        load(pos).is_ok_and(|chunk| chunk.is_some_and(|chunk| chunk.column.block_id(pos.block(1, y, 3)) == stone))
    };
    let (mut damaged, mut is_astray) = (Vec::new(), false);
    for pos in COLUMNS {
        match load(pos) {
            Err(LoadError::Damaged(damage)) if damage.to_string().contains("0.0.region.bin") => damaged.push(pos),
            Err(other) => return Err(other.to_string()),
            Ok(_) if has_stone(pos, 3) => {}
            // The format cannot show that an entry has become 0, or points at a chunk that was replaced.
            Ok(_) if sound.get(INDEX) != spoiled.get(INDEX) => is_astray = true,
            Ok(_) => return Err(format!("{pos} has changed unnoticed")),
        }
    }
    if !damaged.is_empty() && hylith_care::verify(&dir.join(WORLD)).unwrap().is_sound() {
        return Err("verify finds nothing".into());
    }

    let mut server = builder.start();
    // The second save uses the room that the first has freed.
    play(&mut server, 3);
    EDITS.iter().for_each(|line| _ = server.console(&line.replace(" 2 ", " 5 ")));
    if let Some(pos) = damaged.iter().find(|&&pos| chunks(server.world()).column(pos).is_some()) {
        return Err(format!("{pos} was generated anew"));
    }
    let (_folder, left) = (server.stop(), std::fs::read(dir.join(REGION)).unwrap());
    for pos in COLUMNS {
        let entry = INDEX.start + 4 * (pos.z * 32 + pos.x) as usize;
        let data = INDEX.end + 4096 * (usize::from(sound[entry + 3]) - 1);
        let end = data + 8 + u32::from_be_bytes(sound[data + 4..data + 8].try_into().unwrap()) as usize;
        let is_kept = (entry..entry + 4).chain(data..end).all(|at| spoiled.get(at).is_none_or(|&old| left[at] == old));
        match damaged.contains(&pos) {
            true if !is_kept || load(pos).is_ok() => return Err(format!("{pos} was overwritten")),
            false if !has_stone(pos, 5) => return Err(format!("{pos} is sound, and was not saved")),
            _ => {}
        }
    }
    Ok(match (damaged.is_empty(), is_astray) {
        (_, true) => "region: an index entry went astray unnoticed",
        (true, _) => "region: no chunk is touched",
        (false, _) => "region: named and kept",
    })
}
