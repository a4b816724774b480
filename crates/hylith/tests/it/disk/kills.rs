//! `kill -9` at random moments. The victim is this test binary again: a server that edits and saves without a pause.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Command as Process, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use fastrand::Rng;
use hylith::prelude::*;
use hylith_storage::{InternedNames, Names, PlayerDocument, PlayerStore, SpawnPoint, UniverseDir};
use hylith_world::{TICK, update_config};
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::{chunks, files, put, rng, setting};

const TEST: &str = "disk::kills::kills_lose_nothing_that_was_saved";
/// Set in the victim, to the number of its first edit.
const VICTIM: &str = "HYLITH_VICTIM";
const WORLDS: [&str; 2] = ["default", "other"];
/// They lie in four region files.
const COLUMNS: [(i32, i32); 8] = [(0, 0), (1, 0), (2, 0), (-1, 0), (-2, 0), (0, -1), (0, -2), (-1, -1)];
const BLOCKS: [&str; 2] = ["Soil_Dirt", "Rock_Stone"];
const TOKENS: u32 = 24;
/// How many kills a universe goes through, the first of which may come while it is made.
const LIFE: u64 = 50;

/// On an entity that goes to another column with every edit.
#[derive(Component, Serialize, Deserialize)]
struct Token {
    number: u32,
}

#[derive(Resource, Default, Serialize, Deserialize)]
struct Edit {
    number: u32,
}

/// Saves tokens, the number of the latest edit, and a player for each world whose name is that number.
struct Witness;

#[test]
fn kills_lose_nothing_that_was_saved() {
    if let Ok(first) = std::env::var(VICTIM) {
        return edit_until_killed(first.parse().unwrap());
    }
    let (kills, mut rng) = (setting("HYLITH_KILLS", 12), rng());
    let (mut dir, mut saved, mut boot) = (tempfile::tempdir().unwrap(), 0, Duration::ZERO);
    let (mut in_boot, mut in_write, mut in_commit, mut saves) = (0, 0, 0, 0);
    for round in 0..kills {
        if round % LIFE == 0 {
            (dir, saved) = (tempfile::tempdir().unwrap(), 0);
        }
        let is_early = round > 0 && (round % LIFE == 0 || round % 8 == 7);
        let first = (round % LIFE) as u32 * 1_000_000 + 1;
        let confirmed = kill(dir.path(), first, is_early, &mut boot, &mut rng);
        saved = confirmed.last().copied().unwrap_or(saved);

        // The next victim is to find the files as this one left them.
        let (left, copy) = (files(dir.path()), tempfile::tempdir().unwrap());
        put(&left, copy.path());
        check(copy.path(), saved);
        let has = |end: &str| u32::from(left.keys().any(|path| path.to_str().unwrap().ends_with(end)));
        (in_boot, saves) = (in_boot + u32::from(is_early), saves + confirmed.len());
        (in_write, in_commit) = (in_write + has(".tmp"), in_commit + has("hylith.journal"));
    }
    assert!(saves > 0);
    for world in WORLDS.iter().filter(|_| saved > 0) {
        let verified = crate::process::run(dir.path(), &["world", "verify", &format!("universe/worlds/{world}")], "");
        assert_eq!(verified.code, 0, "{}", verified.stdout);
    }
    let mut out = std::io::stderr();
    writeln!(
        out,
        "{kills} kills, {saves} saves: {in_boot} in a boot, {in_write} in a file, {in_commit} left a journal"
    )
    .unwrap();
}

