//! The sample worlds, left to tick with a visitor who touches nothing.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use hylith::prelude::*;
use hylith_storage::{InternedNames, WorldDir, bson_to_json};
use serde_json::{Value, json};

use super::{WORLD, chunks, files, put, setting};
use crate::shared;

/// Columns are activated this often, in ticks.
const STRIDE: u64 = 100;
/// The visitor stays at one entity for this many strides.
const STAY: u64 = 6;
/// After this many ticks the columns are left to cool and unload.
const WATCH: u64 = 18_000;
/// The components that may change, though not go: where an entity is, and how many NPCs have spawned in a column.
const LIVELY: [&str; 3] = ["Transform", "HeadRotation", "ChunkSpawnedNPCData"];

#[test]
#[ignore = "needs the sample worlds in ../shared"]
fn time_alone_takes_nothing_from_a_world() {
    let worlds = shared("data/worlds").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let worlds = Vec::from_iter(worlds.filter(|path| path.is_dir()));
    assert_eq!(worlds.len(), 5);
    let ticks = setting("HYLITH_TICKS", 100);
    std::thread::scope(|threads| worlds.iter().for_each(|world| _ = threads.spawn(move || leave_alone(world, ticks))));
}

fn leave_alone(original: &Path, ticks: u64) {
    let builder = hylith_harness::Harness::builder().file("universe/hylith.json", json!({"Version": 1}));
    let (copy, original_files) = (builder.dir().join(WORLD), files(original));
    put(&original_files, &copy);
    let (stored, before) = (WorldDir::open(&copy).unwrap().chunks().positions().unwrap(), holdings(&copy));
    let place = |holder: &Value| {
        let axis = |name: &str| holder["Components"]["Transform"]["Position"][name].as_f64();
        Some(DVec3::new(axis("X")?, axis("Y")?, axis("Z")?))
    };
    let sights = Vec::from_iter(before.values().flatten().filter_map(place));

    let mut server = builder.start();
    // Some of the worlds were saved with these off.
    hylith_world::update_config(server.world(), |config| {
        let mut on = config.switches();
        (on.is_ticking, on.is_block_ticking, on.is_game_time_paused) = (true, true, false);
        (on.is_spawning_npc, on.is_spawn_markers_enabled, on.is_all_npc_frozen) = (true, true, false);
        (on.is_saving_chunks, on.is_unloading_chunks) = (true, true);
        config.set_switches(on);
    });
    let visitor = server.join("Ada");
    for stride in 0..ticks.div_ceil(STRIDE) {
        // Near enough for spawn markers, and too far to pick anything up.
        let sight = sights.get((stride / STAY) as usize % sights.len().max(1));
        if let Some(DVec3 { x, y, z }) = sight.filter(|_| stride % STAY == 0) {
            server.console(&format!("tp Ada {x} {} {z}", y + 12.0));
        }
        stored.iter().for_each(|&pos| chunks(server.world()).activate(pos));
        server.tick(STRIDE as usize);
        assert!(stored.iter().all(|&pos| chunks(server.world()).is_ticking(pos)));
        assert_eq!(server[visitor].closed(), None);
        server[visitor].forget();
        if (stride + 1) % (WATCH / STRIDE) == 0 {
            server.tick(900);
            assert!(chunks(server.world()).loaded_count() < stored.len());
        }
    }
    // What has not changed would not be written, and so not be tested.
    stored.iter().for_each(|&pos| chunks(server.world()).mark_unsaved(pos));
    let (report, _folder) = server.stop();
    assert_eq!(report.failures, [""; 0]);

    let after = holdings(&copy);
    let mut lost = Vec::new();
    for (name, olds) in &before {
        let news = after.get(name).map_or(&[][..], Vec::as_slice);
        assert_eq!(news.len(), olds.len(), "{original:?}: {name}");
        let is_lost = |old: &&Value| news.iter().all(|new| loss(old, Some(new)).is_some());
        lost.extend(olds.iter().filter(is_lost).map(|old| (name, loss(old, news.first()))));
    }
    assert!(lost.is_empty(), "{original:?} lost {}, such as {:#?}", lost.len(), &lost[..lost.len().min(8)]);
    assert!(hylith_care::verify(&copy).unwrap().is_sound());
    let count = |kind| before.iter().filter(|(name, _)| name.starts_with(kind)).flat_map(|(_, all)| all).count();
    let (columns, entities, blocks, new) = (stored.len(), count("entity"), count("block"), after.len() - before.len());
    let (name, mut out) = (original.file_name().unwrap().display(), std::io::stderr());
    writeln!(out, "{name}: {columns} columns, {entities} entities and {blocks} block entities kept; {new} new")
        .unwrap();
}

/// Every entity, block entity, column's own components and resource that a world has stored, each under a lasting name.
/// The game has stored some entities twice.
fn holdings(world: &Path) -> BTreeMap<String, Vec<Value>> {
    let (store, names, mut all) = (WorldDir::open(world).unwrap().chunks(), InternedNames::new(), BTreeMap::new());
    let mut add = |name: String, value: Value| Vec::push(all.entry(name).or_default(), value);
    for pos in store.positions().unwrap() {
        let extras = store.load(pos, &names).unwrap().unwrap().extras;
        let contents = extras.contents().unwrap();
        add(format!("column {pos}"), bson_to_json(&extras.components().unwrap().into()));
        for (cell, holder) in contents.block_entities {
            add(format!("block {}", pos.block(cell.x, cell.y, cell.z)), bson_to_json(&holder.into()));
        }
        for (number, holder) in contents.entities.into_iter().map(|holder| bson_to_json(&holder.into())).enumerate() {
            let uuid = holder["Components"].get("UUID");
            add(uuid.map_or_else(|| format!("entity {number} of {pos}"), |uuid| format!("entity {uuid}")), holder);
        }
    }
    for (path, bytes) in files(&world.join("resources")) {
        add(format!("resource {}", path.display()), serde_json::from_slice(&bytes).unwrap());
    }
    all
}

/// The path to the first part of `old` that `new` lacks or has otherwise. What `new` has in addition is no loss.
fn loss(old: &Value, new: Option<&Value>) -> Option<String> {
    match (old, new) {
        (_, None) => Some(" is gone".into()),
        (Value::Object(old), Some(new)) => old.iter().find_map(|(key, old)| {
            let new = new.get(key).map(|new| if LIVELY.contains(&&**key) { old } else { new });
            loss(old, new).map(|rest| format!(".{key}{rest}"))
        }),
        (old, Some(new)) => (old != new).then(|| format!(" was {old}, and is {new}")),
    }
}