/// Starts a victim and kills it, during its boot or a while after a save. It gives the edits that it said were saved.
fn kill(dir: &Path, first: u32, is_early: bool, boot: &mut Duration, rng: &mut Rng) -> Vec<u32> {
    let mut victim = Process::new(std::env::current_exe().unwrap());
    victim.args([TEST, "--exact", "--nocapture"]).env(VICTIM, first.to_string()).current_dir(dir);
    let (started, mut victim) = (Instant::now(), victim.stdout(Stdio::piped()).spawn().unwrap());
    let lines = BufReader::new(victim.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut saves = lines.filter_map(|line| line.split_once("saved ")?.1.parse::<u32>().ok());
    let (mut confirmed, mut span) = (Vec::new(), *boot);
    if !is_early {
        assert_eq!(saves.next(), Some(0), "the worlds did not open");
        *boot = started.elapsed();
        confirmed.extend(saves.next());
        span = (started.elapsed() - *boot) * 2;
    }
    // This picks the moment, and waits for nothing.
    std::thread::sleep(span.min(Duration::from_secs(2)).mul_f64(rng.f64()));
    assert_eq!(victim.try_wait().unwrap(), None, "the victim died by itself");
    victim.kill().unwrap();
    victim.wait().unwrap();
    confirmed.extend(saves.filter(|&edit| edit > 0));
    confirmed
}

/// Everything is sound and at least as new as the edit `saved`, and no world's columns, resource and player are of
/// different edits.
fn check(dir: &Path, saved: u32) {
    let (universe, names) = (UniverseDir::open(dir.join("universe")).unwrap(), InternedNames::new());
    let blocks = BLOCKS.map(|name| names.block_id(name).unwrap());
    for name in universe.world_names().unwrap() {
        let verified = hylith_care::verify(&universe.path().join("worlds").join(name)).unwrap();
        assert!(verified.is_sound(), "{verified:?}");
    }
    for name in WORLDS {
        let Some(world) = universe.open_world(name).unwrap() else {
            assert_eq!(saved, 0, "{name} is gone");
            continue;
        };
        let (mut edits, mut tokens) = (BTreeSet::new(), Vec::new());
        for pos in columns() {
            let chunk = world.chunks().load(pos, &names).unwrap().unwrap_or_default();
            let is_set = |bit: &i32| chunk.column.block_id(pos.block(*bit, 10, 0)) == blocks[1];
            let edit = (0..32).filter(is_set).map(|bit| 1 << bit).sum::<u32>();
            let is_whole = pattern(pos, edit).all(|(cell, block)| chunk.column.block_id(cell) == blocks[block]);
            assert!(edit == 0 || is_whole, "{name}: {pos} is not as edit {edit} left it");
            edits.insert(edit);
            for entity in chunk.extras.contents().unwrap().entities {
                let token = &hylith_storage::bson_to_json(&entity.into())["Components"]["Token"];
                tokens.extend(token["number"].as_u64());
            }
        }
        assert!(edits.len() == 1 && edits.first() >= Some(&saved), "{name} has {edits:?}, and {saved} was saved");
        tokens.sort_unstable();
        assert_eq!(tokens, Vec::from_iter((0..TOKENS.into()).filter(|_| !edits.contains(&0))), "{name}");

        let resource = world.read_resource("Edit").unwrap().and_then(|file| file.value["number"].as_u64());
        let config = world.config().json()["SpawnProvider"]["SpawnPoint"]["Y"].as_f64().map(|y| (y * 1e6).round());
        let player = universe.players().load(player_of(name)).unwrap();
        let player = player.map(|player| player.name().unwrap().parse::<u64>().unwrap());
        let others = [resource, config.map(|edit| edit as u64), player].map(Option::unwrap_or_default);
        assert!(edits.contains(&(others[0] as u32)) && others[0] == others[2], "{name} has {edits:?} and {others:?}");
        assert!(others.iter().all(|&edit| edit >= saved.into()), "{name} has {others:?}, and {saved} was saved");
    }
}

fn edit_until_killed(first: u32) {
    let flat = || WorldConfig::new(Uuid::new_v4(), 1, json!({"Type": "Flat"}), Default::default());
    let universe = UniverseDir::open("universe").unwrap();
    let missing = WORLDS.into_iter().filter(|name| universe.open_world(name).unwrap().is_none());
    missing.for_each(|name| _ = universe.create_world(name, flat()).unwrap());
    drop(universe);
    let mut booted = hylith::server(".").auth_mode(AuthMode::Insecure).plugin(Witness).boot().unwrap();
    // If the test is gone, the pipe is closed, and the panic ends this process.
    let out = std::io::stdout();
    let say = |edit| writeln!(&out, "saved {edit}").unwrap();
    let (mut edit, mut saving) = (first - 1, None::<(u32, mpsc::Receiver<_>)>);
    loop {
        let is_ready = WORLDS.map(|name| {
            let chunks = chunks(booted.world_mut(name).unwrap().world_mut());
            columns().for_each(|pos| chunks.activate(pos));
            columns().all(|pos| chunks.is_ticking(pos))
        });
        if is_ready == [true; 2] {
            (edit < first).then(|| say(0));
            edit += 1;
            WORLDS.iter().for_each(|name| make_edit(booted.world_mut(name).unwrap().world_mut(), edit));
            saving.get_or_insert_with(|| {
                let (done, report) = mpsc::channel();
                booted.server().save().then(move |report| _ = done.send(report.unwrap().failures));
                (edit, report)
            });
        }
        booted.tick(TICK);
        match saving.as_ref().map(|(covered, report)| (*covered, report.recv_timeout(TICK / 3))) {
            None => std::thread::sleep(TICK / 30),
            Some((_, Err(RecvTimeoutError::Timeout))) => {}
            Some((covered, failures)) => {
                assert_eq!(failures.unwrap(), [""; 0]);
                say(covered);
                saving = None;
            }
        }
    }
}

fn make_edit(world: &mut World, edit: u32) {
    let content = chunks(world).content();
    let blocks = BLOCKS.map(|name| content.block_id(name).unwrap());
    for (cell, block) in columns().flat_map(|pos| pattern(pos, edit)) {
        chunks(world).set_block(cell, blocks[block], Rotation::default()).unwrap();
    }
    if world.query::<&Token>().iter(world).next().is_none() {
        (0..TOKENS).for_each(|number| _ = world.spawn((Token { number }, Transform::at(DVec3::ONE))));
    }
    let mut rng = Rng::with_seed(edit.into());
    for mut place in world.query_filtered::<&mut Transform, With<Token>>().iter_mut(world) {
        place.position = columns().nth(rng.usize(..COLUMNS.len())).unwrap().block(5, 1, 5).center();
    }
    world.resource_mut::<Edit>().number = edit;
    let position = DVec3::new(0.0, f64::from(edit) / 1e6, 0.0);
    update_config(world, move |config| config.set_spawn_point(SpawnPoint { position, rotation: Default::default() }));
}

/// The cells that an edit sets in a column, each with its index in [`BLOCKS`]. The first row spells the edit's number.
fn pattern(pos: ChunkPos, edit: u32) -> impl Iterator<Item = (BlockPos, usize)> {
    let mut rng = Rng::with_seed(u64::from(edit) << 16 | u64::from(pos.x as u8) << 8 | u64::from(pos.z as u8));
    let rows = (0..4).map(move |row| (row, if row == 0 { edit } else { rng.u32(..) }));
    rows.flat_map(move |(row, bits)| (0..32).map(move |x| (pos.block(x, 10 + 32 * row, 0), (bits >> x & 1) as usize)))
}

fn columns() -> impl Iterator<Item = ChunkPos> {
    COLUMNS.into_iter().map(|(x, z)| ChunkPos::new(x, z))
}

fn player_of(world: &str) -> Uuid {
    hylith_bot::Profile::named(world).uuid
}

impl Plugin for Witness {
    fn build_world(&self, scope: &mut WorldScope<'_>) {
        scope.save_component::<Token>("Token");
        scope.save_resource::<Edit>("Edit");
        scope.on_save(|world| {
            let (server, uuid) =
                (world.resource::<Server>().clone(), player_of(world.resource::<WorldHandle>().name()));
            let player = PlayerDocument::new(uuid, &world.resource::<Edit>().number.to_string());
            Box::new(move || Vec::from_iter(server.player_store().save(uuid, &player).err().map(|e| e.to_string())))
        });
    }
}
